from pathlib import Path
from typing import Annotated

from typer import Option

from stream_coref.cli import options
from stream_coref.errors import CorefError


def train(
    corpora: options.Corpora,
    out: Annotated[Path, Option(help="The folder for the model and its checkpoint. Name it again to resume.")],
    auxiliary: Annotated[
        list[Path] | None, Option(help="A corpus with other conventions, which teaches only tags and links.")
    ] = None,
    texts: options.Texts = None,
    encoder: Annotated[str, Option(help="A BERT or RoBERTa model.")] = "sentence-transformers/all-MiniLM-L6-v2",
    start_from: Annotated[Path | None, Option(help="The checkpoint of a finished run, to go on from.")] = None,
    epochs: Annotated[int, Option(min=1)] = 6,
    seed: int = 0,
    threads: Annotated[int, Option(min=1)] = 1,
) -> None:
    """Train the analyser and the neural scorer, and calibrate them."""
    try:
        import torch

        from stream_coref.training.neural.pipeline import build_model
        from stream_coref.training.neural.trainer import Recipe
    except ModuleNotFoundError as error:
        raise CorefError(f"training needs {error.name}: pip install '.[train]' in a checkout") from None
    from stream_coref.cli.display import reporting_progress
    from stream_coref.evaluation.conll import read_corpus
    from stream_coref.evaluation.overlay import join_texts

    torch.set_num_threads(threads)
    recipe = Recipe(encoder=encoder, start_from=str(start_from) if start_from else None, epochs=epochs, seed=seed)
    dialogs, others = ([d for path in paths for d in read_corpus(path)] for paths in (corpora, auxiliary or []))
    dialogs = join_texts(dialogs, read_corpus(texts) if texts else [])
    with reporting_progress("Training") as report:
        build_model(recipe, dialogs, others, out, report)
    print(f"The model is in {out}. Use it with --model.")
