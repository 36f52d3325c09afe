"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Model = Annotated[Path | None, Option(help="A model folder, in place of the shipped model.")]
Scorer = Annotated[str, Option(metavar="neural|logistic|tree", help="What scores the antecedents.")]
Attention = Annotated[str, Option(metavar="combined|stack|cache|all", help="Which earlier mentions are available.")]
Clustering = Annotated[str, Option(metavar="components|ilp", help="How links become chains when a dialog ends.")]
Corpus = Annotated[Path, Argument(help="Labelled dialogs: JSON Lines, CoNLL-2012 or CorefUD CoNLL-U.")]
TableOutput = Annotated[Literal["table", "jsonl"], Option("--output", help="A table to read, or one JSON row a line.")]
Aliases = Annotated[Path | None, Option(help="A CSV file with a name and then its variants in each row.")]
Fields = Annotated[
    list[str] | None, Option("--field", metavar="NAME=PATH", help="Where your JSON or CSV has a field. Repeatable.")
]
Speakers = Annotated[list[str] | None, Option("--speaker", metavar="OLD=NEW", help="Rename a speaker. Repeatable.")]
Encoding = Annotated[str, Option(help="The encoding of the input, such as utf-16 or cp1252.")]
Corpora = Annotated[list[Path], Argument(help="Labelled dialogs: JSON Lines, CoNLL-2012 or CorefUD CoNLL-U.")]
Texts = Annotated[Path | None, Option(help="Unlabelled dialogs: the text for corpora of offsets alone.")]
Threads = Annotated[int, Option(min=1)]
