"""A sequence of records: JSON Lines, JSON documents and Twilio's forms, from a file or a pipe."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator

from stream_coref.errors import InputError
from stream_coref.events import End, Input
from stream_coref.formats.assembly import Pending, assemble, release
from stream_coref.formats.items import Entry, Fault, Opening, Speech
from stream_coref.formats.lines import MAX_RECORD_LENGTH, Line
from stream_coref.formats.mapping import FieldMapping
from stream_coref.formats.payloads import EVENTS, UnknownFormat, decode_record, is_form, read_record

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()
_GRACE = 100  # records


class RecordReader:
    """Reads one source's records. Those that name no call share one, until an end starts the next."""

    def __init__(self, source: str, unnamed: str, mapping: FieldMapping) -> None:
        self._source = source
        self._unnamed = self._call = unnamed
        self._mapping = mapping
        self._calls = 1
        self._spoken = self._told_formats = False

    def read_lines(self, lines: Iterable[Line]) -> Iterator[Entry | Fault]:
        for number, text, fault in lines:
            place = f"{self._source}, line {number}"
            if fault:
                yield Fault(place, fault)
            elif text[:1].isalpha() and is_form(form := text.encode()):
                try:
                    yield from self._read(place, decode_record(form))
                except InputError as error:
                    yield Fault(place, str(error))
            else:
                yield from self._read_json(text.rstrip(), number)

    def read_document(self, lines: Iterable[Line]) -> Iterator[Entry | Fault]:
        """JSON that is spread over lines, and so has to be held whole."""
        texts, length = [], 0
        for number, text, fault in lines:
            texts.append(text)
            length += len(text)
            if length > MAX_RECORD_LENGTH:
                fault = f"a JSON document holds at most {MAX_RECORD_LENGTH:,} characters; use JSON Lines"
            if fault:
                yield Fault(f"{self._source}, line {number}", fault)
                return
        yield from self._read_json("".join(texts), 1)

    def _read_json(self, text: str, line: int) -> Iterator[Entry | Fault]:
        """One value or several: Amazon Data Firehose writes records with nothing between them."""
        end = counted = 0
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", counted, start)
            counted, place = start, f"{self._source}, line {line}"
            try:
                value, end = _DECODER.raw_decode(text, start)
            except json.JSONDecodeError as error:
                line += text.count("\n", start, error.pos)
                yield Fault(f"{self._source}, line {line}", f"not valid JSON at column {error.colno}")
                return
            except (ValueError, RecursionError):
                yield Fault(place, "not valid JSON: a number is too long, or the nesting too deep")
                return
            if isinstance(value, list) and value and isinstance(value[0], dict):
                for number, record in enumerate(value, 1):
                    yield from self._read(f"{place}, record {number}", record)
            else:
                yield from self._read(place, value)
                if not isinstance(value, dict):
                    return

    def _read(self, place: str, record: object) -> Iterator[Entry | Fault]:
        try:
            format_, items, errors = read_record(record, self._call, self._mapping)
        except InputError as error:
            is_unknown = isinstance(error, UnknownFormat)
            yield Fault(place, "unknown kind of record" if is_unknown and self._told_formats else str(error))
            self._told_formats |= is_unknown
            return
        yield from (Fault(place, str(error)) for error in errors)
        for item in items:
            if isinstance(item, Opening):
                self._call, self._spoken = item.dialog_id, False
                continue
            yield Entry(place, item, format_.name, format_.live)
            if item.dialog_id == self._call:
                self._spoken |= isinstance(item, Speech)
                if isinstance(item, End) and self._spoken:
                    self._calls += 1
                    self._call, self._spoken = f"{self._unnamed}#{self._calls}", False


def read_live(lines: Iterable[Line], source: str, mapping: FieldMapping) -> Iterator[tuple[str, Input] | Fault]:
    """Yield each event, with its place, as soon as its line has come. Nothing is put in time order.

    A vendor's last words can follow its end of the call, so that end is held for some more records.
    """
    calls: dict[str, Pending] = {}
    ends: deque[tuple[int, str, End]] = deque()
    for count, entry in enumerate(RecordReader(source, source, mapping).read_lines(lines)):
        if isinstance(entry, Fault):
            yield entry
            continue
        dialog_id = entry.item.dialog_id
        pending, events = assemble(calls.pop(dialog_id, Pending()), entry.item)
        if pending.starts and not isinstance(entry.item, End):
            calls[dialog_id] = pending
        for event in events:
            if isinstance(event, End) and entry.live and entry.format != EVENTS.name:
                ends.append((count + _GRACE, entry.place, event))
            else:
                yield entry.place, event
        while ends and ends[0][0] <= count:
            yield ends.popleft()[1:]
    yield from ((source, event) for pending in calls.values() for event in release(pending)[1])
    yield from (end[1:] for end in ends)
