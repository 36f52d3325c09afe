"""The second half of a training step: the linker's loss.

The batch goes through the engine's attention twice. The first time each markable joins its true entity. Links are then
sampled from the linker's scores, and the second time those are the history: so the linker learns from chains that hold
its own mistakes. A candidate counts as right only if following it leads to a true name.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stream_coref.core.analysis import Analysis, Markable, Verdict
from stream_coref.core.attention import attend_combined
from stream_coref.core.linking import Judge, link_clause
from stream_coref.core.state import DialogState, Entity
from stream_coref.models import shapes
from stream_coref.models.pairs import MarkableTable
from stream_coref.training.neural.examples import Example, Truth
from stream_coref.training.neural.network import MASKED, Linker
from stream_coref.training.neural.reading_loss import Readings

_SLOTS = len(shapes.SLOTS)
_NEW, _NON_REFERRING, _SPEAKER, _ADDRESSEE, _GROUP = range(_SLOTS)
_PRONOUN_WEIGHT = 2.0
_AUXILIARY_NOUN_WEIGHT = 0.2
_NO_VECTORS = np.zeros(0, np.float32)


@dataclass
class _Rehearsal:
    """A scorer that follows a script, and keeps the inputs and right answers that the linker would have had.

    Markables are numbered through the whole batch; `base` is the number of the present dialog's first.
    """

    truths: Sequence[Truth]
    script: dict[int, tuple[int, int]]  # markable -> (slot, -1) or (-1, antecedent); the others follow the truth
    base: int = 0
    table: MarkableTable = field(default_factory=MarkableTable)
    candidates: list[int] = field(default_factory=list)
    names: list[int] = field(default_factory=list)
    meanings: list[int] = field(default_factory=list)  # for each candidate, the markable that a link to it leads to
    columns: list[tuple[np.ndarray, ...]] = field(default_factory=list)
    true_slots: dict[int, int] = field(default_factory=dict)

    def run(self, readings: Readings) -> "_Rehearsal":
        for clauses in readings.dialogs:
            state, self.table = DialogState(), MarkableTable()
            for clause in clauses:
                markables = state.number(clause.markables)
                state.begin(clause.speaker, clause.text, (), clause.task_stack)
                link_clause(state, Analysis((), markables, (), (), _NO_VECTORS, _NO_VECTORS), attend_combined, self)
            self.base += len(state.markables)
        return self

    def score(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> Judge:
        base, first = self.base, self.base + group[0].id
        self.table.add(state, group)
        pairs = self.table.pair(state, group, available)
        which, antecedents = pairs.allowed.nonzero()
        self.columns.append(
            (
                np.array(pairs.anaphors, np.int64)[which] + first,
                antecedents + len(self.candidates),
                antecedents,
                pairs.features[pairs.allowed],
                pairs.candidate_features,
            )
        )
        self.candidates += [base + m.id for m in pairs.candidates]
        self.names += [base + id_ for id_ in pairs.names] + [base + m.id for m in group]
        self.meanings += [base + _meaning(m, state.entity_of[m.id]).id for m in available]
        self.meanings += [base + m.id for m in group]

        def judge(anaphor: Markable) -> Verdict:
            truth = self.truths[base + anaphor.id]
            slot = self.true_slots[base + anaphor.id] = _find_slot(state, anaphor, truth)
            scripted, antecedent = self.script.get(base + anaphor.id, (None, None))
            if scripted is None and slot == _NEW and truth.entity is not None:
                same = (m.id for m in reversed(pairs.candidates) if self.truths[base + m.id].entity == truth.entity)
                antecedent = next((base + id_ for id_ in same if id_ < anaphor.id), None)
            if antecedent is not None and antecedent >= 0 and antecedent - base < anaphor.id:
                return Verdict("linked", antecedent - base)
            return Verdict(shapes.SLOTS[slot if scripted is None else max(scripted, 0)])

        return judge


def _meaning(markable: Markable, entity: Entity | None) -> Markable:
    if entity is None or entity.is_speaker or not markable.is_pronoun:
        return markable
    return entity.latest_named or markable


def _find_slot(state: DialogState, anaphor: Markable, truth: Truth) -> int:
    if truth.members:
        return _GROUP
    if truth.entity is None:
        return _NON_REFERRING if anaphor.is_pronoun and not truth.referring else _NEW
    if not truth.entity.startswith("speaker:"):
        return _NEW
    speaker = truth.entity.removeprefix("speaker:")
    if speaker == state.speaker.speaker:
        return _SPEAKER
    return _ADDRESSEE if state.addressee.speaker in (speaker, None) else _NEW


class _Table:
    """A rehearsal's pairs, scored and laid out with a row for each markable: the slots, then its candidates."""

    def __init__(self, linker: Linker, rehearsal: _Rehearsal, slots: Tensor, seeking: Tensor, keys: Tensor) -> None:
        anaphors, antecedents, columns, features, described = (
            torch.from_numpy(np.concatenate(part)) for part in zip(*rehearsal.columns, strict=True)
        )
        ids = torch.tensor(rehearsal.candidates)
        names = torch.tensor(rehearsal.names)
        candidates = linker.describe_candidates(
            linker.mix(keys.index_select(0, ids), keys.index_select(0, names)), described
        )
        spare = -len(anaphors) % 512  # few distinct shapes, as each one compiles its own kernels
        scores = linker.score_pairs(
            seeking.to(slots.dtype).index_select(0, functional.pad(anaphors, (0, spare))),
            candidates.to(slots.dtype).index_select(0, functional.pad(antecedents, (0, spare))),
            functional.pad(features.to(slots.dtype), (0, 0, 0, spare)),
        )[: len(anaphors)]
        shape, place = (len(slots), int(functional.pad(columns, (0, 1)).max()) + 1), (anaphors, columns)
        self.logits = torch.cat([slots.float(), torch.full(shape, MASKED).index_put(place, scores.float())], 1)
        self.candidates = torch.full(shape, -1).index_put(place, ids[antecedents])
        self.meanings = torch.full(shape, -1).index_put(place, torch.tensor(rehearsal.meanings)[antecedents])

    def sample(self, anaphors: Sequence[int]) -> dict[int, tuple[int, int]]:
        drawn = torch.multinomial(self.logits.softmax(1), 1)
        antecedents = self.candidates.gather(1, (drawn - _SLOTS).clamp(min=0))[:, 0].tolist()
        columns = drawn[:, 0].tolist()
        return {a: (columns[a], -1) if columns[a] < _SLOTS else (-1, antecedents[a]) for a in anaphors}


def link_batch(linker: Linker, examples: Sequence[Example], readings: Readings, own_history: bool) -> Tensor:
    if not readings.truths:
        return torch.zeros(())
    rehearsal = _Rehearsal(readings.truths, {}).run(readings)
    roles = linker.assign_roles(readings.vectors, readings.contexts)
    if own_history and rehearsal.true_slots:
        with torch.no_grad():
            script = _Table(linker, rehearsal, *roles).sample(
                [anaphor for anaphor, slot in rehearsal.true_slots.items() if slot != _GROUP]
            )
        torch.clear_autocast_cache()  # or the weights just cast without gradients would be used again
        rehearsal = _Rehearsal(readings.truths, script).run(readings)
    table = _Table(linker, rehearsal, *roles)

    losses = _find_losses(table, readings.truths, rehearsal.true_slots)
    weights = [
        m.is_anaphor * (_PRONOUN_WEIGHT if m.is_pronoun else _AUXILIARY_NOUN_WEIGHT if example.auxiliary else 1.0)
        for example, clauses in zip(examples, readings.dialogs, strict=True)
        for clause in clauses
        for m in clause.markables
    ]
    return (losses * torch.tensor(weights)).sum()


def _find_losses(table: _Table, truths: Sequence[Truth], true_slots: dict[int, int]) -> Tensor:
    """For each markable, how unlikely its right answers are together."""
    numbers: dict[str | None, int] = {}
    entities = torch.tensor(
        [-1 - i if t.entity is None else numbers.setdefault(t.entity, i) for i, t in enumerate(truths)]
    )
    paired = table.candidates >= 0
    right = paired & (entities[table.meanings] == entities[:, None])
    right |= ~right.any(1, keepdim=True) & paired & (entities[table.candidates] == entities[:, None])
    slots = torch.tensor([true_slots.get(i, _NEW) for i in range(len(entities))])
    right_slots = functional.one_hot(slots, _SLOTS).bool() & ((slots != _NEW) | ~right.any(1))[:, None]
    chances = table.logits.log_softmax(1)
    losses = -chances.masked_fill(~torch.cat([right_slots, right], 1), MASKED).logsumexp(1)
    # A group's chance is to be shared equally between its slot and each of its members.
    for row in (slots == _GROUP).nonzero()[:, 0].tolist():
        named = [
            paired[row] & (entities[table.meanings[row]] == numbers[m]) for m in truths[row].members if m in numbers
        ]
        shares = [chances[row, _GROUP], *(chances[row, _SLOTS:][own].logsumexp(0) for own in named if own.any())]
        losses[row] = -torch.stack(shares).mean()
    return losses
