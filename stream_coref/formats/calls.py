"""Sorts the entries of any number of files into whole calls.

Only the end of the input shows that a call is complete: exports interleave calls, and last words can follow an end.
So entries wait in a temporary SQLite database, which keeps memory flat. SQLite holds a small one in memory, and
unlinks a large one's file as it opens it, so no transcript is left behind even by a crash.
"""

import pickle
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from stream_coref.errors import CorefError
from stream_coref.events import Clause, End, Input
from stream_coref.formats.items import Entry, Fault, Fields, Item, Original, Speech
from stream_coref.formats.timeline import arrange

UNNAMED = "\0"  # stands for the id of a call whose file gives none


class Call(NamedTuple):
    id: str
    events: list[tuple[str, Input]]  # in order, each with its place in the input
    original: Fields | None  # the vCon that it came from


@dataclass(slots=True)
class _Claim:
    """The call that an id stands for now."""

    number: int
    file: int
    format: str
    ended: bool = False


class Calls:
    """Iterate once, after the last `add`. Calls come in the order of their first words."""

    def __init__(self) -> None:
        self.utterances = 0
        self._claims: dict[str, _Claim] = {}
        self._names: list[str] = []  # for a call without an id, UNNAMED and its file's name
        self._taken: set[str] = set()
        self._database = sqlite3.connect("")
        self._database.execute("create table entries (call integer, entry blob)")
        self._database.execute("create index by_call on entries (call)")

    def __len__(self) -> int:
        return len(self._names)

    def add(self, entry: Entry, file: int, path: Path) -> Fault | None:
        """File an entry of the `file`th input. Returns a notice if its call has to go by another id."""
        item, notice = entry.item, None
        claim = self._claims.get(item.dialog_id)
        if isinstance(item, Clause | Speech | Original):
            self.utterances += not isinstance(item, Original)
            if claim is None or not _continues(claim, entry, file):
                claim = self._claims[item.dialog_id] = _Claim(len(self._names), file, entry.format)
                notice = self._name(entry, path)
            claim.file = file
        elif claim is None:
            return None
        claim.ended |= isinstance(item, End)
        try:
            self._database.execute("insert into entries values (?, ?)", (claim.number, pickle.dumps(entry[:2])))
        except sqlite3.OperationalError as error:
            raise CorefError(f"cannot sort the input: {error}; set TMPDIR to a folder with room") from None
        return notice

    def __iter__(self) -> Iterator[Call]:
        rows = self._database.execute("select call, entry from entries order by call, rowid")
        for number, own in groupby(rows, itemgetter(0)):
            entries: list[tuple[str, Item]] = [pickle.loads(entry) for _, entry in own]
            events, name = arrange(entries), self._names[number]
            if name.startswith(UNNAMED):
                name = self._take(f"{name[1:]}-{_fingerprint(events)}")
            original = next((item.document for _, item in entries if isinstance(item, Original)), None)
            yield Call(name, [(place, e.model_copy(update={"dialog_id": name})) for place, e in events], original)
        self._database.close()

    def _name(self, entry: Entry, path: Path) -> Fault | None:
        given = entry.item.dialog_id
        if given.startswith(UNNAMED):
            self._names.append(UNNAMED + path.stem[:200].encode(errors="replace").decode())
            return None
        self._names.append(name := self._take(given))
        if name == given:
            return None
        return Fault(entry.place, f"an earlier call has the id {given}, so this one is {name}", is_error=False)

    def _take(self, wanted: str) -> str:
        names = (wanted if number == 1 else f"{wanted[:248]}#{number}" for number in count(1))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name


def _continues(claim: _Claim, entry: Entry, file: int) -> bool:
    """Whether the entry belongs to the call that has its id. Only a live stream goes on from file to file."""
    if claim.file == file:
        return entry.live or not claim.ended
    if entry.item.dialog_id.startswith(UNNAMED) or not entry.live or entry.format != claim.format:
        return False
    return not (isinstance(entry.item, Clause) and (claim.ended or entry.item.seq == 0))


def _fingerprint(events: list[tuple[str, Input]]) -> str:
    """Tells apart the calls of files with one name, also when they are read on different days."""
    said = [(event.speaker, event.text) for _, event in events if isinstance(event, Clause)]
    return blake2b(ascii(said).encode(), digest_size=5).hexdigest()
