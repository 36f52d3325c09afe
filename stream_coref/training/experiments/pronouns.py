"""Do features for spoken dialogue help decision trees to resolve pronouns? (Strube and Müller 2003)"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from stream_coref.api import Resolver
from stream_coref.core.analysis import Analysis, Markable
from stream_coref.core.state import DialogState
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.evaluation.replay import to_clause
from stream_coref.events import Clause, Span
from stream_coref.models.analyser import ClauseReader
from stream_coref.models.tree import usage
from stream_coref.models.tree.discourse import PRONOUN_CLASSES, Discourse, pronoun_class
from stream_coref.models.tree.features import BASELINE, Features
from stream_coref.training.experiments.tables import Progress, Row, compare, percent, total
from stream_coref.training.papers.analysed import AnalysedDialog, analyse_dialog
from stream_coref.training.papers.tree import Links, collect_pairs, select_features, tally_links, try_features

FOLDS = 20


class Experiment:
    def __init__(self, resolver: Resolver, corpus: Sequence[LabelledDialog], progress: Progress) -> None:
        self._resolver = resolver
        self._progress = progress
        self._usage = resolver.bundle.read(usage.FILE, usage.Usage.model_validate)
        self._inputs: list[list[Clause]] = []
        self._dialogs: list[AnalysedDialog] = []
        for dialog in progress(corpus, "Analysing"):
            self._inputs.append(_to_clauses(resolver.reader, dialog))
            # As in the paper, nothing tells the trees which pronouns refer.
            self._dialogs.append(
                analyse_dialog(resolver.reader, dialog, self._inputs[-1]).with_referring(lambda _: True)
            )
        self._classes = [self._classify_pronouns(dialog) for dialog in self._dialogs]

    def describe_corpus(self) -> Iterator[Row]:
        """The fluent pronouns of each class, by what their chains begin with."""
        counts: dict[str, Counter[str]] = {name: Counter() for name in PRONOUN_CLASSES}
        for dialog, classes in zip(self._dialogs, self._classes, strict=True):
            first_of = {place: chain[0] for chain in dialog.true_chains for place in chain[1:]}
            for id_, name in classes.items():
                first = first_of.get(place) if (place := dialog.true_places[id_]) else None
                counts[name]["none" if first is None else "np" if first.nominal else "vp_or_s"] += 1
        links = sum(len(chain) - 1 for dialog in self._dialogs for chain in dialog.true_chains)
        yield {"table": "corpus", "dialogs": len(self._dialogs), "links": links}
        for name, count in counts.items():
            kinds = {f"antecedent_{kind}": count[kind] for kind in ("np", "vp_or_s", "none")}
            yield {"table": "pronouns", "class": name, "pronouns": count.total(), **kinds}

    def test_trees(self, folds: int) -> Iterator[Row]:
        """A row for each step of feature selection; then the three trees together; then what selection gained."""
        tables = collect_pairs(self._dialogs, self._usage, "all")
        models: dict[str, dict[str, Links]] = {"baseline": {}, "best": {}, "all 25 features": {}}
        for name in self._progress(PRONOUN_CLASSES, "Selecting features"):
            attempt = partial(try_features, tables[name], self._dialogs, folds, 0.5)
            steps = select_features(tables[name], attempt)
            for step in steps:
                yield self._score(name, " + ".join(["baseline", *step.features[len(BASELINE) :]]), step.links)
            for own, trial in zip(models.values(), (steps[0], steps[-1], attempt(Features._fields)), strict=True):
                own[name] = trial.links
        for model, own in models.items():
            own["combined"] = _combine(own)
            yield self._score("combined", model, own["combined"])
        for model in ("best", "all 25 features"):
            for name in models[model]:
                sides = ([*map(tally_links, self._dialogs, models[m][name])] for m in (model, "baseline"))
                yield {"table": "differences", "class": name, "contrast": f"{model} - baseline", **compare(*sides)}

    def test_neural(self) -> Iterator[Row]:
        """The model as it is, on the same input and pronouns. Its links between nouns are not counted."""
        links: Links = []
        for clauses, classes in zip(self._progress(self._inputs, "Resolving"), self._classes, strict=True):
            engine = self._resolver.new_engine(clauses[0].dialog_id if clauses else "empty")
            for clause in clauses:
                engine.add(clause)
            antecedents = {id_: engine.state.verdicts[id_].antecedent for id_ in classes}
            links.append({id_: antecedent for id_, antecedent in antecedents.items() if antecedent is not None})
        yield self._score("combined", "neural", links)

    def _score(self, name: str, model: str, links: Links) -> Row:
        muc = total([*map(tally_links, self._dialogs, links)])
        wrong = [
            dialog.true_entities[pronoun] is None
            for dialog, own in zip(self._dialogs, links, strict=True)
            for pronoun, antecedent in own.items()
            if not dialog.corefer(dialog.markables[antecedent], dialog.markables[pronoun])
        ]
        return {
            "table": "scores",
            "class": name,
            "model": model,
            **{"precision": percent(muc.precision), "recall": percent(muc.recall), "f1": percent(muc.f1)},
            "wrong_links": len(wrong),
            "of_expletive_or_vague": sum(wrong),
        }

    def _classify_pronouns(self, dialog: AnalysedDialog) -> dict[int, str]:
        discourse, classes = Discourse(self._usage), dict[int, str]()

        def observe(state: DialogState, analysis: Analysis, group: Sequence[Markable]) -> None:
            discourse.add(state, analysis, group)
            for pronoun in filter(None, map(discourse.find_pronoun, group)):
                classes[pronoun.markable.id] = pronoun_class(pronoun)

        dialog.observe(observe)
        return classes


def _to_clauses(reader: ClauseReader, dialog: LabelledDialog) -> list[Clause]:
    """With true noun phrases and structure, but the analyser's types, verb phrases and sentences.

    Only the verb phrases and sentences that are referred to have labels, and only the pronouns that refer have types:
    either would give the answer away.
    """
    clauses = []
    for labelled in dialog.clauses:
        clause = to_clause(dialog.dialog_id, labelled, true_mentions=True, true_structure=True)
        spans = [Span(start=span.start, end=span.end) for span in clause.mentions or () if span.kind == "np"]
        spans += [
            Span(start=m.start, end=m.end, kind=m.kind) for m in reader.read(clause.text).markables if m.kind != "np"
        ]
        clauses.append(clause.model_copy(update={"mentions": tuple(spans)}))
    return clauses


def _combine(by_class: Mapping[str, Links]) -> Links:
    return [dict(link for links in own for link in links.items()) for own in zip(*by_class.values(), strict=True)]
