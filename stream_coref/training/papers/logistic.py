"""Builds the logistic scorer's pairs and fits it (Stent and Bangalore 2010)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import SGDClassifier

from stream_coref.core.analysis import Analysis, Markable
from stream_coref.core.attention import ATTENTIONS
from stream_coref.core.state import DialogState
from stream_coref.errors import InputError
from stream_coref.models.logistic.features import WEIGHTS, encode_pairs, find_slots
from stream_coref.models.logistic.mentions import Mention, MentionList
from stream_coref.models.logistic.scorer import UNIT, Classifier
from stream_coref.training.papers.analysed import AnalysedDialog

Mask = NDArray[np.bool_]

_PENALTY = 10.0
_STEPS = 200_000  # one for each pair seen; a small corpus is gone through more often
_LEAST_EPOCHS, _MOST_EPOCHS = 3, 30
_RATE = 0.01


@dataclass(frozen=True)
class Pairs:
    """One dialog's possible pairs, in order of anaphor and then of antecedent. Every array has an item for each."""

    anaphors: NDArray[np.int_]
    antecedents: NDArray[np.int_]
    pronominal: Mask  # the antecedent is a pronoun
    coreferent: Mask
    available: dict[str, Mask]  # by attention
    rows: NDArray[np.int32]

    def select(self, attention: str, scheme: str) -> NDArray[np.int_]:
        """The numbers of the training pairs."""
        numbers = np.flatnonzero(self.available[attention])
        by_anaphor = np.split(numbers, np.flatnonzero(np.diff(self.anaphors[numbers])) + 1)
        coreferent, pronominal = self.coreferent.tolist(), self.pronominal.tolist()
        chosen = (SCHEMES[scheme](own.tolist(), coreferent, pronominal) for own in by_anaphor)
        return np.array([number for own in chosen for number in own], int)


def _pair_between(numbers: list[int], coreferent: list[bool], pronominal: list[bool]) -> list[int]:
    """The latest coreferent mention, and each mention after it that is no pronoun."""
    latest = max((n for n in numbers if coreferent[n]), default=None)
    return [] if latest is None else [latest, *(n for n in numbers if n > latest and not pronominal[n])]


def _pair_closest(numbers: list[int], coreferent: list[bool], pronominal: list[bool]) -> list[int]:
    """The closest antecedent and each mention after it, where of all pronouns only the latest counts."""
    pronoun = max((n for n in numbers if pronominal[n]), default=None)
    kept = [n for n in numbers if n == pronoun or not pronominal[n]]
    latest = max((n for n in kept if coreferent[n]), default=None)
    return [] if latest is None else [n for n in kept if n >= latest]


# Each chooses among the pairs of one anaphor.
SCHEMES: dict[str, Callable[[list[int], list[bool], list[bool]], list[int]]] = {
    "between": _pair_between,
    "closest": _pair_closest,
    "every": lambda numbers, *_: numbers,
}


def collect_pairs(dialog: AnalysedDialog, attentions: Sequence[str]) -> Pairs:
    """The pairs that any of `attentions` makes available, each encoded once."""
    mentions = MentionList()
    pairs: list[tuple[Mention, Mention]] = []
    available: dict[str, list[bool]] = {name: [] for name in attentions}

    def observe(state: DialogState, analysis: Analysis, group: Sequence[Markable]) -> None:
        mentions.add(state, analysis, group)
        offered = {name: {m.id: m for m in (*ATTENTIONS[name](state, group), *group)} for name in attentions}
        candidates = [m for _, m in sorted({i: m for own in offered.values() for i, m in own.items()}.items())]
        found = [pair for anaphor in group for pair in mentions.pair(anaphor, candidates)]
        pairs.extend(found)
        for name, own in offered.items():
            available[name] += [antecedent.markable.id in own for antecedent, _ in found]

    dialog.observe(observe)
    markables = [(antecedent.markable, anaphor.markable) for antecedent, anaphor in pairs]
    return Pairs(
        anaphors=np.array([anaphor.id for _, anaphor in markables], int),
        antecedents=np.array([antecedent.id for antecedent, _ in markables], int),
        pronominal=np.array([antecedent.is_pronoun for antecedent, _ in markables], bool),
        coreferent=np.array([dialog.corefer(*pair) for pair in markables], bool),
        available={name: np.array(mask, bool) for name, mask in available.items()},
        rows=encode_pairs(pairs),
    )


@dataclass(frozen=True)
class Examples:
    """The training pairs of many dialogs, under one attention, scheme and choice of features."""

    feature_sets: Sequence[str]
    matrix: Any  # sparse: [pair, weight]
    coreferent: Mask
    dialogs: NDArray[np.int_]  # the one that each pair is from

    @classmethod
    def build(cls, corpus: Sequence[Pairs], attention: str, scheme: str, feature_sets: Sequence[str]) -> "Examples":
        slots = find_slots(feature_sets)
        chosen = [(pairs, pairs.select(attention, scheme)) for pairs in corpus]
        rows = np.concatenate([pairs.rows[numbers][:, slots] for pairs, numbers in chosen])
        filled = rows > 0
        starts = np.append(0, filled.sum(axis=1).cumsum()).astype(np.int32)
        return cls(
            feature_sets,
            csr_array((np.ones(starts[-1], np.float32), rows[filled], starts), shape=(len(rows), WEIGHTS)),
            np.concatenate([pairs.coreferent[numbers] for pairs, numbers in chosen]),
            np.arange(len(corpus)).repeat([len(numbers) for _, numbers in chosen]),
        )

    def fit(self, kept: Mask | None = None) -> Classifier:
        """Fit to all pairs, or those `kept`, by averaged stochastic gradient descent."""
        matrix, coreferent = (
            (self.matrix, self.coreferent) if kept is None else (self.matrix[kept], self.coreferent[kept])
        )
        if coreferent.all() or not coreferent.any():
            raise InputError("too few labelled links to learn from; give more dialogs")
        model = SGDClassifier(
            "log_loss",
            alpha=_PENALTY / len(coreferent),
            learning_rate="constant",
            eta0=_RATE,
            average=True,
            max_iter=min(max(_STEPS // len(coreferent), _LEAST_EPOCHS), _MOST_EPOCHS),
            tol=None,
            random_state=0,
        ).fit(matrix, coreferent)
        weights = np.round(model.coef_[0] / UNIT).astype(np.int32)
        return Classifier(self.feature_sets, weights, round(float(model.intercept_[0]) / UNIT))


def score_pairs(classifier: Classifier, pairs: Pairs, attention: str) -> dict[int, list[tuple[float, int]]]:
    """For each anaphor, the chance and id of each available antecedent, as the live scorer would give them."""
    kept = pairs.available[attention]
    scored: dict[int, list[tuple[float, int]]] = {}
    chances = classifier.predict(pairs.rows[kept])
    for anaphor, antecedent, chance in zip(
        pairs.anaphors[kept].tolist(), pairs.antecedents[kept].tolist(), chances, strict=True
    ):
        scored.setdefault(anaphor, []).append((chance, antecedent))
    return scored
