"""Runs the engine for one dialog and gives its results as messages. Whatever the engine raises is a dead letter."""

import logging
from itertools import zip_longest
from typing import Any, NamedTuple

import msgpack

from stream_coref import wire
from stream_coref.api import Resolver
from stream_coref.core.analysis import Record
from stream_coref.core.engine import Engine, Trace
from stream_coref.errors import InputError
from stream_coref.events import Clause, End, Output
from stream_coref.service import metrics
from stream_coref.service.encoding import Encoder, TooLargeError
from stream_coref.service.messages import Message, Place, Reason, dead_letter

MAX_CLAUSE_OUTPUT_BYTES = 16_000_000

log = logging.getLogger(__name__)


class Result(NamedTuple):
    record: Record | None  # None if the clause was refused
    trace: Trace | None
    messages: list[Message]


class Tools:
    """What all of a worker's dialogs share."""

    def __init__(self, resolver: Resolver, encoder: Encoder) -> None:
        self.resolver = resolver
        self._encoder = encoder
        self._model = resolver.bundle.fingerprint()

    def pack_traces(self, traces: list[Trace | None]) -> bytes:
        return bytes(msgpack.packb((self._model, traces))) if any(traces) else b""

    def unpack_traces(self, packed: bytes) -> list[Trace | None]:
        """Those of another model are left out."""
        model, traces = msgpack.unpackb(packed) if packed else (None, [])
        return [trace and Trace(*trace) for trace in traces] if model == self._model else []

    def publish(self, event: Output) -> list[Message]:
        return [Message("output", event.dialog_id.encode(), value) for value in self._encoder.encode(event)]


def refuse(event: Clause | End, place: Place, reason: Reason, error: str, number: int = 0) -> Message:
    value = event.model_dump_json(exclude_none=True).encode()
    return dead_letter(place, reason, error, event.dialog_id.encode(), value, number)


class Transcript:
    """A dialog's records. The engine is rebuilt from them only when it is needed."""

    def __init__(self, dialog_id: str, tools: Tools) -> None:
        self.records: list[Record] = []
        self._traces: dict[int, Trace | None] = {}  # by clause, until the engine is rebuilt
        self._dialog_id = dialog_id
        self._tools = tools
        self._engine: Engine | None = None

    def take_in(self, records: list[Any], note: bytes) -> None:
        """Add a journal row's records."""
        for values, trace in zip_longest(records, self._tools.unpack_traces(note)):
            if values:
                self._traces[len(self.records)] = trace
                self.records.append(wire.unpack_record(values))

    def add(self, clause: Clause, place: Place, number: int) -> Result:
        reason: Reason
        try:
            engine = self._restore()
            resolved = engine.add(clause)
            messages = self._publish_within_limit(resolved.events)
        except InputError as error:
            return Result(None, None, [refuse(clause, place, "dialog_full", str(error), number)])
        except TooLargeError:
            reason, fault = "too_large", "the clause's events are too large; send fewer or shorter mentions"
        except Exception as error:
            log.exception("the engine failed on the record at %s", place)
            reason, fault = "engine_error", type(error).__name__
        else:
            self.records.append(engine.records[-1])
            metrics.count_clause(resolved)
            return Result(self.records[-1], engine.trace(), messages)
        self._engine = None  # it may hold part of the clause
        return Result(None, None, [refuse(clause, place, reason, fault, number)])

    def close(self, reason: str, place: Place) -> list[Message]:
        try:
            return self._tools.publish(self._restore().close(reason))
        except Exception as error:
            log.exception("the engine failed to close the dialog that ended at %s", place)
            return [refuse(End(dialog_id=self._dialog_id), place, "engine_error", type(error).__name__, -1)]

    def _restore(self) -> Engine:
        if self._engine is None:
            engine = self._tools.resolver.new_engine(self._dialog_id)
            traces, self._traces = self._traces, {}
            for number, record in enumerate(self.records):
                engine.replay(record, traces.get(number))
            self._engine = engine
        return self._engine

    def _publish_within_limit(self, events: list[Output]) -> list[Message]:
        messages, size = [], 0
        for event in events:
            for message in self._tools.publish(event):
                messages.append(message)
                size += len(message.value or b"")
            if size > MAX_CLAUSE_OUTPUT_BYTES:
                raise TooLargeError
        return messages
