"""Runs the engine for one dialog and gives its results as messages. Whatever the engine raises is a dead letter."""

import logging
from typing import NamedTuple

from stream_coref.api import Resolver
from stream_coref.core.analysis import Record
from stream_coref.core.engine import Engine
from stream_coref.errors import InputError
from stream_coref.events import Clause, End, Output
from stream_coref.service import metrics
from stream_coref.service.encoding import Encoder, TooLargeError
from stream_coref.service.messages import Message, Place, Reason, dead_letter

MAX_CLAUSE_OUTPUT_BYTES = 16_000_000

log = logging.getLogger(__name__)


class Tools(NamedTuple):
    """What all of a worker's dialogs share."""

    resolver: Resolver
    encoder: Encoder

    def publish(self, event: Output) -> list[Message]:
        return [Message("output", event.dialog_id.encode(), value) for value in self.encoder.encode(event)]


def refuse(event: Clause | End, place: Place, reason: Reason, error: str, number: int = 0) -> Message:
    value = event.model_dump_json(exclude_none=True).encode()
    return dead_letter(place, reason, error, event.dialog_id.encode(), value, number)


class Transcript:
    """A dialog's records. The engine is rebuilt from them only when it is needed, since that reads all text again."""

    def __init__(self, dialog_id: str, tools: Tools) -> None:
        self.records: list[Record] = []
        self._dialog_id = dialog_id
        self._tools = tools
        self._engine: Engine | None = None

    def add(self, clause: Clause, place: Place, number: int) -> tuple[Record | None, list[Message]]:
        """Resolve a clause. There is no record if it is refused."""
        reason: Reason
        try:
            engine = self._restore()
            resolved = engine.add(clause)
            messages = self._publish_within_limit(resolved.events)
        except InputError as error:
            return None, [refuse(clause, place, "dialog_full", str(error), number)]
        except TooLargeError:
            reason, fault = "too_large", "the clause's events are too large; send fewer or shorter mentions"
        except Exception as error:
            log.exception("the engine failed on the record at %s", place)
            reason, fault = "engine_error", type(error).__name__
        else:
            self.records.append(engine.records[-1])
            metrics.count_clause(resolved)
            return self.records[-1], messages
        self._engine = None  # it may hold part of the clause
        return None, [refuse(clause, place, reason, fault, number)]

    def close(self, reason: str, place: Place) -> list[Message]:
        try:
            return self._tools.publish(self._restore().close(reason))
        except Exception as error:
            log.exception("the engine failed to close the dialog that ended at %s", place)
            return [refuse(End(dialog_id=self._dialog_id), place, "engine_error", type(error).__name__, -1)]

    def _restore(self) -> Engine:
        if self._engine is None:
            engine = self._tools.resolver.new_engine(self._dialog_id)
            for record in self.records:
                engine.replay(record)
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
