"""stream-coref beside its peers: speed, memory and accuracy in one table. `make bench` runs this.

Every trial has a fresh process on one core, and leaves out loading. A machine's speed drifts, so each trial of a peer
lies between two of stream-coref on the same dialogs, and is compared with their mean.
"""

import argparse
import sys
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import NamedTuple

from benchmarks.calls import CORPORA, RESERVED, Call, count_clauses, read_calls
from benchmarks.measuring import (
    Row,
    describe_machine,
    format_cell,
    in_new_process,
    percentile,
    pin_to_one_core,
    print_table,
)
from benchmarks.peers import Trial, UnavailableError, encoders
from benchmarks.peers.corenlp import run_corenlp
from benchmarks.peers.product import time_product

Timer = Callable[[list[Call], list[Call]], Trial]

RATIO = "stream-coref on the same dialogs"


class Contender(NamedTuple):
    title: str
    timer: Timer | None
    resolves: bool = False
    slow: bool = True  # so timed once, on a sample


CONTENDERS = {
    "stream-coref": Contender("**stream-coref**, live", time_product, resolves=True, slow=False),
    "minilm": Contender("Bare int8 MiniLM-L6, each clause", encoders.time_minilm, slow=False),
    "distilroberta": Contender("Bare distilroberta-base, each dialog once", encoders.time_distilroberta_whole),
    "distilroberta-live": Contender("Bare distilroberta-base, live", encoders.time_distilroberta_live),
    "corenlp-statistical": Contender("CoreNLP statistical, whole dialogs", partial(run_corenlp, "statistical"), True),
    "corenlp-neural": Contender("CoreNLP neural, whole dialogs", partial(run_corenlp, "neural"), True),
    "nearest": Contender("Nearest agreeing noun, on stream-coref's mentions", None, resolves=True),
}


def main() -> None:
    options = parse_options()
    pin_to_one_core()
    calls = read_calls(options.corpus, "CORPUS") if options.timing else []
    labelled = read_calls(options.dev, "DEV") if options.accuracy else []
    race = Race(calls, options)
    rows: dict[str, Row] = {name: {"Contender": CONTENDERS[name].title} for name in CONTENDERS if name in options.only}
    notes = []
    for name in sorted(rows, key=lambda name: name == "stream-coref"):  # last, to reuse its trials beside the peers
        contender = CONTENDERS[name]
        print(f"Running {name}", file=sys.stderr)
        try:
            if options.timing and contender.timer:
                rows[name] |= race.run(contender.timer, slow=contender.slow)
            if options.accuracy and contender.resolves:
                rows[name] |= in_new_process(score, name, options.dev)
        except UnavailableError as error:
            notes.append(f"{name} did not run: {error}.")
    print_table([row for row in rows.values() if len(row) > 1])
    if options.timing:
        print(describe_machine(), race.describe(rows))
    if options.accuracy:
        print(f"Accuracy is on the {len(labelled)} dialogs of {options.dev.name}.")
    for note in notes:
        print(note)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=RESERVED, help="dialogs to time")
    parser.add_argument("--dev", type=Path, default=CORPORA / "helpline/dev.jsonl", help="labelled dialogs to score")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS, help="the contenders to run")
    parser.add_argument("--no-accuracy", dest="accuracy", action="store_false")
    parser.add_argument("--no-timing", dest="timing", action="store_false")
    parser.add_argument("--rounds", type=int, default=3, help="trials of the bare MiniLM")
    parser.add_argument("--sample", type=int, default=10, help="dialogs that the slow peers are timed on")
    parser.add_argument("--warm-up", type=int, default=4, help="other dialogs that CoreNLP reads before it is timed")
    parser.add_argument("--seed", type=int, default=0, help="of that sample")
    return parser.parse_args()


def score(name: str, corpus: Path) -> dict[str, float]:
    from benchmarks.peers.accuracy import score_contender  # at the top, it would add to every contender's memory

    return score_contender(name, corpus)


def draw_sample(calls: list[Call], size: int, seed: int) -> list[Call]:
    """One call from each of `size` bands of length, since a batch resolver's cost depends on length."""
    ranked, random, size = sorted(calls, key=len), Random(seed), min(size, len(calls))
    return [
        random.choice(ranked[len(ranked) * band // size : len(ranked) * (band + 1) // size]) for band in range(size)
    ]


class Race:
    def __init__(self, calls: list[Call], options: argparse.Namespace) -> None:
        self._options = options
        self._calls = calls
        self._sample = draw_sample(calls, options.sample, options.seed)
        unsampled = [call for call in calls if call not in self._sample]
        self._warm_up = draw_sample(unsampled or calls, max(1, options.warm_up), options.seed)
        self._own_on_all: list[Trial] = []

    def run(self, timer: Timer, *, slow: bool) -> Row:
        calls, rounds = (self._sample, 1) if slow else (self._calls, self._options.rounds)
        own = [] if slow else self._own_on_all
        if timer is time_product:
            return _summarise(own or [self._try(timer, calls) for _ in range(rounds)]) | {RATIO: ""}
        own.append(self._try(time_product, calls))
        trials, ratios = [], []
        for _ in range(rounds):
            trials.append(self._try(timer, calls))
            own.append(self._try(time_product, calls))
            ratios.append(mean(trial.rate for trial in own[-2:]) / trials[-1].rate)
        return _summarise(trials) | {RATIO: _word_ratios(ratios)}

    def describe(self, names: Collection[str]) -> str:
        """How the contenders with these names were timed."""
        options = self._options
        methods = {
            ("stream-coref", "minilm"): (
                f"Quick contenders read all {len(self._calls)} dialogs of {options.corpus.name} "
                f"({count_clauses(self._calls):,} clauses), by turns; figures are medians (rounds: {options.rounds})."
            ),
            ("distilroberta", "corenlp"): (
                f"Slow peers read {len(self._sample)} dialogs of {options.corpus.name} "
                f"({count_clauses(self._sample):,} clauses), one from each band of length, with seed {options.seed}."
            ),
            ("distilroberta-live",): (
                f"Live, distilroberta-base reads the last {encoders.WINDOW} tokens again at each clause, and is timed "
                f"at every {encoders.LIVE_STRIDE}th."
            ),
            ("corenlp",): (
                f"CoreNLP is given the speakers and warms up on {len(self._warm_up)} other dialogs; its time leaves "
                "out the JVM's compiler, and its memory is with a roomy heap."
            ),
        }
        return " ".join(text for starts, text in methods.items() if any(name.startswith(starts) for name in names))

    def _try(self, timer: Timer, calls: list[Call]) -> Trial:
        return in_new_process(timer, calls, self._warm_up)


def _summarise(trials: list[Trial]) -> Row:
    row: Row = {"Clauses timed": trials[0].clauses, "Clauses/s": median(trial.rate for trial in trials)}
    if trials[0].latencies:
        row |= {f"p{p} ms": 1000 * median(percentile(trial.latencies, p) for trial in trials) for p in (50, 99)}
    return row | {"Peak MB": max(trial.peak_memory for trial in trials) / 1e6}


def _word_ratios(ratios: list[float]) -> str:
    wording = "is {}x as fast"
    if median(ratios) < 1:
        wording, ratios = "takes {}x the time", [1 / ratio for ratio in ratios]
    spread = f" ({format_cell(min(ratios))} to {format_cell(max(ratios))})" if len(ratios) > 1 else ""
    return wording.format(format_cell(median(ratios))) + spread


if __name__ == "__main__":
    main()
