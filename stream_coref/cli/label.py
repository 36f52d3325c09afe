from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stream_coref.cli import options
from stream_coref.cli.display import with_progress
from stream_coref.cli.training_extra import needing_torch


def label(
    texts: Annotated[Path, Argument(help="Unlabelled dialogs, in the corpus format.")],
    teacher: Annotated[Path, Option(help="The checkpoint.pt from `train --teacher`.")],
    out: Annotated[Path, Option(help="The corpus to write.")],
    model: Annotated[Path | None, Option(help="The model that votes with it, in place of the shipped one.")] = None,
    skip: Annotated[Path | None, Option(help="A corpus whose dialogs, by id, need no labels.")] = None,
    threads: options.Threads = 1,
) -> None:
    """Label dialogs with a teacher, for a live model to learn from."""
    with needing_torch(threads):
        from stream_coref.training.neural.teacher import Teacher
    from stream_coref.api import load
    from stream_coref.evaluation.conll import read_corpus
    from stream_coref.evaluation.corpora import write_jsonl

    labelled = {dialog.dialog_id for dialog in read_corpus(skip)} if skip else set()
    dialogs = [dialog for dialog in read_corpus(texts) if dialog.dialog_id not in labelled]
    labeller = Teacher(teacher, load(model))
    out.parent.mkdir(parents=True, exist_ok=True)
    write_jsonl(out, map(labeller.label, with_progress(dialogs, "Labelling")))
