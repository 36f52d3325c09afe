"""The dialogs of one input partition, and their alarms. It does no I/O: the worker delivers what it returns."""

import heapq
import math
from time import monotonic

from stream_coref.service.dialog import Dialog, Ending
from stream_coref.service.intake import send_home
from stream_coref.service.journal import Change, Journal
from stream_coref.service.messages import Arrival, Message, Place, Timeout, Wait
from stream_coref.service.resolving import Tools
from stream_coref.service.settings import WorkerSettings

_ALARM_SECONDS = 0.01  # after a recovery every dialog's alarm is due, and clauses must not wait for them all
_SWEEP_RETRY_SECONDS = 1
_RENEWAL_SECONDS = 300
_DRAFT_SECONDS = 1  # for a turn's formatted text, which never comes if formatting is off


class Partition:
    def __init__(self, settings: WorkerSettings, tools: Tools, now: float) -> None:
        self.journal = Journal()
        self._taken_at = now
        self._tools = tools
        self._remember_seconds = settings.remember_seconds
        self._wait_seconds: dict[Wait, float] = {
            "pause": settings.gap_wait_seconds,
            "draft": _DRAFT_SECONDS,
            "order": settings.order_wait_seconds,
            "gap": settings.gap_wait_seconds,
            "end": settings.gap_wait_seconds,
            "idle": settings.idle_seconds,
        }
        self._dialogs: dict[str, Dialog] = {}  # folded from the journal on first use, and dropped when swept
        self._alarms: list[tuple[float, str]] = []  # a heap, with superseded entries
        self._alarm_of: dict[str, float] = {}

    @property
    def open_dialogs(self) -> int:
        return sum(dialog.is_open for dialog in self._dialogs.values())

    def recover(self, offset: int, change: Change) -> None:
        """Take a changelog record. Dialogs that no other worker has touched keep their engines."""
        if dialog_id := self.journal.recover(offset, change):
            self._dialogs.pop(dialog_id, None)
            self._set_alarm(dialog_id, 0)

    def handle(self, arrival: Arrival, place: Place) -> tuple[list[Message], Ending | None]:
        dialog = self._load(arrival.event.dialog_id)
        messages = dialog.handle(arrival, place)
        if dialog.id in self.journal:
            self._dialogs[dialog.id] = dialog
            self._set_alarm(dialog.id, min(self._deadlines(dialog).values(), default=0))
        return messages, dialog.ending_at(place)

    def has_alarm_due(self, now: float) -> bool:
        return bool(self._alarms) and self._alarms[0][0] <= now

    def ring_alarms(self, now: float, committed: int) -> list[Message]:
        """Sweep and forget finished dialogs, and return a time-out for each wait that is over."""
        messages, deadline = [], monotonic() + _ALARM_SECONDS
        while self.has_alarm_due(now) and monotonic() < deadline:
            time, dialog_id = heapq.heappop(self._alarms)
            if self._alarm_of.get(dialog_id) == time:
                del self._alarm_of[dialog_id]
                messages += self._attend(self._load(dialog_id), now, committed)
        return messages

    def _attend(self, dialog: Dialog, now: float, committed: int) -> list[Message]:
        self._dialogs[dialog.id] = dialog
        if dialog.marker and dialog.spent_rows():
            if committed <= dialog.marker.offset:
                self._set_alarm(dialog.id, now + _SWEEP_RETRY_SECONDS)
                return self._ask_for_timeouts(dialog, now)
            dialog.sweep()
        if dialog.is_open:
            return self._ask_for_timeouts(dialog, now)
        del self._dialogs[dialog.id]
        if dialog.marker and now < dialog.marker.time + self._remember_seconds:
            self._set_alarm(dialog.id, dialog.marker.time + self._remember_seconds)
        else:
            dialog.forget()
        return []

    def _ask_for_timeouts(self, dialog: Dialog, now: float) -> list[Message]:
        deadlines = self._deadlines(dialog)
        over = [timeout for timeout, deadline in deadlines.items() if deadline <= now and timeout not in dialog.asked]
        dialog.asked = (dialog.asked & deadlines.keys()) | set(over)
        self._set_alarm(dialog.id, min((time for time in deadlines.values() if time > now), default=math.inf))
        return [send_home(timeout) for timeout in over]

    def _deadlines(self, dialog: Dialog) -> dict[Timeout, float]:
        return {
            Timeout(dialog.id, wait, began.offset): self._deadline(began.time, self._wait_seconds[wait])
            for wait, began in dialog.sequencer.waits.items()
        }

    def _deadline(self, began: float, seconds: float) -> float:
        """A wait that ran out while no worker served is renewed: the dialog's clauses may still await forwarding."""
        if began + seconds < self._taken_at:
            return self._taken_at + min(seconds, _RENEWAL_SECONDS)
        return began + seconds

    def _load(self, dialog_id: str) -> Dialog:
        return self._dialogs.get(dialog_id) or Dialog(dialog_id, self.journal, self._tools)

    def _set_alarm(self, dialog_id: str, time: float) -> None:
        """Look at the dialog no later than `time`."""
        if time < self._alarm_of.get(dialog_id, math.inf):
            self._alarm_of[dialog_id] = time
            heapq.heappush(self._alarms, (time, dialog_id))
