"""Decides when one dialog's clauses are due and when it ends. It reads no clock and no model, so the same arrivals
always give the same steps.

    arrival -> a vendor's fragments are joined -> held for its start time -> held behind a gap in `seq` -> due
"""

from typing import NamedTuple

from stream_coref.core.ordering import ClauseQueue
from stream_coref.events import Clause, End, Input
from stream_coref.formats.assembly import Pending, assemble, release
from stream_coref.formats.items import Pause, Speech
from stream_coref.service.messages import Arrival, Timeout, Wait

_MOST_HELD = 1000


class Step(NamedTuple):
    due: list[Clause]
    closes: str | None = None  # the reason, if the dialog ends after these clauses


class Sequencer:
    def __init__(self) -> None:
        self.waits: dict[Wait, Arrival] = {}  # each with the arrival that began it
        self._pending = Pending()
        self._queue = ClauseQueue()
        self._unsorted: list[tuple[Clause, Arrival]] = []
        self._refused: set[tuple[int | None, str | None]] = set()

    def accept(self, arrival: Arrival) -> Step | None:
        """Take anything but an erasure. None means that it changes nothing."""
        event = arrival.event
        if isinstance(event, Timeout):
            return self._time_out(event, arrival)
        if isinstance(event, End):
            return self._end(arrival)
        if isinstance(event, Clause) and self._queue.has_seen(event) and (event.seq, event.id) not in self._refused:
            return None
        if isinstance(event, Pause) and not self._pending.waiting:
            return None
        self.waits["idle"] = arrival
        self._pending, clauses = assemble(self._pending, event)
        if isinstance(event, Speech | Pause):
            self._wait_for_rest(arrival)
        return Step(self._take(clauses, arrival))

    def refuse(self, clause: Clause) -> None:
        """A due clause went to the dead letters, so its return is no redelivery."""
        if clause.seq is not None or clause.id is not None:
            self._refused.add((clause.seq, clause.id))

    def _end(self, arrival: Arrival) -> Step | None:
        if arrival.order == "kept" and "gap" not in self.waits:
            return self._close("end", arrival) if self.waits else None
        self.waits.setdefault("end", arrival)
        return Step([])

    def _time_out(self, timeout: Timeout, arrival: Arrival) -> Step | None:
        began = self.waits.get(timeout.wait)
        if began is None or began.offset != timeout.since:
            return None
        del self.waits[timeout.wait]
        match timeout.wait:
            case "pause" | "draft":
                return Step(self._stop_joining(arrival))
            case "order":
                return Step(self._offer(self._release(until_ms=self._unsorted[0][0].start_ms), arrival))
            case "gap":
                return Step(self._queue.flush())
        return self._close("idle" if timeout.wait == "idle" and "end" not in self.waits else "end", arrival)

    def _wait_for_rest(self, arrival: Arrival) -> None:
        self.waits.pop("pause", None)
        self.waits.pop("draft", None)
        if self._pending.waiting:
            self.waits["pause" if self._pending.fragments else "draft"] = arrival

    def _stop_joining(self, arrival: Arrival) -> list[Clause]:
        self._pending, clauses = release(self._pending)
        self._unsorted += [(clause, arrival) for clause in clauses if isinstance(clause, Clause)]
        return self._offer(self._release(), arrival)

    def _take(self, clauses: list[Input], arrival: Arrival) -> list[Clause]:
        due = []
        for clause in clauses:
            assert isinstance(clause, Clause)
            if (clause.seq, clause.id) in self._refused:
                self._refused.remove((clause.seq, clause.id))
                due.append(clause)
            elif arrival.order == "by_start" and clause.start_ms is not None and len(self._unsorted) < _MOST_HELD:
                self._unsorted.append((clause, arrival))
                self.waits.setdefault("order", arrival)
            else:
                due += self._offer([*self._release(), clause], arrival)
        return due

    def _release(self, until_ms: int | None = None) -> list[Clause]:
        """Let go of the clauses that began no later than `until_ms`, in the order in which they began."""
        held, self._unsorted = self._unsorted, []
        released = []
        for clause, arrival in held:
            if until_ms is None or (clause.start_ms or 0) <= until_ms:
                released.append(clause)
            else:
                self._unsorted.append((clause, arrival))
        self.waits.pop("order", None)
        if self._unsorted:
            self.waits["order"] = self._unsorted[0][1]
        return sorted(released, key=lambda clause: clause.start_ms or 0)

    def _offer(self, clauses: list[Clause], arrival: Arrival) -> list[Clause]:
        due = [ready for clause in clauses for ready in self._queue.offer(clause)]
        if due:
            self.waits.pop("gap", None)  # a later gap gets a full wait of its own
        if self._queue.held:
            self.waits.setdefault("gap", arrival)
        return due

    def _close(self, reason: str, arrival: Arrival) -> Step:
        due = [*self._stop_joining(arrival), *self._queue.flush()]
        self.waits.clear()
        return Step(due, reason)
