"""Builds the tree scorer's pairs, grows its trees and selects their features (Strube and Müller 2003)."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from stream_coref.core.analysis import Analysis, Markable
from stream_coref.core.attention import ATTENTIONS
from stream_coref.core.state import DialogState
from stream_coref.evaluation.metrics import Tally, tally_chains
from stream_coref.models.tree.discourse import PRONOUN_CLASSES, Discourse, pronoun_class
from stream_coref.models.tree.features import BASELINE, SPOKEN, Features, admits_non_nominal, describe_pair
from stream_coref.models.tree.scorer import Split, Tree
from stream_coref.models.tree.usage import Usage
from stream_coref.training.papers.analysed import AnalysedDialog

# The paper's settings for rpart.
_CP = 0.0001
_MINSPLIT = 20
_MINBUCKET = 7
# The best of many candidates is often in a small leaf that was lucky, so a stored leaf counts this many more misses.
_DOUBT = 6

Links = list[dict[int, int]]  # for each dialog, the antecedent of each pronoun that got one


class Pair(NamedTuple):
    dialog: int
    pronoun: int
    antecedent: int
    coreferent: bool
    features: Features


def collect_pairs(dialogs: Sequence[AnalysedDialog], usage: Usage, attention: str) -> dict[str, "PairTable"]:
    """The pairs of each pronoun class."""
    pairs: dict[str, list[Pair]] = {name: [] for name in PRONOUN_CLASSES}

    def collect(number: int, dialog: AnalysedDialog) -> None:
        discourse = Discourse(usage)

        def observe(state: DialogState, analysis: Analysis, group: Sequence[Markable]) -> None:
            discourse.add(state, analysis, group)
            for pronoun in filter(None, map(discourse.find_pronoun, group)):
                for other in discourse.find_candidates(pronoun, [*ATTENTIONS[attention](state, group), *group]):
                    a, b, features = other.markable, pronoun.markable, describe_pair(discourse, other, pronoun)
                    pairs[pronoun_class(pronoun)].append(Pair(number, b.id, a.id, dialog.corefer(a, b), features))

        dialog.observe(observe)

    for number, dialog in enumerate(dialogs):
        collect(number, dialog)
    return {name: PairTable(own, len(dialogs)) for name, own in pairs.items()}


class PairTable:
    """Pairs as arrays. scikit-learn takes only numbers, so each category of a feature gets a column of its own."""

    def __init__(self, pairs: Sequence[Pair], dialogs: int) -> None:
        self._dialog_count = dialogs
        self._ids = np.array([pair[:3] for pair in pairs], int).reshape(-1, 3)  # dialog, pronoun, antecedent
        self._coreferent = np.array([pair.coreferent for pair in pairs], bool)
        self._nominal = np.array([pair.features.ante_exp_type == "np" for pair in pairs], bool)
        self._columns: dict[tuple[str, str | None], NDArray[np.float32]] = {}
        for name, values in zip(Features._fields, zip(*(pair.features for pair in pairs), strict=True), strict=False):
            column = np.array(values)
            if isinstance(values[0], str):
                self._columns |= {(name, value): (column == value).astype(np.float32) for value in sorted(set(values))}
            else:
                self._columns[name, None] = column.astype(np.float32)

    def varies(self, feature: str) -> bool:
        return any(np.ptp(column) > 0 for (name, _), column in self._columns.items() if name == feature)

    def grow(self, features: Sequence[str]) -> Tree:
        """A tree from all pairs, in the form that the scorer reads."""
        rows = self._find_rows(features)
        if not self._coreferent[rows].any():
            return Tree(features=tuple(features), nodes=[0.0])
        columns, matrix = self._build_matrix(features)
        tree = _fit(matrix[rows], self._coreferent[rows]).tree_
        nodes: list[Split | float] = []
        for number, (no, yes) in enumerate(zip(tree.children_left.tolist(), tree.children_right.tolist(), strict=True)):
            if no < 0:
                share, size = tree.value[number, 0, -1], tree.n_node_samples[number]
                nodes.append(round(float(share * size / (size + _DOUBT)), 4))
            else:
                name, category = columns[tree.feature[number]]
                nodes.append(Split(name, category or round(float(tree.threshold[number]), 6), no, yes))
        return Tree(features=tuple(features), nodes=nodes)

    def cross_validate(self, features: Sequence[str], folds: int, threshold: float) -> Links:
        """Each dialog's links, by a tree that was grown without it."""
        rows, fold_of = self._find_rows(features), self._ids[:, 0] % folds
        _, matrix = self._build_matrix(features)
        chances = np.zeros(len(rows))
        for fold in range(folds):
            training, held_out = rows & (fold_of != fold), rows & (fold_of == fold)
            if self._coreferent[training].any() and held_out.any():
                tree = _fit(matrix[training], self._coreferent[training])
                chances[held_out] = tree.predict_proba(matrix[held_out])[:, -1]
        links: Links = [{} for _ in range(self._dialog_count)]
        likely = chances > threshold
        for _, (dialog, pronoun, antecedent) in sorted(zip(chances[likely], self._ids[likely].tolist(), strict=True)):
            links[dialog][pronoun] = antecedent  # the likeliest, or the latest of equals, is written last
        return links

    def _find_rows(self, features: Sequence[str]) -> NDArray[np.bool_]:
        return self._nominal | admits_non_nominal(features)

    def _build_matrix(self, features: Sequence[str]) -> tuple[list[tuple[str, str | None]], NDArray[np.float32]]:
        columns = [column for column in self._columns if column[0] in features]
        return columns, np.array([self._columns[column] for column in columns], np.float32).T


def _fit(matrix: NDArray[np.float32], coreferent: NDArray[np.bool_]) -> DecisionTreeClassifier:
    share = coreferent.mean()
    alpha = _CP * 2 * share * (1 - share)  # rpart's cp is relative to the root; scikit-learn's is absolute
    model = DecisionTreeClassifier(
        min_samples_split=_MINSPLIT, min_samples_leaf=_MINBUCKET, ccp_alpha=alpha, random_state=0
    )
    return model.fit(matrix, coreferent)


def tally_links(dialog: AnalysedDialog, links: Mapping[int, int]) -> Tally:
    """MUC against all the dialog's true links, those between nouns too."""
    places, root_of = dialog.true_places, dict[Hashable, Hashable]()
    for pronoun, antecedent in sorted(links.items()):
        earlier = places[antecedent] or antecedent
        root_of[places[pronoun] or pronoun] = root_of.setdefault(earlier, earlier)
    found: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    for mention, root in root_of.items():
        found[root].add(mention)
    return tally_chains(dialog.true_chains, list(found.values()))["muc"]


@dataclass(frozen=True)
class Trial:
    features: tuple[str, ...]
    links: Links
    muc: Tally


def try_features(
    table: PairTable, dialogs: Sequence[AnalysedDialog], folds: int, threshold: float, features: tuple[str, ...]
) -> Trial:
    links = table.cross_validate(features, folds, threshold)
    return Trial(features, links, reduce(Tally.plus, map(tally_links, dialogs, links)))


def select_features(table: PairTable, attempt: Callable[[tuple[str, ...]], Trial]) -> list[Trial]:
    """The wrapper: from the baseline, add the feature that raises MUC F most, while one does. Returns each step."""
    steps = [attempt(BASELINE)]
    while left := [name for name in SPOKEN if name not in steps[-1].features and table.varies(name)]:
        best = max((attempt((*steps[-1].features, name)) for name in left), key=lambda trial: trial.muc.f1)
        if best.muc.f1 <= steps[-1].muc.f1:
            break
        steps.append(best)
    return steps
