"""The grammar of a phrase that can be read off its tagged words: head, form and number."""

from collections.abc import Sequence

from stream_coref.core import lexicon
from stream_coref.core.analysis import Word

_FORM_BY_FIRST_WORD = {
    **dict.fromkeys(lexicon.INDEFINITES, "indefinite"),
    **dict.fromkeys(lexicon.POSSESSIVES, "possessive"),
    **dict.fromkeys(lexicon.DEMONSTRATIVES, "demonstrative"),
    **dict.fromkeys(lexicon.QUANTIFIERS | lexicon.NUMERALS, "quantified"),
    **dict.fromkeys(lexicon.QUESTION_WORDS, "qterm"),
    "the": "definite",
}


def find_head(words: Sequence[Word]) -> Word:
    """The last word before any trailing modifier: "jacket" in "the jacket that I bought"."""
    head, started = words[0], False
    for word in words:
        if started and word.text in lexicon.AFTER_HEAD:
            break
        if word.text[0].isalnum() and word.text not in lexicon.FILLERS and not (started and word.text == "s"):
            head = word
            started = started or word.text not in lexicon.DETERMINERS
    return head


def is_coordination(words: Sequence[Word], head: Word) -> bool:
    return any(word.text == "and" and word.start < head.start for word in words)


def find_form(text: str, words: Sequence[Word], head: Word) -> str:
    first = words[0].text
    if len(words) == 1 and first in lexicon.PRONOUNS:
        return "deictic" if first in lexicon.DEMONSTRATIVES else "pronoun"
    if len(words) == 1 and first in lexicon.PLACE_DEICTICS:
        return "deictic"
    if lexicon.PLACEHOLDER.fullmatch(text):
        return "placeholder"
    return _FORM_BY_FIRST_WORD.get(first) or ("proper" if head.pos.startswith("NNP") else "other")


def find_number(words: Sequence[Word], head: Word) -> str:
    if head.pos in ("NNS", "NNPS") or is_coordination(words, head):
        return "plural"
    return "singular" if head.pos in ("NN", "NNP") else "unknown"
