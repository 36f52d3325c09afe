"""The page as a self-contained file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from tempfile import TemporaryFile
from typing import Any, TextIO

from stream_coref.analytics.calls import Call
from stream_coref.analytics.page import build_page, embed
from stream_coref.analytics.published import Erased, Event, read_event


def write_report(events: Iterable[dict[str, Any]], file: TextIO) -> None:
    """Write a report of one run's `events`, as they read in JSON. The file is ASCII, whatever they hold.

    Each call is an element of its own, which the page unpacks when the call is opened. Until the events end, finished
    calls wait in a nameless file: memory holds only the open ones, and a late erasure still leaves no trace.
    """
    erased_before: dict[str, int] = {}
    spooled, summaries = [], []
    with TemporaryFile("w+", encoding="ascii") as spool:
        for position, call in _finish_calls(map(read_event, events), erased_before):
            summary, transcript = call.draw()
            spooled.append(summary | {"position": position})
            spool.write(embed(f"call-{position}", transcript))
        spool.seek(0)
        file.write(build_page(live=False))
        for summary, element in zip(spooled, spool, strict=True):
            if summary["position"] >= erased_before.get(summary["id"], 0):
                summaries.append(summary)
                file.write(element)
    summaries.sort(key=lambda summary: summary["position"])
    uses: Counter[str] = Counter()
    for summary in summaries:
        uses[summary["id"]] += 1
        if uses[summary["id"]] > 1:
            summary["id"] += f" ({uses[summary['id']]})"
    file.write(embed("summaries", summaries))


def _finish_calls(events: Iterable[Event], erased_before: dict[str, int]) -> Iterator[tuple[int, Call]]:
    """Yield each call when it is whole, with its position by beginning. Erasures take a position in `erased_before`."""
    open_calls: dict[str, tuple[int, Call]] = {}
    positions = count()
    latest: Call | None = None
    for event in events:
        if isinstance(event, Erased):
            erased_before[event.dialog_id] = next(positions)
            open_calls.pop(event.dialog_id, None)
            latest = None if latest and latest.dialog_id == event.dialog_id else latest
            continue
        if latest and latest.ended and latest.dialog_id != event.dialog_id:  # so all parts of its chains are in
            yield open_calls.pop(latest.dialog_id)
        if event.dialog_id in open_calls and open_calls[event.dialog_id][1].is_superseded_by(event):
            yield open_calls.pop(event.dialog_id)
        if event.dialog_id not in open_calls:
            open_calls[event.dialog_id] = next(positions), Call(event.dialog_id)
        _, latest = open_calls[event.dialog_id]
        latest.add(event)
    yield from open_calls.values()
