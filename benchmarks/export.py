"""Memory and speed of `stream-coref resolve` on a CSV export of many calls.

Runs a tenth of the export in one process and on all cores, checks that the outputs are equal, then runs all of it.
Memory is flat if the peak for the whole is near the peak for the tenth.
"""

import argparse
import csv
import hashlib
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

THINGS = "kettle router lamp printer sofa heater monitor blender mattress doorbell".split()
TURNS = [
    ("customer", "I ordered a {thing} on day {n} and it came broken."),
    ("agent", "Is it the one on order {n}?"),
    ("customer", "Yes, my neighbour paid {n} for it."),
    ("agent", "Then I can send her a new {thing} within {n} hours."),
]


def write_export(path: Path, calls: int, turns: int) -> None:
    """Twenty calls at a time are interleaved. The numbers vary, so that no cache of clauses flatters the result."""
    draw = random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["call_id", "start_ms", "speaker", "text"])
        for first in range(0, calls, 20):
            for turn in range(turns):
                for call in range(first, min(first + 20, calls)):
                    speaker, text = TURNS[turn % len(TURNS)]
                    text = text.format(thing=THINGS[call % len(THINGS)], n=draw.randrange(100_000))
                    writer.writerow([f"call-{call}", 4000 * turn, speaker, text])


def measure(path: Path, jobs: int | None) -> tuple[str, dict[str, float]]:
    """The digest of the output, and the run's figures."""
    command = [sys.executable, "-m", "stream_coref", "resolve", str(path), *(["--jobs", str(jobs)] if jobs else [])]
    peaks: dict[int, int] = {}
    cpu: dict[int, float] = {}
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        watcher = threading.Thread(target=watch, args=(process, peaks, cpu))
        watcher.start()
        digest = hashlib.sha256(process.stdout.readline())
        first = time.perf_counter() - began
        while chunk := process.stdout.read(1 << 16):
            digest.update(chunk)
    seconds = time.perf_counter() - began
    watcher.join()
    if process.returncode:
        sys.exit("stream-coref failed")
    figures = {"first": first, "seconds": seconds, "cores": sum(cpu.values()) / seconds}
    return digest.hexdigest(), figures | {"largest": max(peaks.values()) / 1e6, "all": sum(peaks.values()) / 1e6}


def watch(process: subprocess.Popen, peaks: dict[int, int], cpu: dict[int, float]) -> None:
    parent = psutil.Process(process.pid)
    while process.returncode is None:
        with suppress(psutil.NoSuchProcess):
            for each in (parent, *parent.children()):
                peaks[each.pid] = max(peaks.get(each.pid, 0), each.memory_info().rss)
                cpu[each.pid] = sum(each.cpu_times()[:2])
        time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=2, help="in each call; real calls have 40 or more")
    options = parser.parse_args()
    cores = len(psutil.Process().cpu_affinity()) if sys.platform == "linux" else os.cpu_count()
    tenth = max(1, options.calls // 10)
    print("| Calls | Clauses | Jobs | First result, s | Clauses/s | Cores busy | Largest process, MB | All, MB |")
    print("| ---: " * 8 + "|")
    digests = []
    with tempfile.TemporaryDirectory() as folder:
        for calls, jobs in ((tenth, 1), (tenth, cores), (options.calls, None)):
            write_export(path := Path(folder, "export.csv"), calls, options.turns)
            digest, run = measure(path, jobs)
            digests.append(digest)
            clauses = calls * options.turns
            speed = clauses / run["seconds"]
            print(
                f"| {calls:,} | {clauses:,} | {jobs or 'default'} | {run['first']:.1f} | {speed:.0f} "
                f"| {run['cores']:.1f} of {cores} | {run['largest']:.0f} | {run['all']:.0f} |",
                flush=True,
            )
    if digests[0] != digests[1]:
        sys.exit("The output of several processes differs from that of one.")
    print(f"\nThe output with --jobs {cores} is that of one process, byte for byte.")


if __name__ == "__main__":
    main()
