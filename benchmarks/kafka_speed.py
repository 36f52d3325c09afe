"""A worker's throughput beside the library's, its latency at half load, and two workers.

The library, a worker with a backlog and a worker at half of that load each get the same clauses. They take turns on
a part of them, because a machine's speed drifts. Latency runs from `produce` to the consumer's receipt of the clause
event, with arrivals at random times. The broker and this driver share the cores with the workers.
"""

import gc
import os
import random
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial

import psutil

import stream_coref
from benchmarks.kafka_rig import CHAINS, CLAUSE, await_events, cut_calls, kafka, new_parser, play
from benchmarks.measuring import Row, percentile, print_table
from stream_coref.api import Stream
from stream_coref.events import parse_input
from tests.service.calls import lamp_call
from tests.service.cluster import Cluster, wait_until

PARTITIONS = 12
OPEN_AT_ONCE = 30
EVENTS_A_TURN = 500
LIBRARY, BACKLOG, LIVE = "Library", "One worker, a backlog", "One worker, half load"
WARM_UP = [event for number in range(100) for event in lamp_call(f"warm-{number}")]

Times = tuple[float, float]  # wall and CPU seconds


def stagger(calls: list[list[dict]]) -> list[dict]:
    """All events, as on a working day: calls begin and end throughout, with `OPEN_AT_ONCE` under way."""
    rng = random.Random(0)
    timed = [
        pair
        for number, call in enumerate(calls)
        for pair in zip(sorted(number + OPEN_AT_ONCE * rng.random() for _ in call), call, strict=True)
    ]
    return [event for _, event in sorted(timed, key=lambda pair: pair[0])]


def count_clauses(events: list[dict]) -> int:
    return sum("text" in event for event in events)


def time_library(stream: Stream, events: list[dict]) -> Times:
    """Without parsing or encoding."""
    parsed = [parse_input(event) for event in events]
    wall, cpu = time.perf_counter(), time.process_time()
    for event in parsed:
        stream.feed(event)
    return time.perf_counter() - wall, time.process_time() - cpu


def start_workers(cluster: Cluster, count: int) -> None:
    workers = [cluster.start_worker() for _ in range(count)]
    wait_until(lambda: all(worker.is_ready() for worker in workers), "the workers")
    play(cluster, WARM_UP, CHAINS)


def warm_broker(address: str, folder: str, calls: int) -> None:
    """A new broker spends its first minute compiling itself, on the cores that the workers need."""
    with Cluster(address, folder, PARTITIONS) as cluster:
        cluster.start_worker()
        for number in range(calls):
            *clauses, end = lamp_call(f"call-{number}")
            for clause in clauses:
                play(cluster, [clause])
            cluster.produce(end)


def cpu_seconds(cluster: Cluster) -> float:
    return sum(sum(psutil.Process(worker.process.pid).cpu_times()[:2]) for worker in cluster.workers)


def time_backlog(cluster: Cluster, events: list[dict]) -> Times:
    before = cpu_seconds(cluster)
    return play(cluster, events), cpu_seconds(cluster) - before


def time_live(cluster: Cluster, events: list[dict], draw_gap: Callable[[], float], latencies: list[float]) -> Times:
    """Adds each clause's latency, in milliseconds, to `latencies`."""
    sent: defaultdict[bytes, deque[float]] = defaultdict(deque)

    def produce() -> None:
        due = time.perf_counter()
        for event in events:
            if "text" in event:
                due += draw_gap()
                time.sleep(max(0, due - time.perf_counter()))
                sent[event["dialog_id"].encode()].append(time.perf_counter())
            cluster.produce(event)

    wall, cpu = time.perf_counter(), cpu_seconds(cluster)
    threading.Thread(target=produce, daemon=True).start()
    arrivals = await_events(cluster, CLAUSE, count_clauses(events))
    latencies += [1000 * (when - sent[key].popleft()) for when, key in arrivals]
    return time.perf_counter() - wall, cpu_seconds(cluster) - cpu


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--calls", type=int, default=80, help="of 30 clauses; a corpus that repeats flatters the cache")
    parser.add_argument("--rate", type=float, help="clauses/s for the latency trial; by default half of one worker's")
    parser.add_argument("--warm", type=int, default=3000, help="small calls that warm the broker up")
    options = parser.parse_args()
    events, clauses = stagger(cut_calls(options.corpus, options.calls, 30)), options.calls * 30
    stream, rng, latencies = stream_coref.load().stream(), random.Random(0), []
    time_library(stream, WARM_UP)
    turns: defaultdict[str, list[Times]] = defaultdict(list)
    with kafka(optimise=True) as (address, folder):
        warm_broker(address, folder, options.warm)
        with Cluster(address, folder, PARTITIONS) as behind, Cluster(address, folder, PARTITIONS) as live:
            start_workers(behind, 1)
            start_workers(live, 1)
            gc.freeze()  # or this process's own collections would count as latency
            for start in range(0, len(events), EVENTS_A_TURN):
                part = events[start : start + EVENTS_A_TURN]
                turns[LIBRARY].append(time_library(stream, part))
                turns[BACKLOG].append(backlog := time_backlog(behind, part))
                rate = options.rate or count_clauses(part) / backlog[0] / 2
                turns[LIVE].append(time_live(live, part, partial(rng.expovariate, rate), latencies))
        with Cluster(address, folder, PARTITIONS) as cluster:
            start_workers(cluster, 2)
            turns["Two workers, a backlog"].append(time_backlog(cluster, events))
    totals = {name: tuple(map(sum, zip(*times, strict=True))) for name, times in turns.items()}

    def row(name: str, wall: float, cpu: float) -> Row:
        speeds = {"Clauses/s": clauses / wall, "Per CPU second": clauses / cpu}
        percentiles = {f"p{percent} ms": percentile(latencies, percent) for percent in (50, 99) if name == LIVE}
        return {"Run": name, **speeds, "Of the library's": f"{totals[LIBRARY][1] / cpu:.0%}", **percentiles}

    print(f"{clauses:,} clauses, {PARTITIONS} partitions, {len(os.sched_getaffinity(0))} cores for everything.\n")
    print_table([row(name, *times) for name, times in totals.items()])


if __name__ == "__main__":
    main()
