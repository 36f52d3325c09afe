"""The standard coreference metrics, as the CoNLL reference scorer defines them (Pradhan et al. 2014)."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import linear_sum_assignment

Partition = Sequence[Collection[Hashable]]


class Tally(NamedTuple):
    """The four sums behind a recall and a precision. Tallies add up over dialogs."""

    recalled: float = 0
    due: float = 0
    right: float = 0
    given: float = 0

    @property
    def recall(self) -> float:
        return self.recalled / self.due if self.due else 0.0

    @property
    def precision(self) -> float:
        return self.right / self.given if self.given else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.recall * self.precision / (self.recall + self.precision or 1)

    def plus(self, other: Self) -> "Tally":
        return Tally(*(a + b for a, b in zip(self, other, strict=True)))


def tally_chains(true: Partition, found: Partition) -> dict[str, Tally]:
    """MUC, B3, CEAF-m and CEAF-e of one dialog's chains."""
    chain_of = {mention: column for column, chain in enumerate(found) for mention in chain}
    shared = np.zeros((len(true), len(found)))
    for row, chain in enumerate(true):
        for mention in chain:
            if mention in chain_of:
                shared[row, chain_of[mention]] += 1
    true_sizes, found_sizes = (np.array([len(chain) for chain in side], float) for side in (true, found))
    true_mentions, found_mentions = float(true_sizes.sum()), float(found_sizes.sum())
    links = float((shared - 1).clip(min=0).sum())
    recalled, right = (float((shared**2 / sizes).sum()) for sizes in (true_sizes[:, None], found_sizes))
    by_mention = _best_alignment(shared)
    by_entity = _best_alignment(2 * shared / np.add.outer(true_sizes, found_sizes))
    return {
        "muc": Tally(links, true_mentions - len(true), links, found_mentions - len(found)),
        "b3": Tally(recalled, true_mentions, right, found_mentions),
        "ceafm": Tally(by_mention, true_mentions, by_mention, found_mentions),
        "ceafe": Tally(by_entity, len(true), by_entity, len(found)),
    }


def calibration_error(outcomes: Sequence[tuple[float, bool]], bins: int = 10) -> float:
    """Expected calibration error of (confidence, was right) pairs, over bins of equal width."""
    gaps = [0.0] * bins
    for confidence, right in outcomes:
        gaps[min(int(confidence * bins), bins - 1)] += confidence - right
    return sum(map(abs, gaps)) / (len(outcomes) or 1)


def _best_alignment(similarity: np.ndarray) -> float:
    return float(similarity[linear_sum_assignment(similarity, maximize=True)].sum())
