"""The whole network. Training calls its parts on many dialogs at once; `export` wraps them for one clause."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from stream_coref.models import shapes
from stream_coref.models.attributes import DEPTHS, GENDERS
from stream_coref.models.bundle import Labels
from stream_coref.models.pairs import CANDIDATE_FEATURES, PAIR_FEATURES
from stream_coref.models.spans import KINDS, SPAN_LENGTHS
from stream_coref.models.windows import WINDOW_PIECES
from stream_coref.training.neural.blocks import Dropout
from stream_coref.training.neural.encoder import Encoder

DROPOUT = 0.15
MASKED = -1e4
_BOUNDARY = 64
_TURN_FEATURES = 3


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

    def score_words(self, states: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """The logits [windows, kinds, first word, last word], from each word's first and last place in `states`."""
        opens, closes = (
            functional.embedding(places, side(states)).view(len(places), -1, len(KINDS), _BOUNDARY)
            for places, side in ((firsts, self.opens), (lasts, self.closes))
        )
        places, words = torch.arange(WINDOW_PIECES), firsts.shape[1]
        lengths = places - places[:, None]
        prior = self.by_length[:, lengths.clamp(min=0)] + MASKED * (lengths < 0)
        return (opens.transpose(1, 2) @ closes.permute(0, 2, 3, 1)).float() / 4 + prior[:, :words, :words]


class Describer(nn.Module):
    """Makes a vector of each span, and tells its type, its gender and whether it refers."""

    def __init__(self, width: int, labels: Labels) -> None:
        super().__init__()
        self.width = width
        self.class_sizes = [len(labels.types), len(GENDERS), 2]
        self.salience = nn.Linear(width, 1)
        self.shape = nn.Embedding(len(KINDS) * SPAN_LENGTHS, shapes.MENTION)
        self.merge = nn.Linear(3 * width, shapes.MENTION)
        self.norm = nn.LayerNorm(shapes.MENTION)
        self.classes = nn.Linear(shapes.MENTION, sum(self.class_sizes))
        self.dropout = Dropout(DROPOUT)
        nn.init.normal_(self.shape.weight, std=0.1)

    def forward(self, states: Tensor, static: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        """`states` and `static` are the pieces in context and out of it; each of `spans` is a `describe_span`."""
        bounds, ends, shape = spans.split([2, 2, 1], 1)
        # A weighted mean over each span, from running sums: linear in the pieces, however many spans there are.
        weights = (2 * self.salience(states).float().tanh()).exp()
        sums = torch.cat([weights, weights * states, weights * static], 1).cumsum(0)
        before, until = functional.embedding(bounds, sums).unbind(1)
        total, pooled, lexical = (until - before).split([1, self.width, shapes.LEXICAL], 1)
        joined = torch.cat([functional.embedding(ends, states).flatten(1), pooled * total.reciprocal()], 1)
        vectors = self.norm(self.merge(self.dropout(joined)) + self.shape(shape[:, 0]))
        lexical = lexical * (shapes.LEXICAL**0.5 / 2 / lexical.norm(dim=1, keepdim=True))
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


class Linker(nn.Module):
    """Scores each anaphor against its candidates and the slots, given the tracker's view of the dialog."""

    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Linear(shapes.TRACKED, shapes.MENTION)
        self.norm = nn.LayerNorm(shapes.MENTION)
        self.roles = nn.Linear(shapes.MENTION, 3 * shapes.PAIR)
        self.slots = nn.Sequential(nn.Linear(shapes.MENTION, 128), nn.ReLU(), nn.Linear(128, len(shapes.SLOTS)))
        self.name_share = nn.Parameter(torch.full((shapes.KEY,), 0.3))
        self.entity = nn.Linear(CANDIDATE_FEATURES, shapes.PAIR)
        self.pair = nn.Linear(shapes.KEY + PAIR_FEATURES, shapes.PAIR)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(shapes.PAIR, 64), nn.ReLU(), nn.Linear(64, 1))
        self.dropout = Dropout(DROPOUT)

    def assign_roles(self, vectors: Tensor, context: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each markable's slot logits, what it seeks as an anaphor, and its key as an antecedent."""
        states, lexical = vectors.split([shapes.MENTION, shapes.LEXICAL], 1)
        states = self.dropout(self.norm(states + self.context(context)))
        seeking, key = self.roles(states).split([2 * shapes.PAIR, shapes.PAIR], 1)
        return self.slots(states), torch.cat([seeking, lexical], 1), torch.cat([key, lexical], 1)

    def mix(self, keys: Tensor, names: Tensor) -> Tensor:
        """A candidate is part itself and part its entity's name, so that an "it" stands for what it meant."""
        return keys + self.name_share * (names - keys)

    def describe_candidates(self, mixed: Tensor, features: Tensor) -> Tensor:
        weight = functional.pad(self.entity.weight, (0, 0, 0, shapes.LEXICAL))  # once for all, in an exported graph
        return mixed + functional.linear(features, weight, functional.pad(self.entity.bias, (0, shapes.LEXICAL)))

    def score_pairs(self, seeking: Tensor, candidates: Tensor, features: Tensor) -> Tensor:
        """The three broadcast against each other, apart from their last axis."""
        offset, query = seeking.split([shapes.PAIR, shapes.KEY], -1)
        key, _ = candidates.split([shapes.PAIR, shapes.LEXICAL], -1)
        return 2 * self.score(self.pair(torch.cat([query * candidates, features], -1)) + offset + key)[..., 0]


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
    return torch.cat([part.argmax(-1, keepdim=True) for part in logits.split(sizes, -1)], -1)
