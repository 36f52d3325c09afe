"""Writes the network as the four int8 ONNX graphs of a model folder."""

import logging
import warnings
from math import inf, prod
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer
from torch import Tensor, nn

from stream_coref.models import last_stage, shapes
from stream_coref.models.bundle import MANIFEST, Manifest
from stream_coref.models.pairs import CANDIDATE_FEATURES, PAIR_FEATURES
from stream_coref.models.spans import describe_span
from stream_coref.training.neural.network import MASKED, Network, best_classes

_LEAST_QUANTISED = {"MatMul": 10_000, "Gemm": 10_000, "Gather": 100_000}  # weights


class _Graph(nn.Module):
    outputs: tuple[str, ...]

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        """A value for each input, and which of its axes vary."""
        raise NotImplementedError


class _Encoder(_Graph):
    outputs = "states", "static", "scores", "tags", "summary"

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        counts = {"pieces": 7, "firsts": 5, "lasts": 5}
        return {name: (torch.arange(count)[None], (1,)) for name, count in counts.items()}

    def forward(self, pieces: Tensor, firsts: Tensor, lasts: Tensor) -> tuple[Tensor, ...]:
        reader = self.network.reader
        states, static = self.network.encoder(pieces, torch.arange(pieces.shape[1]), None)
        states = states[0]
        return (
            states,
            reader.lexical(static[0]),
            reader.score_words(states, firsts, lasts),
            best_classes(reader.tags(states[firsts]), reader.tag_sizes),
            reader.summary(states[0]).tanh(),
        )


class _Describer(_Graph):
    outputs = "vectors", "classes"

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        return {
            "states": (torch.zeros(7, self.network.encoder.width), (0,)),
            "static": (torch.ones(7, shapes.LEXICAL), (0,)),
            "spans": (torch.tensor([describe_span(1, 2, "np"), describe_span(1, 5, "s")]), (0,)),
        }

    def forward(self, states: Tensor, static: Tensor, spans: Tensor) -> tuple[Tensor, ...]:
        vectors, logits = self.network.describer(states, static, spans)
        return vectors, best_classes(logits, self.network.describer.class_sizes)


class _Tracker(_Graph):
    outputs = "next_tracked", "classes"

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        sizes = {"summary": shapes.SUMMARY, "turn": 3, "tracked": shapes.TRACKED}
        return {name: (torch.zeros(size), ()) for name, size in sizes.items()}

    def forward(self, summary: Tensor, turn: Tensor, tracked: Tensor) -> tuple[Tensor, ...]:
        """One step of the GRU, spelt out, as its own operator cannot be quantised."""
        tracker, gates = self.network.tracker, 2 * shapes.TRACKED
        _, _, heard_bias, kept_bias = weights = tracker.recur.all_weights[0]
        heard = torch.cat([summary, turn]) @ weights[0].T + heard_bias
        kept = tracked @ weights[1].T + kept_bias
        (heard_gates, heard_news), (kept_gates, kept_news) = heard.split(gates), kept.split(gates)
        reset, update = (heard_gates + kept_gates).sigmoid().split(shapes.TRACKED)
        news = (heard_news + reset * kept_news).tanh()
        tracked = news + update * (tracked - news)
        return tracked, best_classes(tracker.classes(torch.cat([summary, tracked])), tracker.class_sizes)


class _Linker(_Graph):
    outputs = "chances", "new_keys"

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        return {
            "vectors": (torch.zeros(3, shapes.MARKABLE), (0,)),
            "context": (torch.zeros(shapes.TRACKED), ()),
            "keys": (torch.zeros(4, shapes.KEY).char(), (0,)),
            "names": (torch.zeros(4, shapes.KEY).char(), (0,)),
            "candidate_features": (torch.zeros(7, CANDIDATE_FEATURES), (0,)),
            "anaphors": (torch.zeros(2).long(), (0,)),
            "features": (torch.zeros(2, 7, PAIR_FEATURES), (0, 1)),
            "allowed": (torch.zeros(2, 7).bool(), (0, 1)),
        }

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        vectors, context, keys, names, candidate_features, anaphors, features, allowed = inputs
        linker = self.network.linker
        slots, seeking, own = linker.assign_roles(vectors, context)
        mixed = torch.cat([linker.mix(keys.float(), names.float()) * (1 / shapes.STEPS), own])
        candidates = linker.describe_candidates(mixed, candidate_features)
        scores = linker.score_pairs(seeking[anaphors[:, None]], candidates, features)
        logits = torch.cat([slots[anaphors], torch.where(allowed, scores, MASKED)], 1)
        return logits.softmax(1), (own * shapes.STEPS).round().clamp(-127, 127).char()


def export(network: Network, tokenizer: Tokenizer, manifest: Manifest, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    graphs = {"encoder": _Encoder, "describer": _Describer, "tracker": _Tracker, "linker": _Linker}
    for name, graph in graphs.items():
        _write_graph(graph(network).eval(), folder / f"{name}.onnx")
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / last_stage.FILE).write_text(last_stage.LastStage().model_dump_json())
    (folder / MANIFEST).write_text(manifest.model_dump_json())


def export_linker(network: Network, path: Path) -> None:
    _write_graph(_Linker(network).eval(), path)


def _write_graph(graph: _Graph, path: Path) -> None:
    example = graph.example()
    with TemporaryDirectory() as scratch, warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        exact = Path(scratch) / path.name
        torch.onnx.export(
            graph,
            tuple(value for value, _ in example.values()),
            exact,
            input_names=list(example),
            output_names=list(graph.outputs),
            dynamic_axes={name: {axis: f"{name}{axis}" for axis in axes} for name, (_, axes) in example.items()},
            opset_version=20,
            dynamo=False,
        )
        logging.disable(logging.WARNING)  # the quantiser gives advice on the root logger
        try:
            # Seven-bit weights cannot overflow AVX2's 16-bit sums, so accuracy does not depend on the processor.
            quantize_dynamic(
                exact, path, op_types_to_quantize=["MatMul", "Gather"], per_channel=True, reduce_range=True,
                nodes_to_quantize=_find_heavy(exact), extra_options={"MatMulConstBOnly": True},
            )  # fmt: skip
        finally:
            logging.disable(logging.NOTSET)


def _find_heavy(path: Path) -> list[str]:
    """The nodes that are worth quantising. The others are quicker as they are."""
    graph = onnx.load(path).graph
    sizes = {weight.name: prod(weight.dims) for weight in graph.initializer}
    return [
        node.name + "_MatMul" * (node.op_type == "Gemm")  # as the quantiser renames it
        for node in graph.node
        if max([sizes.get(name, 0) for name in node.input], default=0) > _LEAST_QUANTISED.get(node.op_type, inf)
    ]
