import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from stream_coref.cli import options


def send(
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Transcripts; - for JSON Lines on standard input.")
    ] = None,
    end: Annotated[
        bool | None,
        Option(
            "--end/--keep-open",
            help="End the calls that the input leaves open. By default they are ended unless standard input or a "
            ".jsonl file is named, as those may go on.",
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

    from stream_coref.cli.reading import STANDARD_INPUT, as_files, print_fault, read_standard_input
    from stream_coref.events import Clause, End, Input
    from stream_coref.formats.files import read_events
    from stream_coref.formats.items import Fault
    from stream_coref.formats.lines import check_encoding
    from stream_coref.formats.mapping import FieldMapping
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
    check_encoding(encoding)
    items: Iterator[Input | Fault]
    if files == [STANDARD_INPUT]:
        items = (entry if isinstance(entry, Fault) else entry[1] for entry in read_standard_input(mapping, encoding))
    else:
        items = read_events(as_files(files), mapping, encoding)
    if end is None:
        end = not any(path.suffix == ".jsonl" or path == STANDARD_INPUT for path in files)
    errors = 0

    def events() -> Iterator[Input]:
        nonlocal errors
        unended: dict[str, End] = {}
        for item in items:
            if isinstance(item, Fault):
                errors += item.is_error
                print_fault(item)
                continue
            unended.pop(item.dialog_id, None)
            if end and isinstance(item, Clause):
                unended[item.dialog_id] = End(dialog_id=item.dialog_id)
            yield item
        yield from unended.values()

    try:
        sent = asyncio.run(send_events(settings, events(), pause))
    except KeyboardInterrupt:
        os._exit(130)  # the producer has flushed; a plain exit would wait for the thread that reads standard input
    print(f"Sent {sent} events to {settings.input_topic}.", file=sys.stderr)
    if errors:
        raise Exit(1)
