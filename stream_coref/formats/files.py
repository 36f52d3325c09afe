"""Files of any format, told apart by their first lines and never by their names."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from stream_coref.errors import InputError
from stream_coref.events import Input
from stream_coref.formats import plain, subtitles, tables
from stream_coref.formats.calls import UNNAMED, Calls
from stream_coref.formats.items import Entry, Fault
from stream_coref.formats.lines import Line, read_lines
from stream_coref.formats.mapping import NO_MAPPING, FieldMapping
from stream_coref.formats.payloads import KNOWN, is_form
from stream_coref.formats.records import RecordReader

_HEAD = 40  # lines
_RECORD = re.compile(r'\{\s*".*\}\s*$')
_DOCUMENT = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|$))')


def read_events(
    paths: Iterable[Path], mapping: FieldMapping = NO_MAPPING, encoding: str = "utf-8"
) -> Iterator[Input | Fault]:
    """The faults of the files, then their input events, call by call. A call ends only if its file says so.

    A `Fault` prints as "file, line 7: what is wrong". Unless its `is_error` is false, something was left out.
    """
    faults: list[Fault] = []
    calls = read_files(paths, faults.append, mapping, encoding)
    yield from faults
    yield from (event for call in calls for _, event in call.events)


def read_files(
    paths: Iterable[Path],
    report: Callable[[Fault], None],
    mapping: FieldMapping = NO_MAPPING,
    encoding: str = "utf-8",
) -> Calls:
    """Read files, and the files in folders, into whole calls. Whatever cannot be read is reported and passed over."""
    calls = Calls()
    for number, path in enumerate(file for given in paths for file in _list_files(given)):
        before, faulty = calls.utterances, False
        for entry in _read_file(path, mapping, encoding):
            if fault := entry if isinstance(entry, Fault) else calls.add(entry, number, path):
                faulty |= fault.is_error
                report(fault)
        if calls.utterances == before and not faulty:
            report(Fault(str(path), "holds no speech", is_error=False))
    return calls


def _list_files(path: Path) -> list[Path]:
    found = path.rglob("*") if path.is_dir() else []
    shown = [file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    return sorted(file for file in shown if file.is_file()) or [path]


def _read_file(path: Path, mapping: FieldMapping, encoding: str) -> Iterator[Entry | Fault]:
    try:
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            yield from _read_lines(read_lines(file), str(path), mapping)
    except IsADirectoryError:
        yield Fault(str(path), "the folder holds no files")
    except OSError as error:
        yield Fault(str(path), error.strerror or "cannot be read")
    except UnicodeError:
        yield Fault(str(path), f"not in the encoding {encoding}")
    except InputError as error:
        yield Fault(str(path), str(error))


def _read_lines(rest: Iterator[Line], source: str, mapping: FieldMapping) -> Iterator[Entry | Fault]:
    first = list(islice(rest, _HEAD))
    lines, head = chain(first, rest), [line.text for line in first if line.text.strip() or line.fault]
    records = RecordReader(source, UNNAMED, mapping)
    if not head:
        yield from records.read_lines(lines)
    elif head[0].count("\0") > 1:
        raise InputError("not UTF-8 text; unpack it or export it as CSV, or for UTF-16 give --encoding utf-16")
    elif _DOCUMENT.match(head[0]) and not _holds_records(head):
        yield from records.read_document(lines)
    elif _holds_records(head):
        yield from records.read_lines(lines)
    else:
        for entry in _read_text(head, lines, source, mapping):
            yield entry if isinstance(entry, Fault) else entry._replace(item=mapping.rename_speaker(entry.item))


def _holds_records(head: list[str]) -> bool:
    """Whether each line is a record, though the first ones may be bad."""
    if head[0].strip() == "[" or (head[0].startswith("[{") and not head[0].rstrip().endswith("]")):
        return False
    if not head[0].strip() or _RECORD.match(head[0].lstrip()):
        return True
    is_text = plain.recognises(head[:1]) or subtitles.recognises(head)
    return not is_text and any(_RECORD.match(text) or is_form(text[:9999].encode(errors="replace")) for text in head)


def _read_text(head: list[str], lines: Iterator[Line], source: str, mapping: FieldMapping) -> Iterator[Entry | Fault]:
    if subtitles.recognises(head):
        return subtitles.read(lines, source)
    if header := tables.find_header(head, mapping):
        return tables.read(header, lines, source)
    if plain.recognises(head) and not mapping.fields:
        return plain.read(lines, source)
    raise InputError(
        "no header has the columns that --field names, and a speaker and a text"
        if mapping.fields
        else f"unknown format. {KNOWN}"
    )
