"""Counts words and verbs' arguments for the tree scorer. It needs no labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from stream_coref.errors import InputError
from stream_coref.models.tree.usage import WORD, Usage, find_slot
from stream_coref.training.papers.analysed import AnalysedDialog

_NP, _VP, _S = range(3)
_KINDS = {"nsubj": _NP, "obj": _NP, "xcomp": _VP, "ccomp": _S, "csubj": _S}
_PRONOUN_TAGS = frozenset({"PRP", "DT", "WP", "WDT", "EX"})
_LEAST = 3  # dialogs or arguments; rarer words tell little, and may be somebody's name


def count_usage(dialogs: Iterable[AnalysedDialog]) -> Usage:
    said: Counter[str] = Counter()
    spread: Counter[str] = Counter()
    arguments: defaultdict[str, Counter[int]] = defaultdict(Counter)
    count = 0
    for dialog in dialogs:
        words = [word.lower() for clause in dialog.clauses for word in WORD.findall(clause.text)]
        said.update(words)
        spread.update(set(words))
        count += 1
        for clause in dialog.clauses:
            tagged = clause.analysis.words
            for position, word in enumerate(tagged):
                kind = _KINDS.get(word.function)
                if kind == _VP and not word.pos.startswith("VB"):
                    continue  # "keep it warm"
                if kind is not None and word.pos not in _PRONOUN_TAGS and (slot := find_slot(tagged, position)):
                    arguments[slot][kind] += 1
    if not said:
        raise InputError("the dialogs hold no words to count")
    common = {word for word in said if spread[word] >= _LEAST and not any(map(str.isdigit, word))}
    return Usage(
        dialogs=count,
        length=said.total(),
        words={word: (said[word], spread[word]) for word in sorted(common)},
        arguments={
            slot: (kinds[_NP], kinds[_VP], kinds[_S])
            for slot, kinds in sorted(arguments.items())
            if kinds.total() >= _LEAST and slot.rpartition("+")[0] in common
        },
    )
