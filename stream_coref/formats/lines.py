"""Numbered lines of text, of bounded length."""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, TextIO

from stream_coref.errors import InputError

MAX_RECORD_LENGTH = 64_000_000

_UNDECODED = re.compile("[\udc80-\udcff]")


class Line(NamedTuple):
    number: int
    text: str  # with its line end
    fault: str | None = None


def check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise InputError(f"unknown encoding {name!r}; try utf-8, utf-16 or cp1252") from None
    return name


def read_lines(file: TextIO) -> Iterator[Line]:
    """`file` must be open with `errors="surrogateescape"`, so that a bad byte costs only its own line."""
    for number in count(1):
        text = file.readline(MAX_RECORD_LENGTH)
        if not text:
            return
        if len(text) == MAX_RECORD_LENGTH:
            while text and not text.endswith("\n"):
                text = file.readline(MAX_RECORD_LENGTH)
            yield Line(number, "\n", f"a line holds fewer than {MAX_RECORD_LENGTH:,} characters")
        elif not text.isascii() and _UNDECODED.search(text):
            yield Line(number, text, "not in the expected encoding; save the file as UTF-8, or give --encoding")
        else:
            yield Line(number, text.lstrip("\ufeff"))  # files that were joined keep their byte-order marks
