"""What the wait by start time buys: the links of dialogs whose two channels finish out of order, for each wait.

The timing is simulated, since the corpora have none. People speak 150 words a minute. Three turns in ten begin before
the turn ahead has ended, by an exponential time with a mean of 0.7 s; the others after a pause of 0.2 to 1 s. A
recogniser finalises each clause 0.8 s after its end at the median (log-normal, sigma 0.5), and keeps each channel in
order. Links are compared with those of the same dialog in its true order.
"""

import argparse
import math
import random
from pathlib import Path

import stream_coref
from benchmarks.calls import CORPORA, Call, read_calls
from benchmarks.measuring import print_table
from stream_coref.api import Resolver
from stream_coref.events import Clause
from stream_coref.service.messages import Arrival, Origin, Place, Timeout
from stream_coref.service.sequencer import Sequencer

BY_START = Origin(Place("vendor", 0, 0), 0, "by_start")
Order = tuple[int, ...]


def simulate(call: Call, rng: random.Random) -> list[Arrival]:
    """The call's clauses in the order in which they are finalised. Each one's id is its true position."""
    timed, start, end, finalised = [], 0.0, 0.0, {}
    for number, (speaker, text) in enumerate(call):
        overlaps = number and speaker != call[number - 1][0] and rng.random() < 0.3
        start = max(start + 0.1, end - rng.expovariate(1 / 0.7)) if overlaps else end + rng.uniform(0.2, 1)
        finish = start + 0.4 * len(text.split())
        end = max(end, finish)
        finalised[speaker] = max(finalised.get(speaker, 0), finish + rng.lognormvariate(math.log(0.8), 0.5))
        clause = Clause(dialog_id="call", speaker=speaker, text=text, id=str(number), start_ms=round(1000 * start))
        timed.append((finalised[speaker], number, clause))
    return [Arrival(clause, offset, time, BY_START) for offset, (time, _, clause) in enumerate(sorted(timed))]


def sequence(arrivals: list[Arrival], wait: float) -> Order:
    """The order in which the service's own sequencer lets the clauses through."""
    sequencer, due = Sequencer(), []
    for arrival in [*arrivals, None]:
        while (oldest := sequencer.waits.get("order")) and (arrival is None or oldest.time + wait <= arrival.time):
            due += sequencer.accept(Arrival(Timeout("call", "order", oldest.offset), 0, 0)).due
        if arrival:
            due += sequencer.accept(arrival).due
    return tuple(int(clause.id) for clause in due)


def find_links(resolver: Resolver, call: Call, order: Order) -> set[tuple[int, ...]]:
    dialog = resolver.open("call")
    links = [link for number in order for link in dialog.add(*call[number]).links]
    return {
        tuple(value for m in (link.mention, link.antecedent) for value in (order[m.clause], m.start, m.end))
        for link in links
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=CORPORA / "helpline" / "dev.jsonl")
    parser.add_argument("--calls", type=int, help="the first so many")
    options = parser.parse_args()
    calls, rng, resolver = (
        read_calls(options.corpus, "--corpus")[: options.calls],
        random.Random(0),
        stream_coref.load(),
    )
    arrivals = [simulate(call, rng) for call in calls]
    found: dict[tuple[int, Order], set[tuple[int, ...]]] = {}

    def links_of(number: int, order: Order) -> set[tuple[int, ...]]:
        if (number, order) not in found:
            found[number, order] = find_links(resolver, calls[number], order)
        return found[number, order]

    rows = []
    for wait in (0, 0.25, 0.5, 1, 1.5, 2, 3):
        orders = [sequence(of_call, wait) for of_call in arrivals]
        pairs = [(links_of(n, tuple(sorted(order))), links_of(n, order)) for n, order in enumerate(orders)]
        late = sum(number < max(order[:place], default=0) for order in orders for place, number in enumerate(order))
        changed, total = sum(len(true - got) for true, got in pairs), sum(len(true) for true, _ in pairs)
        rows.append(
            {
                "Wait, s": f"{wait:g}",
                "Clauses out of order": f"{late} ({late / sum(map(len, calls)):.1%})",
                "Links changed or lost": f"{changed} ({changed / total:.1%})",
            }
        )
    print(f"{len(calls)} dialogs, {sum(map(len, calls)):,} clauses, {total:,} links.\n")
    print_table(rows)


if __name__ == "__main__":
    main()
