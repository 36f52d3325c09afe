"""Writes the network as the four int8 ONNX graphs of a model folder."""

import logging
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer
from torch import Tensor, nn

from stream_coref.models import last_stage, shapes
from stream_coref.models.bundle import MANIFEST, Manifest
from stream_coref.models.pairs import CANDIDATE_FEATURES, PAIR_FEATURES
from stream_coref.training.neural.network import Network, best_classes


class _Graph(nn.Module):
    outputs: tuple[str, ...]

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        """A value for each input, and which of its axes vary."""
        raise NotImplementedError


class _Encoder(_Graph):
    outputs = "states", "scores", "tags", "summary"

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        return {"pieces": (torch.arange(7), (0,)), "words": (torch.arange(1, 6).repeat(2, 1), (1,))}

    def forward(self, pieces: Tensor, words: Tensor) -> tuple[Tensor, ...]:
        reader = self.network.reader
        states, static = self.network.encoder(pieces, torch.arange(pieces.shape[0]), 1, None)
        firsts, lasts = states[words[0]], states[words[1]]
        return (
            torch.cat([states, reader.lexical(static)], 1),
            reader.score_spans(reader.opens(firsts)[None], reader.closes(lasts)[None])[0],
            best_classes(reader.tags(firsts), reader.tag_sizes),
            reader.summary(states[:1])[0].tanh(),
        )


class _Describer(_Graph):
    outputs = "vectors", "classes"

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        states = torch.zeros(7, self.network.encoder.width + shapes.LEXICAL)
        return {"states": (states, (0,)), "spans": (torch.tensor([[1, 2, 0], [1, 5, 2]]), (0,))}

    def forward(self, states: Tensor, spans: Tensor) -> tuple[Tensor, ...]:
        vectors, logits = self.network.describer(states, spans)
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
    outputs = "slots", "scores", "new_keys", "new_memory"

    def example(self) -> dict[str, tuple[Tensor, tuple[int, ...]]]:
        return {
            "vectors": (torch.zeros(2, shapes.MARKABLE), (0,)),
            "context": (torch.zeros(shapes.TRACKED), ()),
            "memory": (torch.zeros(5, shapes.CONTEXT_LAYERS, shapes.MENTION).char(), (0,)),
            "relations": (torch.zeros(2, 7).long(), (0, 1)),
            "keys": (torch.zeros(4, shapes.KEY).char(), (0,)),
            "names": (torch.zeros(4, shapes.KEY).char(), (0,)),
            "candidate_features": (torch.zeros(6, CANDIDATE_FEATURES), (0,)),
            "anaphors": (torch.zeros(9).long(), (0,)),
            "antecedents": (torch.zeros(9).long(), (0,)),
            "features": (torch.zeros(9, PAIR_FEATURES), (0,)),
        }

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        vectors, context, memory, relations, keys, names, candidate_features, anaphors, antecedents, features = inputs
        linker = self.network.linker
        states, lexical = vectors.split([shapes.MENTION, shapes.LEXICAL], 1)
        states = states + linker.context(context[None])
        remembered = []
        for depth, layer in enumerate(linker.context_layers):
            remembered.append(layer.norm(states))
            seen = torch.cat([_from_bytes(memory[:, depth]), remembered[-1]])
            states = layer(states, seen, [(slice(None), slice(None), relations)])
        slots, seeking, own = linker.assign_roles(states, lexical)
        keys, names = torch.cat([_from_bytes(keys), own]), torch.cat([_from_bytes(names), own])
        candidates = linker.describe_candidates(keys, names, candidate_features)
        scores = linker.score_pairs(seeking[anaphors], candidates[antecedents], features)
        return slots, scores, _to_bytes(own), _to_bytes(torch.stack(remembered, 1))


def _to_bytes(values: Tensor) -> Tensor:
    return (values * shapes.STEPS).round().clamp(-127, 127).char()


def _from_bytes(values: Tensor) -> Tensor:
    return values.float() * (1 / shapes.STEPS)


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
                extra_options={"MatMulConstBOnly": True},
            )  # fmt: skip
        finally:
            logging.disable(logging.NOTSET)
