"""Reads a Kafka record: as an arrival for this partition, as events to forward to theirs, or as a dead letter.

A dialog's home is the input partition that Java's partitioner gives its id. Records that lie elsewhere, have another
key or come from a vendor are sent there, so that one log holds all of a dialog's input in one order.
"""

import msgpack
from aiokafka.partitioner import DefaultPartitioner

from stream_coref.errors import InputError
from stream_coref.formats.items import Correction, Opening, Original
from stream_coref.formats.mapping import NO_MAPPING, FieldMapping
from stream_coref.formats.payloads import EVENTS, read_payload
from stream_coref.service import metrics
from stream_coref.service.messages import (
    MAPPED_HEADER,
    Arrival,
    Event,
    InputRecord,
    Message,
    Order,
    Origin,
    Reason,
    dead_letter,
    pack_event,
    unpack_event,
)
from stream_coref.service.settings import WorkerSettings

MAX_INPUT_BYTES = 800_000

_INTERNAL_HEADER = "stream-coref-internal-1"  # the number is the version of these records' format


def send_home(event: Event, origin: Origin | None = None) -> Message:
    value = msgpack.packb(pack_event(event, origin))
    return Message("input", event.dialog_id.encode(), value, ((_INTERNAL_HEADER, b""),))


class Intake:
    def __init__(self, settings: WorkerSettings, partitions: int) -> None:
        self._input_topic = settings.input_topic
        self._partitions = list(range(partitions))
        self._mapping = FieldMapping(settings.fields, settings.speakers)
        self._vendor_order: Order = "by_start" if settings.order_wait_seconds else "unsure"

    def read(self, record: InputRecord, now: float) -> Arrival | list[Message]:
        try:
            if _INTERNAL_HEADER in record.headers:
                return self._read_internal(record, now)
            if len(record.value) > MAX_INPUT_BYTES:
                return [self._refuse(record, "too_large", f"a record holds at most {MAX_INPUT_BYTES:,} bytes")]
            return self._read_payload(record, now)
        except InputError as error:
            return [self._refuse(record, "invalid", str(error))]
        except Exception as error:  # no record may stall a partition; the message might quote it
            return [self._refuse(record, "invalid", f"unreadable ({type(error).__name__})")]

    def _read_internal(self, record: InputRecord, now: float) -> Arrival:
        event, origin = unpack_event(msgpack.unpackb(record.value))
        if not self._is_home(record, event.dialog_id):
            raise InputError("a worker's own record has been copied to another topic or partition")
        return Arrival(event, record.place.offset, now, origin)

    def _read_payload(self, record: InputRecord, now: float) -> Arrival | list[Message]:
        key = (record.key or b"").decode(errors="surrogateescape")  # a binary key fails only if it is needed as the id
        payload = read_payload(record.value, key, self._mapping if self._is_mapped(record) else NO_MAPPING)
        events = [item for item in payload.items if not isinstance(item, Correction | Opening | Original)]
        order = self._vendor_order
        if payload.format is EVENTS and events:
            order = "kept" if key == events[0].dialog_id else "unsure"
            if order == "kept" and self._is_home(record, key):
                return Arrival(events[0], record.place.offset, now)
        messages = [send_home(event, Origin(record.place, number, order)) for number, event in enumerate(events)]
        metrics.FORWARDED.inc(len(messages))
        if payload.errors:
            messages.append(self._refuse(record, "invalid", "; ".join(map(str, payload.errors[:5]))))
        return messages

    def _is_home(self, record: InputRecord, dialog_id: str) -> bool:
        home = DefaultPartitioner()(dialog_id.encode(), self._partitions, self._partitions)
        return (record.place.topic, record.place.partition) == (self._input_topic, home)

    def _is_mapped(self, record: InputRecord) -> bool:
        return record.place.topic != self._input_topic or MAPPED_HEADER in record.headers

    def _refuse(self, record: InputRecord, reason: Reason, error: str) -> Message:
        letter = dead_letter(record.place, reason, error, record.key, record.value)
        return letter._replace(headers=(*letter.headers, (MAPPED_HEADER, b""))) if self._is_mapped(record) else letter
