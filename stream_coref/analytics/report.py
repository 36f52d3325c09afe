"""The page as a self-contained file."""

from collections.abc import Iterable
from itertools import count
from typing import Any, TextIO

from stream_coref.analytics.calls import Call
from stream_coref.analytics.page import build_page, embed
from stream_coref.analytics.published import read_event


def write_report(events: Iterable[dict[str, Any]], file: TextIO) -> None:
    """Write a report of one run's `events`, as they read in JSON. The file is ASCII, whatever they hold.

    A call is written once it has ended, so only the open ones are held. Each is an element of its own, which the page
    parses when the call is opened.
    """
    summaries: list[dict[str, Any]] = []
    open_calls: dict[str, tuple[int, Call]] = {}
    positions = count()

    def write(position: int, call: Call) -> None:
        summary, transcript = call.draw()
        summaries.append(summary | {"position": position})
        file.write(embed(f"call-{position}", transcript))

    file.write(build_page(live=False))
    previous = None
    for event in map(read_event, events):
        if previous and previous.ended and previous.dialog_id != event.dialog_id:  # so all parts of its chains are in
            write(*open_calls.pop(previous.dialog_id))
        if event.dialog_id not in open_calls:
            open_calls[event.dialog_id] = next(positions), Call(event.dialog_id)
        _, previous = open_calls[event.dialog_id]
        previous.add(event)
    for position, call in open_calls.values():
        write(position, call)
    file.write(embed("summaries", sorted(summaries, key=lambda summary: summary["position"])))
