"""From labelled dialogs to the files of the logistic and tree scorers.

They learn from what the analyser finds in raw text, its errors included, as that is what they will be given.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from zlib import crc32

from pydantic import BaseModel

from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.evaluation.replay import as_recognised, to_clause
from stream_coref.models.analyser import ClauseReader
from stream_coref.models.bundle import Bundle
from stream_coref.models.logistic import scorer as logistic_scorer
from stream_coref.models.tree import scorer as tree_scorer
from stream_coref.models.tree import usage
from stream_coref.training.papers import logistic, tree
from stream_coref.training.papers.analysed import AnalysedDialog, analyse_dialog
from stream_coref.training.papers.usage import count_usage

_RECOGNISED_SHARE = 4  # one dialog in so many loses its capitals and punctuation
_SELECTION_FOLDS = 2
# A pronoun's chance is spread over the mentions of its entity, so few pairs reach the papers' 0.5. Chosen on dev.
_LOGISTIC_PRONOUN_THRESHOLD = 0.25
_TREE_THRESHOLD = 0.2


def analyse_raw(reader: ClauseReader, dialog: LabelledDialog) -> AnalysedDialog:
    clauses = [to_clause(dialog.dialog_id, clause) for clause in dialog.clauses]
    if crc32(dialog.dialog_id.encode()) % _RECOGNISED_SHARE == 0:
        clauses = [clause.model_copy(update={"text": as_recognised(clause.text)}) for clause in clauses]
    return analyse_dialog(reader, dialog, clauses)


def fit_logistic(
    dialogs: Sequence[AnalysedDialog], attention: str, scheme: str, feature_sets: Sequence[str]
) -> dict[str, BaseModel]:
    corpus = [logistic.collect_pairs(dialog, [attention]) for dialog in dialogs]
    classifier = logistic.Examples.build(corpus, attention, scheme, feature_sets).fit()
    stored = logistic_scorer.LogisticFile(
        feature_sets=feature_sets,
        pronoun_threshold=_LOGISTIC_PRONOUN_THRESHOLD if scheme == "every" else 0.5,
        bias=classifier.bias,
        weights=classifier.weights.tolist(),
    )
    return {logistic_scorer.FILE: stored}


def fit_trees(dialogs: Sequence[AnalysedDialog], attention: str, counts: usage.Usage) -> dict[str, BaseModel]:
    trees = {}
    for name, table in tree.collect_pairs(dialogs, counts, attention).items():
        attempt = partial(tree.try_features, table, dialogs, _SELECTION_FOLDS, _TREE_THRESHOLD)
        trees[name] = table.grow(tree.select_features(table, attempt)[-1].features)
    return {tree_scorer.FILE: tree_scorer.TreeFile(threshold=_TREE_THRESHOLD, trees=trees), usage.FILE: counts}


def find_usage(
    bundle: Bundle, dialogs: Sequence[AnalysedDialog], unlabelled: Iterable[AnalysedDialog] | None
) -> usage.Usage:
    """Without unlabelled dialogs the model's own counts are kept, as a labelled corpus is seldom large enough."""
    if unlabelled is None and (bundle.folder / usage.FILE).exists():
        return bundle.read(usage.FILE, usage.Usage.model_validate)
    return count_usage(chain(dialogs, unlabelled or ()))
