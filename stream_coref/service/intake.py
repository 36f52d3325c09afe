"""Reads a Kafka record: as an arrival for this partition, as events to forward to theirs, or as a dead letter.

A dialog's home is the input partition that Java's partitioner gives its id. Records that lie elsewhere, or have
another key, are sent there, so that one log holds all of a dialog's input in one order.
"""

from collections.abc import Sequence

import msgpack
from aiokafka import ConsumerRecord
from aiokafka.partitioner import DefaultPartitioner
from pydantic import TypeAdapter

from stream_coref import wire
from stream_coref.errors import InputError
from stream_coref.events import Input
from stream_coref.service import metrics
from stream_coref.service.messages import Arrival, Message, Order, Origin, Place, Timeout, dead_letter
from stream_coref.service.settings import WorkerSettings

MAX_INPUT_BYTES = 800_000

_ORIGIN_HEADER, _ORIGIN = "stream-coref-origin-1", TypeAdapter(Origin)
_TIMEOUT_HEADER, _TIMEOUT = "stream-coref-timeout-1", TypeAdapter(Timeout)


def timeout_message(timeout: Timeout) -> Message:
    return Message("input", timeout.dialog_id.encode(), _TIMEOUT.dump_json(timeout), ((_TIMEOUT_HEADER, b""),))


class Intake:
    def __init__(self, settings: WorkerSettings, partitions: int) -> None:
        self._settings = settings
        self._partitions = list(range(partitions))

    def read(self, record: ConsumerRecord[bytes, bytes], now: float) -> Arrival | list[Message]:
        place = Place(record.topic, record.partition, record.offset)
        value = record.value or b""
        if len(value) > MAX_INPUT_BYTES:
            error = f"a record holds at most {MAX_INPUT_BYTES:,} bytes"
            return [dead_letter(place, "too_large", error, record.key, value)]
        try:
            return self._route(place, record.key, value, dict(record.headers), now)
        except InputError as error:
            return [dead_letter(place, "invalid", str(error), record.key, value)]
        except Exception as error:  # no record may stall a partition; the message might quote it
            return [dead_letter(place, "invalid", f"unreadable ({type(error).__name__})", record.key, value)]

    def _route(
        self, place: Place, key: bytes | None, value: bytes, headers: dict[str, bytes], now: float
    ) -> Arrival | list[Message]:
        if _TIMEOUT_HEADER in headers:
            return Arrival(_TIMEOUT.validate_json(value), place.offset, now)
        event = wire.decode_input(value)
        if key != event.dialog_id.encode():
            return _forward([event], place, "unsure")
        if place.partition != DefaultPartitioner()(key, self._partitions, self._partitions):
            return _forward([event], place, "kept")
        origin = headers.get(_ORIGIN_HEADER)
        return Arrival(event, place.offset, now, _ORIGIN.validate_json(origin) if origin else None)


def _forward(events: Sequence[Input], place: Place, order: Order) -> list[Message]:
    metrics.FORWARDED.inc()
    return [
        Message(
            "input",
            event.dialog_id.encode(),
            msgpack.packb(event.model_dump(exclude_none=True)),
            ((_ORIGIN_HEADER, _ORIGIN.dump_json(Origin(place, number, order))),),
        )
        for number, event in enumerate(events)
    ]
