"""The cost of each scorer, attention, clustering and live format through Kafka, at three sizes of input.

Each gets a fresh worker. Times run from the first `produce` to the consumer's receipt of the last chains or, as a
vendor's calls are left open, of the last clause.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.calls import Call, count_clauses, read_calls, recut
from benchmarks.features import SHORT, add_sizes, list_choices
from benchmarks.kafka_rig import CHAINS, CLAUSE, UNREPEATED, await_events, kafka, new_parser, play
from benchmarks.kafka_speed import PARTITIONS, start_workers
from benchmarks.measuring import Row, print_table
from benchmarks.transcripts import write_call
from stream_coref.formats.vendors import VENDORS
from tests.service.calls import end, interleave, say
from tests.service.cluster import Cluster

Calls = dict[str, Call]  # by id


def play_events(cluster: Cluster, calls: Calls) -> float:
    events = [[*(say(name, text, speaker) for speaker, text in call), end(name)] for name, call in calls.items()]
    return play(cluster, interleave(events), CHAINS)


def play_payloads(cluster: Cluster, format_name: str, calls: Calls) -> float:
    records = interleave(
        [[(name, line) for line in write_call(format_name, name, call).splitlines()] for name, call in calls.items()]
    )
    began = time.perf_counter()
    for key, value in records:
        cluster.produce(value, key=key)
    return max(when for when, _ in await_events(cluster, CLAUSE, len(records))) - began


def time_sizes(player: Callable[[Calls], float], short: Call, many: list[Call], long: Call) -> Row:
    of_short, of_long = player({"short": short}), player({"long": long})
    of_many = player({f"call-{number}": call for number, call in enumerate(many)})  # last, as they leave work behind
    return {
        f"{SHORT}-clause call, ms": 1000 * of_short,
        f"{len(many):,} calls, clauses/s": count_clauses(many) / of_many,
        f"{len(long):,}-clause call, clauses/s": len(long) / of_long,
    }


def time_choices(new_cluster: Callable[..., Cluster], *sizes: object) -> Iterator[Row]:
    for title, choices in list_choices().items():
        with new_cluster(**choices) as cluster:
            start_workers(cluster, 1)
            yield {"Kafka": title} | time_sizes(partial(play_events, cluster), *sizes)


def time_readers(new_cluster: Callable[..., Cluster], *sizes: object) -> Iterator[Row]:
    for name in (format_.name for format_ in VENDORS if format_.live):
        with new_cluster(order_wait_seconds=0) as cluster:
            start_workers(cluster, 1)
            yield {"Kafka": name} | time_sizes(partial(play_payloads, cluster, name), *sizes)


TABLES = {"choices": time_choices, "readers": time_readers}


def main() -> None:
    parser = new_parser(__doc__, UNREPEATED)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="the tables to print")
    add_sizes(parser)
    options = parser.parse_args()
    corpus = read_calls(options.corpus, "--corpus")
    [long], [short] = recut(corpus, 1, options.long), recut(corpus, 1, SHORT, skip=options.long)
    many = recut(corpus, options.calls, options.clauses, skip=options.long + SHORT)
    with kafka() as (address, folder):
        for name in options.only:
            print_table(list(TABLES[name](partial(Cluster, address, folder, PARTITIONS), short, many, long)))


if __name__ == "__main__":
    main()
