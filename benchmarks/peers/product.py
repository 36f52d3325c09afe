"""stream-coref itself, through the library and from raw text."""

from benchmarks.calls import Call
from benchmarks.measuring import clock, memory
from benchmarks.peers import Trial


def time_product(calls: list[Call], warm_up: list[Call]) -> Trial:
    """Closing a dialog counts towards throughput. `warm_up` goes unused, since it would fill the clause cache."""
    from benchmarks.library import load_warm, play

    resolver = load_warm()
    latencies: list[float] = []
    start = clock()
    for call in calls:
        dialog, own = play(resolver, call)
        dialog.close()
        latencies += own
    return Trial(len(latencies), clock() - start, memory(peak=True), latencies)
