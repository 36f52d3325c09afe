"""Which of an entity's mentions says best what it is."""

from stream_coref.core import lexicon
from stream_coref.core.analysis import Markable

_LONGEST_HANDY_NAME = 5  # words


def telling(markable: Markable) -> tuple[int, int]:
    """Sorts mentions from the least telling, a pronoun, to the most, a full name."""
    if markable.is_pronoun:
        return 0, 0
    if markable.form == "placeholder":
        return 1, 0
    if markable.kind != "np":
        return 2, 0
    if markable.head in lexicon.VAGUE_HEADS or markable.head in lexicon.NUMERALS or not markable.head.isalpha():
        return 3, 0  # "the black one", or a value such as "4471"
    words = markable.text[: markable.head_end - markable.start].lower().split()
    detail = len(set(words) - lexicon.DETERMINERS - lexicon.FILLERS)
    named = markable.form == "proper" and markable.type in ("person", "organization", "place", "object")
    return 5 if named else 4, detail if detail <= _LONGEST_HANDY_NAME else 0


def more_telling(current: Markable, other: Markable) -> Markable:
    """The better name of the two; `current` keeps its place on a tie."""
    return other if not other.is_pronoun and telling(other) > telling(current) else current
