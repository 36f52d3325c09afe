"""Dialogs as plain text, for timing. Labels are left behind."""

import json
import sys
from itertools import chain, cycle, islice
from pathlib import Path

Call = list[tuple[str, str]]  # each clause's speaker and text

CORPORA = Path("../shared/corpora")
RESERVED = CORPORA / "reserved.jsonl"


def read_calls(path: Path, option: str) -> list[Call]:
    if not path.is_file():
        sys.exit(f"{path} is not there. Set {option} to a file with one dialog a line, such as data/calls-dev.jsonl.")
    with path.open(encoding="utf-8-sig") as lines:
        dialogs = (json.loads(line)["clauses"] for line in lines if line.strip())
        return [[(clause["speaker"] or "narrator", clause["text"]) for clause in dialog] for dialog in dialogs]


def count_clauses(calls: list[Call]) -> int:
    return sum(map(len, calls))


def recut(calls: list[Call], count: int, length: int, *, skip: int = 0) -> list[Call]:
    """The same speech as `count` calls of `length` clauses, after `skip` clauses. It starts over when it runs out."""
    clauses = islice(cycle(chain.from_iterable(calls)), skip, None)
    return [list(islice(clauses, length)) for _ in range(count)]
