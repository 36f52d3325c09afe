"""Scores every possible pair with logistic regression."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from stream_coref.core.analysis import Analysis, Markable, Verdict
from stream_coref.core.linking import Judge
from stream_coref.core.state import DialogState
from stream_coref.models.bundle import MODEL_VERSION, Bundle
from stream_coref.models.logistic.features import WEIGHTS, encode_pairs, find_slots
from stream_coref.models.logistic.mentions import MentionList
from stream_coref.models.pairwise import choose_antecedent

FILE = "logistic.json"
UNIT = 0.001  # stored weights are whole multiples of it, so that their sums are exact on any machine


class LogisticFile(BaseModel):
    version: int = MODEL_VERSION
    feature_sets: list[Literal["basic", "dialog", "task"]]
    pronoun_threshold: float
    bias: int
    weights: Annotated[list[int], Field(min_length=WEIGHTS, max_length=WEIGHTS)]


class Classifier:
    def __init__(self, feature_sets: Sequence[str], weights: NDArray[np.int32], bias: int) -> None:
        self.slots = find_slots(feature_sets)
        self.weights = weights
        self.bias = bias

    def predict(self, rows: NDArray[np.int32]) -> list[float]:
        """The chance that each encoded pair corefers."""
        logits = UNIT * (self.weights[rows[:, self.slots]].sum(axis=1) + self.bias)
        return list((0.5 + np.tanh(logits / 2) / 2).tolist())  # the logistic function, without overflow


def load_logistic(bundle: Bundle) -> Callable[[], "LogisticScorer"]:
    stored = bundle.read(FILE, LogisticFile.model_validate)
    classifier = Classifier(stored.feature_sets, np.array(stored.weights, np.int32), stored.bias)
    pronoun_threshold = stored.pronoun_threshold
    return lambda: LogisticScorer(classifier, pronoun_threshold)


class LogisticScorer:
    def __init__(self, classifier: Classifier, pronoun_threshold: float) -> None:
        self._classifier = classifier
        self._pronoun_threshold = pronoun_threshold
        self._mentions = MentionList()

    def score(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> Judge:
        self._mentions.add(state, analysis, group)

        def judge(anaphor: Markable) -> Verdict:
            pairs = self._mentions.pair(anaphor, [*available, *group])
            chances = self._classifier.predict(encode_pairs(pairs)) if pairs else []
            scored = zip(chances, (antecedent.markable.id for antecedent, _ in pairs), strict=True)
            return choose_antecedent(anaphor, scored, self._pronoun_threshold if anaphor.is_pronoun else 0.5)

        return judge
