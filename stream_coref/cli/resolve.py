from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from stream_coref.cli import options


def resolve(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Transcripts or folders of them; - for JSON Lines on standard input."),
    ],
    output: Annotated[
        Literal["text", "jsonl", "csv", "parquet", "vcon", "html"] | None,
        Option(help="What to write to standard output: text on a terminal, else jsonl.", show_default=False),
    ] = None,
    offsets_only: Annotated[
        bool, Option("--offsets-only", help="Leave all transcript text and speakers' names out of the output.")
    ] = False,
    aliases: options.Aliases = None,
    field: options.Fields = None,
    speaker: options.Speakers = None,
    encoding: options.Encoding = "utf-8",
    model: options.Model = None,
    scorer: options.Scorer = "neural",
    attention: options.Attention = "combined",
    clustering: options.Clustering = "components",
    jobs: Annotated[int | None, Option(min=1, help="Processes to use; all cores for a long input by default.")] = None,
) -> None:
    """Resolve the calls in transcripts. The format is found from the content."""
    from stream_coref.api import load
    from stream_coref.cli.resolving import Run
    from stream_coref.cli.writing import choose_output, write
    from stream_coref.formats.aliases import read_aliases
    from stream_coref.formats.mapping import FieldMapping

    chosen = choose_output(output, offsets_only=offsets_only)
    names = read_aliases(aliases) if aliases else None
    run = Run(
        partial(load, model, scorer=scorer, attention=attention, clustering=clustering, aliases=names),
        FieldMapping.parse(field or [], speaker or []),
        encoding=encoding,
        jobs=jobs,
        output=chosen,
        offsets_only=offsets_only,
    )
    with run.resolving(files) as events:
        write(events, chosen, run.originals, offsets_only=offsets_only, live=run.is_live)
    if run.errors:
        raise Exit(1)
