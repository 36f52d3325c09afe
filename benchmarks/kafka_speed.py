"""A worker's throughput beside the library's, its latency at half load, and two workers.

Each trial has fresh processes and the same clauses. Latency runs from `produce` to the consumer's receipt of the
clause event, with arrivals at random times. The broker and this driver share the cores with the workers.
"""

import os
import random
import threading
import time
from collections import defaultdict, deque
from statistics import mean

import psutil

import stream_coref
from benchmarks.kafka_rig import CHAINS, CLAUSE, await_events, cut_calls, kafka, new_parser, play
from benchmarks.measuring import in_new_process, percentile, print_table
from stream_coref.events import parse_input
from tests.service.calls import lamp_call
from tests.service.cluster import Cluster, wait_until

PARTITIONS = 12
OPEN_AT_ONCE = 30
WARM_UP = [event for number in range(100) for event in lamp_call(f"warm-{number}")]


def stagger(calls: list[list[dict]]) -> list[dict]:
    """All events, as on a working day: calls begin and end throughout, with `OPEN_AT_ONCE` under way."""
    rng = random.Random(0)
    timed = [
        pair
        for number, call in enumerate(calls)
        for pair in zip(sorted(number + OPEN_AT_ONCE * rng.random() for _ in call), call, strict=True)
    ]
    return [event for _, event in sorted(timed, key=lambda pair: pair[0])]


def time_library(events: list[dict]) -> tuple[float, float]:
    """Wall and CPU seconds, without parsing or encoding."""
    stream, parsed = stream_coref.load().stream(), [parse_input(event) for event in events]
    for event in WARM_UP:
        stream.feed(parse_input(event))
    wall, cpu = time.perf_counter(), time.process_time()
    for event in parsed:
        stream.feed(event)
    return time.perf_counter() - wall, time.process_time() - cpu


def start_workers(cluster: Cluster, count: int) -> None:
    workers = [cluster.start_worker() for _ in range(count)]
    wait_until(lambda: all(worker.is_ready() for worker in workers), "the workers")
    play(cluster, WARM_UP, CHAINS)


def cpu_seconds(cluster: Cluster) -> float:
    return sum(sum(psutil.Process(worker.process.pid).cpu_times()[:2]) for worker in cluster.workers)


def time_backlog(cluster: Cluster, events: list[dict]) -> tuple[float, float]:
    before = cpu_seconds(cluster)
    return play(cluster, events, CHAINS), cpu_seconds(cluster) - before


def time_live(cluster: Cluster, events: list[dict], rate: float) -> tuple[float, float, list[float]]:
    """Wall seconds, CPU seconds and each clause's latency in milliseconds."""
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
    return time.perf_counter() - wall, cpu_seconds(cluster) - cpu, latencies


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--calls", type=int, default=80, help="of 30 clauses; a corpus that repeats flatters the cache")
    parser.add_argument("--rate", type=float, help="clauses/s for the latency trial; by default half of one worker's")
    options = parser.parse_args()
    events, clauses = stagger(cut_calls(options.corpus, options.calls, 30)), options.calls * 30
    trials = {}
    with kafka() as (address, folder):
        before = in_new_process(time_library, events)
        with Cluster(address, folder, PARTITIONS) as cluster:
            start_workers(cluster, 1)
            trials["One worker, a backlog"] = alone = time_backlog(cluster, events)
        after = in_new_process(time_library, events)
        with Cluster(address, folder, PARTITIONS) as cluster:
            start_workers(cluster, 1)
            *live, latencies = time_live(cluster, events, options.rate or clauses / alone[0] / 2)
        with Cluster(address, folder, PARTITIONS) as cluster:
            start_workers(cluster, 2)
            trials["Two workers, a backlog"] = time_backlog(cluster, events)
    library = [mean(pair) for pair in zip(before, after, strict=True)]  # a machine's speed drifts

    def row(name: str, wall: float, cpu: float) -> dict[str, object]:
        speeds = {"Clauses/s": clauses / wall, "Per CPU second": clauses / cpu}
        return {"Run": name, **speeds, "Of the library's": f"{library[1] / cpu:.0%}"}

    rows = [row("Library", *library), *(row(name, *times) for name, times in trials.items())]
    percentiles = {f"p{percent} ms": percentile(latencies, percent) for percent in (50, 99)}
    print(f"{clauses:,} clauses, {PARTITIONS} partitions, {len(os.sched_getaffinity(0))} cores for everything.\n")
    print_table([*rows, row("One worker, half load", *live) | percentiles])


if __name__ == "__main__":
    main()
