"""The neural scorer's last stage: a logistic regression that weighs its best few entities and calibrates confidence."""

from math import exp, log
from operator import mul
from typing import NamedTuple

from pydantic import BaseModel

from stream_coref.core.analysis import Markable, Outcome
from stream_coref.core.state import DialogState, Entity
from stream_coref.models.bundle import MODEL_VERSION

FILE = "last_stage.json"


class Option(NamedTuple):
    """An entity that an anaphor may join."""

    outcome: Outcome
    entity: Entity | None  # None for a verb phrase or sentence that nothing has referred to yet
    antecedent: Markable | None  # None for a speaker
    chance: float  # the network's, summed over the entity's mentions
    direct: float  # the part of it that falls on the antecedent itself


def logit(chance: float) -> float:
    return log((chance + 1e-3) / (1 - chance + 1e-3))


def describe_option(state: DialogState, anaphor: Markable, option: Option, unlinked: float) -> list[float]:
    """`unlinked` is the network's chance that the anaphor joins nothing."""
    odds, other = logit(option.chance), option.antecedent or anaphor
    mentions = option.entity.mentions if option.entity else [other]
    latest = state.verdicts[mentions[-1].id] if mentions else None
    doubt = 1 - latest.confidence if latest and latest.outcome == "linked" else 0.0  # errors are inherited
    return [
        odds,
        1.0,
        max(odds, 0.0),
        unlinked,
        option.antecedent is None,
        other.kind != "np",
        odds * (other.kind != "np"),
        other.is_pronoun,
        anaphor.form == "deictic",
        anaphor.number == "plural",
        anaphor.gender in ("masculine", "feminine"),
        anaphor.form == "indefinite",
        anaphor.head == other.head,
        anaphor.type == other.type,
        {anaphor.number, other.number} == {"singular", "plural"},
        other.clause == anaphor.clause,
        log(1 + anaphor.clause - other.clause),
        log(len(mentions) or 1),
        bool(mentions) and mentions[-1].is_pronoun,
        doubt,
        doubt * max(odds, 0.0),
        option.direct,
        logit(option.direct),
        log(1 + anaphor.clause),
        other.type == "abstract",
        other.type == "event",
        other.form in ("other", "quantified"),
    ]


class LastStage(BaseModel):
    """Weights for `describe_option`. The defaults pass the network's chances through."""

    version: int = MODEL_VERSION
    pronouns: list[float] = [1.0]
    nouns: list[float] = [1.0]
    # The least confidence at which to link. A pronoun nearly always refers to something, so a guess pays sooner.
    pronoun_threshold: float = 0.33
    noun_threshold: float = 0.4

    def confidence(self, anaphor: Markable, features: list[float]) -> float:
        return 1 / (1 + exp(-sum(map(mul, self.pronouns if anaphor.is_pronoun else self.nouns, features))))

    def threshold(self, anaphor: Markable) -> float:
        return self.pronoun_threshold if anaphor.is_pronoun else self.noun_threshold
