"""Refits the neural scorer's last stage, and with it the confidence, on labelled calls. Needs no torch."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from stream_coref.api import Resolver
from stream_coref.core.analysis import Markable, Verdict
from stream_coref.core.engine import Engine
from stream_coref.errors import InputError
from stream_coref.evaluation.answers import AnswerKey, place_of
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.evaluation.replay import replay
from stream_coref.evaluation.scoring import Scores, score_dialog
from stream_coref.models import last_stage
from stream_coref.models.analyser import DialogAnalyser
from stream_coref.models.last_stage import LastStage, Option
from stream_coref.models.neural import NeuralScorer
from stream_coref.training.saving import save_model

FOLDS = 4
_ROUNDS = 2  # the features depend on earlier links and their confidence, which new weights change
_LEAST_OF_EACH = 20  # right and wrong options; with fewer, the weights stay as they are
_FREEDOM = 0.1  # scikit-learn's C: how far the weights may move from the present ones
_RESCALING = 10.0  # the present weights as a whole are held back far less than each one


class Sample(NamedTuple):
    is_pronoun: bool
    features: list[float]
    right: bool


@dataclass
class Adaptation:
    stage: LastStage
    before: Scores
    after: Scores  # each dialog under weights that were fitted without it


class _Recorder(NeuralScorer):
    seen: list[tuple[Markable, Option, list[float]]]

    def choose(self, anaphor: Markable, options: list[tuple[Option, list[float]]], *, referring: bool) -> Verdict:
        self.seen += [(anaphor, option, features) for option, features in options]
        return super().choose(anaphor, options, referring=referring)


def adapt(resolver: Resolver, dialogs: Sequence[LabelledDialog]) -> Adaptation:
    if len(dialogs) < FOLDS:
        raise InputError(f"adapting takes at least {FOLDS} labelled dialogs, and a few dozen to do good")
    graph = resolver.bundle.graph("linker")
    present = resolver.bundle.read(last_stage.FILE, LastStage.model_validate)
    reader = copy(resolver.reader)
    reader.read = cache(reader.read)  # type: ignore[method-assign]  # each dialog is played several times

    def play(dialog: LabelledDialog, stage: LastStage) -> tuple[Scores, list[Sample]]:
        recorder = _Recorder(graph, stage)
        recorder.seen = []
        engine = Engine(dialog.dialog_id, DialogAnalyser(reader), recorder, resolver.options)
        return score_dialog(dialog, replay(engine, dialog)), _mark(dialog, engine, recorder)

    before, samples = zip(*(play(dialog, present) for dialog in dialogs), strict=True)
    for _ in range(_ROUNDS):
        stages = [
            _refit(present, [sample for number, own in enumerate(samples) if number % FOLDS != fold for sample in own])
            for fold in range(FOLDS)
        ]
        after, samples = zip(*(play(d, stages[number % FOLDS]) for number, d in enumerate(dialogs)), strict=True)
    stage = _refit(present, [sample for own in samples for sample in own])
    return Adaptation(stage, Scores.total(before), Scores.total(after))


def save(stage: LastStage, source: Path, folder: Path) -> None:
    """Make `folder` the model in `source` with another last stage."""
    save_model(source, folder, {last_stage.FILE: stage})


def _mark(dialog: LabelledDialog, engine: Engine, recorder: _Recorder) -> list[Sample]:
    key = AnswerKey(dialog)
    found = (m for m, entity in zip(engine.state.markables, engine.state.entity_of, strict=True) if entity)
    matches = key.match(map(place_of, found))

    def entity_of(markable: Markable) -> str | None:
        place = place_of(markable)
        true = matches.get(place) or key.match([place]).get(place)
        return key.entity_of[true] if true else None

    samples = []
    for anaphor, option, features in recorder.seen:
        speaker = f"speaker:{option.entity.speaker}" if option.entity else None
        offered = entity_of(option.antecedent) if option.antecedent else speaker
        samples.append(Sample(anaphor.is_pronoun, features, offered is not None and offered == entity_of(anaphor)))
    return samples


def _refit(present: LastStage, samples: Sequence[Sample]) -> LastStage:
    pronouns = _fit(present.pronouns, [sample for sample in samples if sample.is_pronoun])
    nouns = _fit(present.nouns, [sample for sample in samples if not sample.is_pronoun])
    return present.model_copy(update={"pronouns": pronouns, "nouns": nouns})


def _fit(present: list[float], samples: Sequence[Sample]) -> list[float]:
    right = np.array([sample.right for sample in samples], bool)
    if min(right.sum(), (~right).sum()) < _LEAST_OF_EACH:
        return present
    features = np.array([sample.features for sample in samples], float)
    weights = np.pad(present, (0, features.shape[1] - len(present)))
    model = LogisticRegression(C=_FREEDOM, fit_intercept=False, max_iter=500)
    scale, *changes = model.fit(np.column_stack([_RESCALING * features @ weights, features]), right).coef_[0]
    return [round(float(weight), 5) for weight in _RESCALING * scale * weights + changes]
