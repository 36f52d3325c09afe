"""The nearest-agreeing-noun baseline. It is a scorer, so it gets our analyser's mentions, number and gender free."""

from collections.abc import Sequence

from stream_coref.core.analysis import Analysis, Markable, Verdict
from stream_coref.core.linking import Judge
from stream_coref.core.state import DialogState


class NearestNoun:
    """A pronoun takes the nearest noun phrase that agrees with it; a noun also needs the same head word."""

    def score(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> Judge:
        def judge(markable: Markable) -> Verdict:
            if not markable.referring:
                return Verdict("non_referring")
            nearest = next((other for other in reversed(state.markables) if _fits(markable, other)), None)
            if nearest is None:
                return Verdict("unresolved" if markable.is_pronoun else "new")
            return Verdict("linked", nearest.id)

        return judge


def _fits(markable: Markable, other: Markable) -> bool:
    if other.kind != "np" or other.is_pronoun or not markable.can_refer_to(other):
        return False
    if not markable.is_pronoun and (markable.head != other.head or markable.form == "indefinite"):
        return False
    return _agree(markable.number, other.number) and _agree(markable.gender, other.gender)


def _agree(one: str, other: str) -> bool:
    return one == other or "unknown" in (one, other)
