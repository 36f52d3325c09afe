"""How long each clustering takes at the end of a dialog, under each scorer."""

import argparse
from pathlib import Path

import stream_coref
from benchmarks.calls import CORPORA, read_calls
from benchmarks.measuring import clock, describe_machine, percentile, pin_to_one_core, print_table
from stream_coref.core.clustering import CLUSTERINGS
from stream_coref.events import Clause
from stream_coref.models.scorers import SCORERS


def resolve(resolver, call):
    engine = resolver.new_engine("call")
    for speaker, text in call:
        engine.add(Clause(dialog_id="call", speaker=speaker, text=text))
    return engine.state


def measure(cluster, states):
    cluster(states[0])  # its imports
    times, fallbacks = [], 0
    for state in states:
        started = clock()
        fallbacks += cluster(state) is None
        times.append(1000 * (clock() - started))
    return {"p50, ms": percentile(times, 50), "p99, ms": percentile(times, 99), "Fallbacks": fallbacks}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=CORPORA / "helpline/dev.jsonl")
    parser.add_argument("--dialogs", type=int, help="only the first so many")
    options = parser.parse_args()

    pin_to_one_core()
    calls = read_calls(options.corpus, "--corpus")[: options.dialogs]
    rows = []
    for scorer in SCORERS:
        resolver = stream_coref.load(scorer=scorer)
        states = [resolve(resolver, call) for call in calls]
        rows += [{"Scorer": scorer, "Clustering": name, **measure(way, states)} for name, way in CLUSTERINGS.items()]
    print(f"{len(calls)} dialogs. {describe_machine()}\n")
    print_table(rows)


if __name__ == "__main__":
    main()
