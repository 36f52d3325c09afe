"""Which entities say what a call was about, and under what name they are counted across calls."""

from itertools import dropwhile, takewhile
from typing import Literal

from stream_coref.analytics.published import Mention
from stream_coref.core import lexicon

Form = Literal["speaker", "pronoun", "name", "other"]

VALUE_TYPES = ("identifier", "money", "time")  # "today" comes up in every call, and is what none is about

_LONGEST_NAME = 120
_PRONOUNS = lexicon.PRONOUNS.keys() | lexicon.WE | lexicon.PLACE_DEICTICS
_NAMELESS = _PRONOUNS | lexicon.VAGUE_HEADS | lexicon.QUESTION_WORDS | lexicon.QUANTIFIERS
_NAMELESS |= {some + thing for some in ("some", "any", "every", "no") for thing in ("thing", "one", "body")} | {"else"}
_LEADING = lexicon.DETERMINERS | lexicon.FILLERS
_RELATIVE = frozenset("that which who where i you we they".split())


def name_of(label: str | None) -> str | None:
    """Both "A kettle" and "the kettle you sent" are named "kettle". "It", "a new one" and "[PII]" name nothing."""
    words = (label or "")[:_LONGEST_NAME].lower().replace("’", "'").split()
    words = list(dropwhile(lambda word: word.rstrip(",") in _LEADING, words))
    name = " ".join(takewhile(lambda word: word not in _RELATIVE, words)).strip('.,;:!?"“” ')
    if _NAMELESS.issuperset(name.split()) or name.split()[-1] in lexicon.VAGUE_HEADS:
        return None
    return None if lexicon.PLACEHOLDER.fullmatch(name) else name


def form_of(mention: Mention) -> Form:
    """An "I" or a "you" has the form "speaker": its entity is a party to the call, and so not its topic."""
    said = (mention.text or "").lower()
    if mention.kind != "np":
        return "other"
    if said in _PRONOUNS:
        return "speaker" if said in lexicon.SPEAKER_PRONOUNS else "pronoun"
    return "name" if name_of(said) else "other"


def is_topic(type_: str | None, forms: set[Form]) -> bool:
    return "name" in forms and "speaker" not in forms and type_ not in VALUE_TYPES
