"""Fits a verb to the noun phrase that has replaced its pronoun subject."""

import re
from collections.abc import Sequence

from stream_coref.core.analysis import Word

_FULL_FORMS = {"re": "are", "ve": "have", "ll": "will", "s": "is", "d": "would"}
_BEFORE_PARTICIPLE = {"s": "has", "d": "had"}
_PERFECT_ONLY = frozenset("been got gotten had arrived come happened become".split())
_SINGULAR = {"are": "is", "were": "was", "have": "has", "do": "does"}
_SINGULAR |= {f"{plural}n": f"{singular}n" for plural, singular in _SINGULAR.items()}  # "don" in "don't"
_APOSTROPHES = ("'", "’")


def fit_verb(text: str, words: Sequence[Word], subject: int, *, to_singular: bool) -> tuple[int, int, str] | None:
    """The start, end and new text of the verb beside `words[subject]`, if it has to change.

    A contraction is spelled out. With `to_singular`, "they" stood for one thing: "they are" becomes "Acme is".
    """
    after = words[subject + 1 : subject + 6]
    if len(after) > 1 and after[0].text in _APOSTROPHES and after[1].text in _FULL_FORMS:
        verb = _spell_out(after[1].text, after[2:])
        if verb is None:
            return None
        return after[0].start, after[1].end, f" {_SINGULAR.get(verb, verb) if to_singular else verb}"
    found = _find_present_verb(words, subject) if to_singular else None
    if found is None:
        return None
    singular = _SINGULAR.get(found.text) or _add_s(found.text)
    return found.start, found.end, singular.capitalize() if text[found.start].isupper() else singular


def _spell_out(clitic: str, rest: Sequence[Word]) -> str | None:
    complement = next((word for word in rest if word.pos != "RB"), None)
    if clitic in _BEFORE_PARTICIPLE and complement is not None:
        if complement.text in _PERFECT_ONLY:
            return _BEFORE_PARTICIPLE[clitic]
        if complement.pos in ("VBN", "VBD"):
            return None  # "it's stopped" may be either, and the contraction is good English after a noun too
    return _FULL_FORMS[clitic]


def _find_present_verb(words: Sequence[Word], subject: int) -> Word | None:
    before = [word for word in words[max(0, subject - 3) : subject] if word.text not in (*_APOSTROPHES, "t")]
    after = next((word for word in words[subject + 1 : subject + 4] if word.pos != "RB"), None)
    if after is not None and (after.pos == "VBP" or after.text in _SINGULAR):
        inverted = bool(before) and (before[-1].pos == "MD" or before[-1].text.startswith(("do", "did")))
        if not inverted:
            return after
    return before[-1] if before and before[-1].text in _SINGULAR else None


def _add_s(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) else f"{verb}s"
