"""A worker's memory with many open dialogs and over many closed ones, and how soon a dead worker's dialogs go on."""

import time
from collections.abc import Callable
from functools import partial

from aiokafka.partitioner import DefaultPartitioner

from benchmarks.kafka_rig import CHAINS, CLAUSE, UNREPEATED, await_events, cut_calls, kafka, new_parser, play
from benchmarks.measuring import Row, memory, percentile, print_table
from tests.service.calls import interleave
from tests.service.cluster import Cluster, wait_until

PARTITIONS = 12
Cut = Callable[..., list[list[dict]]]


def megabytes(cluster: Cluster) -> int:
    return memory(cluster.workers[0].process.pid) // 10**6


def hold_open(cluster: Cluster, cut: Cut, dialogs: int, clauses: int) -> list[Row]:
    cluster.start_worker()
    rows: list[Row] = [{"Open dialogs": 0, "Clauses each": 0, "MB": megabytes(cluster)}]
    calls = cut(dialogs, clauses)
    for start, stop in ((0, clauses // 2), (clauses // 2, clauses)):
        play(cluster, interleave([call[start:stop] for call in calls]))
        rows.append({"Open dialogs": dialogs, "Clauses each": stop, "MB": megabytes(cluster)})
    return rows


def churn(cluster: Cluster, cut: Cut, dialogs: int) -> list[Row]:
    """Dialogs of two clauses. Each leaves a marker, which is kept for hours."""
    cluster.start_worker()
    rows: list[Row] = []
    for fifth in range(1, 6):
        play(cluster, [event for call in cut(dialogs // 5, 2, f"round-{fifth}") for event in call], CHAINS)
        time.sleep(3)  # for the commit and the sweep
        rows.append({"Dialogs opened and closed": fifth * (dialogs // 5), "MB": megabytes(cluster)})
    return rows


def fail_over(cluster: Cluster, cut: Cut, dialogs: int, clauses: int) -> list[Row]:
    """Kill one of two workers, and at once send a clause for every dialog that it had."""
    victim, survivor = cluster.start_worker(), cluster.start_worker()
    wait_until(lambda: victim.is_ready() and survivor.is_ready(), "both workers")
    calls = cut(2 * dialogs, clauses + 1)
    play(cluster, interleave([call[:clauses] for call in calls]))
    time.sleep(2)
    served, numbers = victim.get("/metrics"), list(range(PARTITIONS))
    homes = [DefaultPartitioner()(call[0]["dialog_id"].encode(), numbers, numbers) for call in calls]
    orphans = [call[clauses] for call, home in zip(calls, homes, strict=True) if f'partition="{home}"' in served]
    victim.stop()
    killed = time.perf_counter()
    cluster.send(*orphans)
    waits = [when - killed for when, _ in await_events(cluster, CLAUSE, len(orphans))]
    seconds = {"First goes on, s": min(waits), "Median, s": percentile(waits, 50), "Last, s": max(waits)}
    return [{"Dialogs of the dead worker": len(orphans), "Clauses each": clauses, **seconds}]


def main() -> None:
    parser = new_parser(__doc__, UNREPEATED)
    parser.add_argument("--open", type=int, default=2000, help="dialogs held open; 0 leaves the trial out")
    parser.add_argument("--closed", type=int, default=20_000, help="dialogs opened and closed")
    parser.add_argument("--orphans", type=int, default=200, help="dialogs of the worker that is killed")
    parser.add_argument("--clauses", type=int, default=20, help="in each open dialog")
    options = parser.parse_args()
    cut = partial(cut_calls, options.corpus)
    trials = [
        (hold_open, options.open, options.clauses),
        (churn, options.closed),
        (fail_over, options.orphans, options.clauses),
    ]
    with kafka() as (address, folder):
        for trial, *sizes in trials:
            if sizes[0]:
                with Cluster(address, folder, PARTITIONS) as cluster:
                    print_table(trial(cluster, cut, *sizes))


if __name__ == "__main__":
    main()
