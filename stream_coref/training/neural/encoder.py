"""A pretrained BERT or RoBERTa, re-laid so that many clauses share a row and the exported graph is small."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from stream_coref.training.neural.blocks import Dropout, attend

DROPOUT = 0.1
_POSITIONS = 128
STRETCH = 256  # about how many pieces an encoder with context reads at once


class SelfAttention(nn.Module):
    def __init__(self, source: Any, heads: int) -> None:
        super().__init__()
        parts = source.query, source.key, source.value
        self.head_size: int = source.query.out_features // heads
        self.project = nn.Linear(source.query.in_features, 3 * source.query.out_features)
        self.project.weight.data = torch.cat([part.weight.data for part in parts])
        self.project.bias.data = torch.cat([part.bias.data for part in parts])

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        width = int(self.project.bias.shape[0]) // 3  # less after pruning
        queries, keys, values = self.project(states).split(width, 2)
        return attend(queries, keys, values, width // self.head_size, mask)


class Layer(nn.Module):
    def __init__(self, source: Any, heads: int) -> None:
        super().__init__()
        self.attention = SelfAttention(source.attention.self, heads)
        self.merge, self.merge_norm = source.attention.output.dense, source.attention.output.LayerNorm
        self.expand, self.shrink, self.norm = source.intermediate.dense, source.output.dense, source.output.LayerNorm
        self.dropout = Dropout(DROPOUT)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        states = self.merge_norm(states + self.dropout(self.merge(self.attention(states, mask))))
        return self.norm(states + self.dropout(self.shrink(functional.gelu(self.expand(states)))))


class Encoder(nn.Module):
    def __init__(self, source: Any, *, in_context: bool, frozen_layers: int) -> None:
        super().__init__()
        embeddings, config = source.embeddings, source.config
        first = config.pad_token_id + 1 if config.model_type == "roberta" else 0
        positions = embeddings.position_embeddings.weight.data[first : first + _POSITIONS + in_context * STRETCH]
        self.in_context = in_context
        self.width: int = config.hidden_size
        self.words = embeddings.word_embeddings.requires_grad_(False)  # frozen, so that unseen words keep their sense
        self.positions = nn.Embedding.from_pretrained(
            positions + embeddings.token_type_embeddings.weight.data[0], False
        )
        self.norm = embeddings.LayerNorm
        self.dropout = Dropout(DROPOUT)
        self.layers = nn.ModuleList(Layer(layer, config.num_attention_heads) for layer in source.encoder.layer)
        if frozen_layers:
            for part in (self.positions, self.norm, *self.layers[:frozen_layers]):
                part.requires_grad_(False)

    @property
    def blocks(self) -> Sequence[Layer]:
        return cast("Sequence[Layer]", self.layers)

    def forward(self, pieces: Tensor, positions: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """Each of [rows, pieces] in context, and out of it."""
        words = self.words(pieces)
        states = self.dropout(self.norm(words + self.positions(positions)))
        if torch.is_autocast_enabled("cpu"):
            states = states.bfloat16()  # the residual stream too, which saves a cast at every layer
        for layer in self.layers:
            states = layer(states, mask)
        return states, words
