"""From raw text to an `Analysis`, by three int8 graphs.

    encoder     a window's pieces -> their states, a score for every run of words, and each word's tags
    describer   the states and chosen spans -> a vector and attributes for each markable
    tracker     the clause's summary and the tracker's last state -> the dialog act and subtask stack

The first two see nothing but the clause, so their result can be cached, and never depends on another dialog.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_coref.core.analysis import Analysis, Markable, Word
from stream_coref.core.speakers import side_of
from stream_coref.core.state import DialogState
from stream_coref.events import Clause, Kind
from stream_coref.models import shapes
from stream_coref.models.attributes import make_markable, make_words
from stream_coref.models.bundle import Bundle
from stream_coref.models.spans import WordSpan, describe_span, select_spans
from stream_coref.models.windows import Splitter, Window

_CACHED_LENGTH = 64  # characters; longer clauses rarely recur
_CACHE_SIZE = 4096

Place = tuple[int, int, Kind]


class Reading(NamedTuple):
    """What a clause says by itself."""

    words: list[Word]
    markables: list[Markable]
    vectors: NDArray[np.float32]
    summary: NDArray[np.float32]


def describe_turn(speaker: str, starts_turn: bool) -> list[float]:
    side = side_of(speaker)
    return [float(starts_turn), float(side == "agent"), float(side == "customer")]


def find_word_span(word_spans: Sequence[tuple[int, int]], place: Place) -> WordSpan:
    """The words that a run of characters touches, or the nearest word."""
    first = min(bisect_right(word_spans, place[0], key=lambda span: span[1]), len(word_spans) - 1)
    last = bisect_left(word_spans, place[1], key=lambda span: span[0]) - 1
    return WordSpan(first, max(first, last), place[2])


class ClauseReader:
    """The analyser's graphs, shared by all dialogs."""

    def __init__(self, bundle: Bundle) -> None:
        self.labels = bundle.manifest.labels
        self.tracker = bundle.graph("tracker")
        self._splitter = Splitter(bundle.tokenizer(), bundle.manifest.first_piece)
        self._encoder = bundle.graph("encoder")
        self._describer = bundle.graph("describer")
        self._read_cached = lru_cache(_CACHE_SIZE)(self._read)

    def read(self, text: str, given: Sequence[Place] | None = None) -> Reading:
        """Find the markables of `text`, or describe those `given`, which must be in reading order."""
        return (
            self._read_cached(text, None) if given is None and len(text) <= _CACHED_LENGTH else self._read(text, given)
        )

    def _read(self, text: str, given: Sequence[Place] | None) -> Reading:
        windows = self._splitter.split(text)
        if not windows:
            return Reading([], [], np.zeros((0, shapes.MARKABLE), np.float32), np.zeros(shapes.SUMMARY, np.float32))
        if len(windows) == 1:
            return self._read_window(text, windows[0], given)
        bounds = [0, *(window.spans[-1][1] for window in windows[:-1]), len(text)]
        parts = [
            self._read_window(text, window, given and [place for place in given if start <= place[0] < end])
            for window, start, end in zip(windows, bounds, bounds[1:], strict=False)
        ]
        return Reading(
            [word for part in parts for word in part.words],
            [markable for part in parts for markable in part.markables],
            np.concatenate([part.vectors for part in parts]),
            np.mean([part.summary for part in parts], axis=0),
        )

    def _read_window(self, text: str, window: Window, given: Sequence[Place] | None) -> Reading:
        inputs = {
            "pieces": np.array([window.pieces]),
            "firsts": np.array([window.first_pieces]),
            "lasts": np.array([window.last_pieces]),
        }
        states, static, scores, tags, summary = self._encoder.run(None, inputs)
        words = make_words(self.labels, text, window.spans, tags.tolist()[0])
        if given is None:
            spans = select_spans(text, words, scores[0])
            given = [(words[first].start, words[last].end, kind) for first, last, kind in spans]
        else:
            spans = [find_word_span(window.spans, place) for place in given]
        if not spans:
            return Reading(words, [], np.zeros((0, shapes.MARKABLE), np.float32), summary)
        pieces = np.array([describe_span(window.first_pieces[a], window.last_pieces[b], kind) for a, b, kind in spans])
        vectors, classes = self._describer.run(None, {"states": states, "static": static, "spans": pieces})
        markables = [
            make_markable(self.labels, text, place[:2], kind, words[first : last + 1], own)
            for place, (first, last, kind), own in zip(given, spans, classes.tolist(), strict=True)
        ]
        return Reading(words, markables, vectors, summary)


class DialogAnalyser:
    """Adds to each clause's reading what follows from the clauses before it."""

    def __init__(self, reader: ClauseReader) -> None:
        self._reader = reader
        self._tracked = np.zeros(shapes.TRACKED, np.float32)

    def analyse(self, clause: Clause, state: DialogState, known: Sequence[Markable] | None) -> Analysis:
        if known is not None:
            reading = self._reader.read(clause.text, [(m.start, m.end, m.kind) for m in known])
        elif clause.mentions is not None:
            reading = self._read_with_mentions(clause)
        else:
            reading = self._reader.read(clause.text)
        markables = known or state.number(reading.markables)
        turn = np.array(describe_turn(clause.speaker, state.starts_turn(clause.speaker)), np.float32)
        inputs = {"summary": reading.summary, "turn": turn, "tracked": self._tracked}
        self._tracked, (act, stack) = self._reader.tracker.run(None, inputs)
        labels = self._reader.labels
        acts = (labels.acts[act],) if reading.words else ()
        task_stack = labels.stacks[stack] if reading.words or not state.clauses else state.clauses[-1].task_stack
        return Analysis(reading.words, markables, acts, task_stack, reading.vectors, self._tracked)

    def trace(self, markables: Sequence[Markable]) -> bytes:
        return self._tracked.tobytes()

    def retrace(self, state: DialogState, markables: Sequence[Markable], trace: bytes) -> None:
        self._tracked = np.frombuffer(trace, np.float32)

    def _read_with_mentions(self, clause: Clause) -> Reading:
        types = {(span.start, span.end, span.kind): span.type for span in clause.mentions or ()}
        reading = self._reader.read(clause.text, sorted(types, key=lambda p: (p[0], -p[1], p[2] == "np", p[2])))
        markables = [m._replace(type=types[m.start, m.end, m.kind] or m.type) for m in reading.markables]
        return reading._replace(markables=markables)
