"""How words are used in a large dialog corpus: how common each is, and what arguments each verb takes."""

import re
from collections.abc import Sequence
from math import log

from pydantic import BaseModel, PositiveInt

from stream_coref.core.analysis import Word
from stream_coref.models.bundle import MODEL_VERSION

FILE = "usage.json"
WORD = re.compile(r"\w+(?:['’]\w+)*")
_GOVERNOR_REACH = 12  # words


class Usage(BaseModel):
    version: int = MODEL_VERSION
    dialogs: PositiveInt
    length: PositiveInt  # in words
    words: dict[str, tuple[PositiveInt, PositiveInt]]  # how often each was said, and in how many dialogs
    arguments: dict[str, tuple[int, int, int]]  # by `find_slot`: noun phrases, verb phrases and sentences

    def information(self, word: str) -> float:
        return log(self.length / self.words.get(word, (1, 1))[0])

    def idf(self, word: str) -> float:
        return log(self.dialogs / self.words.get(word, (1, 1))[1])

    def preferences(self, slot: str | None) -> tuple[float, ...]:
        """The shares of noun phrases, verb phrases and sentences among the slot's arguments; zeros if unknown."""
        counts = self.arguments.get(slot or "", (0, 0, 0))
        return tuple(count / (sum(counts) or 1) for count in counts)


def find_slot(words: Sequence[Word], position: int) -> str | None:
    """The verb or predicate that a word is an argument of, and on which side: "do+R" for "that" in "do that".

    Supertags stand in for a parse: it is the nearest word, on the governor's side, that takes an argument on this one.
    """
    if "/L" in words[position].supertag:
        side, nearest_first = "+R", words[max(0, position - _GOVERNOR_REACH) : position][::-1]
    else:
        side, nearest_first = "+L", words[position + 1 : position + 1 + _GOVERNOR_REACH]
    return next((word.text + side for word in nearest_first if side in word.supertag), None)
