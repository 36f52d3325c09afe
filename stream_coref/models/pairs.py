"""The neural scorer's inputs other than vectors: how markables stand to each other, and what is known of entities.

Training builds its inputs with this code, through the engine's own attention.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from stream_coref.core import lexicon
from stream_coref.core.analysis import Markable
from stream_coref.core.attention import cache_start, is_on_stack
from stream_coref.core.state import DialogState
from stream_coref.models import shapes

Ints = NDArray[np.int32]
Number = TypeVar("Number", bound=np.generic)

# Columns of the table. Those from SPEAKER on are compared for equality; an unknown value equals no other.
ID, CLAUSE, TURN, PLACE, START, END, BARRED, SPEAKER, SEGMENT, TYPE, NUMBER, GENDER, FUNCTION, TEXT, WORDS = range(15)
_WORD_SLOTS = 4  # the head, then the nearest other words
_COLUMNS = WORDS + _WORD_SLOTS
_SPEAKER_PRONOUN, _PLACEHOLDER = 2, 1  # two markables whose BARRED values add up to 2 or more are never paired

_STEPS = np.array([0, 1, 2, 3, 5, 8, 14, 28, 60])
_FARTHEST = 128
_DISTANCES = np.column_stack([np.arange(_FARTHEST)[:, None] > _STEPS, np.log1p(np.arange(_FARTHEST)) / 4]).astype("f4")
PAIR_FEATURES = 4 * _DISTANCES.shape[1] + (WORDS + 1 - SPEAKER) + 4 * _WORD_SLOTS
CANDIDATE_FEATURES = 18

_CLAUSE_GAPS = np.searchsorted([1, 2, 3, 4, 7], np.arange(8), side="right") * 28
_ORDER_GAPS = np.searchsorted([0, 1, 2, 3, 5, 9], np.arange(-1, 10), side="right") * 4
RELATIONS = 6 * 28

_WORD = re.compile(r"[^\W_]+")
_SKIPPED = lexicon.DETERMINERS | lexicon.FILLERS | {"s", "of"}
_SIZES = [0.0, 0.0, 0.5, 0.8, 1.0, 1.2, 1.3, 1.4, 1.5]
_IN_GROUP = (1.0,) + (0.0,) * (CANDIDATE_FEATURES - 1)


class Pairs(NamedTuple):
    candidates: list[Markable]  # those available, then the group
    names: list[int]  # for each available one, the id of its entity's most telling mention
    candidate_features: NDArray[np.float32]
    # One item for each pair:
    anaphors: NDArray[np.intp]  # positions in the group
    antecedents: NDArray[np.intp]  # positions in `candidates`
    features: NDArray[np.float32]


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

    def relate(self, group: Sequence[Markable]) -> NDArray[np.int64]:
        """How each of the group stands to the markables in reach of the context layers, the group included."""
        first, stop = group[0].id, group[-1].id + 1
        own, others = self._rows[first:stop, None], self._rows[max(0, first - shapes.CONTEXT_REACH) : stop]
        gaps = own[..., :TURN] - others[:, :TURN]
        alike = own[..., _RELATED] == others[:, _RELATED]
        relations = _CLAUSE_GAPS.take(gaps[..., CLAUSE], mode="clip") + _ORDER_GAPS.take(gaps[..., ID] + 1, mode="clip")
        return np.asarray(relations + 2 * alike[..., 0] + alike[..., 1])

    def pair(self, state: DialogState, group: Sequence[Markable], available: Sequence[Markable]) -> Pairs:
        """Every anaphor of the group with every candidate that it can refer to."""
        candidates = [*available, *group]
        rows = self._rows.take([m.id for m in candidates], axis=0)
        asked = [position for position, markable in enumerate(group) if markable.is_anaphor]
        own = rows[len(available) :].take(asked, axis=0)
        before = (rows[:, CLAUSE] < group[0].clause) | (rows[:, END] <= own[:, START, None])
        which, antecedents = np.nonzero(before & (rows[:, BARRED] + own[:, BARRED, None] < 2))
        names, described = _describe_candidates(state, available)
        return Pairs(
            candidates,
            names,
            np.array(described + [_IN_GROUP] * len(group), np.float32),
            np.array(asked, np.intp).take(which),
            antecedents,
            _compare(own.take(which, axis=0), rows.take(antecedents, axis=0)),
        )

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
            *words,
        ]


_RELATED = slice(SPEAKER, WORDS + 1, WORDS - SPEAKER)  # the speaker and the head


def _hash(word: str) -> int:
    return crc32(word.encode()) >> 1


def _compare(anaphors: Ints, antecedents: Ints) -> NDArray[np.float32]:
    distances = _DISTANCES.take(anaphors[:, :START] - antecedents[:, :START], axis=0, mode="clip")
    own, other = anaphors[:, WORDS:], antecedents[:, WORDS:]
    matches = own[:, :, None] == other[:, None, :]
    # Not a matrix product, which would wake BLAS's threads and leave them spinning on the other cores.
    shared = [np.einsum(by_word, matches.view(np.uint8)) for by_word in ("pab->pa", "pab->pb")]
    alike = anaphors[:, SPEAKER : WORDS + 1] == antecedents[:, SPEAKER : WORDS + 1]
    blocks = [distances.reshape(-1, 4 * _DISTANCES.shape[1]), alike, *shared, own >= 0, other >= 0]
    return np.concatenate(blocks, axis=1, dtype=np.float32)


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
