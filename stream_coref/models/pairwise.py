"""How a classifier's chances for mention pairs become a verdict. Both papers' scorers share it."""

from collections.abc import Iterable
from heapq import nlargest

from stream_coref.core.analysis import Markable, Verdict

_MOST_EVIDENCE = 12  # pairs for each anaphor; they are stored with the dialog


def choose_antecedent(anaphor: Markable, scored: Iterable[tuple[float, int]], threshold: float = 0.5) -> Verdict:
    """Link to the likeliest of (chance, markable id), or the latest of equals, if its chance is above `threshold`."""
    evidence = tuple([(id_, round(chance, 4)) for chance, id_ in nlargest(_MOST_EVIDENCE, scored)])
    antecedent, chance = evidence[0] if evidence else (None, 0.0)
    if chance > threshold:
        return Verdict("linked", antecedent, chance, evidence)
    if not anaphor.referring:
        return Verdict("non_referring")
    return Verdict("unresolved" if anaphor.is_pronoun else "new", None, 1 - chance, evidence)
