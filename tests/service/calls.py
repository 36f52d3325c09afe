"""Input events for the service's tests."""

import json
import random

from tests.support import ROOT

WRITTEN = ROOT / "data" / "written-dev.jsonl"


def say(dialog_id, text, speaker="customer", **optional):
    return {"dialog_id": dialog_id, "speaker": speaker, "text": text, **optional}


def end(dialog_id):
    return {"type": "end", "dialog_id": dialog_id}


def lamp_call(dialog_id, *, seq=False):
    lines = [("customer", "I ordered a lamp."), ("agent", "Has it arrived?"), ("customer", "Yes, but it is broken.")]
    clauses = [say(dialog_id, text, who, **({"seq": n} if seq else {})) for n, (who, text) in enumerate(lines)]
    return [*clauses, end(dialog_id)]


def read_calls(corpus=WRITTEN):
    """Each dialog of a labelled corpus as its input events, end included."""
    dialogs = [json.loads(line) for line in corpus.read_text(encoding="utf-8").splitlines()]
    return [
        [*(say(d["dialog_id"], c["text"], c["speaker"]) for c in d["clauses"]), end(d["dialog_id"])] for d in dialogs
    ]


def make_calls(count, length, corpus=WRITTEN, prefix="call"):
    """`count` calls of `length` clauses and an end, cut from a corpus that is repeated as needed."""
    clauses = [event for call in read_calls(corpus) for event in call[:-1]]
    return [
        [
            *({**clauses[(n * length + i) % len(clauses)], "dialog_id": f"{prefix}-{n}"} for i in range(length)),
            end(f"{prefix}-{n}"),
        ]
        for n in range(count)
    ]


def interleave(calls, seed=0):
    """All events, shuffled so that each call's stay in order."""
    turns = [iterator for call in calls for iterator in [iter(call)] * len(call)]
    random.Random(seed).shuffle(turns)
    return [next(iterator) for iterator in turns]
