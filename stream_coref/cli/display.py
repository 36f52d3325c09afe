"""Tables and progress bars."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def print_rows(rows: Sequence[Mapping[str, object]], output: str) -> None:
    """Print rows as JSON Lines, or as a table with a column for each key."""
    if output == "jsonl":
        for row in rows:
            print(json.dumps(row))
        return
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [columns, *([str(row.get(column, "")) for column in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def with_progress(items: Sequence[T], description: str) -> Iterable[T]:
    """Show a bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, description, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def reporting_progress(description: str) -> Iterator[Callable[[float, Mapping[str, float]], None]]:
    """Yields a function that takes the share done and some figures. Off a terminal, it logs each hundredth."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, disable=not console.is_terminal) as progress:
        task = progress.add_task(description, total=1)

        def report(done: float, figures: Mapping[str, float]) -> None:
            text = " ".join([description, *(f"{name} {value:.3f}" for name, value in figures.items())])
            if not console.is_terminal and int(100 * done) > int(100 * progress.tasks[0].completed):
                console.out(f"{done:4.0%} {text}", highlight=False)
            progress.update(task, completed=done, description=text)

        yield report
