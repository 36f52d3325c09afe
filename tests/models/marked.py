"""Dialogs with their true mentions marked in the text, and grammar that does not depend on the analyser."""

import re

import numpy as np

from stream_coref.core.analysis import Analysis, Word
from stream_coref.evaluation.answers import AnswerKey
from stream_coref.evaluation.corpora import LabelledClause, LabelledDialog, LabelledMention
from stream_coref.models.attributes import make_markable
from stream_coref.models.bundle import Labels
from stream_coref.training.papers.analysed import AnalysedClause, AnalysedDialog

PLURALS = {"bulbs"}
SUPERTAGS = {"do": "root+L+R", "that": "obj/L", "buy": "root+L+R", "want": "root+L+R", "pay": "xcomp/L", "tea": "obj/L"}
TYPES = ["object", "person", "organization", "time"]


def marked(*lines):
    """Lines such as "agent backchannel #service/verify: [it|lamp]", where the act and the stack are optional.

    After its entity, a mention may name its type, or "vp" or "s". The entity "-" is an expletive's.
    """
    labelled, analysed, count = [], [], 0
    for number, line in enumerate(lines):
        head, body = line.split(": ", 1)
        speaker, *notes = head.split()
        acts = tuple(note for note in notes if note[0] != "#") or ("statement",)
        stack = next((tuple(note[1:].split("/")) for note in notes if note[0] == "#"), ("service",))
        text, mentions = _unmark(body)
        words = [_tag(match) for match in re.finditer(r"\w+|\S", text)]
        markables = [_describe(text, words, m)._replace(id=count + i, clause=number) for i, m in enumerate(mentions)]
        count += len(markables)
        labelled.append(LabelledClause(speaker=speaker, text=text, mentions=[m for m in mentions if m.entity != "-"]))
        analysed.append(
            AnalysedClause(speaker, text, Analysis(words, markables, acts, stack, np.zeros(0), np.zeros(0)))
        )
    return AnalysedDialog(analysed, AnswerKey(LabelledDialog(dialog_id="test", clauses=labelled)))


def _unmark(body):
    text, opened, mentions = "", [], []
    for piece in re.split(r"(\[|\|[^\]]*\])", body):
        if piece == "[":
            opened.append(len(text))
        elif piece.startswith("|"):
            entity, _, extra = piece[1:-1].partition(" ")
            kind, type_ = (extra, "object") if extra in ("vp", "s") else ("np", extra or "object")
            mentions.append(LabelledMention(start=opened.pop(), end=len(text), entity=entity, kind=kind, type=type_))
        else:
            text += piece
    return text, sorted(mentions, key=lambda m: (m.start, -m.end))


def _tag(match):
    word = match[0].lower()
    supertag = SUPERTAGS.get(word, "dep/R")
    pos = {"that": "DT", "pay": "VB"}.get(word, "NNS" if word in PLURALS else "NN")
    return Word(*match.span(), word, pos, supertag, re.split("[/+]", supertag)[0], 0)


def _describe(text, words, mention):
    labels = Labels(pos=[], supertags=[], functions=[], types=TYPES, acts=[], stacks=[])
    own = [word for word in words if mention.start <= word.start < mention.end]
    return make_markable(
        labels, text, (mention.start, mention.end), mention.kind, own, (TYPES.index(mention.type), 0, 1)
    )
