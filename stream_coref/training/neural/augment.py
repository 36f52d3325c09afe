"""Varies a labelled dialog as recognisers and callers do, keeping its labels true."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

from stream_coref.core import lexicon
from stream_coref.evaluation.corpora import LabelledClause, LabelledDialog, LabelledMention, Unlinked
from stream_coref.evaluation.replay import as_recognised

_Span = TypeVar("_Span", LabelledMention, Unlinked)
Replacement = tuple[int, int, str]

_WORD = re.compile(r"(?<![\w'’@.-])[A-Za-z]+(?![\w@-])")
_SIMPLE_PHRASE = re.compile(r"(?:[Tt]he|[Mm]y|[Yy]our|[Aa]|[Tt]his|[Tt]hat) ([a-z]{3,}[^\Ws])")
_PROPER = re.compile(r"(?:Mr|Mrs|Ms|Miss|Dr)?\.? ?(?:[A-Z][a-z]+ )?([A-Z][a-z]{2,})")
_FILLERS = ("uh ", "um ", "um, ", "uh, ", "er ", "like ")
_SOUND_ALIKES = {"to": "two", "for": "four", "know": "no", "right": "write", "and": "in", "in": "and", "are": "or",
                 "will": "well", "then": "than", "of": "have", "was": "is", "by": "buy", "hear": "here"}  # fmt: skip


class Augmenter:
    def __init__(self, dialogs: Iterable[LabelledDialog]) -> None:
        pools: defaultdict[tuple[str, bool], set[str]] = defaultdict(set)
        for dialog in dialogs:
            for word, pool in _find_swappable(dialog).items():
                pools[pool].add(word)
        self._pools = {pool: sorted(words) for pool, words in pools.items()}

    def vary(self, dialog: LabelledDialog, random: Random) -> LabelledDialog:
        clauses = dialog.clauses
        if not any(clause.tokens for clause in clauses):  # trees would not survive these
            if random.random() < 0.4:
                swappable = _find_swappable(dialog).items()
                swaps = {word: random.choice(self._pools[pool]) for word, pool in swappable if random.random() < 0.4}
                clauses = [_replace(clause, _swap(clause.text, swaps)) for clause in clauses]
            if random.random() < 0.25:
                clauses = [_replace(clause, _mishear(clause, random)) for clause in clauses]
            if random.random() < 0.2:
                clauses = _join_turns(clauses)
        if random.random() < 0.35:
            clauses = [clause.model_copy(update={"text": as_recognised(clause.text)}) for clause in clauses]
        return dialog.model_copy(update={"clauses": clauses})


def _find_swappable(dialog: LabelledDialog) -> dict[str, tuple[str, bool]]:
    """Plain product nouns, surnames and company names, each with its pool: its type, and whether it is a name."""
    found = {}
    for clause in dialog.clauses:
        for mention in clause.mentions:
            text = clause.text[mention.start : mention.end]
            if mention.type == "object" and (match := _SIMPLE_PHRASE.fullmatch(text)):
                found[match[1]] = mention.type, False
            elif (match := _PROPER.fullmatch(text)) and (
                # A first name tells the gender, so it stays.
                mention.type == "organization" or (mention.type == "person" and match.start(1))
            ):
                found[match[1]] = mention.type, True
    return {word: pool for word, pool in found.items() if word.lower() not in _KEPT}


_KEPT = lexicon.PRONOUNS.keys() | lexicon.VAGUE_HEADS | lexicon.DETERMINERS | lexicon.WE


def _swap(text: str, swaps: dict[str, str]) -> list[Replacement]:
    return [(*word.span(), swaps[word[0]]) for word in _WORD.finditer(text) if word[0] in swaps]


def _mishear(clause: LabelledClause, random: Random) -> list[Replacement]:
    """Fillers, stammers and misrecognised words. Pronouns are left alone, as each one needs a label."""
    replacements: list[Replacement] = []
    for word in _WORD.finditer(clause.text):
        chance, lower = random.random(), word[0].lower()
        if chance < 0.025:
            replacements.append((word.start(), word.start(), random.choice(_FILLERS)))
        elif chance < 0.045 and lower not in lexicon.PRONOUNS and len(lower) < 5:
            replacements.append((word.start(), word.start(), f"{word[0]} "))
        elif chance < 0.12 and lower in _SOUND_ALIKES:
            replacements.append((*word.span(), _SOUND_ALIKES[lower]))
    return replacements


def _replace(clause: LabelledClause, replacements: Sequence[Replacement]) -> LabelledClause:
    if not replacements:
        return clause
    text = clause.text
    for start, end, new in reversed(replacements):
        text = text[:start] + new + text[end:]

    def moved(span: _Span) -> _Span:
        growth = [(start, end, len(new) - (end - start)) for start, end, new in replacements]
        before = sum(change for _, end, change in growth if end <= span.start)
        until = sum(change for start, _, change in growth if start < span.end)
        return span.model_copy(update={"start": span.start + before, "end": span.end + until})

    spans = {"mentions": [moved(m) for m in clause.mentions], "unlinked": [moved(u) for u in clause.unlinked]}
    return clause.model_copy(update={"text": text, **spans})


def _join_turns(clauses: Sequence[LabelledClause]) -> list[LabelledClause]:
    """As from a vendor that sends whole turns."""
    turns: list[LabelledClause] = []
    for clause in clauses:
        if not turns or turns[-1].speaker != clause.speaker:
            turns.append(clause)
            continue
        last = turns.pop()
        joined = _replace(clause, [(0, 0, f"{last.text} ")])
        spans = {"mentions": last.mentions + joined.mentions, "unlinked": last.unlinked + joined.unlinked}
        turns.append(joined.model_copy(update=spans))
    return turns
