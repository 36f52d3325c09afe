import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from stream_coref.cli import options

if TYPE_CHECKING:
    from stream_coref.events import Input
    from stream_coref.formats.items import Fault
    from stream_coref.formats.mapping import FieldMapping


def send(
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Transcripts; - for JSON Lines on standard input.")
    ] = None,
    end: Annotated[
        bool | None,
        Option(
            "--end/--keep-open",
            help="End the calls that the input leaves open. By default, all but those in .jsonl files and on "
            "standard input, which may go on.",
        ),
    ] = None,
    pause: Annotated[float, Option(min=0, help="Seconds between events, to play a call as if it were live.")] = 0,
    dead_letters: Annotated[bool, Option("--dead-letters", help="Send the dead letters again, each once.")] = False,
    field: options.Fields = None,
    speaker: options.Speakers = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Send transcripts to the service's input topic."""
    import asyncio

    from stream_coref.events import Clause, End
    from stream_coref.formats.items import Fault
    from stream_coref.formats.mapping import FieldMapping
    from stream_coref.outputs.escaping import printable
    from stream_coref.service.clients import replay_dead_letters, send_events
    from stream_coref.service.settings import KafkaSettings

    if bool(files) == dead_letters:
        raise BadParameter("name some files, or give --dead-letters")
    settings = KafkaSettings.read()
    if not files:
        sent, empty = asyncio.run(replay_dead_letters(settings))
        print(f"Sent {sent} dead letters to {settings.input_topic}; {empty} were too large to keep.", file=sys.stderr)
        return
    mapping = FieldMapping.parse(field or [], speaker or [])
    if end is None:
        end = not any(path.suffix == ".jsonl" or path == Path("-") for path in files)
    errors = 0

    def events() -> Iterator["Input"]:
        nonlocal errors
        unended: dict[str, End] = {}
        for item in _read(files, mapping, encoding):
            if isinstance(item, Fault):
                errors += item.is_error
                print(f"stream-coref: {'' if item.is_error else 'note: '}{printable(str(item))}", file=sys.stderr)
                continue
            unended.pop(item.dialog_id, None)
            if end and isinstance(item, Clause):
                unended[item.dialog_id] = End(dialog_id=item.dialog_id)
            yield item
        yield from unended.values()

    sent = asyncio.run(send_events(settings, events(), pause))
    print(f"Sent {sent} events to {settings.input_topic}.", file=sys.stderr)
    if errors:
        raise Exit(1)


def _read(files: list[Path], mapping: "FieldMapping", encoding: str) -> Iterator["Input | Fault"]:
    from stream_coref.formats.files import read_events
    from stream_coref.formats.items import Fault
    from stream_coref.formats.lines import check_encoding, read_lines
    from stream_coref.formats.records import read_live

    if files != [Path("-")]:
        return read_events(files, mapping, check_encoding(encoding))
    sys.stdin.reconfigure(encoding=check_encoding(encoding), errors="surrogateescape")  # type: ignore[union-attr]
    entries = read_live(read_lines(sys.stdin), "stdin", mapping)
    return (entry if isinstance(entry, Fault) else entry[1] for entry in entries)
