"""Scores the engine's events against a dialog's labels.

chains     CoNLL F1, the mean of MUC, B3 and CEAF-e, over noun phrases
pronouns   live links of third-person and demonstrative pronouns; one is right when its links, followed back, first
           reach a non-pronoun of its true chain
non_np     those of them whose antecedent is a verb phrase or sentence
rewrites   the same as pronouns, counting only the edits
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from statistics import mean, quantiles
from typing import TypeVar

from stream_coref.evaluation.answers import AnswerKey, Place, place_of
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.evaluation.metrics import Tally, calibration_error, tally_chains
from stream_coref.evaluation.replay import Run

T = TypeVar("T")


@dataclass
class Scores:
    tallies: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    outcomes: list[tuple[float, bool]] = field(default_factory=list)  # of pronoun links: confidence, and was it right

    @classmethod
    def total(cls, parts: Sequence["Scores"]) -> "Scores":
        total = cls(outcomes=[outcome for part in parts for outcome in part.outcomes])
        for name in dict.fromkeys(name for part in parts for name in part.tallies):
            tallies = [part.tallies[name] for part in parts if name in part.tallies]
            total.tallies[name] = Tally(*map(sum, zip(*tallies, strict=True)))
        return total

    def count(self, name: str, tally: Tally) -> None:
        self.tallies[name] = self.tallies[name].plus(tally)

    def f1(self, name: str) -> float:
        """In percent."""
        return 100 * mean(self.tallies[n].f1 for n in (("muc", "b3", "ceafe") if name == "chains" else (name,)))

    @property
    def calibration_error(self) -> float:
        return calibration_error(self.outcomes)


def score_dialog(dialog: LabelledDialog, run: Run, *, singletons: bool = False) -> Scores:
    key, scores = AnswerKey(dialog), Scores()
    scores.tallies.update(score_chains(key, [[place_of(m) for m in c.mentions] for c in run.chains], singletons))
    links = [link for clause in run.clauses for link in clause.links]
    confidence = {place_of(link.mention): link.confidence for link in links}
    edits = {
        Place(clause.clause, edit.start, edit.end, True): place_of(edit.antecedent)
        for clause in run.clauses
        for edit in clause.edits
    }
    due = _find_due(key)
    for pronoun, name in due.items():
        for metric in ("pronouns", "rewrites", f"pronouns: {key.pronoun_class(pronoun)}"):
            scores.count(metric, Tally(due=1))
        scores.count("non_np", Tally(due=not name.nominal))
    for pronoun, name, true in _follow(key, {place_of(k.mention): place_of(k.antecedent) for k in links}, due):
        right = true is not None
        for metric in ("pronouns", f"pronouns: {key.pronoun_class(pronoun)}"):
            scores.count(metric, Tally(right, 0, right, 1))
        recalled = true is not None and not due[true].nominal
        scores.count("non_np", Tally(recalled, 0, right and not name.nominal, not name.nominal))
        scores.outcomes.append((confidence[pronoun], right))
    for _, _, true in _follow(key, edits, due):
        scores.count("rewrites", Tally(true is not None, 0, true is not None, 1))
    for labelled, clause in zip(dialog.clauses, run.clauses, strict=True):
        for metric in ("dialog_acts", "task_stack"):
            if wanted := getattr(labelled, metric):
                right = wanted == getattr(clause, metric)
                scores.count(metric, Tally(right, 1, right, 1))
    return scores


def keep_scored(key: AnswerKey, chains: Sequence[Sequence[Place]], singletons: bool) -> list[set[Place]]:
    nominal = ({place for place in chain if place.nominal and not key.is_speaker_word(place)} for chain in chains)
    return [chain for chain in nominal if len(chain) > (0 if singletons else 1)]


def score_chains(key: AnswerKey, chains: Sequence[Sequence[Place]], singletons: bool) -> dict[str, Tally]:
    true, found = keep_scored(key, key.chains(), singletons), keep_scored(key, chains, singletons)
    matches = key.match(place for chain in found for place in chain)
    return tally_chains(true, [{matches.get(place, (place,)) for place in chain} for chain in found])


def bootstrap(dialogs: Sequence[T], measure: Callable[[Sequence[T]], float], draws: int = 500) -> tuple[float, float]:
    """The 95% interval of `measure`, over dialogs drawn with replacement. For a difference, make each item a pair."""
    random = Random(0)
    cuts = quantiles([measure(random.choices(dialogs, k=len(dialogs))) for _ in range(draws)], n=40)
    return cuts[0], cuts[-1]


def _is_speaker(key: AnswerKey, place: Place | None) -> bool:
    return place is not None and key.entity_of[place].startswith("speaker:")


def _find_due(key: AnswerKey) -> dict[Place, Place]:
    """Each pronoun that has something to be linked to, with the latest name in its chain."""
    due = {}
    for chain in key.chains():
        name = None
        for place in chain:
            if key.pronoun_class(place) is None:
                name = place
            elif name is not None and not _is_speaker(key, place):
                due[place] = name
    return due


def _follow(
    key: AnswerKey, links: Mapping[Place, Place], due: Mapping[Place, Place]
) -> Iterator[tuple[Place, Place, Place | None]]:
    """Each pronoun whose links reach a name, that name, and, if it is right, the true pronoun that it stands for."""
    matches = key.match({*links, *links.values()})
    names: dict[Place, Place | None] = {}
    for place, antecedent in links.items():  # links point back, so an antecedent's own name is known by now
        is_name = key.pronoun_class(antecedent) is None and not key.is_speaker_word(antecedent)
        name = names[place] = antecedent if is_name else names.get(antecedent)
        true = matches.get(place)
        if name is not None and key.pronoun_class(place) and not _is_speaker(key, true):
            entity = key.entity_of[matches[name]] if name in matches else None
            right = true is not None and true in due and key.entity_of[true] == entity
            yield place, name, true if right else None
