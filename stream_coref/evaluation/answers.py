"""A labelled dialog as an answer key: which true mention a found one stands for, and what it refers to.

The word lists and the head rule here define the metric, so they stay apart from the engine's, which may change.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from stream_coref.evaluation.corpora import LabelledDialog

PRONOUN_CLASSES = {
    word: name
    for name, words in {
        "it": "it its itself",
        "he/she": "he him his himself she her hers herself",
        "they": "they them their theirs themselves em",
        "this/that": "this that these those thats",
    }.items()
    for word in words.split()
}
_SPEAKER_WORDS = frozenset(
    "i im me my mine myself u ur ya you your yours yourself yourselves we us our ours ourselves".split()
)
_ENDS_HEAD = frozenset("( , about at by for from i in near of on that they to we when where which who with you".split())
_TOKEN = re.compile(r"\w+|[,(]")


class Located(Protocol):
    @property
    def clause(self) -> int: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def kind(self) -> str: ...


class Place(NamedTuple):
    clause: int
    start: int
    end: int
    nominal: bool


def place_of(mention: Located) -> Place:
    return Place(mention.clause, mention.start, mention.end, mention.kind == "np")


class AnswerKey:
    """First- and second-person pronouns are left out: they are easy, and would inflate every figure."""

    def __init__(self, dialog: LabelledDialog) -> None:
        self._texts = [clause.text for clause in dialog.clauses]
        self._by_clause: defaultdict[int, list[Place]] = defaultdict(list)
        self.entity_of: dict[Place, str] = {}
        for number, clause in enumerate(dialog.clauses):
            for mention in clause.mentions:
                place = Place(number, mention.start, mention.end, mention.kind == "np")
                if not self.is_speaker_word(place):
                    self.entity_of[place] = mention.entity
                    self._by_clause[number].append(place)

    def chains(self) -> list[list[Place]]:
        by_entity: defaultdict[str, list[Place]] = defaultdict(list)
        for place in sorted(self.entity_of):
            by_entity[self.entity_of[place]].append(place)
        return list(by_entity.values())

    def is_speaker_word(self, place: Place) -> bool:
        return self._word(place) in _SPEAKER_WORDS

    def pronoun_class(self, place: Place) -> str | None:
        return PRONOUN_CLASSES.get(self._word(place))

    def match(self, found: Iterable[Place]) -> dict[Place, Place]:
        """Pair found mentions with true ones, one to one: by span, else by head word, else by overlap."""
        ranked = [(self._likeness(own, true), own, true) for own in found for true in self._by_clause[own.clause]]
        matches: dict[Place, Place] = {}
        taken = set()
        for likeness, own, true in sorted(ranked, reverse=True):
            if likeness > 0 and own not in matches and true not in taken:
                matches[own] = true
                taken.add(true)
        return matches

    def _word(self, place: Place) -> str:
        said = self._texts[place.clause][place.start : place.end] if place.nominal else ""
        return re.sub(r"['’]\w*$", "", said.lower())

    def _likeness(self, a: Place, b: Place) -> float:
        overlap = (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))
        if a.nominal != b.nominal or overlap <= 0:
            return 0
        if a.nominal and self._head(a) == self._head(b):
            return overlap + (3 if a == b else 1)
        return overlap if overlap >= (1 / 2 if a.nominal else 1 / 3) else 0

    def _head(self, place: Place) -> tuple[int, int] | None:
        head = None
        for token in _TOKEN.finditer(self._texts[place.clause], place.start, place.end):
            if head is not None and token[0].lower() in _ENDS_HEAD:
                break
            head = token.span()
        return head
