"""The calls that the live page can show: the most recently active ones, within a bound on memory."""

import asyncio
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from stream_coref.analytics.calls import Call
from stream_coref.analytics.published import Erased, Event

_ERASED_EVENTS_REMEMBERED = 200_000


@dataclass(slots=True)
class _Entry:
    call: Call
    first_revision: int
    revision: int = 0
    size: int = 0  # of its events on the wire, in bytes
    summary: dict[str, Any] | None = None


class Board:
    def __init__(self, *, max_calls: int = 2000, max_bytes: int = 64 << 20) -> None:
        self.revision = time.time_ns() // 1000  # so that a page left open across a restart sees a change
        self.following = False  # whether Kafka answers
        self._max_calls, self._max_bytes = max_calls, max_bytes
        self._entries: OrderedDict[str, _Entry] = OrderedDict()  # the least recently active first
        self._erased: OrderedDict[int, None] = OrderedDict()  # hashes of events that must not come back
        self._size = 0
        self._news = asyncio.Event()

    def add(self, event: Event, size: int) -> None:
        dialog_id = event.dialog_id
        if isinstance(event, Erased):
            self._erase(dialog_id)
            return
        if hash((dialog_id, event.id)) in self._erased:
            return
        if dialog_id in self._entries and self._entries[dialog_id].call.is_superseded_by(event):
            self._drop(dialog_id)
        if dialog_id not in self._entries:
            self._entries[dialog_id] = _Entry(Call(dialog_id), self.revision)
        entry = self._entries[dialog_id]
        if not entry.call.add(event):
            return
        self._announce()
        entry.revision, entry.summary = self.revision, None
        entry.size += size
        self._size += size
        self._entries.move_to_end(dialog_id)
        while len(self._entries) > self._max_calls or self._size > self._max_bytes:
            self._drop(next(iter(self._entries)))

    def set_following(self, following: bool) -> None:
        if following != self.following:
            self.following = following
            self._announce()

    async def wait_for_news(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), seconds)

    def summaries(self) -> list[dict[str, Any]]:
        """The call that began last comes first."""
        summaries = []
        for entry in sorted(self._entries.values(), key=lambda entry: -entry.first_revision):
            entry.summary = entry.summary or entry.call.draw().summary | {"revision": entry.revision}
            summaries.append(entry.summary)
        return summaries

    def transcript(self, dialog_id: str) -> dict[str, Any] | None:
        entry = self._entries.get(dialog_id)
        return entry.call.draw().transcript if entry else None

    def _erase(self, dialog_id: str) -> None:
        if entry := self._entries.get(dialog_id):
            self._erased.update((hash((dialog_id, id_)), None) for id_ in entry.call.event_ids)
            while len(self._erased) > _ERASED_EVENTS_REMEMBERED:
                self._erased.popitem(last=False)
            self._drop(dialog_id)
            self._announce()

    def _drop(self, dialog_id: str) -> None:
        self._size -= self._entries.pop(dialog_id).size

    def _announce(self) -> None:
        self.revision += 1
        self._news.set()  # wakes those who wait now
        self._news.clear()
