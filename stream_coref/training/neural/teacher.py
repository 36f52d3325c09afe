"""A teacher: a large network that reads the clauses around each one, and votes with a live model.

It is too slow to serve and it looks ahead, but it can label text for a live model to learn from.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from stream_coref.api import Resolver
from stream_coref.core.analysis import Analysis, Markable
from stream_coref.core.engine import Engine
from stream_coref.core.state import DialogState
from stream_coref.evaluation.corpora import LabelledClause, LabelledDialog, LabelledMention, Unlinked
from stream_coref.evaluation.replay import Run, replay
from stream_coref.events import Clause
from stream_coref.models.analyser import ClauseReader, DialogAnalyser
from stream_coref.models.bundle import Labels, open_graph
from stream_coref.models.last_stage import LastStage
from stream_coref.models.neural import NeuralScorer
from stream_coref.models.pairs import Pairs
from stream_coref.training.neural.blocks import HAS_BFLOAT16, in_low_precision
from stream_coref.training.neural.examples import Example
from stream_coref.training.neural.export import export_linker
from stream_coref.training.neural.reading_loss import read_batch
from stream_coref.training.neural.recipe import Recipe, assemble, load_weights, read_checkpoint

TAUGHT = "teacher-labelled"
_OWN_SHARE = 0.7  # of the vote

_Reading = tuple[list[Markable], NDArray[np.float32], NDArray[np.float32]]  # with a vector and a context for each


class Teacher:
    def __init__(self, checkpoint: Path, voter: Resolver) -> None:
        state = read_checkpoint(checkpoint)
        recipe = Recipe(encoder=state["run"]["encoder"], in_context=state["run"]["in_context"])
        self._network, _, _, self._maker = assemble(recipe, Labels.model_validate(state["labels"]))
        load_weights(self._network, state["network"])
        with TemporaryDirectory() as folder:
            export_linker(self._network, Path(folder, "linker.onnx"))
            self._linkers = open_graph(Path(folder, "linker.onnx")), voter.bundle.graph("linker")
        self._network.eval()
        self._voter = voter
        if HAS_BFLOAT16:
            self._network.encoder.layers.bfloat16()  # once, and not again for each dialog

    def resolve(self, dialog: LabelledDialog) -> tuple[Run, DialogState]:
        """Any labels that the dialog has are not looked at."""
        bare = _with_clauses(dialog, [LabelledClause(speaker=c.speaker, text=c.text) for c in dialog.clauses])
        analyser = _BothAnalysers(self._voter.reader, self._read(bare))
        engine = Engine(dialog.dialog_id, analyser, _Vote(*self._linkers, analyser), self._voter.options)
        return replay(engine, bare), engine.state

    def label(self, dialog: LabelledDialog) -> LabelledDialog:
        _, state = self.resolve(dialog)
        clauses = [LabelledClause(speaker=clause.speaker, text=clause.text) for clause in dialog.clauses]
        for markable, entity, verdict in zip(state.markables, state.entity_of, state.verdicts, strict=True):
            clause, start, end = clauses[markable.clause], markable.start, markable.end
            if verdict.outcome == "non_referring":
                clause.unlinked.append(Unlinked(start=start, end=end, status="expletive"))
            elif entity is None or markable.person < 3:
                continue
            elif entity.latest_named is None and not entity.is_speaker and not entity.members:
                clause.unlinked.append(Unlinked(start=start, end=end, status="vague"))
            else:
                name = f"speaker:{entity.speaker}" if entity.is_speaker else entity.id
                members = tuple(member.id for member in entity.members if verdict.members)
                mention = LabelledMention(
                    start=start, end=end, entity=name, kind=markable.kind, type=markable.type, members=members
                )
                clause.mentions.append(mention)
        return _with_clauses(dialog, clauses).model_copy(update={"labels": TAUGHT})

    def _read(self, dialog: LabelledDialog) -> Iterator[_Reading | None]:
        """One for each clause; None for a blank one."""
        lines = [line for part in self._maker.make(dialog, auxiliary=False, anonymous=False) for line in part.lines]
        found: dict[int, _Reading] = {}
        if lines:
            with torch.no_grad(), in_low_precision():
                readings, _ = read_batch(self._network, [Example(lines, auxiliary=False, anonymous=False)])
            counts = [len(clause.markables) for clause in readings.dialogs[0]]
            split = (values.float().split(counts) for values in (readings.vectors, readings.contexts))
            for line, clause, vectors, contexts in zip(lines, readings.dialogs[0], *split, strict=True):
                found[id(line.clause)] = clause.markables, vectors.numpy(), contexts.numpy()
        return (found.get(id(clause)) for clause in dialog.clauses)


def _with_clauses(dialog: LabelledDialog, clauses: list[LabelledClause]) -> LabelledDialog:
    return dialog.model_copy(update={"clauses": clauses})


class _BothAnalysers(DialogAnalyser):
    """Gives the teacher's analysis of each clause, and keeps the voter's of the same markables."""

    voters: Analysis

    def __init__(self, reader: ClauseReader, readings: Iterator[_Reading | None]) -> None:
        super().__init__(reader)
        self._readings = readings

    def analyse(self, clause: Clause, state: DialogState, known: Sequence[Markable] | None) -> Analysis:
        reading = next(self._readings)
        markables = state.number(reading[0] if reading else ())
        voters = self.voters = super().analyse(clause, state, markables)
        if reading is None or not markables:
            return voters
        return Analysis(voters.words, markables, voters.dialog_acts, voters.task_stack, reading[1], reading[2][0])


class _Vote(NeuralScorer):
    def __init__(self, own: InferenceSession, voters: InferenceSession, analyser: _BothAnalysers) -> None:
        super().__init__(own, LastStage())
        self._voter = NeuralScorer(voters, LastStage())
        self._analyser = analyser

    def weigh(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> tuple[Pairs, NDArray[np.float32]]:
        pairs, own = super().weigh(state, analysis, group, available)
        _, voters = self._voter.weigh(state, self._analyser.voters, group, available)
        return pairs, _OWN_SHARE * own + (1 - _OWN_SHARE) * voters
