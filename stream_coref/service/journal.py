"""One partition of the journal table: each dialog's rows in memory, and their form on the changelog topic.

A row is compressed msgpack. One that outgrows a Kafka message is cut into parts, which share a checksum; a row whose
parts did not all arrive was never written.

A row may be sent with a note, in a record header, which spares its next owner some work. No worker keeps the notes that
it writes, and none needs one.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgpack

from stream_coref.errors import CorefError
from stream_coref.service.messages import MAX_VALUE_BYTES
from stream_coref.wire import STATE_VERSION

_HEADER = struct.Struct(">BHI")  # format version, number of parts, checksum of the whole row
_NOTE = "note"


class RowName(NamedTuple):
    offset: int  # of the input record that caused it
    kind: int


class Change(NamedTuple):
    """A changelog record."""

    key: bytes
    value: bytes | None
    headers: Sequence[tuple[str, bytes]]


class Journal:
    def __init__(self) -> None:
        self.position = -1  # memory reflects the changelog up to this offset
        self._dialogs: dict[str, dict[tuple[int, int, int], bytes]] = {}
        self._notes: dict[tuple[str, int, int], bytes] = {}  # of recovered rows
        self._unsent: list[Change] = []

    def __contains__(self, dialog_id: str) -> bool:
        return dialog_id in self._dialogs

    def names(self, dialog_id: str) -> list[RowName]:
        return sorted({RowName(offset, kind) for offset, kind, _ in self._dialogs.get(dialog_id, ())})

    def read(self, dialog_id: str, name: RowName) -> Any:
        """The row, or None."""
        parts = self._dialogs.get(dialog_id, {})
        if (first := parts.get((*name, 0))) is None:
            return None
        _, count, checksum = _HEADER.unpack_from(first)
        packed = b"".join(parts.get((*name, number), b"")[_HEADER.size :] for number in range(count))
        return msgpack.unpackb(zlib.decompress(packed), use_list=False) if zlib.crc32(packed) == checksum else None

    def take_note(self, dialog_id: str, name: RowName) -> bytes:
        return self._notes.pop((dialog_id, *name), b"")

    def write(self, dialog_id: str, name: RowName, row: Any, note: bytes = b"") -> None:
        packed = zlib.compress(msgpack.packb(row), 1)
        starts = range(0, len(packed), MAX_VALUE_BYTES)
        header = _HEADER.pack(STATE_VERSION, len(starts), zlib.crc32(packed))
        notes = [(_NOTE, note)] if 0 < len(note) <= MAX_VALUE_BYTES - len(packed) else []
        for number, start in enumerate(starts):
            self._change(dialog_id, (*name, number), header + packed[start : start + MAX_VALUE_BYTES], notes)

    def delete(self, dialog_id: str, names: set[RowName]) -> None:
        for part in [part for part in self._dialogs.get(dialog_id, ()) if part[:2] in names]:
            self._change(dialog_id, part, None, [])

    def take_unsent(self) -> Iterator[Change]:
        """The changelog records of all changes since the last call, in order."""
        unsent, self._unsent = self._unsent, []
        return iter(unsent)

    def note_sent(self, offset: int) -> None:
        """Spare the next recovery from reading this record, unless another worker wrote before it."""
        if offset == self.position + 1:
            self.position = offset

    def recover(self, offset: int, change: Change) -> str | None:
        """Apply a changelog record. Returns the id of the dialog that it changed, if it did."""
        key, value, headers = change
        if offset <= self.position:
            return None
        if value and value[0] > STATE_VERSION:
            raise CorefError(f"the journal has format version {value[0]}; upgrade stream-coref to read it")
        self.position = offset
        dialog_id, *part = msgpack.unpackb(key)
        if self._dialogs.get(dialog_id, {}).get(tuple(part)) == value:
            return None
        self._store(dialog_id, tuple(part), value)
        if note := dict(headers).get(_NOTE):
            self._notes[dialog_id, part[0], part[1]] = note
        return str(dialog_id)

    def _change(
        self, dialog_id: str, part: tuple[int, int, int], value: bytes | None, headers: list[tuple[str, bytes]]
    ) -> None:
        self._store(dialog_id, part, value)
        self._unsent.append(Change(msgpack.packb((dialog_id, *part)), value, headers))

    def _store(self, dialog_id: str, part: tuple[int, int, int], value: bytes | None) -> None:
        if value is not None:
            self._dialogs.setdefault(dialog_id, {})[part] = value
            return
        self._notes.pop((dialog_id, *part[:2]), None)
        parts = self._dialogs.pop(dialog_id)
        del parts[part]
        if parts:  # a dict keeps its size as it empties, and a closed dialog's last row stays for hours
            self._dialogs[dialog_id] = dict(parts.items()) if len(parts) == 1 else parts
