"""The whole network. Training calls its parts on many dialogs at once; `export` wraps them for one clause."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from stream_coref.models import shapes
from stream_coref.models.attributes import DEPTHS, GENDERS
from stream_coref.models.bundle import Labels
from stream_coref.models.pairs import CANDIDATE_FEATURES, PAIR_FEATURES, RELATIONS
from stream_coref.models.spans import KINDS
from stream_coref.models.windows import WINDOW_PIECES
from stream_coref.training.neural.blocks import Dropout, attend
from stream_coref.training.neural.encoder import Encoder

DROPOUT = 0.15
MASKED = -1e4
_BOUNDARY = 64
_HEADS = 8
_TURN_FEATURES = 3

# Some markables, those that they attend to, and how each stands to each; `RELATIONS` where it is out of reach.
Block = tuple[slice, slice, Tensor]


class Reader(nn.Module):
    """Scores runs of words, tags words and sums up the clause."""

    def __init__(self, width: int, labels: Labels) -> None:
        super().__init__()
        self.tag_sizes = [len(labels.pos), len(labels.supertags), len(labels.functions), DEPTHS]
        self.tags = nn.Linear(width, sum(self.tag_sizes))
        self.opens = nn.Linear(width, len(KINDS) * _BOUNDARY)
        self.closes = nn.Linear(width, len(KINDS) * _BOUNDARY)
        self.by_length = nn.Parameter(torch.full((len(KINDS), WINDOW_PIECES), -5.0))
        self.lexical = nn.Linear(width, shapes.LEXICAL, bias=False)
        self.summary = nn.Linear(width, shapes.SUMMARY)

    def score_spans(self, opens: Tensor, closes: Tensor) -> Tensor:
        """From [windows, words, kinds * boundary], the logits [windows, kinds, first word, last word]."""
        opens, closes = (
            side.view(side.shape[0], -1, len(KINDS), _BOUNDARY).transpose(1, 2) for side in (opens, closes)
        )
        places = torch.arange(opens.shape[2])
        lengths = places - places[:, None]
        prior = self.by_length[:, lengths.clamp(min=0)] + MASKED * (lengths < 0)
        return (opens @ closes.transpose(2, 3)).float() / 4 + prior


class Describer(nn.Module):
    """Makes a vector of each span, and tells its type, its gender and whether it refers."""

    def __init__(self, width: int, labels: Labels) -> None:
        super().__init__()
        self.width = width
        self.class_sizes = [len(labels.types), len(GENDERS), 2]
        self.salience = nn.Linear(width, 1)
        self.shape = nn.Embedding(len(KINDS) * 8, shapes.MENTION)
        self.merge = nn.Linear(3 * width, shapes.MENTION)
        self.norm = nn.LayerNorm(shapes.MENTION)
        self.classes = nn.Linear(shapes.MENTION, sum(self.class_sizes))
        self.dropout = Dropout(DROPOUT)
        nn.init.normal_(self.shape.weight, std=0.1)

    def forward(self, states: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        """`states` is [pieces, width + lexical]; each of `spans` is a first piece, a last piece and a kind."""
        first, last, kind = spans[:, 0], spans[:, 1], spans[:, 2]
        contextual = states[:, : self.width]
        # A weighted mean over each span, from running sums: linear in the pieces, however many spans there are.
        weights = (2 * self.salience(contextual).float().tanh()).exp()
        weighted = torch.cat([weights, weights * states], 1).cumsum(0)
        sums = weighted.index_select(0, last) - weighted.index_select(0, first - 1)
        pooled = sums[:, 1:] / sums[:, :1]
        joined = torch.cat(
            [contextual.index_select(0, first), contextual.index_select(0, last), pooled[:, : self.width]], 1
        )
        vectors = self.norm(self.merge(self.dropout(joined)) + self.shape(kind * 8 + (last - first).clamp(max=7)))
        lexical = functional.normalize(pooled[:, self.width :].float(), dim=1) * shapes.LEXICAL**0.5 / 2
        return torch.cat([vectors, lexical], 1), self.classes(vectors)


class Tracker(nn.Module):
    """Follows the dialog clause by clause, and tells each one's act and subtask stack."""

    def __init__(self, labels: Labels) -> None:
        super().__init__()
        self.class_sizes = [len(labels.acts), len(labels.stacks)]
        self.recur = nn.GRU(shapes.SUMMARY + _TURN_FEATURES, shapes.TRACKED)
        self.classes = nn.Linear(shapes.SUMMARY + shapes.TRACKED, sum(self.class_sizes))

    def forward(self, summaries: Tensor, turns: Tensor, tracked: Tensor | None) -> tuple[Tensor, Tensor]:
        """All shapes begin [clauses, dialogs]."""
        tracked, _ = self.recur(torch.cat([summaries, turns], 2), tracked)
        return tracked, self.classes(torch.cat([summaries, tracked], 2))


class ContextLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = shapes.MENTION
        self.query, self.key_value, self.merge = (nn.Linear(width, n * width) for n in (1, 2, 1))
        self.relations = nn.Embedding(RELATIONS, _HEADS)
        self.norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.dropout = Dropout(DROPOUT)
        nn.init.normal_(self.relations.weight, std=0.1)

    def forward(self, states: Tensor, seen: Tensor, blocks: Sequence[Block]) -> Tensor:
        """`seen` is the normalised states of all markables in reach. The blocks cover `states` in order."""
        size = shapes.MENTION // _HEADS
        queries = self.query(self.norm(states)).view(-1, _HEADS, size).transpose(0, 1)
        keys, values = self.key_value(seen).view(-1, 2 * _HEADS, size).transpose(0, 1).split(_HEADS)
        # Scaled up, so that a few steps suffice to learn recency.
        biases = functional.pad(4 * self.relations.weight, (0, 0, 0, 1), value=MASKED)
        parts = []
        for own, reach, relations in blocks:
            bias = biases.index_select(0, relations.flatten()).view(*relations.shape, _HEADS).permute(2, 0, 1)
            parts.append(attend(queries[:, own], keys[:, reach], values[:, reach], bias, size))
        mixed = torch.cat(parts, 1)
        states = states + self.dropout(self.merge(mixed.transpose(0, 1).reshape(-1, shapes.MENTION)))
        return states + self.dropout(self.feed(self.feed_norm(states)))


class Linker(nn.Module):
    """Puts markables in context, and scores each anaphor against its candidates and the slots."""

    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Linear(shapes.TRACKED, shapes.MENTION)
        self.layers = nn.ModuleList(ContextLayer() for _ in range(shapes.CONTEXT_LAYERS))
        self.norm = nn.LayerNorm(shapes.MENTION)
        self.roles = nn.Linear(shapes.MENTION, 3 * shapes.PAIR)
        self.slots = nn.Sequential(nn.Linear(shapes.MENTION, 128), nn.ReLU(), nn.Linear(128, len(shapes.SLOTS)))
        self.name_share = nn.Parameter(torch.full((shapes.KEY,), 0.3))
        self.entity = nn.Linear(CANDIDATE_FEATURES, shapes.PAIR)
        self.pair = nn.Linear(shapes.KEY + PAIR_FEATURES, shapes.PAIR)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(shapes.PAIR, 64), nn.ReLU(), nn.Linear(64, 1))
        self.dropout = Dropout(DROPOUT)

    @property
    def context_layers(self) -> Sequence[ContextLayer]:
        return cast("Sequence[ContextLayer]", self.layers)

    def assign_roles(self, states: Tensor, lexical: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each markable's slot logits, what it seeks as an anaphor, and its key as an antecedent."""
        states = self.dropout(self.norm(states))
        offset, query, key = self.roles(states).split(shapes.PAIR, 1)
        return self.slots(states), torch.cat([offset, query, lexical], 1), torch.cat([key, lexical], 1)

    def describe_candidates(self, keys: Tensor, names: Tensor, features: Tensor) -> Tensor:
        """A candidate is part itself and part its entity's name, so that an "it" stands for what it meant."""
        return keys + self.name_share * (names - keys) + functional.pad(self.entity(features), (0, shapes.LEXICAL))

    def score_pairs(self, seeking: Tensor, candidates: Tensor, features: Tensor) -> Tensor:
        offset, query = seeking.split([shapes.PAIR, shapes.KEY], 1)
        hidden = self.pair(torch.cat([query * candidates, features], 1)) + offset + candidates[:, : shapes.PAIR]
        return 2 * self.score(hidden)[:, 0]


class Network(nn.Module):
    def __init__(self, encoder: Encoder, labels: Labels) -> None:
        super().__init__()
        self.labels = labels
        self.encoder = encoder
        self.reader = Reader(encoder.width, labels)
        self.describer = Describer(encoder.width, labels)
        self.tracker = Tracker(labels)
        self.linker = Linker()


def best_classes(logits: Tensor, sizes: list[int]) -> Tensor:
    """The winner of each of several classifications whose logits lie side by side."""
    return torch.stack([part.argmax(-1) for part in logits.split(sizes, -1)], -1)
