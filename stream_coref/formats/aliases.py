"""The alias file: CSV, with a name and then its variants in each row."""

import csv
from collections import defaultdict
from pathlib import Path

from stream_coref.errors import InputError

_HEADERS = ("name", "product", "canonical", "entity")


def read_aliases(path: Path) -> dict[str, list[str]]:
    """A name may have several rows. Blank rows, rows that start with # and a header row are passed over."""
    try:
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if not line.lstrip().startswith("#")]
        delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in lines))
        if "".join(lines).lstrip().startswith(("{", "[")) or "\0" in "".join(lines):
            raise csv.Error
        cells = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = [filled for row in cells if (filled := [cell.strip() for cell in row if cell.strip()])]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (UnicodeError, csv.Error):
        rows = []
    aliases: defaultdict[str, list[str]] = defaultdict(list)
    for name, *variants in rows:
        if name.lower() not in _HEADERS:
            aliases[name] += variants
    if not any(aliases.values()):
        raise InputError(f"{path}: an alias file is CSV in UTF-8, with rows such as: Hub 3,the hub,hub three")
    return dict(aliases)
