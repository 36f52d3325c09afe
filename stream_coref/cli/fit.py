from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from stream_coref.cli import options
from stream_coref.cli.display import with_progress

if TYPE_CHECKING:
    from pydantic import BaseModel


def fit(
    corpora: options.Corpora,
    out: Annotated[Path, Option(help="The folder to write the model to, with its new scorers.")],
    model: options.Model = None,
    only: Annotated[Literal["logistic", "tree"] | None, Option(help="Fit one scorer, and keep the other.")] = None,
    attention: Annotated[
        Literal["combined", "stack", "cache", "all"], Option(help="Which earlier mentions are paired.")
    ] = "combined",
    pairs: Annotated[
        Literal["every", "between", "closest"], Option(help="Logistic: which pairs to learn from.")
    ] = "every",
    features: Annotated[
        Literal["task+dialog+basic", "dialog+basic", "basic"], Option(help="Logistic: the feature sets.")
    ] = "task+dialog+basic",
    unlabelled: Annotated[
        list[Path] | None, Option(help="Tree: count word usage anew, in these dialogs and the labelled ones.")
    ] = None,
    texts: options.Texts = None,
) -> None:
    """Train the logistic and tree scorers on a model's analyser. Needs no torch."""
    from stream_coref.api import load
    from stream_coref.evaluation.conll import read_corpus
    from stream_coref.evaluation.overlay import join_texts
    from stream_coref.training.papers import pipeline
    from stream_coref.training.saving import save_model

    dialogs, others = ([d for path in paths for d in read_corpus(path)] for paths in (corpora, unlabelled or []))
    dialogs = join_texts(dialogs, read_corpus(texts) if texts else [])
    resolver = load(model)
    analysed = [pipeline.analyse_raw(resolver.reader, dialog) for dialog in with_progress(dialogs, "Analysing")]
    files: dict[str, BaseModel] = {}
    if only != "tree":
        files |= pipeline.fit_logistic(analysed, attention, pairs, features.split("+"))
    if only != "logistic":
        more = (pipeline.analyse_raw(resolver.reader, dialog) for dialog in with_progress(others, "Counting"))
        files |= pipeline.fit_trees(
            analysed, attention, pipeline.find_usage(resolver.bundle, analysed, more if others else None)
        )
    save_model(resolver.bundle.folder, out, files)
    print(f"The model is in {out}. Use it with --model and --scorer.")
