"""Says an earlier noun phrase again as the present speaker would: "my printer" becomes "your printer"."""

import re

from stream_coref.core import lexicon
from stream_coref.core.analysis import Markable
from stream_coref.core.naming import more_telling, telling
from stream_coref.core.state import DialogState

_NAME_REACH = 8  # links followed back in search of a better name
_NESTING = 2  # "Ilsa's son's parcel"
_LONGEST = 9  # words
_MADE_DEFINITE = lexicon.INDEFINITES | lexicon.DEMONSTRATIVES
_NAME_AFTER_ROLE = re.compile(r"(?i:my|our|your|his|her|their) [a-z -]+,? ((?:[A-Z][\w.'’-]+ ?)+)")
_DISFLUENCY = re.compile(
    rf"(?<![\w-])(?:(?:{'|'.join(sorted(lexicon.FILLERS))})\b,?\s*|\w+-\s+|([^\W\d]+),?\s+(?=\1\b))", re.IGNORECASE
)
_ABOUT_SPEAKERS = re.compile(rf"\b({'|'.join(sorted(lexicon.SPEAKER_PRONOUNS | lexicon.WE))})\b", re.IGNORECASE)


def find_name(state: DialogState, pronoun: Markable, threshold: float) -> Markable | None:
    """The most telling noun phrase that `pronoun` reaches over confident links."""
    entity = state.entity_of[pronoun.id]
    if entity is None or entity.is_speaker:
        return None
    path = [pronoun]
    while len(path) <= _NAME_REACH:
        verdict = state.verdicts[path[-1].id]
        if verdict.antecedent is None or verdict.confidence < threshold:
            break
        path.append(state.markables[verdict.antecedent])
    name = path[-1]
    for markable in reversed(path):
        name = more_telling(name, markable)
    return name if name.kind == "np" and telling(name)[0] > 1 else None


def word_name(state: DialogState, name: Markable, threshold: float, nesting: int = _NESTING) -> str | None:
    """`name` in the mouth of the latest clause's speaker, or None where that cannot be done well."""
    if name.type == "person" and (role_and_name := _NAME_AFTER_ROLE.fullmatch(name.text)):
        return role_and_name[1].strip()
    source = state.clauses[name.clause].text
    tail = source[name.head_end : name.end]
    if len(name.text.split()) > _LONGEST or _ABOUT_SPEAKERS.search(tail) or "," in tail:
        end = name.head_end  # "the jacket that I bought" is "the jacket" the second time
    else:
        end = name.end
    pieces: list[str] = []
    position = name.start
    for word in re.compile(r"\w+").finditer(source, name.start, end):
        replacement = _reword(state, name, word, threshold, nesting)
        if replacement is None:
            return None
        pieces += source[position : word.start()], replacement
        position = word.end()
    text = " ".join(_DISFLUENCY.sub("", "".join(pieces) + source[position:end]).split())
    text = re.sub(r"['’]s$", "", text) if name.type == "person" else text
    if text and name.form == "quantified" and text.split()[0].lower() in lexicon.NUMERALS and name.type == "object":
        text = f"the {text}"
    return text if 0 < len(text.split()) <= _LONGEST else None


def possessive(text: str) -> str:
    return f"{text}'" if re.search(r"\b[a-z]+[^s\W]s$", text) else f"{text}'s"


def _reword(state: DialogState, name: Markable, word: re.Match[str], threshold: float, nesting: int) -> str | None:
    lower = word[0].lower()
    before = word.string[name.start : word.start()].lower().split()
    if word.start() >= name.head_end:
        return word[0]
    if lower in ("my", "your", "ur", "our"):
        return _turn_possessive(state, name, word.start(), lower)
    if lower in lexicon.POSSESSIVES:
        inner = _find_inner(state, name, word.start())
        owner = find_name(state, inner, threshold) if inner and nesting else None
        text = owner and word_name(state, owner, threshold, nesting - 1)
        return possessive(text) if text else lower
    opens_phrase = not before or before[-1] == "and" or before[-1].rstrip(",") in lexicon.DETERMINERS | lexicon.FILLERS
    if opens_phrase and lower in _MADE_DEFINITE and word.end() < name.head_end and (word[0] != "A" or not before):
        return "the"
    opens_sentence = not before and word.string[: word.start()].rstrip()[-1:] in ".?!"
    is_name = name.form == "proper" or not word[0][1:].islower() or name.type in ("organization", "place")
    if not before and lower == "the" and name.text[4:5].islower():
        return lower
    return lower if opens_sentence and (lower == "the" or not is_name) and not _is_named_person(name) else word[0]


def _is_named_person(name: Markable) -> bool:
    return name.type == "person" and name.form == "other" and name.number != "plural"


def _turn_possessive(state: DialogState, name: Markable, start: int, said: str) -> str | None:
    """ "My", "your" or "our", seen from the present speaker's side."""
    if said == "our":
        return said if state.clauses[name.clause].speaker == state.clauses[-1].speaker else "your"
    inner = _find_inner(state, name, start)
    owner = state.entity_of[inner.id] if inner else None
    if owner is state.speaker:
        # A customer's "your website" is the company's, not the agent's own.
        return "our" if said != "my" and name.type == "organization" else "my"
    return "your" if owner is state.addressee else None


def _find_inner(state: DialogState, outer: Markable, start: int) -> Markable | None:
    """The pronoun at `start` inside `outer`."""
    following = state.markables[outer.id + 1 : outer.id + 1 + _LONGEST]
    return next((m for m in following if (m.clause, m.start) == (outer.clause, start) and m.is_pronoun), None)
