"""What the service writes to Kafka, and what it reads there besides the contract's input events."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from stream_coref.events import Input

MAX_VALUE_BYTES = 900_000  # leaves room for a key and headers under Kafka's default limit of 1 MB

Destination = Literal["input", "output", "dead_letter"]
Reason = Literal["invalid", "too_large", "late", "dialog_full", "engine_error"]
Wait = Literal["order", "gap", "end", "idle"]
Order = Literal[
    "kept",  # the dialog's records share a key, so Kafka kept their order
    "unsure",  # an end may have overtaken the last clauses
    "by_start",  # so may it here, and the clauses are to be sorted by start time
]


class Message(NamedTuple):
    to: Destination
    key: bytes | None
    value: bytes | None
    headers: tuple[tuple[str, bytes], ...] = ()


class Place(NamedTuple):
    """Where a record lies."""

    topic: str
    partition: int
    offset: int

    def __str__(self) -> str:
        return f"{self.topic}:{self.partition}:{self.offset}"


class Origin(NamedTuple):
    """Where a forwarded event was first read. Forwarding can repeat, and this tells the repeats."""

    place: Place
    number: int  # among the events of that record
    order: Order


class Timeout(NamedTuple):
    """A worker's note to itself that a wait is over. It goes through the input topic, so that the log, and not a
    clock, decides whether it came before a clause."""

    dialog_id: str
    wait: Wait
    since: int  # the offset at which the wait began


@dataclass(frozen=True, slots=True)
class Arrival:
    """An event that has reached its dialog's partition."""

    event: Input | Timeout = field(repr=False)
    offset: int
    time: float
    origin: Origin | None = None

    @property
    def order(self) -> Order:
        return self.origin.order if self.origin else "kept"


def dead_letter(
    place: Place, reason: Reason, error: str, key: bytes | None, value: bytes | None, number: int = 0
) -> Message:
    """The refused key and value, with headers that say why. If they are too large, only `place` leads to them."""
    if len(key or b"") + len(value or b"") > MAX_VALUE_BYTES:
        key = value = None
    headers = {"id": f"{place}:{number}", "source": str(place), "reason": reason, "error": error[:1000]}
    return Message("dead_letter", key, value, tuple((name, text.encode()) for name, text in headers.items()))
