"""Does the subtask stack or a cache of turns predict coreference better? (Stent and Bangalore 2010)"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from stream_coref.core.analysis import Analysis, Markable
from stream_coref.core.attention import ATTENTIONS
from stream_coref.core.clustering import CLUSTERINGS, connect_components
from stream_coref.core.state import DialogState
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.evaluation.metrics import Tally, tally_chains
from stream_coref.evaluation.replay import to_clause
from stream_coref.models.analyser import ClauseReader
from stream_coref.models.logistic.mentions import is_possible
from stream_coref.models.logistic.scorer import Classifier
from stream_coref.models.pairwise import choose_antecedent
from stream_coref.training.experiments.tables import Progress, Row, compare, percent, total
from stream_coref.training.papers.analysed import AnalysedDialog, analyse_dialog
from stream_coref.training.papers.logistic import Examples, Pairs, collect_pairs, score_pairs

FOLDS = 10


@dataclass
class Results:
    tallies: defaultdict[str, list[Tally]] = field(default_factory=lambda: defaultdict(list))  # one for each dialog
    fallbacks: int = 0  # dialogs in which the clustering hit its bound

    def summarise(self) -> Row:
        muc = total(self.tallies["muc"])
        return {
            "muc_precision": percent(muc.precision),
            "muc_recall": percent(muc.recall),
            **{metric: percent(total(tallies).f1) for metric, tallies in self.tallies.items()},
            "fallbacks": self.fallbacks,
        }


class Model(NamedTuple):
    attention: str
    features: str


MODELS = {
    "strong stack": Model("stack", "task+dialog+basic"),
    "hybrid": Model("cache", "task+dialog+basic"),
    "strong cache": Model("cache", "dialog+basic"),
    "baseline": Model("cache", "basic"),
    "all, basic": Model("all", "basic"),
    "all, full": Model("all", "task+dialog+basic"),
}
# The models that each scheme of training pairs is tried with. As in the paper, the ILP runs only under a stack or a
# cache. It runs on `every`: the other two overlink, and their large components take it minutes for each row.
GRID = {"between": list(MODELS), "closest": ["strong stack", "strong cache"], "every": list(MODELS)}
_CONTRASTS = [
    ("strong stack", "baseline"),
    ("strong cache", "baseline"),
    ("strong stack", "strong cache"),
    ("hybrid", "strong cache"),
    ("all, full", "all, basic"),
    ("all, full", "strong stack"),
    ("strong stack, ilp", "strong stack"),
    ("strong cache, ilp", "strong cache"),
]
_METRICS = "muc", "b3", "ceafm"


def analyse_true(reader: ClauseReader, dialog: LabelledDialog) -> AnalysedDialog:
    """With true mentions and structure. Only labelled mentions take part, and no question terms."""
    clauses = (to_clause(dialog.dialog_id, c, true_mentions=True, true_structure=True) for c in dialog.clauses)
    analysed = analyse_dialog(reader, dialog, clauses)
    return analysed.with_referring(lambda m: analysed.true_entities[m.id] is not None and m.form != "qterm")


def run_experiment(dialogs: Sequence[AnalysedDialog], folds: int, progress: Progress) -> Iterator[Row]:
    yield from _describe_corpus(dialogs)
    attentions = list(dict.fromkeys(model.attention for model in MODELS.values()))
    corpus = [collect_pairs(dialog, attentions) for dialog in progress(dialogs, "Pairing")]
    for scheme, names in GRID.items():
        results: dict[str, Results] = {}
        for name in progress(names, f"Cross-validating ({scheme})"):
            model = MODELS[name]
            examples = Examples.build(corpus, model.attention, scheme, model.features.split("+"))
            classifiers = [examples.fit(examples.dialogs % folds != fold) for fold in range(folds)]
            clusterings = ["components", "ilp"] if scheme == "every" and model.attention != "all" else ["components"]
            for clustering, own in _evaluate(dialogs, corpus, classifiers, model.attention, clusterings).items():
                results[name if clustering == "components" else f"{name}, {clustering}"] = own
                cell = {"pairs": scheme, "model": name, **model._asdict(), "clustering": clustering}
                yield {"table": "scores", **cell, **own.summarise()}
        for (first, second), metric in product(_CONTRASTS, _METRICS):
            if first in results and second in results:
                figures = compare(results[first].tallies[metric], results[second].tallies[metric])
                contrast = {"pairs": scheme, "contrast": f"{first} - {second}", "metric": metric}
                yield {"table": "differences", **contrast, **figures}


def _evaluate(
    dialogs: Sequence[AnalysedDialog],
    corpus: Sequence[Pairs],
    classifiers: Sequence[Classifier],
    attention: str,
    clusterings: Sequence[str],
) -> dict[str, Results]:
    """Score each dialog, singletons included, with the classifier of its fold."""
    results = {name: Results() for name in clusterings}
    for number, (dialog, pairs) in enumerate(zip(dialogs, corpus, strict=True)):
        state = _resolve(dialog, score_pairs(classifiers[number % len(classifiers)], pairs, attention))
        true = _find_chains(dialog)
        scored = {id_ for chain in true for id_ in chain}
        for name, own in results.items():
            clusters = CLUSTERINGS[name](state)
            own.fallbacks += clusters is None
            found = [ids for ids in clusters or connect_components(state) if ids[0] in scored]
            for metric, tally in tally_chains(true, found).items():
                own.tallies[metric].append(tally)
    return results


def _resolve(dialog: AnalysedDialog, scored: dict[int, list[tuple[float, int]]]) -> DialogState:
    return dialog.decide(lambda anaphor: choose_antecedent(anaphor, scored.get(anaphor.id, ())))


def _find_chains(dialog: AnalysedDialog) -> list[list[int]]:
    by_entity: defaultdict[str | None, list[int]] = defaultdict(list)
    for markable in dialog.markables:
        if markable.is_anaphor and markable.referring:
            by_entity[dialog.true_entities[markable.id]].append(markable.id)
    return list(by_entity.values())


def _describe_corpus(dialogs: Sequence[AnalysedDialog]) -> Iterator[Row]:
    sizes = [len(chain) for dialog in dialogs for chain in _find_chains(dialog)]
    chains = [size for size in sizes if size > 1]
    links = sum(len(dialog.true_antecedents) for dialog in dialogs)
    yield {
        "table": "corpus",
        "dialogs": len(dialogs),
        "clauses": sum(len(dialog.clauses) for dialog in dialogs),
        "mentions": sum(sizes),
        "singletons": len(sizes) - len(chains),
        "chains": len(chains),
        "mean_chain": round(sum(chains) / (len(chains) or 1), 2),
        "longest_chain": max(chains, default=0),
        "links": links,
    }
    conflicts = sum(map(_count_conflicts, dialogs), Counter[str]())
    for model in ("cache", "stack", "cache and stack", "agreement"):
        count = conflicts[model]
        figures = {"per_chain": round(count / (len(chains) or 1), 2), "percent_of_links": percent(count / (links or 1))}
        yield {"table": "conflicts", "with": model, "links": count, **figures}


def _count_conflicts(dialog: AnalysedDialog) -> Counter[str]:
    """A link joins neighbours in a chain, and conflicts with a model that makes its antecedent unavailable."""
    conflicts: Counter[str] = Counter()

    def observe(state: DialogState, _: Analysis, group: Sequence[Markable]) -> None:
        available = {name: {m.id for m in (*ATTENTIONS[name](state, group), *group)} for name in ("cache", "stack")}
        for anaphor in group:
            if (antecedent := dialog.true_antecedents.get(anaphor.id)) is not None:
                lost = [name for name, ids in available.items() if antecedent not in ids]
                conflicts.update(lost)
                conflicts["cache and stack"] += len(lost) == len(available)
                conflicts["agreement"] += not is_possible(dialog.markables[antecedent], anaphor)

    dialog.observe(observe)
    return conflicts
