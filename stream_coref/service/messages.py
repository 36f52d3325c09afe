"""What the service writes to Kafka, and what it reads there besides the contract's input events."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter

from stream_coref.events import Clause, Input, parse_input
from stream_coref.formats.items import Pause, Speech

MAPPED_HEADER = "stream-coref-mapped"  # on a dead letter from the source topic, and on its replay
MAX_VALUE_BYTES = 900_000  # leaves room for a key and headers under Kafka's default limit of 1 MB

Destination = Literal["input", "output", "dead_letter"]
Reason = Literal["invalid", "too_large", "late", "dialog_full", "engine_error"]
Wait = Literal["pause", "draft", "order", "gap", "end", "idle"]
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


class InputRecord(NamedTuple):
    """A record of the input topic or of the source topic."""

    place: Place
    key: bytes | None
    value: bytes
    headers: Container[str]  # their names
    timestamp: int  # in milliseconds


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


Event = Input | Speech | Pause | Timeout

_ORIGIN: TypeAdapter[Origin | None] = TypeAdapter(Origin | None)
_TIMEOUT, _PAUSE = TypeAdapter(Timeout), TypeAdapter(Pause)


@dataclass(frozen=True, slots=True)
class Arrival:
    """An event that has reached its dialog's partition."""

    event: Event = field(repr=False)
    offset: int
    time: float
    origin: Origin | None = None

    @property
    def order(self) -> Order:
        return self.origin.order if self.origin else "kept"


def pack_event(event: Event, origin: Origin | None) -> tuple[Any, ...]:
    """As plain values for msgpack, in journal rows and in the records that workers send each other."""
    match event:
        case Timeout():
            return "timeout", event, origin
        case Pause():
            return "pause", _PAUSE.dump_python(event), origin
        case Speech():
            return event.stage, event.clause.model_dump(exclude_none=True), origin
    return "input", event.model_dump(exclude_none=True), origin


def unpack_event(values: Any) -> tuple[Event, Origin | None]:
    kind, fields, origin = values
    event: Event
    match kind:
        case "timeout":
            event = _TIMEOUT.validate_python(fields)
        case "pause":
            event = _PAUSE.validate_python(fields)
        case "input":
            event = parse_input(fields)
        case _:
            event = Speech(Clause.checked(fields), kind)
    return event, _ORIGIN.validate_python(origin)


def dead_letter(
    place: Place, reason: Reason, error: str, key: bytes | None, value: bytes | None, number: int = 0
) -> Message:
    """The refused key and value, with headers that say why. If they are too large, only `place` leads to them."""
    if len(key or b"") + len(value or b"") > MAX_VALUE_BYTES:
        key = value = None
    headers = {"id": f"{place}:{number}", "source": str(place), "reason": reason, "error": error[:1000]}
    return Message(
        "dead_letter", key, value, tuple((name, text.encode(errors="replace")) for name, text in headers.items())
    )
