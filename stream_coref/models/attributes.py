"""Turns the networks' class numbers into words and markables. Training and resolving share it."""

from collections.abc import Sequence

from stream_coref.core import lexicon, phrases
from stream_coref.core.analysis import Markable, Word
from stream_coref.events import Kind
from stream_coref.models.bundle import Labels

GENDERS = ("unknown", "masculine", "feminine", "neuter")
DEPTHS = 4

_NON_NOMINAL_TYPES = {"vp": "event", "s": "abstract"}


def make_words(
    labels: Labels, text: str, spans: Sequence[tuple[int, int]], tags: Sequence[Sequence[int]]
) -> list[Word]:
    pos, supertags, functions = labels.pos, labels.supertags, labels.functions
    return [
        Word(start, end, text[start:end].lower(), pos[tag[0]], supertags[tag[1]], functions[tag[2]], tag[3])
        for (start, end), tag in zip(spans, tags, strict=True)
    ]


def make_markable(
    labels: Labels, text: str, span: tuple[int, int], kind: Kind, words: Sequence[Word], classes: Sequence[int]
) -> Markable:
    """The markable at `span`, without its id and clause. `classes` are its type, gender and whether it refers."""
    said = text[span[0] : span[1]]
    head = phrases.find_head(words)
    if kind == "np":
        form, type_ = phrases.find_form(said, words, head), labels.types[classes[0]]
        person, number, gender = 3, phrases.find_number(words, head), GENDERS[classes[1]]
        if len(words) == 1 and head.text in lexicon.PRONOUNS:
            person, number, gender = lexicon.PRONOUNS[head.text]
            type_ = "person" if person < 3 or gender in ("masculine", "feminine") else type_
        elif type_ != "person" and gender == "unknown":
            gender = "neuter"
    else:
        form, type_, person, number, gender = "other", _NON_NOMINAL_TYPES[kind], 3, "singular", "neuter"
    referring = bool(classes[2]) or person < 3 or form not in ("pronoun", "deictic")
    head_end = min(head.end, span[1])
    return Markable(
        0, 0, *span, said, kind, head.text, head_end, form, type_, person, number, gender, head.function, head.depth,
        referring,
    )  # fmt: skip
