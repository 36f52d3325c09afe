"""Plays a labelled dialog to the engine clause by clause, as a live call would come."""

import re
from typing import NamedTuple

from stream_coref.core.engine import Engine
from stream_coref.evaluation.corpora import LabelledClause, LabelledDialog
from stream_coref.events import Chains, Clause, ResolvedClause, Span

_PUNCTUATION = re.compile(r"[.,?!;:](?!\w)")


class Run(NamedTuple):
    clauses: list[ResolvedClause]
    chains: Chains


def as_recognised(text: str) -> str:
    """Lower case without punctuation, at the same offsets."""
    return re.sub(r"[A-Z]+", lambda match: match[0].lower(), _PUNCTUATION.sub(" ", text))


def to_clause(
    dialog_id: str, clause: LabelledClause, *, true_mentions: bool = False, true_structure: bool = False
) -> Clause:
    """The input event for a labelled clause, with as much of its labels as is asked for."""
    spans = [Span(start=m.start, end=m.end, kind=m.kind, type=m.type) for m in clause.mentions]
    spans += [Span(start=u.start, end=u.end) for u in clause.unlinked]
    return Clause(
        dialog_id=dialog_id,
        speaker=clause.speaker or "narrator",
        text=clause.text,
        mentions=tuple(spans) if true_mentions else None,
        dialog_acts=clause.dialog_acts if true_structure and clause.dialog_acts else None,
        task_stack=clause.task_stack if true_structure and clause.task_stack else None,
    )


def replay(engine: Engine, dialog: LabelledDialog, *, asr: bool = False, true_mentions: bool = False) -> Run:
    clauses = [c.model_copy(update={"text": as_recognised(c.text)}) if asr else c for c in dialog.clauses]
    resolved = [engine.add(to_clause(dialog.dialog_id, clause, true_mentions=true_mentions)) for clause in clauses]
    return Run(resolved, engine.close("end"))
