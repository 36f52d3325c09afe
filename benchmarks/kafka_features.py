"""The cost of each scorer, attention and clustering through Kafka, on a short call, many calls and a long call.

Each gets a fresh worker. Times run from the first `produce` to the consumer's receipt of the last chains.
"""

from benchmarks.features import SHORT, list_choices
from benchmarks.kafka_rig import CHAINS, UNREPEATED, cut_calls, kafka, new_parser, play
from benchmarks.kafka_speed import PARTITIONS, WARM_UP
from benchmarks.measuring import Row, print_table
from tests.service.calls import interleave
from tests.service.cluster import Cluster


def time_choices(cluster: Cluster, short: list[dict], many: list[list[dict]], long: list[dict]) -> Row:
    cluster.start_worker()
    play(cluster, WARM_UP, CHAINS)
    return {
        f"{SHORT}-clause call, ms": 1000 * play(cluster, short, CHAINS),
        f"{len(many):,} calls, clauses/s": len(many) * SHORT / play(cluster, interleave(many), CHAINS),
        f"{len(long) - 1:,}-clause call, clauses/s": (len(long) - 1) / play(cluster, long, CHAINS),
    }


def main() -> None:
    parser = new_parser(__doc__, UNREPEATED)
    parser.add_argument("--calls", type=int, default=50, help=f"how many calls of {SHORT} clauses")
    parser.add_argument("--long", type=int, default=3000, help="clauses in the long call")
    parser.add_argument("--defaults", action="store_true", help="leave out the other choices")
    options = parser.parse_args()
    skipped = options.long // SHORT + 1  # the calls whose text the long one has
    short, *many = cut_calls(options.corpus, skipped + 1 + options.calls, SHORT)[skipped:]
    [long] = cut_calls(options.corpus, 1, options.long, "long")
    rows = []
    with kafka() as (address, folder):
        for title, choices in list_choices().items():
            if not (choices and options.defaults):
                with Cluster(address, folder, PARTITIONS, **choices) as cluster:
                    rows.append({"Kafka": title} | time_choices(cluster, short, many, long))
    print_table(rows)


if __name__ == "__main__":
    main()
