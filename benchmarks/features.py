"""The cost of each feature, through the library and the command line, on a short call, many calls and a long call.

Everything runs on one core, in fresh processes. With `--calls 10000` it takes up to an hour.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import stream_coref
from benchmarks import commands, library, transcripts
from benchmarks.calls import count_clauses, read_calls, recut
from benchmarks.measuring import Row, describe_machine, in_new_process, pin_to_one_core, print_table
from stream_coref.core.attention import ATTENTIONS
from stream_coref.core.clustering import CLUSTERINGS
from stream_coref.formats.payloads import EVENTS
from stream_coref.models.scorers import SCORERS

SHORT = 10  # clauses
SHORT_CALLS = 25
PROBE = 40
STARTS = 5


def list_choices() -> dict[str, dict[str, str]]:
    """The defaults, then each other scorer, attention and clustering in place of its default."""
    defaults = stream_coref.load.__kwdefaults__
    registries = {"scorer": SCORERS, "attention": ATTENTIONS, "clustering": CLUSTERINGS}
    others = [(option, name) for option, names in registries.items() for name in names if name != defaults[option]]
    title = f"defaults: {', '.join(defaults[option] for option in registries)}"
    return {title: {}} | {f"{option} {name}": {option: name} for option, name in others}


def add_sizes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--calls", type=int, default=200, help="how many the many calls are")
    parser.add_argument("--clauses", type=int, default=3, help="in each of them")
    parser.add_argument("--long", type=int, default=3000, help="clauses in the long call")


class Features:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self._options = options
        self._folder = folder
        self._corpus = corpus = read_calls(options.corpus, "--corpus")
        short = recut(corpus, SHORT_CALLS, SHORT, skip=options.long)
        many = recut(corpus, options.calls, options.clauses, skip=options.long + count_clauses(short))
        [long] = recut(corpus, 1, options.long)
        [ending] = recut(corpus, 1, PROBE, skip=max(0, count_clauses(corpus) - PROBE))
        probe = [(speaker, f"{text} {number}") for number, (speaker, text) in enumerate(ending)]  # so never cached
        self._workload = library.Workload(short, many, long, probe)

    def describe(self) -> str:
        words = sum(len(text.split()) for _, text in self._workload.long) / len(self._workload.long)
        return f"Calls are cut from {self._options.corpus.name}, with {words:.1f} words a clause."

    def time_starting(self) -> Iterator[Row]:
        event = {"dialog_id": "call", "speaker": "customer", "text": "I ordered a blue kettle."}
        script = f"import stream_coref; print(stream_coref.load().open('call').add('customer', {event['text']!r}))"
        starts: dict[str, Callable[[], float]] = {
            "`stream-coref --help`": lambda: commands.run("--help").seconds,
            "First result, `stream-coref resolve -`": lambda: commands.time_first_line(
                [commands.STREAM_COREF, "resolve", "-", "--output=jsonl"], json.dumps(event)
            ),
            "First result, library": lambda: commands.time_first_line([sys.executable, "-uc", script]),
        }
        for title, start in starts.items():
            yield {"From a new process": title, f"Seconds, median of {STARTS}": median(start() for _ in range(STARTS))}

    def time_library(self) -> Iterator[Row]:
        for title, choices in list_choices().items():
            yield {"Library": title} | in_new_process(library.time_choices, choices, self._workload)

    def time_command(self) -> Iterator[Row]:
        for title, choices in list_choices().items():
            yield {"`stream-coref resolve`": title} | self._resolve(EVENTS.name, choices, 3)

    def time_state(self) -> Iterator[Row]:
        short, many, long, _ = self._workload
        for title, calls in zip(self._workload.headings, (short, many, [long]), strict=True):
            yield {"Library": title} | in_new_process(library.time_rewrites_and_snapshots, calls)

    def time_readers(self) -> Iterator[Row]:
        short, many, long = self._workload.headings
        for name in transcripts.WRITERS:
            inputs = self._write(name)
            seconds = in_new_process(library.time_readings, inputs)
            yield {
                "Reader": name,
                f"Reading: {short}, ms": 1000 * seconds[0],
                f"Reading: {many}, clauses/s": inputs[1][1] / seconds[1],
                f"Reading: {long}, clauses/s": inputs[2][1] / seconds[2],
                **{f"`resolve`: {k}": v for k, v in self._resolve(name, {}, 3 if self._options.full else 1).items()},
            }
        yield from ({"Reader": f"{name} (transcripts.py has no writer for it)"} for name in transcripts.UNWRITTEN)

    def weigh_dialogs(self) -> Iterator[Row]:
        calls = recut(self._corpus, self._options.open, self._options.open_clauses)
        yield in_new_process(library.weigh_open_dialogs, calls)

    def _resolve(self, format_name: str, choices: dict[str, str], sizes: int) -> Row:
        """The command on the first `sizes` of the short call, the many and the long one."""
        first, *rest = runs = [commands.resolve(*given, choices) for given in self._write(format_name)[:sizes]]
        short, *others = self._workload.headings
        return {
            f"{short}, s": first.seconds,
            **{f"{title}, clauses/s": run.clauses / run.seconds for title, run in zip(others, rest, strict=False)},
            "Peak MB": max(run.peak_memory for run in runs) / 1e6,
        }

    def _write(self, format_name: str) -> list[tuple[Path, int]]:
        """The folders of the short call, the many and the long one, each with its number of clauses."""
        short, many, long, _ = self._workload
        inputs = []
        for size, calls in {"short": short[:1], "many": many, "long": [long]}.items():
            if not (folder := self._folder / f"{format_name}, {size}").exists():
                transcripts.write_calls(folder, format_name, calls)
            inputs.append((folder, count_clauses(calls)))
        return inputs


TABLES = {
    "start": Features.time_starting,
    "library": Features.time_library,
    "command": Features.time_command,
    "state": Features.time_state,
    "readers": Features.time_readers,
    "memory": Features.weigh_dialogs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="the tables to print")
    parser.add_argument("--corpus", type=Path, default=Path("data/calls-train.jsonl"), help="text to cut calls from")
    add_sizes(parser)
    parser.add_argument("--open", type=int, default=2000, help="dialogs open at once, for the memory table")
    parser.add_argument("--open-clauses", type=int, default=4, help="clauses in each of those")
    parser.add_argument("--full", action="store_true", help="run the command at every size for every reader")
    options = parser.parse_args()

    pin_to_one_core()
    with TemporaryDirectory() as folder:
        features = Features(options, Path(folder))
        print(describe_machine(), features.describe(), end="\n\n")
        for name in options.only:
            print_table(list(TABLES[name](features)))


if __name__ == "__main__":
    main()
