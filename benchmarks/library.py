"""Measurements through the library, for `benchmarks.features`. Each is meant for a fresh process."""

import gc
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import stream_coref
from benchmarks.calls import Call, count_clauses
from benchmarks.measuring import Row, clock, memory, percentile, timed
from stream_coref.api import Dialog, Resolver
from stream_coref.core import reporting
from stream_coref.events import Clause
from stream_coref.formats.files import read_events

_BEFORE_PROBE = 10  # so that a probe of 40 clauses is centred on clause 30


class Workload(NamedTuple):
    short: list[Call]  # a few, for the median
    many: list[Call]
    long: Call
    probe: Call  # said both early and late in a call

    @property
    def headings(self) -> tuple[str, str, str]:
        """For a short call, the many and the long one."""
        return f"{len(self.short[0])}-clause call", f"{len(self.many):,} calls", f"{len(self.long):,}-clause call"


class Pass(NamedTuple):
    dialog: Dialog
    latencies: list[float]


def load_warm(**choices: str) -> Resolver:
    """A resolver that has made its late imports, with one clause in its cache: more would flatter it."""
    resolver = stream_coref.load(**choices)
    play(resolver, [("customer", "I ordered a lamp, and it is broken.")]).dialog.close()
    return resolver


def play(resolver: Resolver, call: Call) -> Pass:
    dialog = resolver.open("call")
    return Pass(dialog, [timed(dialog.add, speaker, text) for speaker, text in call])


def time_choices(choices: dict[str, str], workload: Workload) -> Row:
    resolver = load_warm(**choices)

    def time_call(call: Call) -> float:
        return timed(lambda: play(resolver, call).dialog.close())

    of_short, of_many = median(map(time_call, workload.short)), sum(map(time_call, workload.many))
    dialog, latencies = play(resolver, workload.long)
    peak = memory(peak=True)  # before the probe loads a second model
    growth = _compare_late_with_early(dialog, choices, workload)
    closing = timed(dialog.close)
    short, many, long = workload.headings
    return {
        f"{short}, ms": 1000 * of_short,
        f"{many}, clauses/s": count_clauses(workload.many) / of_many,
        f"{long}, clauses/s": len(latencies) / (sum(latencies) + closing),
        "its p99, ms": 1000 * percentile(latencies, 99),
        "closing it, ms": 1000 * closing,
        f"Clause {len(latencies):,} over clause 30": growth,
        "Peak MB before closing": peak / 1e6,
    }


def _compare_late_with_early(old: Dialog, choices: dict[str, str], workload: Workload) -> float:
    """The probe goes to an old and a young dialog by turns. Each has its own resolver, so neither finds it cached."""
    young = play(load_warm(**choices), workload.long[-_BEFORE_PROBE:]).dialog
    pairs = [(timed(old.add, *clause), timed(young.add, *clause)) for clause in workload.probe]
    return median(late / early for late, early in pairs)


def time_rewrites_and_snapshots(calls: list[Call]) -> Row:
    """Medians over `calls`. Restoring gets a resolver of its own, as it would after a crash."""
    resolver, other, find_edits = load_warm(), load_warm(), reporting.find_edits
    rewriting = resolving = 0.0

    def find_edits_timed(*arguments: object) -> object:
        nonlocal rewriting
        start = clock()
        edits = find_edits(*arguments)
        rewriting += clock() - start
        return edits

    figures = []
    for call in calls:
        with patch.object(reporting, "find_edits", find_edits_timed):
            dialog, latencies = play(resolver, call)
        resolving += sum(latencies)
        saving, snapshot = timed(dialog.snapshot), dialog.snapshot()
        figures.append((len(snapshot) / 1000, 1000 * saving, 1000 * timed(other.restore, snapshot)))
    medians = zip(("Snapshot, kB", "Snapshot, ms", "Restore, ms"), map(median, zip(*figures, strict=True)), strict=True)
    return {"Rewrites, % of resolving": 100 * rewriting / resolving, **dict(medians)}


def time_readings(inputs: list[tuple[Path, int]]) -> list[float]:
    """For each folder, the seconds from its files to input events in order, with no resolving."""

    def read(folder: Path, clauses: int) -> None:
        found = sum(isinstance(event, Clause) for event in read_events([folder]))
        assert found == clauses, f"{folder.name} gave {found} clauses of {clauses}"

    return [timed(read, *given) for given in [inputs[0], *inputs]][1:]  # the first pays for imports


def weigh_open_dialogs(calls: list[Call]) -> Row:
    """The growth of the whole process, so the clause cache and the allocator's waste are counted too."""
    resolver = load_warm()
    gc.collect()
    idle = memory()
    dialogs = [play(resolver, call).dialog for call in calls]
    gc.collect()
    return {
        "Open dialogs": len(dialogs),
        "Clauses in each": len(calls[0]),
        "Idle MB": idle / 1e6,
        "Peak MB": memory(peak=True) / 1e6,
        "Bytes a dialog": (memory() - idle) // len(dialogs),
    }
