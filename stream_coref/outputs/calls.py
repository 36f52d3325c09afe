"""Gathers interleaved events into finished calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

Fields = dict[str, Any]
Place = tuple[int, int, int, str]


def place_of(mention: Fields) -> Place:
    return mention["clause"], mention["start"], mention["end"], mention["kind"]


@dataclass
class ResolvedCall:
    id: str
    clauses: list[Fields] = field(default_factory=list)
    links: list[Fields] = field(default_factory=list)
    ending: Fields = field(default_factory=dict)  # the `chains` event

    @property
    def chains(self) -> list[Fields]:
        return list(self.ending.get("chains", ()))


def gather_calls(events: Iterable[Fields]) -> Iterator[ResolvedCall]:
    """Yield each call when its chains come. One that never gets any was erased, and is left out."""
    calls: dict[str, ResolvedCall] = {}
    for event in events:
        dialog_id = event["dialog_id"]
        number = event.get("mention", event).get("clause")
        if dialog_id not in calls or (number is not None and number < len(calls[dialog_id].clauses)):  # begun anew
            calls[dialog_id] = ResolvedCall(dialog_id)
        call = calls[dialog_id]
        match event["type"]:
            case "link":
                call.links.append(event)
            case "clause":
                call.clauses.append(event)
            case "chains":
                call.ending = event
                yield calls.pop(dialog_id)
