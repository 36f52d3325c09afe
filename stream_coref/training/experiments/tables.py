"""What both experiments share: folds, and the figures in their tables."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from stream_coref.errors import InputError
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.evaluation.metrics import Tally
from stream_coref.evaluation.scoring import bootstrap

Row = dict[str, object]  # its "table" says which table it is in
Progress = Callable[[Sequence[Any], str], Iterable[Any]]  # yields the items while it shows what is being done


def choose_folds(dialogs: Sequence[LabelledDialog], wanted: int | None, usual: int) -> int:
    """Dialog n is held out in fold n % folds."""
    folds = wanted or max(2, min(usual, len(dialogs)))
    if folds > len(dialogs):
        raise InputError(f"{folds} folds take at least {folds} dialogs, and the corpus has {len(dialogs)}")
    if not any(clause.mentions for dialog in dialogs for clause in dialog.clauses):
        raise InputError("the corpus has no labelled mentions")
    return folds


def percent(share: float) -> float:
    return round(100 * share, 1) + 0.0  # never -0.0


def total(tallies: Sequence[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))


def compare(first: Sequence[Tally], second: Sequence[Tally]) -> Row:
    """By how much the F of `first` is higher, with a 95% interval. Each has a tally for every dialog."""
    paired = np.array([first, second])

    def difference(drawn: Sequence[int]) -> float:
        one, other = (Tally(*sums) for sums in paired[:, drawn].sum(axis=1).tolist())
        return one.f1 - other.f1

    dialogs = list(range(len(first)))
    return {"difference": percent(difference(dialogs)), "interval": [*map(percent, bootstrap(dialogs, difference))]}
