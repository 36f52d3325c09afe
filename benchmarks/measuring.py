"""What the benchmarks share: a clock, one core, a fresh process, memory, percentiles and Markdown tables."""

import math
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Row = dict[str, object]

# BENCH_CLOCK=cpu gives usable figures on a busy machine. Published ones use the wall clock.
CPU_CLOCK = os.environ.get("BENCH_CLOCK") == "cpu"


def clock(pid: int | None = None) -> float:
    """Seconds, for timing this process or the one with `pid`."""
    if not CPU_CLOCK:
        return time.perf_counter()
    return time.process_time() if pid is None else cpu_seconds(Path(f"/proc/{pid}"))


def cpu_seconds(folder: Path) -> float:
    """Of the process or thread that has this folder in /proc."""
    user, system = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def timed(function: Callable[..., object], *arguments: object) -> float:
    """The seconds that one call takes."""
    start = clock()
    function(*arguments)
    return clock() - start


def pin_to_one_core() -> None:
    """Keep this process, and all that it starts, on the first core it may use. `taskset` chooses another."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    """Call `function` in a fresh interpreter, which inherits no cache, no import and no memory."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def memory(pid: int | str = "self", *, peak: bool = False) -> int:
    """A running process's resident bytes. Unlike `getrusage`, this peak leaves out the parent's."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0])


def percentile(values: Iterable[float], percent: float) -> float:
    """By nearest rank, so it is always one of the values."""
    ordered = sorted(values)
    return ordered[max(0, math.ceil(percent / 100 * len(ordered)) - 1)]


def describe_machine() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"One core of {names[0] if names else os.uname().machine}; {'CPU' if CPU_CLOCK else 'wall-clock'} time."


def format_cell(value: object) -> str:
    """Numbers get thousands separators, and floats about three significant digits."""
    if isinstance(value, float):
        return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """Print rows as Markdown. Their keys are the columns; a row may leave some out."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([format_cell(row.get(c, "")) for c in columns] for row in rows)]
    print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)
