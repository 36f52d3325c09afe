"""Makes a clause self-contained by putting names in place of its pronouns.

A wrong rewrite puts words in a caller's mouth, so every doubt is settled by leaving the pronoun as it was said.
"""

from collections.abc import Iterator, Sequence

from stream_coref.core import lexicon
from stream_coref.core.agreement import fit_verb
from stream_coref.core.analysis import Analysis, Markable, Word
from stream_coref.core.state import DialogState
from stream_coref.core.wording import find_name, possessive, word_name
from stream_coref.events import Edit

_GLUED_VERBS = {"thats": "is", "hes": "is", "shes": "is", "theyre": "are"}  # typed without an apostrophe
_STANDALONE_POSSESSIVES = ("hers", "theirs")


def find_edits(state: DialogState, analysis: Analysis, threshold: float) -> list[Edit]:
    """The replacements for the state's latest clause, in order."""
    pronouns = [m for m in analysis.markables if m.is_pronoun and state.verdicts[m.id].antecedent is not None]
    if not pronouns:
        return []
    positions = {word.start: position for position, word in enumerate(analysis.words)}
    edits: list[Edit] = []
    for pronoun in pronouns:
        name = find_name(state, pronoun, threshold)
        if name is not None and pronoun.start in positions:
            for edit in _replace(state, analysis.words, positions[pronoun.start], pronoun, name, threshold):
                if not edits or edits[-1].end <= edit.start:
                    edits.append(edit)
    return edits


def apply_edits(text: str, edits: Sequence[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for edit in edits:
        pieces += text[position : edit.start], edit.text
        position = edit.end
    return "".join(pieces) + text[position:]


def _replace(
    state: DialogState, words: Sequence[Word], position: int, pronoun: Markable, name: Markable, threshold: float
) -> Iterator[Edit]:
    """The edit for one pronoun, with any that its verb needs."""
    word, following = words[position], words[position + 1 : position + 3]
    text = word_name(state, name, threshold)
    if text is None or not _is_replaceable(word, following) or _repeats_itself(state, pronoun, text):
        return
    if pronoun.text[0].isupper():
        text = text[0].upper() + text[1:]
    verb = None
    if _is_possessive(state, pronoun, word, following):
        text = possessive(text)
    elif glued := "is" if word.text == "its" else _GLUED_VERBS.get(word.text):
        text = f"{text} {'is' if name.number == 'singular' else glued}"
    elif name.number == "plural" and pronoun.number == "singular":
        return  # "it is" would become "the tickets is"
    else:
        to_singular = word.text == "they" and name.number != "plural"
        verb = fit_verb(state.clauses[-1].text, words, position, to_singular=to_singular)
    edits = [(pronoun.start, pronoun.end, text), *([verb] if verb else [])]
    yield from (Edit(*edit, name.mention()) for edit in sorted(edits))


def _is_replaceable(word: Word, following: Sequence[Word]) -> bool:
    if word.text in lexicon.REFLEXIVES or word.text in lexicon.PLACE_DEICTICS:
        return False
    spoken = [other.text for other in following if other.text != ","][:1]
    stammered = spoken == [word.text] and word.text != "her"
    return not stammered and not (word.text in ("them", "em") and spoken in (["both"], ["all"]))


def _repeats_itself(state: DialogState, pronoun: Markable, text: str) -> bool:
    """ "Is it the Hilton?" must not become "Is the Hilton the Hilton?"."""
    return text.lower() in state.clauses[-1].text[pronoun.end : pronoun.end + len(text) + 6].lower()


def _is_possessive(state: DialogState, pronoun: Markable, word: Word, following: Sequence[Word]) -> bool:
    if word.text not in ("her", "its"):
        return word.text in lexicon.POSSESSIVES or word.text in _STANDALONE_POSSESSIVES
    outer = state.markables[pronoun.id - 1]
    opens_phrase = (outer.clause, outer.start, outer.kind) == (pronoun.clause, pronoun.start, "np")
    return opens_phrase or (word.pos == "PRP$" and bool(following) and following[0].pos.startswith("NN"))
