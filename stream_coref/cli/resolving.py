"""One run of `resolve`: reads its input, and keeps the user told on standard error."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from stream_coref.api import Resolver
from stream_coref.batch import Result, count_workers, resolve_calls, resolve_stream
from stream_coref.cli.reading import STANDARD_INPUT, as_files, print_fault, read_standard_input
from stream_coref.formats.calls import Call, Calls
from stream_coref.formats.files import read_files
from stream_coref.formats.items import Fault, Fields
from stream_coref.formats.lines import check_encoding
from stream_coref.formats.mapping import FieldMapping

_LONG_INPUT = 300  # utterances: about a second's work
_LONG_READ = 2_000_000  # bytes


class Run:
    def __init__(
        self,
        load: Callable[[], Resolver],
        mapping: FieldMapping,
        *,
        encoding: str,
        jobs: int | None,
        output: str,
        offsets_only: bool,
    ) -> None:
        self.errors = 0
        self.is_live = False
        self.originals: dict[str, Fields] = {}  # the vCons of the calls under way
        self._load = load
        self._mapping = mapping
        self._encoding = check_encoding(encoding)
        self._jobs = jobs
        self._output = output
        self._keep_originals = output == "vcon" and not offsets_only

    @contextmanager
    def resolving(self, paths: list[Path]) -> Iterator[Iterator[Fields]]:
        """The output events. A bad model or option is refused here, before anything is read or written."""
        self.is_live = paths == [STANDARD_INPUT]
        resolver = self._load()
        results = self._resolve_live(resolver) if self.is_live else self._resolve_files(resolver, paths)
        with closing(results):
            yield self._report_faults(results)

    def _report_faults(self, results: Iterable[Result]) -> Iterator[Fields]:
        for result in results:
            if isinstance(result, Fault):
                self._report(result)
            else:
                yield result

    def _report(self, fault: Fault) -> None:
        self.errors += fault.is_error
        print_fault(fault)

    def _resolve_live(self, resolver: Resolver) -> Generator[Result, None, None]:
        results = resolve_stream(resolver, read_standard_input(self._mapping, self._encoding))
        yield next(results, Fault("stdin", "holds no speech", is_error=False))
        yield from results

    def _resolve_files(self, resolver: Resolver, paths: list[Path]) -> Generator[Result, None, None]:
        is_long = len(paths) > 100 or any(path.is_dir() or _size(path) > _LONG_READ for path in paths)
        with _progress("Reading", None, shown=is_long):
            calls = read_files(as_files(paths), self._report, self._mapping, self._encoding)
        workers = min(self._jobs, len(calls) or 1) if self._jobs else count_workers(calls.utterances, len(calls))
        load = self._load if workers > 1 else lambda: resolver
        has_bar = calls.utterances > _LONG_INPUT and (self._output == "text" or not sys.stdout.isatty())
        with (
            _progress("Resolving", calls.utterances, shown=has_bar) as advance,
            closing(resolve_calls(load, self._note_originals(calls), workers)) as results,
        ):
            for result in results:
                if not isinstance(result, Fault) and result["type"] == "clause":
                    advance()
                yield result

    def _note_originals(self, calls: Calls) -> Iterator[Call]:
        for call in calls:
            if call.original and self._keep_originals:
                self.originals[call.id] = call.original
            yield call


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


@contextmanager
def _progress(description: str, total: int | None, *, shown: bool) -> Iterator[Callable[[], None]]:
    """Yields a function that advances a bar on the terminal."""
    if not shown or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich import get_console
    from rich.console import Console
    from rich.progress import Progress

    # Calls are printed through the global console, which keeps the bar below them.
    console = get_console() if sys.stdout.isatty() else Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=total)
        yield lambda: progress.advance(task)
