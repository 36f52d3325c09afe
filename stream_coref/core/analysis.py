"""What an analyser says about one clause, and what a scorer says about one mention."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_coref.events import Clause, Kind, Mention


class Word(NamedTuple):
    """A word or punctuation mark. An apostrophe is a word of its own."""

    start: int
    end: int
    text: str  # lower case
    pos: str  # Penn Treebank tag
    supertag: str  # relation, side of the governor, and sides of the word's own arguments: "ccomp/L+L+R"
    function: str  # Universal Dependencies relation
    depth: int  # how many subordinate clauses enclose the word


class Markable(NamedTuple):
    """A noun phrase, or a verb phrase or sentence that a pronoun might pick up, with its attributes."""

    id: int  # its place among the dialog's markables
    clause: int
    start: int
    end: int
    text: str
    kind: Kind
    head: str  # lower case
    head_end: int
    # pronoun, deictic, proper, definite, indefinite, possessive, demonstrative, quantified, qterm, placeholder, other
    form: str
    type: str
    person: int
    number: str  # singular, plural, unknown
    gender: str  # masculine, feminine, neuter, unknown
    function: str
    depth: int
    referring: bool  # as far as its own clause tells

    @property
    def is_pronoun(self) -> bool:
        return self.form == "pronoun" or self.form == "deictic"

    @property
    def is_anaphor(self) -> bool:
        """Whether a scorer is asked about it. "I" and "you" go by rule."""
        return self.kind == "np" and self.person == 3

    def can_refer_to(self, other: "Markable") -> bool:
        """Whether `other` is wholly before this one, and not a redaction like it."""
        before = other.clause < self.clause or other.end <= self.start
        return before and other.person == 3 and not self.form == other.form == "placeholder"

    def mention(self) -> Mention:
        return Mention(self.clause, self.start, self.end, self.text, self.kind)


@dataclass(frozen=True, slots=True)
class Analysis:
    words: Sequence[Word]
    markables: Sequence[Markable]  # by start, the outer one first
    dialog_acts: tuple[str, ...]
    task_stack: tuple[str, ...]
    # Read by the neural scorer alone:
    vectors: NDArray[np.float32]  # a row for each markable
    context: NDArray[np.float32]  # the dialog so far


Outcome = Literal["new", "linked", "speaker", "addressee", "non_referring", "unresolved", "group"]


class Verdict(NamedTuple):
    """What a markable refers to. `antecedent` is a markable's id, and is given when the outcome is `linked`."""

    outcome: Outcome
    antecedent: int | None = None
    confidence: float = 1.0
    evidence: tuple[tuple[int, float], ...] = ()  # earlier markables and the chance of each being coreferent
    members: tuple[int, ...] = ()  # of a `group`: the markables, named apart, that a plural pronoun takes together


class Record(NamedTuple):
    """One clause and all that was decided about it. A dialog's records are its whole state, under any model."""

    clause: Clause
    markables: tuple[Markable, ...]
    verdicts: tuple[Verdict, ...]
    dialog_acts: tuple[str, ...]
    task_stack: tuple[str, ...]
