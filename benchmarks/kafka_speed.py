"""A worker's throughput beside the library's, its latency at half load, and two workers.

Each trial has fresh workers and the same clauses. The library and the first worker take turns on a part of them, since
a machine's speed drifts. Latency runs from `produce` to the consumer's receipt of the clause event, with arrivals at
random times. The broker and this driver share the cores with the workers.
"""

import gc
import os
import random
import threading
import time
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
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
WARM_UP = [event for number in range(100) for event in lamp_call(f"warm-{number}")]


class Seconds(NamedTuple):
    wall: float
    cpu: float


def stagger(calls: list[list[dict]]) -> list[dict]:
    """All events, as on a working day: calls begin and end throughout, with `OPEN_AT_ONCE` under way."""
    rng = random.Random(0)
    timed = [
        pair
        for number, call in enumerate(calls)
        for pair in zip(sorted(number + OPEN_AT_ONCE * rng.random() for _ in call), call, strict=True)
    ]
    return [event for _, event in sorted(timed, key=lambda pair: pair[0])]


def time_library(stream: Stream, events: list[dict]) -> Seconds:
    """Without parsing or encoding."""
    parsed = [parse_input(event) for event in events]
    wall, cpu = time.perf_counter(), time.process_time()
    for event in parsed:
        stream.feed(event)
    return Seconds(time.perf_counter() - wall, time.process_time() - cpu)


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


def time_backlog(cluster: Cluster, events: list[dict]) -> Seconds:
    before = cpu_seconds(cluster)
    return Seconds(play(cluster, events), cpu_seconds(cluster) - before)


def time_by_turns(cluster: Cluster, events: list[dict]) -> tuple[Seconds, Seconds]:
    """The library's time, and the worker's on a backlog."""
    stream, library, worker = stream_coref.load().stream(), [], []
    time_library(stream, WARM_UP)
    for start in range(0, len(events), EVENTS_A_TURN):
        library.append(time_library(stream, part := events[start : start + EVENTS_A_TURN]))
        worker.append(time_backlog(cluster, part))
    return Seconds(*np.sum(library, axis=0)), Seconds(*np.sum(worker, axis=0))


def time_live(cluster: Cluster, events: list[dict], rate: float) -> tuple[Seconds, list[float]]:
    """Also each clause's latency, in milliseconds."""
    gc.freeze()  # or this process's own collections would count as latency
    sent: defaultdict[bytes, deque[float]] = defaultdict(deque)

    def produce() -> None:
        rng, due = random.Random(0), time.perf_counter()
        for event in events:
            if "text" in event:
                due += rng.expovariate(rate)
                time.sleep(max(0, due - time.perf_counter()))
                sent[event["dialog_id"].encode()].append(time.perf_counter())
            cluster.produce(event)

    wall, cpu = time.perf_counter(), cpu_seconds(cluster)
    threading.Thread(target=produce, daemon=True).start()
    arrivals = await_events(cluster, CLAUSE, sum("text" in event for event in events))
    latencies = [1000 * (when - sent[key].popleft()) for when, key in arrivals]
    return Seconds(time.perf_counter() - wall, cpu_seconds(cluster) - cpu), latencies


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--calls", type=int, default=80, help="of 30 clauses; a corpus that repeats flatters the cache")
    parser.add_argument("--rate", type=float, help="clauses/s for the latency trial; by default half of one worker's")
    parser.add_argument("--warm", type=int, default=3000, help="small calls that warm the broker up")
    options = parser.parse_args()
    events, clauses = stagger(cut_calls(options.corpus, options.calls, 30)), options.calls * 30
    with kafka(optimise=True) as (address, folder):
        warm_broker(address, folder, options.warm)
        with Cluster(address, folder, PARTITIONS) as cluster:
            start_workers(cluster, 1)
            library, alone = time_by_turns(cluster, events)
        with Cluster(address, folder, PARTITIONS) as cluster:
            start_workers(cluster, 1)
            live, latencies = time_live(cluster, events, options.rate or clauses / alone.wall / 2)
        with Cluster(address, folder, PARTITIONS) as cluster:
            start_workers(cluster, 2)
            pair = time_backlog(cluster, events)

    def row(name: str, seconds: Seconds) -> Row:
        speeds = {"Clauses/s": clauses / seconds.wall, "Per CPU second": clauses / seconds.cpu}
        return {"Run": name, **speeds, "Of the library's": f"{library.cpu / seconds.cpu:.0%}"}

    rows = [row("Library", library), row("One worker, a backlog", alone), row("Two workers, a backlog", pair)]
    percentiles = {f"p{percent} ms": percentile(latencies, percent) for percent in (50, 99)}
    print(f"{clauses:,} clauses, {PARTITIONS} partitions, {len(os.sched_getaffinity(0))} cores for everything.\n")
    print_table([*rows, row("One worker, half load", live) | percentiles])


if __name__ == "__main__":
    main()
