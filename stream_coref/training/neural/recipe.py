"""The options of a training run, and the untrained network that they describe."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer, logging

from stream_coref.errors import ModelError
from stream_coref.models.bundle import Labels
from stream_coref.models.windows import Splitter
from stream_coref.training.neural.encoder import Encoder
from stream_coref.training.neural.examples import ExampleMaker
from stream_coref.training.neural.network import Network

CHECKPOINT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Recipe:
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    start_from: str | None = None  # the checkpoint of a finished run, to go on from its weights
    in_context: bool = False  # the encoder reads the clauses around each one, so the network cannot serve live
    frozen_layers: int = 0
    # First prune each of the encoder's layers to this many:
    heads: int | None = None
    neurons: int | None = None
    epochs: int = 6
    seed: int = 0
    encoder_rate: float = 2e-4
    head_rate: float = 1e-3
    batch_pieces: int = 900


TEACHER = Recipe(
    encoder="FacebookAI/roberta-base", in_context=True, frozen_layers=3, epochs=1, encoder_rate=7e-5, head_rate=7e-4
)


class Parts(NamedTuple):
    network: Network
    tokenizer: Tokenizer
    first_piece: int
    maker: ExampleMaker


def assemble(recipe: Recipe, labels: Labels) -> Parts:
    logging.set_verbosity_error()  # it reports the unused heads of every pretrained model
    try:
        pretrained, source = AutoTokenizer.from_pretrained(recipe.encoder), AutoModel.from_pretrained(recipe.encoder)
    except OSError as error:
        raise ModelError(f"cannot load the encoder {recipe.encoder}: name a BERT or RoBERTa model") from error
    tokenizer, first_piece = Tokenizer.from_str(pretrained.backend_tokenizer.to_str()), pretrained.cls_token_id
    tokenizer.no_truncation()
    tokenizer.no_padding()
    encoder = Encoder(source, in_context=recipe.in_context, frozen_layers=recipe.frozen_layers)
    maker = ExampleMaker(Splitter(tokenizer, first_piece), labels)
    return Parts(Network(encoder, labels), tokenizer, first_piece, maker)


def load_weights(network: Network, weights: dict[str, torch.Tensor]) -> None:
    """Unlike `load_state_dict`, this takes some of the weights, and those of pruned layers."""
    for name, weight in network.named_parameters():
        weight.data = weights.get(name, weight.data)


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        state: dict[str, Any] = torch.load(path, weights_only=True)
        version = state["run"]["version"]
    except Exception as error:  # torch raises nothing narrower
        raise ModelError(f"{path} is missing, or is not a checkpoint.pt from `stream-coref train`") from error
    if version > CHECKPOINT_VERSION:
        raise ModelError(f"{path} has format version {version}; upgrade stream-coref to read it")
    return state
