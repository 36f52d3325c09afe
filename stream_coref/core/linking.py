"""Takes a clause's markables through attention and a scorer into the state."""

from collections.abc import Callable, Sequence
from typing import Protocol

from stream_coref.core.analysis import Analysis, Markable, Verdict
from stream_coref.core.attention import Attention
from stream_coref.core.state import DialogState

# Markables are scored this many at a time, so that a very long clause costs what the same words cost in pieces.
GROUP = 40

Judge = Callable[[Markable], Verdict]

_BY_PERSON = {1: Verdict("speaker"), 2: Verdict("addressee"), 3: Verdict("new")}


class Scorer(Protocol):
    """Chooses antecedents in one dialog. It sees every markable once, in order, and may remember them."""

    def score(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> Judge:
        """Score `group`, which is not in `state` yet, against `available` and itself.

        The judge is called for the group's anaphors in order, each after the markables before it have joined the state.
        """
        ...


def link_clause(state: DialogState, analysis: Analysis, attend: Attention, scorer: Scorer) -> None:
    """Resolve the markables of the state's open clause."""
    for first in range(0, len(analysis.markables), GROUP):
        group = analysis.markables[first : first + GROUP]
        available = attend(state, group) if any(markable.is_anaphor for markable in group) else []
        judge = scorer.score(state, analysis, group, available)
        for markable in group:
            state.add(markable, judge(markable) if markable.is_anaphor else _BY_PERSON[markable.person])
