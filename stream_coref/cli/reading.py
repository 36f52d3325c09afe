"""What `resolve` and `send` share: standard input, and how faults of the input are told."""

import sys
from collections.abc import Iterator
from pathlib import Path

from stream_coref.errors import InputError
from stream_coref.events import Input
from stream_coref.formats.items import Fault
from stream_coref.formats.lines import read_lines
from stream_coref.formats.mapping import FieldMapping
from stream_coref.formats.records import read_live
from stream_coref.outputs.escaping import printable

STANDARD_INPUT = Path("-")


def read_standard_input(mapping: FieldMapping, encoding: str) -> Iterator[tuple[str, Input] | Fault]:
    """Each event with its place, as soon as its line has come."""
    sys.stdin.reconfigure(encoding=encoding, errors="surrogateescape")  # type: ignore[union-attr]
    try:
        yield from read_live(read_lines(sys.stdin), "stdin", mapping)
    except UnicodeError:
        raise InputError(f"stdin is not in the encoding {encoding}") from None


def as_files(paths: list[Path]) -> list[Path]:
    """Among files, standard input is read as one of them."""
    return [Path("/dev/stdin") if path == STANDARD_INPUT else path for path in paths]


def print_fault(fault: Fault) -> None:
    print(f"stream-coref: {'' if fault.is_error else 'note: '}{printable(str(fault))}", file=sys.stderr)
