from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from stream_coref.cli import options
from stream_coref.cli.training_extra import needing_torch


def train(
    corpora: options.Corpora,
    out: Annotated[Path, Option(help="The folder for the model and its checkpoint. Name it again to resume.")],
    auxiliary: Annotated[
        list[Path] | None, Option(help="A corpus with other conventions, which teaches only tags and links.")
    ] = None,
    texts: options.Texts = None,
    teacher: Annotated[
        bool, Option("--teacher", help="Train a teacher for `label`: larger, and it reads the clauses around each one.")
    ] = False,
    encoder: Annotated[str | None, Option(help="A BERT or RoBERTa model, in place of the usual one.")] = None,
    start_from: Annotated[Path | None, Option(help="The checkpoint of a finished run, to go on from.")] = None,
    heads: Annotated[int | None, Option(min=1, help="First prune each attention layer to this many.")] = None,
    neurons: Annotated[int | None, Option(min=1, help="First prune each feed-forward layer to this many.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="6, or a teacher's 1.")] = None,
    seed: int = 0,
    threads: options.Threads = 1,
) -> None:
    """Train the analyser and the neural scorer, and calibrate them."""
    with needing_torch(threads):
        from stream_coref.training.neural.pipeline import CHECKPOINT, build_model
        from stream_coref.training.neural.recipe import TEACHER, Recipe
    from stream_coref.cli.display import reporting_progress
    from stream_coref.evaluation.conll import read_corpus
    from stream_coref.evaluation.overlay import join_texts

    usual = TEACHER if teacher else Recipe()
    recipe = replace(
        usual,
        encoder=encoder or usual.encoder,
        start_from=str(start_from) if start_from else None,
        heads=heads,
        neurons=neurons,
        epochs=epochs or usual.epochs,
        seed=seed,
    )
    dialogs, others = ([d for path in paths for d in read_corpus(path)] for paths in (corpora, auxiliary or []))
    dialogs = join_texts(dialogs, read_corpus(texts) if texts else [])
    with reporting_progress("Training") as report:
        build_model(recipe, dialogs, others, out, report)
    print(f"The teacher is {out / CHECKPOINT}." if teacher else f"The model is in {out}. Use it with --model.")
