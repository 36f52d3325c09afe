"""Runs the engine on links that a test dictates: in "[it|1]", 1 names the entity.

"1?" marks a doubtful link, and "3+1+2" a new entity that is 1 and 2 together.
"""

import re
from dataclasses import replace

from stream_coref.core.analysis import Verdict
from stream_coref.core.engine import Engine
from stream_coref.events import Clause, Span
from stream_coref.models.analyser import DialogAnalyser


class ScriptedScorer:
    def __init__(self):
        self.script = {}
        self.latest = {}
        self.offered = []

    def score(self, state, analysis, group, available):
        self.offered = [markable.text for markable in available]
        self.latest |= {self.script[m.clause, m.start, m.end]: m.id for m in group if m.kind != "np"}
        return self.judge

    def judge(self, markable):
        mark = self.script[markable.clause, markable.start, markable.end]
        if mark == "0":
            return Verdict("non_referring")
        if "+" in mark:
            entity, *members = mark.split("+")
            self.latest[entity] = markable.id
            return Verdict("group", members=tuple(self.latest[member] for member in members))
        entity = mark.rstrip("?")
        antecedent, self.latest[entity] = self.latest.get(entity), markable.id
        if antecedent is None:
            return Verdict("new")
        return Verdict("linked", antecedent, 0.5 if mark.endswith("?") else 0.99)


class Scripted:
    def __init__(self, resolver, **options):
        self.scorer = ScriptedScorer()
        self.engine = Engine("test", DialogAnalyser(resolver.reader), self.scorer, replace(resolver.options, **options))

    def say(self, line, **fields):
        speaker, marked = line.split(": ", 1)
        text, opened, spans = "", [], []
        for piece in re.split(r"(\[|\|[^\]]*\])", marked):
            if piece == "[":
                opened.append(len(text))
            elif piece.startswith("|"):
                mark, _, extra = piece[1:-1].partition(" ")
                kind, type_ = (extra, None) if extra in ("vp", "s") else ("np", extra or None)
                spans.append(Span(start=opened.pop(), end=len(text), kind=kind, type=type_))
                self.scorer.script[len(self.engine.records), spans[-1].start, len(text)] = mark
            else:
                text += piece
        spans += [Span(start=m.start(), end=m.end()) for m in re.finditer(r"\b(I|[Mm]y|[Yy]our?)\b", text)]
        return self.engine.add(Clause(dialog_id="test", speaker=speaker, text=text, mentions=spans, **fields))
