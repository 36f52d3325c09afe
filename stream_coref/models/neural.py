"""The neural scorer. One graph scores each anaphor against its candidates, and gives each markable a key for later.

A softmax over an anaphor's candidates and `shapes.SLOTS` is summed for each entity; the last stage then chooses.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from stream_coref.core.analysis import Analysis, Markable, Verdict
from stream_coref.core.linking import Judge
from stream_coref.core.state import DialogState, Entity
from stream_coref.models import last_stage, shapes
from stream_coref.models.bundle import Bundle
from stream_coref.models.last_stage import LastStage, Option, describe_option
from stream_coref.models.pairs import MarkableTable, Pairs, grown

_NEGLIGIBLE = 0.003
_LEAST_CHANCE = 0.02
_MOST_OPTIONS = 3
_SLOTS = len(shapes.SLOTS)
# A plural for two things named apart shares its chance equally between the group slot and each of them.
_LEAST_GROUP_CHANCE = 0.2
_LEAST_MEMBER_CHANCE = 0.15


def load_neural(bundle: Bundle) -> Callable[[], "NeuralScorer"]:
    graph, stage = bundle.graph("linker"), bundle.read(last_stage.FILE, LastStage.model_validate)
    return lambda: NeuralScorer(graph, stage)


class NeuralScorer:
    def __init__(self, graph: InferenceSession, stage: LastStage) -> None:
        self._graph = graph
        self._stage = stage
        self._table = MarkableTable()
        self._keys: NDArray[np.int8] = np.zeros((0, shapes.KEY), np.int8)

    def score(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> Judge:
        pairs, chances = self.weigh(state, analysis, group, available)

        def judge(anaphor: Markable) -> Verdict:
            row = chances[pairs.anaphors.index(anaphor.id - group[0].id)].tolist()
            new, non_referring, _, _, group_chance = row[:_SLOTS]
            options = _sum_by_entity(state, anaphor, pairs.candidates, row)
            if group_chance > _LEAST_GROUP_CHANCE and (verdict := _gather(anaphor, options, group_chance)):
                return verdict
            described = [(option, describe_option(state, anaphor, option, new + non_referring)) for option in options]
            return self.choose(anaphor, described, referring=non_referring < 0.5)

        return judge

    def choose(self, anaphor: Markable, options: list[tuple[Option, list[float]]], *, referring: bool) -> Verdict:
        weighed = [(round(self._stage.confidence(anaphor, features), 4), option) for option, features in options]
        evidence = tuple([(option.antecedent.id, weight) for weight, option in weighed if option.antecedent])
        confidence, best = max(weighed, key=lambda pair: pair[0], default=(0.0, None))
        if best is not None and confidence >= self._stage.threshold(anaphor):
            return Verdict(best.outcome, best.antecedent.id if best.antecedent else None, confidence, evidence)
        if not anaphor.is_pronoun:
            return Verdict("new", None, 1 - confidence, evidence)
        return Verdict("unresolved" if referring else "non_referring", None, 1 - confidence, evidence)

    def trace(self, markables: Sequence[Markable]) -> bytes:
        return self._keys[markables[0].id : markables[-1].id + 1].tobytes() if markables else b""

    def retrace(self, state: DialogState, markables: Sequence[Markable], trace: bytes) -> None:
        if markables:
            self._table.add(state, markables)
            self._memorise(markables[0].id, np.frombuffer(trace, np.int8).reshape(-1, shapes.KEY))

    def _memorise(self, first: int, keys: NDArray[np.int8]) -> None:
        self._keys = grown(self._keys, first + len(keys))
        self._keys[first : first + len(keys)] = keys

    def weigh(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> tuple[Pairs, NDArray[np.float32]]:
        """The pairs and, for each of their anaphors, the chance of each slot and then of each candidate."""
        self._table.add(state, group)
        pairs = self._table.pair(state, group, available)
        offset = group[0].id - analysis.markables[0].id
        inputs = {
            "vectors": analysis.vectors[offset : offset + len(group)],
            "context": analysis.context,
            "keys": self._keys.take([m.id for m in available], axis=0),
            "names": self._keys.take(pairs.names, axis=0),
            "candidate_features": pairs.candidate_features,
            "anaphors": np.array(pairs.anaphors, np.int64),
            "features": pairs.features,
            "allowed": pairs.allowed,
        }
        chances, keys = self._graph.run(None, inputs)
        self._memorise(group[0].id, keys)
        return pairs, chances


def _gather(anaphor: Markable, options: Sequence[Option], chance: float) -> Verdict | None:
    """A plural pronoun's verdict as a group, if two singular things stand well clear of the other options."""
    second, third = [*(option.chance for option in options), 0, 0, 0][1:3]
    best = [option.antecedent for option in options[:2]]
    members = sorted(m.id for m in best if m and m.kind == "np" and not m.is_pronoun and m.number != "plural")
    if len(members) < 2 or second < max(_LEAST_MEMBER_CHANCE, 2 * third):
        return None
    is_plural_pronoun = anaphor.is_pronoun and anaphor.number == "plural"
    return Verdict("group", None, round(min(1.0, 3 * chance), 4), members=tuple(members)) if is_plural_pronoun else None


def _sum_by_entity(
    state: DialogState, anaphor: Markable, candidates: Sequence[Markable], chances: Sequence[float]
) -> list[Option]:
    """The likeliest entities, each with the best of its mentions that is no pronoun as the antecedent."""
    totals: dict[Entity | int, float] = {state.speaker: chances[2], state.addressee: chances[3]}
    best: dict[Entity | int, tuple[bool, float, Markable]] = {}
    for markable, chance in zip(candidates, chances[_SLOTS:], strict=True):
        if chance < _NEGLIGIBLE or ((entity := state.entity_of[markable.id]) is None and markable.kind == "np"):
            continue
        key = entity or markable.id
        totals[key] = totals.get(key, 0.0) + chance
        rank = not markable.is_pronoun, chance, markable
        best[key] = max(best.get(key, rank), rank)
    options = []
    for key, total in totals.items():
        if total < _LEAST_CHANCE:
            continue
        total = min(total, 1.0)
        if key is state.speaker or key is state.addressee:
            options.append(Option("speaker" if key is state.speaker else "addressee", key, None, total, total))
        elif isinstance(key, int):
            options.append(Option("linked", None, best[key][2], total, total))
        else:
            (is_name, direct, antecedent), name = best[key], key.latest_named
            if not is_name and name is not None and anaphor.can_refer_to(name):
                antecedent = name
            options.append(Option("linked", key, antecedent, total, direct * is_name))
    return sorted(options, key=lambda option: -option.chance)[:_MOST_OPTIONS]
