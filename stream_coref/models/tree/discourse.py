"""The dialog as the trees see it: sentences, fluent markables, and each pronoun's candidates."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from stream_coref.core import lexicon
from stream_coref.core.analysis import Analysis, Markable, Word
from stream_coref.core.state import DialogState, Utterance
from stream_coref.models.tree.usage import WORD, Usage, find_slot

PronounClass = Literal["3mf", "3n", "3p"]
PRONOUN_CLASSES = get_args(PronounClass)

_AGREEMENT = {"masculine": "3m", "feminine": "3f", "neuter": "3n", "unknown": "3mf"}
_TAKE_NON_NOMINAL = frozenset({"it", "that", "thats"})
_SENTENCE_END = re.compile(r"[.?!]\W*\s")
_INVALID_ACTS = frozenset({"backchannel", "abandoned"})
_ACKNOWLEDGEMENTS = lexicon.FILLERS | set("ok okay oh yeah yes yep right alright all sure huh hum mhm well".split())
_VALID_SENTENCES = 2
_REPAIR_REACH = 6  # words


class Point(NamedTuple):
    """The place of a word in the dialog."""

    word: int
    sentence: int
    valid_sentences: int  # how many came before its own
    information: float  # of all words before it


class Located(NamedTuple):
    markable: Markable
    agreement: str  # 3m, 3f, 3mf (either), 3n or 3p
    start: Point
    end: Point  # after its last word
    nominals_before: int
    accessible_before: int  # verb phrases and sentences
    preferences: tuple[float, ...] = ()  # of a pronoun's verb
    words: tuple[str, ...] = ()  # of a verb phrase or sentence


class Discourse:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self._nominals: dict[int, Located] = {}
        self._frontier: deque[Located] = deque()
        self._accessible = 0
        self._frequencies: Counter[str] = Counter()
        self._clauses_read = 0
        # Of the latest clause, one for each word; `_points` has one more for the clause's end.
        self._words: list[str] = []
        self._offsets: list[int] = []
        self._valid: list[bool] = []
        self._points = [Point(0, 0, 0, 0.0)]

    def add(self, state: DialogState, analysis: Analysis, group: Sequence[Markable]) -> None:
        for clause in state.clauses[self._clauses_read :]:  # a scorer is not shown clauses without markables
            self._read(clause)
        self._clauses_read = len(state.clauses)
        now = self._points[self._find_word(group[0])]
        while self._frontier and self._age(self._frontier[0], now) > _VALID_SENTENCES:
            self._frontier.popleft()
        if "abandoned" not in state.clauses[-1].dialog_acts:
            for markable in group:
                self._add(markable, analysis.words)

    def find_pronoun(self, markable: Markable) -> Located | None:
        """The markable, if it is a fluent third-person or demonstrative pronoun."""
        return self._nominals.get(markable.id) if markable.is_pronoun and markable.head in lexicon.PRONOUNS else None

    def find_candidates(self, pronoun: Located, available: Sequence[Markable]) -> list[Located]:
        """The noun phrases that agree; for "it" and "that", also the right frontier of the last two valid sentences."""
        nominals = (self._nominals[m.id] for m in available if m.id in self._nominals)
        found = [other for other in nominals if _agree(other, pronoun)]
        if pronoun.markable.head in _TAKE_NON_NOMINAL:
            found += [other for other in self._frontier if 1 <= self._age(other, pronoun.start) <= _VALID_SENTENCES]
        return [other for other in found if pronoun.markable.can_refer_to(other.markable)]

    def mean_tfidf(self, words: Sequence[str]) -> float:
        """Term frequencies are those of the dialog so far."""
        return fmean(self._frequencies[word] * self.usage.idf(word) for word in words) if words else 0.0

    def _read(self, clause: Utterance) -> None:
        matches = list(WORD.finditer(clause.text))
        self._offsets = [match.start() for match in matches]
        self._words = [match[0].lower() for match in matches]
        self._frequencies.update(self._words)
        self._valid = []
        word, sentence, valid_sentences, information = self._points[-1]
        totals = list(accumulate(map(self.usage.information, self._words), initial=information))
        ends = {bisect_left(self._offsets, match.end()) for match in _SENTENCE_END.finditer(clause.text)}
        self._points, first = [], 0
        for end in sorted((ends | {len(matches)}) - {0}):
            valid = _INVALID_ACTS.isdisjoint(clause.dialog_acts) and not _ACKNOWLEDGEMENTS.issuperset(
                self._words[first:end]
            )
            self._points += [Point(word + at, sentence, valid_sentences, totals[at]) for at in range(first, end)]
            self._valid += [valid] * (end - first)
            first, sentence, valid_sentences = end, sentence + 1, valid_sentences + valid
        self._points.append(Point(word + first, sentence, valid_sentences, totals[-1]))

    def _find_word(self, markable: Markable) -> int:
        return max(0, bisect_right(self._offsets, markable.start) - 1)

    def _add(self, markable: Markable, words: Sequence[Word]) -> None:
        first, end = self._find_word(markable), bisect_left(self._offsets, markable.end)
        if first >= end or markable.person != 3 or not markable.referring:
            return
        agreement = "3p" if markable.number == "plural" else _AGREEMENT[markable.gender]
        places = self._points[first], self._points[end], len(self._nominals), self._accessible
        located = Located(markable, agreement, *places)
        if markable.kind != "np":
            if self._valid[end - 1] and self._points[end].sentence > self._points[end - 1].sentence:
                self._frontier.append(located._replace(words=tuple(self._words[first:end])))
                self._accessible += 1
        elif markable.function != "reparandum" and not self._is_said_again(markable, first, end):
            if markable.is_pronoun:
                position = bisect_right(words, markable.start, key=lambda word: word.start) - 1
                located = located._replace(preferences=self.usage.preferences(find_slot(words, position)))
            self._nominals[markable.id] = located

    def _is_said_again(self, markable: Markable, first: int, end: int) -> bool:
        """Whether its speaker at once begins it anew, as in "it, uh, it's broken"."""
        if self._points[end].sentence != self._points[first].sentence or markable.function == "obj":
            return False  # "I tried it it works"
        following = [word for word in self._words[end : 2 * end - first + _REPAIR_REACH] if word not in lexicon.FILLERS]
        return _without_clitics(following[: end - first]) == _without_clitics(self._words[first:end])

    @staticmethod
    def _age(candidate: Located, point: Point) -> int:
        """1 if it ends the last valid sentence before `point`, 2 for the one before, and so on."""
        return point.valid_sentences - candidate.end.valid_sentences + 1


def pronoun_class(pronoun: Located) -> PronounClass:
    return "3p" if pronoun.agreement == "3p" else "3n" if pronoun.agreement == "3n" else "3mf"


def _agree(candidate: Located, pronoun: Located) -> bool:
    if pronoun.agreement == "3p" and candidate.markable.type == "organization" and not candidate.markable.is_pronoun:
        return True  # a firm is "it" and "they"
    return candidate.agreement in (pronoun.agreement, pronoun_class(pronoun))


def _without_clitics(words: Sequence[str]) -> list[str]:
    return [re.split("['’]", word)[0] for word in words]
