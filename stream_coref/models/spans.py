"""Chooses a window's markables from the encoder's scores for every run of words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_coref.core import lexicon
from stream_coref.core.analysis import Word
from stream_coref.core.phrases import find_head, is_coordination
from stream_coref.events import Kind

KINDS: tuple[Kind, ...] = ("np", "vp", "s")

# Logits. Only the verb phrases and sentences that something refers to are labelled, so their scores are low.
THRESHOLDS = np.array([-1.0, -6.5, -6.5], np.float32)[:, None, None]
_COORDINATION_THRESHOLD = -5.0
_WORDS_PER_NON_NOMINAL = 8
SPAN_LENGTHS = 8  # that the describer tells apart


class WordSpan(NamedTuple):
    first: int
    last: int
    kind: Kind

    def overlap(self, other: "WordSpan") -> float:
        """Shared words over all words."""
        shared = min(self.last, other.last) - max(self.first, other.first) + 1
        return max(shared, 0) / (max(self.last, other.last) - min(self.first, other.first) + 1)


def select_spans(text: str, words: Sequence[Word], scores: NDArray[np.float32]) -> list[WordSpan]:
    """`scores` is [kind, first word, last word]. The result is in reading order."""
    found = np.nonzero(scores > THRESHOLDS)
    ranked = sorted(zip((-scores[found]).tolist(), *(axis.tolist() for axis in found), strict=True))[: 8 * len(words)]
    nominal = find_certain_pronouns(text, words)
    heads = {(words[span.first].start, False) for span in nominal}
    others: list[WordSpan] = []
    room = 2 + len(words) // _WORDS_PER_NON_NOMINAL
    for _, kind, first, last in ranked:
        span = WordSpan(first, last, KINDS[kind])
        if kind:
            if len(others) < room and all(span.overlap(other) <= 0.5 for other in others):
                others.append(span)
        elif span not in nominal and not any(_cross(span, other) for other in nominal):
            inside = words[first : last + 1]
            head = find_head(inside)
            if (key := (head.start, is_coordination(inside, head))) not in heads:  # one phrase for each head
                heads.add(key)
                nominal.append(span)
    _add_coordinations(words, scores[0], nominal)
    return in_reading_order(nominal + others)


def _add_coordinations(words: Sequence[Word], scores: NDArray[np.float32], nominal: list[WordSpan]) -> None:
    """Offer "a lamp and a rug" to a later "they". It is seldom labelled unless one follows, so its score is low too."""
    for place, word in enumerate(words):
        if word.text != "and" or any(span.first < place < span.last for span in nominal):
            continue
        firsts = [span.first for span in nominal if span.last == place - 1]
        lasts = [span.last for span in nominal if span.first == place + 1]
        if firsts and lasts and scores[min(firsts), max(lasts)] > _COORDINATION_THRESHOLD:
            nominal.append(WordSpan(min(firsts), max(lasts), "np"))


def describe_span(first: int, last: int, kind: Kind) -> tuple[int, ...]:
    """A run of pieces as the describer takes it: the bounds of its running sum, its ends, and its kind and length."""
    return first - 1, last, first, last, KINDS.index(kind) * SPAN_LENGTHS + min(last - first, SPAN_LENGTHS - 1)


def find_certain_pronouns(text: str, words: Sequence[Word]) -> list[WordSpan]:
    return [
        WordSpan(position, position, "np")
        for position, word in enumerate(words)
        if word.text in lexicon.CERTAIN_PRONOUNS and _stands_alone(text, word)
    ]


def in_reading_order(spans: Sequence[WordSpan]) -> list[WordSpan]:
    return sorted(spans, key=lambda span: (span.first, -span.last, span.kind == "np"))


def _stands_alone(text: str, word: Word) -> bool:
    """False inside an address, a spelled name or a hyphenated word: "me@example.it", "do-it-yourself"."""
    before, after = text[max(0, word.start - 2) : word.start], text[word.end : word.end + 2]
    glued_before = len(before) == 2 and before[0].isalnum() and before[1] in "@.-_/"
    glued_after = len(after) == 2 and after[0] in "@-_/" and after[1].isalnum()
    return not (glued_before or glued_after)


def _cross(a: WordSpan, b: WordSpan) -> bool:
    return a.first < b.first <= a.last < b.last or b.first < a.first <= b.last < a.last
