"""Measurements through the command line, for `benchmarks.features`. Starting Python and loading the model count."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from benchmarks.measuring import CPU_CLOCK, clock

STREAM_COREF = str(Path(sys.executable).with_name("stream-coref"))


class Finished(NamedTuple):
    seconds: float
    peak_memory: int
    clauses: int  # in its output


def run(*arguments: object) -> Finished:
    """Linux puts a parent's peak memory into its child's, so call this from a process that has loaded no model."""
    with TemporaryFile() as output:
        start = _start_time()
        process = subprocess.Popen([STREAM_COREF, *map(str, arguments)], stdout=output)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # its CPU clock goes when it is reaped
        seconds = clock(process.pid) - start
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        clauses = sum(line.startswith(b"{") and json.loads(line)["type"] == "clause" for line in output)
    return Finished(seconds, 1024 * usage.ru_maxrss, clauses)


def resolve(folder: Path, clauses: int, choices: dict[str, str]) -> Finished:
    finished = run("resolve", folder, "--output=jsonl", *(f"--{option}={name}" for option, name in choices.items()))
    assert finished.clauses == clauses, f"{folder.name} gave {finished.clauses} clauses of {clauses}"
    return finished


def time_first_line(command: list[str], given: str = "") -> float:
    """Seconds from starting the command to its first line of output, with its input still open."""
    start = _start_time()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin and process.stdout
        print(given, file=process.stdin, flush=True)
        first = process.stdout.readline()
        seconds = clock(process.pid) - start
        process.communicate()
    assert first and process.returncode == 0, f"{command} failed"
    return seconds


def _start_time() -> float:
    return 0.0 if CPU_CLOCK else clock()
