"""Dialogs as plain text, for timing. Labels are left behind."""

import json
import sys
from pathlib import Path

Call = list[tuple[str, str]]  # each clause's speaker and text

CORPORA = Path("../shared/corpora")
RESERVED = CORPORA / "reserved.jsonl"


def read_calls(path: Path, option: str) -> list[Call]:
    if not path.is_file():
        sys.exit(f"{path} is not there. Set {option} to a file with one dialog a line, such as data/calls-dev.jsonl.")
    with path.open(encoding="utf-8-sig") as lines:
        dialogs = [json.loads(line) for line in lines if line.strip()]
    return [[(clause["speaker"] or "narrator", clause["text"]) for clause in dialog["clauses"]] for dialog in dialogs]


def count_clauses(calls: list[Call]) -> int:
    return sum(map(len, calls))
