"""One dialog in the service: a fold over its journal rows.

Each input record that changes the dialog leaves a step row, named by its offset: the arrival, the engine's records
and the messages as they were encoded. A record that is read again finds its row and publishes those same bytes,
whichever model is loaded by then. The close adds a row with the chains. Once the committed offset has passed the
close, no record can be read again, and all rows give way to one small marker that holds no text.
"""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

from stream_coref import wire
from stream_coref.events import Clause, Erase, Erased
from stream_coref.formats.items import Speech
from stream_coref.service import metrics
from stream_coref.service.journal import Journal, RowName
from stream_coref.service.messages import Arrival, Message, Origin, Place, Timeout, pack_event, unpack_event
from stream_coref.service.resolving import Tools, Transcript, refuse
from stream_coref.service.sequencer import Sequencer, Step

_STEP, _CHAINS = 0, 1
_MARKER = RowName(-1, 2)
_LATE = "the dialog has ended and its chains are out; give a new call a new dialog_id"


class Marker(NamedTuple):
    """What is remembered of a dialog that was closed or erased."""

    offset: int
    time: float
    closed: bool  # if not, its id is free for a new dialog
    taken: bytes  # digests of its clauses' seq numbers and ids, which tell a redelivery from a late clause
    forwarded: dict[str, tuple[int, int]]


@dataclass(frozen=True)
class Ending:
    """A closed dialog on its way to the end-of-dialog agent."""

    place: Place
    reason: str
    dialog: "Dialog" = field(repr=False)
    transcript: Transcript = field(repr=False)


class Dialog:
    def __init__(self, dialog_id: str, journal: Journal, tools: Tools) -> None:
        self.id = dialog_id
        self.sequencer = Sequencer()
        self.asked: set[Timeout] = set()  # time-outs that this worker has sent and that still apply
        self._journal = journal
        self._tools = tools
        self._transcript = Transcript(dialog_id, tools)
        self._unpublished: tuple[int, str, Transcript] | None = None  # the close: its offset, reason and transcript

        stored = journal.read(dialog_id, _MARKER)
        self.marker = Marker(*stored) if stored else None
        self._offset = self.marker.offset if self.marker else -1  # of the latest record that changed the dialog
        self._forwarded = dict(self.marker.forwarded) if self.marker else {}  # the latest origin in each partition
        for name in journal.names(dialog_id):
            if name.kind == _STEP and name.offset > self._offset and (row := journal.read(dialog_id, name)):
                event, origin = unpack_event(row[0])
                self._fold(Arrival(event, name.offset, row[1], origin), row[2], journal.take_note(dialog_id, name))

    @property
    def is_open(self) -> bool:
        return bool(self.sequencer.waits)

    def handle(self, arrival: Arrival, place: Place) -> list[Message]:
        """Take an arrival, journal what it changes, and return what is to be published once the journal is safe."""
        name = RowName(arrival.offset, _STEP)
        if arrival.offset <= self._offset:
            row = self._journal.read(self.id, name)
            return [Message(*fields) for fields in row[3]] if row else []
        event = arrival.event
        if arrival.origin and self._is_repeat(arrival.origin):
            return []
        if self.marker and self.marker.closed and not isinstance(event, Erase):
            said = event.clause if isinstance(event, Speech) else event
            if isinstance(said, Clause) and not any(digest in self.marker.taken for digest in _digests(said)):
                return [refuse(said, place, "late", _LATE)]
            return []
        if (step := self._accept(arrival)) is None:
            return []

        results = [self._transcript.add(clause, place, number) for number, clause in enumerate(step.due)]
        records = [result.record and wire.pack_record(result.record) for result in results]
        messages = [message for result in results for message in result.messages]
        if isinstance(event, Erase):
            digest = blake2b(self.id.encode(), digest_size=12).hexdigest()
            messages += self._tools.publish(Erased(id=f"{digest}-erased-{arrival.offset}", dialog_id=self.id))
        note = self._tools.pack_traces([result.trace for result in results])
        self._journal.write(self.id, name, (pack_event(event, arrival.origin), arrival.time, records, messages), note)
        self._settle(arrival, step, records)
        return messages

    def ending_at(self, place: Place) -> Ending | None:
        """The work left for the end-of-dialog agent, if this record closed the dialog."""
        if self._unpublished is None or self._unpublished[0] != place.offset:
            return None
        return Ending(place, self._unpublished[1], self, self._unpublished[2])

    def publish_chains(self, ending: Ending, messages: list[Message]) -> list[Message]:
        """Journal the chains, unless some are on record. An erased dialog publishes none."""
        if self.ending_at(ending.place) is None:
            return []
        name = RowName(ending.place.offset, _CHAINS)
        if row := self._journal.read(self.id, name):
            return [Message(*fields) for fields in row]
        self._journal.write(self.id, name, messages)
        metrics.CLOSED.labels(ending.reason).inc()
        return messages

    def spent_rows(self) -> set[RowName]:
        """The rows that the marker replaces. A frozen worker may write some of them again when it wakes."""
        if self.marker is None:
            return set()
        return {name for name in self._journal.names(self.id) if 0 <= name.offset <= self.marker.offset}

    def sweep(self) -> None:
        self._journal.write(self.id, _MARKER, self.marker)  # first, so that a sweep cut short can be finished
        self._journal.delete(self.id, self.spent_rows())

    def forget(self) -> None:
        self._journal.delete(self.id, set(self._journal.names(self.id)))

    def _is_repeat(self, origin: Origin) -> bool:
        source, position = _split(origin)
        return position <= self._forwarded.get(source, (-1, 0))

    def _accept(self, arrival: Arrival) -> Step | None:
        return Step([], "erase") if isinstance(arrival.event, Erase) else self.sequencer.accept(arrival)

    def _fold(self, arrival: Arrival, records: list[Any], note: bytes) -> None:
        self._transcript.take_in(records, note)
        self._settle(arrival, self._accept(arrival) or Step([]), records)

    def _settle(self, arrival: Arrival, step: Step, records: list[Any]) -> None:
        self._offset = arrival.offset
        if arrival.origin:
            source, position = _split(arrival.origin)
            self._forwarded[source] = position
        for clause, record in zip(step.due, records, strict=False):
            if record is None:
                self.sequencer.refuse(clause)
        if step.closes is None:
            return
        kept = [] if step.closes == "erase" else self._transcript.records
        taken = b"".join(digest for record in kept for digest in _digests(record.clause))
        self.marker = Marker(arrival.offset, arrival.time, bool(kept), taken, dict(self._forwarded))
        self._unpublished = (arrival.offset, step.closes, self._transcript) if kept else None
        self.sequencer, self._transcript = Sequencer(), Transcript(self.id, self._tools)


def _digests(clause: Clause) -> list[bytes]:
    return [blake2b(repr(key).encode(), digest_size=6).digest() for key in (clause.seq, clause.id) if key is not None]


def _split(origin: Origin) -> tuple[str, tuple[int, int]]:
    return f"{origin.place.topic}:{origin.place.partition}", (origin.place.offset, origin.number)
