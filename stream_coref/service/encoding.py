"""Output events as Kafka values, none of them over the message size."""

import json
from typing import Any

import msgpack

from stream_coref import wire
from stream_coref.events import Output
from stream_coref.outputs.offsets import offsets_only
from stream_coref.service.messages import MAX_VALUE_BYTES
from stream_coref.service.settings import WorkerSettings

Fields = dict[str, Any]

_ROOM_FOR_PART_NUMBERS = 64


class TooLargeError(Exception):
    """An event cannot be cut small enough."""


class Encoder:
    def __init__(self, settings: WorkerSettings) -> None:
        self._encoding = settings.output_encoding
        self._offsets_only = settings.offsets_only

    def encode(self, event: Output) -> list[bytes]:
        """One value, or for a huge event several, which share out its lists and carry `part` and `parts`."""
        whole = self._dump(self._project(event)) if self._offsets_only else wire.encode_event(event, self._encoding)
        if len(whole) <= MAX_VALUE_BYTES:
            return [whole]
        parts = self._cut(self._project(event))
        return [
            self._dump({**part, "id": f"{event.id}.{number}", "part": number, "parts": len(parts)})
            for number, part in enumerate(parts)
        ]

    def _project(self, event: Output) -> Fields:
        return offsets_only(wire.to_fields(event)) if self._offsets_only else wire.to_fields(event)

    def _cut(self, fields: Fields) -> list[Fields]:
        if len(self._dump(fields)) <= MAX_VALUE_BYTES - _ROOM_FOR_PART_NUMBERS:
            return [fields]
        return [part for half in _halve(fields) for part in self._cut(half)]

    def _dump(self, fields: Fields) -> bytes:
        if self._encoding == "json":
            return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
        return bytes(msgpack.packb(fields))


def _halve(fields: Fields) -> list[Fields]:
    if len(fields.get("chains", ())) == 1:
        return [{**fields, "chains": [half]} for half in _halve(fields["chains"][0])]
    lists = {name: fields[name] for name in ("chains", "mentions", "edits") if name in fields}
    if all(len(items) < 2 for items in lists.values()):
        raise TooLargeError
    return [
        {**fields, **{name: items[: len(items) // 2] for name, items in lists.items()}},
        {**fields, **{name: items[len(items) // 2 :] for name, items in lists.items()}},
    ]
