"""Does the subtask stack or a cache of turns predict coreference better? (Stent and Bangalore 2010)"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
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
from stream_coref.training.papers.logistic import SCHEMES, Examples, Pairs, collect_pairs, score_pairs

FOLDS = 10

Results = dict[str, list[Tally]]  # by metric, then by dialog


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
_CONTRASTS = [
    ("strong stack", "baseline"),
    ("strong cache", "baseline"),
    ("strong stack", "strong cache"),
    ("hybrid", "strong cache"),
    ("all, full", "all, basic"),
    ("all, full", "strong stack"),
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
    results: dict[tuple[str, str, str], Results] = {}
    for scheme, name in progress(list(product(SCHEMES, MODELS)), "Cross-validating"):
        model = MODELS[name]
        examples = Examples.build(corpus, model.attention, scheme, model.features.split("+"))
        classifiers = [examples.fit(examples.dialogs % folds != fold) for fold in range(folds)]
        by_clustering, fallbacks = _evaluate(dialogs, corpus, classifiers, model.attention)
        for clustering, own in by_clustering.items():
            results[scheme, name, clustering] = own
            muc = total(own["muc"])
            yield {
                "table": "scores",
                **{"pairs": scheme, "model": name, **model._asdict(), "clustering": clustering},
                **{"muc_precision": percent(muc.precision), "muc_recall": percent(muc.recall)},
                **{metric: percent(total(tallies).f1) for metric, tallies in own.items()},
                "fallbacks": fallbacks[clustering],
            }
    for scheme in SCHEMES:
        sides = {f"{a} - {b}": ((a, "components"), (b, "components")) for a, b in _CONTRASTS}
        sides["strong stack: ilp - components"] = ("strong stack", "ilp"), ("strong stack", "components")
        for (contrast, (first, second)), metric in product(sides.items(), _METRICS):
            figures = compare(results[scheme, *first][metric], results[scheme, *second][metric])
            yield {"table": "differences", "pairs": scheme, "contrast": contrast, "metric": metric, **figures}


def _evaluate(
    dialogs: Sequence[AnalysedDialog], corpus: Sequence[Pairs], classifiers: Sequence[Classifier], attention: str
) -> tuple[dict[str, Results], Counter[str]]:
    """Each clustering's results with singletons, and in how many dialogs it gave up."""
    results: dict[str, Results] = {name: defaultdict(list) for name in CLUSTERINGS}
    fallbacks: Counter[str] = Counter()
    for number, (dialog, pairs) in enumerate(zip(dialogs, corpus, strict=True)):
        state = _resolve(dialog, score_pairs(classifiers[number % len(classifiers)], pairs, attention))
        true = _find_chains(dialog)
        scored = {id_ for chain in true for id_ in chain}
        for name, cluster in CLUSTERINGS.items():
            clusters = cluster(state)
            fallbacks[name] += clusters is None
            found = [ids for ids in clusters or connect_components(state) if ids[0] in scored]
            for metric, tally in tally_chains(true, found).items():
                results[name][metric].append(tally)
    return results, fallbacks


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
