"""Writes the events of `resolve` to standard output."""

import sys
from collections.abc import Iterable

from pydantic_core import to_json

from stream_coref.errors import CorefError, InputError
from stream_coref.outputs import offsets, rows
from stream_coref.outputs.calls import Fields, gather_calls


def choose_output(wanted: str | None, *, offsets_only: bool) -> str:
    if wanted == "text" and offsets_only:
        raise InputError("--output text shows the transcript; choose another output with --offsets-only")
    if wanted in ("parquet", "html") and sys.stdout.isatty():
        raise InputError(f"--output {wanted} writes a file to standard output; add > calls.{wanted}")
    return wanted or ("text" if sys.stdout.isatty() and not offsets_only else "jsonl")


def write(
    events: Iterable[Fields], output: str, originals: dict[str, Fields], *, offsets_only: bool, live: bool
) -> None:
    if offsets_only:
        events = map(offsets.offsets_only, events)
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    try:
        _write(events, output, originals, live=live)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # typer ends quietly
    except OSError as error:
        raise CorefError(f"the output is incomplete: {error.strerror}") from None


def _write(events: Iterable[Fields], output: str, originals: dict[str, Fields], *, live: bool) -> None:
    match output:
        case "jsonl":
            for event in events:
                sys.stdout.buffer.write(to_json(event) + b"\n")
                if event["type"] != "link":  # its clause follows at once
                    sys.stdout.buffer.flush()
        case "csv":
            rows.write_csv(events, sys.stdout)
        case "parquet":
            rows.write_parquet(events, sys.stdout.buffer)
        case "vcon":
            from stream_coref.outputs.vcon import write_vcons

            write_vcons(events, sys.stdout, originals)
        case "html":
            from stream_coref.analytics.report import write_report

            calls = gather_calls(events)  # which leaves out those that were erased
            write_report((event for call in calls for event in (*call.links, *call.clauses, call.ending)), sys.stdout)
        case _:
            from rich import get_console

            from stream_coref.outputs.terminal import show_calls, show_live

            (show_live if live else show_calls)(events, get_console())
