"""The neural scorer's inputs other than vectors: how markables stand to each other, and what is known of entities.

Training builds its inputs with this code, through the engine's own attention.
"""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from stream_coref.core import lexicon
from stream_coref.core.analysis import Markable
from stream_coref.core.attention import cache_start, is_on_stack
from stream_coref.core.state import DialogState

Ints = NDArray[np.int32]
Number = TypeVar("Number", bound=np.generic)

# Columns of the table. Those from SPEAKER on are compared for equality; an unknown value equals no other.
ID, CLAUSE, TURN, PLACE, START, END, BARRED, SPEAKER, SEGMENT, TYPE, NUMBER, GENDER, FUNCTION, TEXT, TRUE = range(15)
_WORD_SLOTS = 4  # the head, then the nearest other words
_COLUMNS = TRUE + 1 + 2 * _WORD_SLOTS
_WORDS, _HAS_WORD = np.arange(TRUE + 1, _COLUMNS).reshape(2, -1).tolist()
# The anaphor's column and the candidate's, for each yes-or-no feature of a pair. So one comparison gives them all.
_OWN, _OTHER = np.array(
    [
        *((column, column) for column in range(SPEAKER, TRUE)),
        *product(_WORDS, _WORDS),
        *product(_HAS_WORD, [TRUE]),
        *product([TRUE], _HAS_WORD),
    ]
).T.copy()
_SPEAKER_PRONOUN, _PLACEHOLDER = 2, 1  # two markables whose BARRED values add up to 2 or more are never paired

_STEPS = np.array([0, 1, 2, 3, 5, 8, 14, 28, 60])
_FARTHEST = 128
_DISTANCES = np.column_stack([np.arange(_FARTHEST)[:, None] > _STEPS, np.log1p(np.arange(_FARTHEST)) / 4]).astype("f4")
PAIR_FEATURES = 4 * _DISTANCES.shape[1] + len(_OWN)
CANDIDATE_FEATURES = 18

_WORD = re.compile(r"[^\W_]+")
_SKIPPED = lexicon.DETERMINERS | lexicon.FILLERS | {"s", "of"}
_SIZES = [0.0, 0.0, 0.5, 0.8, 1.0, 1.2, 1.3, 1.4, 1.5]
_IN_GROUP = (1.0,) + (0.0,) * (CANDIDATE_FEATURES - 1)


class Pairs(NamedTuple):
    candidates: list[Markable]  # those available, then the group
    names: list[int]  # for each available one, the id of its entity's most telling mention
    candidate_features: NDArray[np.float32]
    anaphors: list[int]  # positions in the group
    # [anaphors, candidates]:
    features: NDArray[np.float32]
    allowed: NDArray[np.bool_]


def grown(table: NDArray[Number], rows: int) -> NDArray[Number]:
    """`table` itself if it has that many rows, else a copy with room to spare."""
    if rows <= len(table):
        return table
    return np.concatenate([table, np.zeros((rows + rows // 4 + 16 - len(table), table.shape[1]), table.dtype)])


class MarkableTable:
    """A row of integers for each of a dialog's markables, so that all pairs are compared at once."""

    def __init__(self) -> None:
        self._rows: Ints = np.zeros((0, _COLUMNS), np.int32)
        self._clauses_counted = 0
        self._characters = 0

    def add(self, state: DialogState, group: Sequence[Markable]) -> None:
        for earlier in state.clauses[self._clauses_counted : -1]:
            self._characters += len(earlier.text)
        self._clauses_counted = len(state.clauses) - 1
        self._rows = grown(self._rows, group[-1].id + 1)
        self._rows[group[0].id : group[-1].id + 1] = [self._describe(state, markable) for markable in group]

    def pair(self, state: DialogState, group: Sequence[Markable], available: Sequence[Markable]) -> Pairs:
        """Every anaphor of the group with every candidate."""
        candidates = [*available, *group]
        anaphors = [position for position, markable in enumerate(group) if markable.is_anaphor]
        rows = self._rows.take([m.id for m in candidates], axis=0)
        own = self._rows.take([group[position].id for position in anaphors], axis=0)[:, None]
        before = (rows[:, CLAUSE] < group[0].clause) | (rows[:, END] <= own[..., START])
        allowed = before & (rows[:, BARRED] + own[..., BARRED] < 2)
        names, described = _describe_candidates(state, available)
        described += [_IN_GROUP] * len(group)
        return Pairs(candidates, names, np.array(described, np.float32), anaphors, _compare(own, rows), allowed)

    def _describe(self, state: DialogState, markable: Markable) -> list[int]:
        clause, unknown = state.clauses[-1], -1 - markable.id
        words = [unknown] * (_WORD_SLOTS + 1)
        # Equal redactions are no evidence, and neither are the words of a sentence.
        if markable.kind == "np" and not lexicon.PLACEHOLDER.search(markable.text):
            content = [word for word in _WORD.findall(markable.text.lower()) if word not in _SKIPPED]
            others = [word for word in content if word != markable.head][: _WORD_SLOTS - 1]
            known = [" ".join(content) or markable.head, markable.head, *others]
            words[: len(known)] = map(_hash, known)
        return [
            markable.id,
            markable.clause,
            clause.turn,
            (self._characters + markable.start) // 16,
            markable.start,
            markable.end,
            _SPEAKER_PRONOUN if markable.person < 3 else _PLACEHOLDER * (markable.form == "placeholder"),
            state.speaker.number,
            clause.segments[-1] if clause.segments else 0,
            _hash(markable.type),
            unknown if markable.number == "unknown" else _hash(markable.number),
            unknown if markable.gender == "unknown" else _hash(markable.gender),
            _hash(markable.function),
            words[0],
            True,
            *words[1:],
            *[word >= 0 for word in words[1:]],
        ]


def _hash(word: str) -> int:
    return crc32(word.encode()) >> 1


def _compare(anaphors: Ints, candidates: Ints) -> NDArray[np.float32]:
    distances = _DISTANCES.take(anaphors[..., :START] - candidates[:, :START], axis=0, mode="clip")
    alike = anaphors.take(_OWN, axis=2) == candidates.take(_OTHER, axis=1)
    return np.concatenate([distances.reshape(*alike.shape[:2], PAIR_FEATURES - len(_OWN)), alike], 2, dtype=np.float32)


def _describe_candidates(
    state: DialogState, available: Sequence[Markable]
) -> tuple[list[int], list[tuple[float, ...]]]:
    """Where attention found each candidate, and what its entity's chain has been so far."""
    now, in_cache = len(state.clauses) - 1, cache_start(state)
    names: list[int] = []
    rows: list[tuple[float, ...]] = []
    for markable in available:
        source = 0.0, markable.id >= in_cache, is_on_stack(state, markable)
        entity = state.entity_of[markable.id]
        if entity is None or entity.name is None:
            names.append(markable.id)
            rows.append(source + _IN_GROUP[3:])
            continue
        names.append(entity.name.id)
        latest, pronouns = entity.mentions[-1], entity.pronouns
        idle = now - latest.clause
        rows.append(
            (
                *source,
                1.0,
                _SIZES[min(len(entity.mentions), 8)],
                _SIZES[min(entity.times_subject + 1, 8)],
                latest is markable,
                latest.is_pronoun,
                idle <= 1,
                4 / (4 + idle),
                state.clauses[latest.clause].speaker == state.speaker.speaker,
                entity.latest_named is None,
                "neuter" in pronouns,
                "plural" in pronouns,
                "masculine" in pronouns,
                "feminine" in pronouns,
                entity is state.speaker,
                entity is state.addressee,
            )
        )
    return names, rows
