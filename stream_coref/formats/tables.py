"""CSV with an utterance in each row, and any number of calls. Columns are known by their usual names."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from stream_coref.errors import InputError
from stream_coref.formats.calls import UNNAMED
from stream_coref.formats.items import Entry, Fault, Speech, clause_of, is_true
from stream_coref.formats.lines import Line
from stream_coref.formats.mapping import FieldMapping
from stream_coref.formats.times import parse_ms, parse_time

_CALL = "(dialog|dialogue|call|conversation|conv|contact|interaction|session|chat|recording|meeting|ticket|case)"
_MS = "(time|offset)?(ms|millis|milliseconds)"
_SECONDS = "(time|timestamp|offset)?(s|sec|secs|seconds|at)?"
# Matched without case, spaces and punctuation. Where several columns fit, the earlier pattern wins.
_COLUMNS = {
    "dialog_id": (f"{_CALL}(id|sid|uuid)", f"{_CALL}(no|nr|number|ref|key)?", "transcriptid|file|filename"),
    "speaker": (
        "speaker(name|label)?",
        "(speaker|participant)?role",
        "speakerid|participant(id|name)?",
        "who|from|author|sender|party",
        "channel",
        "name",
    ),
    "text": (
        "text",
        "(utterance|message|transcript)text|transcript|transcription|content",
        "utterance|message|body|sentence",
    ),
    "id": ("(utterance|segment|message)id", "id"),
    "seq": ("seq|sequence|(turn|line|utterance|sequence)(no|number|index)|turn|turnid",),
    "start_ms": (f"(start|begin){_MS}", f"(timestamp)?{_MS}"),
    "end_ms": (f"(end|stop){_MS}",),
    "start": (f"(start|begin){_SECONDS}", "timestamp|time|datetime|offset"),
    "end": (f"(end|stop){_SECONDS}",),
    "final": ("(is)?final",),
    "partial": ("(is)?partial",),
}
_TURN = re.compile(r"[^,;\t|]*: ")  # "Agent: Leave your name, message" is no header


class Header(NamedTuple):
    text: str
    delimiter: str
    names: list[str]
    columns: dict[str, int]  # for each field, its place in a row
    wanted: dict[str, str]  # for a condition given as `column=value`, the value


class _Row(NamedTuple):
    place: str
    cells: list[str]


def find_header(head: Sequence[str], mapping: FieldMapping) -> Header | None:
    """The first line that names a speaker column and a text column. What is above it is a title."""
    patterns = _COLUMNS | {field: (_plain(path.partition("=")[0]),) for field, path in mapping.fields.items()}
    wanted = {field: path.partition("=")[2].lower() for field, path in mapping.fields.items() if "=" in path}
    for text in head:
        if _TURN.match(text):
            continue
        for delimiter in ",;\t|":
            names = [_plain(name) for name in next(csv.reader([text[:9999]], delimiter=delimiter))]
            columns: dict[str, int] = {}
            for field in dict.fromkeys([*mapping.fields, *patterns]):
                fitting = (n for p in patterns[field] for n, name in enumerate(names) if re.fullmatch(p, name))
                if (column := next((n for n in fitting if n not in columns.values()), None)) is not None:
                    columns[field] = column
            if columns.keys() >= {"speaker", "text", *mapping.fields}:
                if repeated := [field for field, column in columns.items() if names.count(names[column]) > 1]:
                    raise InputError(f"two columns hold the {repeated[0]}; remove or rename one")
                return Header(text, delimiter, names, columns, wanted)
    return None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def read(header: Header, lines: Iterable[Line], source: str) -> Iterator[Entry | Fault]:
    rows = _read_rows(header, dropwhile(lambda line: line.text != header.text, lines), source)
    first = list(islice(rows, 2))
    columns = dict(header.columns)
    if "dialog_id" not in columns and "id" in columns and header.names[columns["id"]] == "id":
        ids = [row.cells[columns["id"]] for row in first if isinstance(row, _Row)]
        if len(ids) == 2 and ids[0] == ids[1]:  # a bare "id" that repeats is the call's
            columns["dialog_id"] = columns.pop("id")
    unreadable: set[str] = set()
    for row in chain(first, rows):
        if isinstance(row, Fault):
            yield row
            continue
        cells = {field: row.cells[column].strip() for field, column in columns.items()}
        flags = {
            field: cells[field].lower() == header.wanted[field] if field in header.wanted else is_true(cells[field])
            for field in cells.keys() & {"final", "partial"}
            if cells[field]
        }
        if flags.get("partial") or not flags.get("final", True):
            continue
        times: dict[str, int | None] = {}
        for edge in ("start", "end"):
            field, parse = (f"{edge}_ms", parse_ms) if f"{edge}_ms" in cells else (edge, parse_time)
            try:
                times[f"{edge}_ms"] = parse(cells.get(field))
            except InputError as error:
                if field not in unreadable:
                    unreadable.add(field)
                    message = f"{field}: {error}. Such rows are kept in place, without that time"
                    yield Fault(row.place, message, is_error=False)
        yield _read_utterance(row.place, cells, times)


def _read_utterance(place: str, cells: dict[str, str], times: dict[str, int | None]) -> Entry | Fault:
    if empty := [field for field in ("dialog_id", "speaker") if cells.get(field) == ""]:
        return Fault(place, f"{empty[0]} is empty; fill it in on every row")
    text = re.sub(r" *\n\s*", " ", cells["text"])
    seq = int(cells["seq"][:18]) if cells.get("seq", "").isdecimal() else None
    try:
        clause = clause_of(cells.get("dialog_id", UNNAMED), cells["speaker"], text, id=cells.get("id") or None, **times)
        return Entry(place, Speech(clause, row=seq), "CSV")
    except InputError as error:
        return Fault(place, str(error))


def _read_rows(header: Header, lines: Iterable[Line], source: str) -> Iterator[_Row | Fault]:
    """The rows that hold something, apart from the header and its repeats."""
    taken: list[Line] = []  # the lines of the row being read
    again: deque[Line] = deque()  # lines that an unmatched quote swallowed
    unread = iter(lines)

    def take() -> str | None:
        if line := again.popleft() if again else next(unread, None):
            taken.append(line)
        return line.text if line else None

    def open_reader() -> Iterator[list[str]]:
        return csv.reader(
            iter(take, None), delimiter=header.delimiter, skipinitialspace=header.delimiter != "\t", strict=True
        )

    reader = open_reader()
    needed = max(header.columns[field] for field in ("speaker", "text")) + 1
    while True:
        taken.clear()
        try:
            cells, fault = next(reader), None
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = open_reader()
            cells, fault = [], 'a quotation mark is unmatched or a cell is too long; within quotes, write " as ""'
        first, last = taken[0].number, taken[-1].number
        place = f"{source}, line {first}" if first == last else f"{source}, lines {first}-{last}"
        if fault := fault or next((line.fault for line in taken if line.fault), None):
            yield Fault(place, fault)
        elif not "".join(cells).strip() or _is_header(cells, header):
            continue
        elif len(cells) < needed or "".join(cells[len(header.names) :]).strip():
            hint = "; put quotes around text that holds the separator" if len(cells) > needed else ""
            yield Fault(place, f"{len(cells)} cells, but the header has {len(header.names)}{hint}")
        else:
            yield _Row(place, cells + [""] * (len(header.names) - len(cells)))


def _is_header(cells: list[str], header: Header) -> bool:
    return all(_plain(cell) == name for cell, name in zip(cells, header.names, strict=False))
