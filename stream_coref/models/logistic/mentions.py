"""What the logistic scorer knows of each mention, and which pairs of mentions are possible."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from stream_coref.core.analysis import Analysis, Markable, Word
from stream_coref.core.speakers import side_of
from stream_coref.core.state import DialogState

GRAM_WORDS = 4  # n-grams are taken from at most this many words
GRAMS = 3 * GRAM_WORDS - 3  # their unigrams, bigrams and trigrams
_COMPARED_WORDS = 16


class Labels(NamedTuple):
    """A mention's own features. Text is given as its `code`, and a number as its `bucket`."""

    length: int
    clause_id: int
    gender: int
    number: int
    person: int
    form: int
    type: int
    turn_id: int
    speaker: int
    dialog_acts: int
    subtask: int
    stack: int
    stack_depth: int


class Mention(NamedTuple):
    markable: Markable
    labels: Labels
    text: str  # lower case, between spaces
    head: str
    pos: tuple[str, ...]
    supertags: tuple[str, ...]
    grams: bytes  # the codes of its text, part-of-speech and supertag n-grams
    grams_before: bytes  # those of the words since the mention before it, if that is in the same clause
    # Where it stands in the dialog:
    first_word: int
    end_word: int
    position: int  # among the mentions
    turn: int
    speaker: str
    segment: int | None
    stack_actions: int


class MentionList:
    """One dialog's third-person noun phrases, without question terms and pronouns that refer to nothing."""

    def __init__(self) -> None:
        self._by_id: dict[int, Mention] = {}
        self._latest: Markable | None = None
        self._clauses_read = 0
        self._words_before = 0  # the latest clause
        self._word_starts: list[int] = []  # in the latest clause

    def add(self, state: DialogState, analysis: Analysis, group: Sequence[Markable]) -> None:
        for clause in state.clauses[self._clauses_read :]:  # a scorer is not shown clauses without markables
            self._words_before += len(self._word_starts)
            self._word_starts = [match.start() for match in re.finditer(r"\S+", clause.text)]
        self._clauses_read = len(state.clauses)
        for markable in group:
            if markable.is_anaphor and markable.referring and markable.form != "qterm":
                self._by_id[markable.id] = self._describe(state, analysis.words, markable)
                self._latest = markable

    def pair(self, anaphor: Markable, candidates: Sequence[Markable]) -> list[tuple[Mention, Mention]]:
        """The anaphor's possible pairs, each as (antecedent, anaphor)."""
        known = self._by_id
        if anaphor.id not in known:
            return []
        return [(known[m.id], known[anaphor.id]) for m in candidates if m.id in known and is_possible(m, anaphor)]

    def _describe(self, state: DialogState, words: Sequence[Word], markable: Markable) -> Mention:
        clause, latest = state.clauses[-1], self._latest
        own = _words_in(words, markable.start, markable.end)[:_COMPARED_WORDS]
        core = [word for word in own if word.start < markable.head_end][-GRAM_WORDS:]
        before = _words_in(words, latest.end, markable.start) if latest and latest.clause == markable.clause else []
        text = f" {' '.join(word.text for word in own)} "
        first_word = self._words_before + bisect_left(self._word_starts, markable.start)
        length = len(markable.text.split())
        labels = Labels(
            length=bucket(length),
            clause_id=bucket(markable.clause),
            gender=code(markable.gender),
            number=code(markable.number),
            person=markable.person,
            form=code(markable.form),
            type=code(markable.type),
            turn_id=bucket(clause.turn),
            speaker=code(side_of(clause.speaker) or ""),  # a name would mean nothing in another dialog
            dialog_acts=code(*clause.dialog_acts),
            subtask=code(*clause.task_stack[-1:]),
            stack=code(*clause.task_stack),
            stack_depth=len(clause.task_stack),
        )
        return Mention(
            markable=markable,
            labels=labels,
            text=text,
            head=text.strip() if markable.form == "proper" else markable.head,
            pos=tuple(word.pos for word in own),
            supertags=tuple(word.supertag for word in own),
            grams=b"".join(_code_grams(layer, core) for layer in ("text", "pos", "supertag")),
            grams_before=_code_grams("text", before[-GRAM_WORDS:]),
            first_word=first_word,
            end_word=first_word + length,
            position=len(self._by_id),
            turn=clause.turn,
            speaker=clause.speaker,
            segment=clause.segments[-1] if clause.segments else None,
            stack_actions=clause.stack_actions,
        )


def is_possible(antecedent: Markable, anaphor: Markable) -> bool:
    """Whether the two do not disagree in semantic type, number, gender or person."""
    a, b = antecedent, anaphor
    return (
        (a.type == b.type or a.is_pronoun or b.is_pronoun)  # a pronoun's own words do not tell its type
        and (_agree(a.number, b.number) or "organization" in (a.type, b.type))  # a firm is "it" and "they"
        and _agree(a.gender, b.gender)
        and b.can_refer_to(a)  # which takes the same person
    )


def code(*texts: str) -> int:
    """The same number in every process, unlike `hash`."""
    return crc32(" ".join(texts).encode(errors="replace"))


def bucket(number: int) -> int:
    """0 to 4 stand for themselves; then 5-7, 8-15, 16-31 and so on go together."""
    return max(number, 0) if number < 5 else 2 + number.bit_length()


def _agree(a: str, b: str) -> bool:
    return a == b or "unknown" in (a, b)


def _words_in(words: Sequence[Word], start: int, end: int) -> Sequence[Word]:
    first, last = (bisect_left(words, offset, key=lambda word: word.start) for offset in (start, end))
    return words[first:last]


def _code_grams(layer: str, words: Sequence[Word]) -> bytes:
    """`GRAMS` codes of four bytes, padded with zeros."""
    tags = [getattr(word, layer) for word in words]
    codes = [code(layer, *tags[start : start + n]) for n in (1, 2, 3) for start in range(len(tags) - n + 1)]
    return b"".join(gram.to_bytes(4, "little") for gram in codes).ljust(4 * GRAMS, b"\0")
