"""Labelled dialogs that went through the analyser once, and can then go through attention any number of times."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stream_coref.core.analysis import Analysis, Markable, Verdict
from stream_coref.core.linking import Judge, link_clause
from stream_coref.core.state import DialogState
from stream_coref.evaluation.answers import AnswerKey, Place, place_of
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.events import Clause
from stream_coref.models.analyser import ClauseReader, DialogAnalyser

# Is shown what attention and a scorer are shown: the state, the clause's analysis, and a group of its markables.
Observer = Callable[[DialogState, Analysis, Sequence[Markable]], None]

_NO_VECTORS = np.zeros(0, np.float32)


class AnalysedClause(NamedTuple):
    speaker: str
    text: str
    analysis: Analysis


@dataclass(frozen=True)
class AnalysedDialog:
    clauses: Sequence[AnalysedClause]
    key: AnswerKey

    @cached_property
    def markables(self) -> list[Markable]:
        return [markable for clause in self.clauses for markable in clause.analysis.markables]

    @cached_property
    def true_places(self) -> list[Place | None]:
        """The true mention that each markable stands for. Several verb phrases or sentences may stand for one."""
        places = [place_of(markable) for markable in self.markables]
        matches = self.key.match(place for place in places if place.nominal)
        return [(matches if place.nominal else self.key.match([place])).get(place) for place in places]

    @cached_property
    def true_entities(self) -> list[str | None]:
        return [place and self.key.entity_of[place] for place in self.true_places]

    @cached_property
    def true_chains(self) -> list[list[Place]]:
        """Without singletons."""
        return [chain for chain in self.key.chains() if len(chain) > 1]

    @cached_property
    def true_antecedents(self) -> dict[int, int]:
        """For each anaphor, the latest noun phrase of its true chain that it can refer to."""
        chains: dict[str, list[Markable]] = {}
        antecedents = {}
        for markable, entity in zip(self.markables, self.true_entities, strict=True):
            if entity is not None and markable.is_anaphor and markable.referring:
                chain = chains.setdefault(entity, [])
                if earlier := next(filter(markable.can_refer_to, reversed(chain)), None):
                    antecedents[markable.id] = earlier.id
                chain.append(markable)
        return antecedents

    def corefer(self, antecedent: Markable, anaphor: Markable) -> bool:
        entity = self.true_entities[anaphor.id]
        return entity is not None and entity == self.true_entities[antecedent.id]

    def with_referring(self, refers: Callable[[Markable], bool]) -> "AnalysedDialog":
        """The same dialog, with `refers` overruling the analyser."""

        def overrule(analysis: Analysis) -> Analysis:
            return replace(analysis, markables=[m._replace(referring=refers(m)) for m in analysis.markables])

        return replace(self, clauses=[c._replace(analysis=overrule(c.analysis)) for c in self.clauses])

    def observe(self, observer: Observer) -> None:
        """Show `observer` the dialog as a scorer would see it, had all its links been right."""
        self._play(_Dictated(self._true_verdict, observer))

    def decide(self, judge: Judge) -> DialogState:
        """The state that follows from these verdicts."""
        return self._play(_Dictated(judge, lambda *_: None))

    def _true_verdict(self, anaphor: Markable) -> Verdict:
        if anaphor.id in self.true_antecedents:
            return Verdict("linked", self.true_antecedents[anaphor.id])
        return Verdict("new" if anaphor.referring else "non_referring")

    def _play(self, scorer: "_Dictated") -> DialogState:
        state = DialogState()
        for speaker, text, analysis in self.clauses:
            state.begin(speaker, text, analysis.dialog_acts, analysis.task_stack)
            link_clause(state, analysis, lambda *_: [], scorer)
        return state


class _Dictated(NamedTuple):
    judge: Judge
    observer: Observer

    def score(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> Judge:
        self.observer(state, analysis, group)
        return self.judge


def analyse_dialog(reader: ClauseReader, dialog: LabelledDialog, clauses: Iterable[Clause]) -> AnalysedDialog:
    """`clauses` are the dialog's as input events, with as much of its labels as the analyser may know."""
    analyser, state, analysed = DialogAnalyser(reader), DialogState(), []
    for clause in clauses:
        found = analyser.analyse(clause, state, None)
        acts, stack = clause.dialog_acts or found.dialog_acts, clause.task_stack or found.task_stack
        analysis = Analysis(found.words, found.markables, acts, stack, _NO_VECTORS, _NO_VECTORS)
        analysed.append(AnalysedClause(clause.speaker, clause.text, analysis))
        state.begin(clause.speaker, clause.text, acts, stack)
        for markable in analysis.markables:
            state.add(markable, Verdict("new"))
    return AnalysedDialog(analysed, AnswerKey(dialog))
