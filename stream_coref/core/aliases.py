"""Names that the user says are one thing, such as a product and the ways callers say it."""

import re
from collections.abc import Iterable, Mapping

from stream_coref.core import lexicon
from stream_coref.core.analysis import Markable
from stream_coref.errors import InputError


def _normalise(text: str) -> str:
    return "".join(word for word in re.findall(r"\w+", text.casefold()) if word not in lexicon.DETERMINERS)


class Aliases:
    """Matches whole noun phrases, whatever their determiner, letter case, spaces and punctuation."""

    def __init__(self, variants: Mapping[str, Iterable[str]]) -> None:
        self._names: dict[str, str] = {}
        for name, others in variants.items():
            for variant in (name, *others):
                if (key := _normalise(variant)) and self._names.setdefault(key, name) != name:
                    raise InputError(f"alias {variant!r} stands under both {self._names[key]!r} and {name!r}")

    def name_of(self, markable: Markable) -> str | None:
        if not self._names or not markable.is_anaphor or markable.is_pronoun:
            return None
        return self._names.get(_normalise(markable.text))
