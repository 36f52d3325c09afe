from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

from typer import Argument, Option

from stream_coref.cli import options
from stream_coref.cli.display import print_rows, with_progress
from stream_coref.errors import InputError


def experiment(
    name: Annotated[
        Literal["stack-cache", "pronouns"],
        Argument(help="Stent and Bangalore's experiment, or Strube and Müller's."),
    ],
    corpus: options.Corpus,
    folds: Annotated[int | None, Option(min=2, help="Without it, the paper's: 10 or 20.")] = None,
    only: Annotated[Literal["tree", "neural"] | None, Option(help="For pronouns: one scorer's rows alone.")] = None,
    model: options.Model = None,
    output: options.TableOutput = "table",
) -> None:
    """Cross-validate a published method on labelled dialogs, and print its paper's tables."""
    from stream_coref.api import load
    from stream_coref.evaluation.conll import read_corpus
    from stream_coref.training.experiments import pronouns, stack_cache
    from stream_coref.training.experiments.tables import choose_folds

    if only and name != "pronouns":
        raise InputError("--only is for the pronouns experiment")
    dialogs, resolver = read_corpus(corpus), load(model)
    folds = choose_folds(dialogs, folds, pronouns.FOLDS if name == "pronouns" else stack_cache.FOLDS)
    if name == "pronouns":
        study = pronouns.Experiment(resolver, dialogs, with_progress)
        rows = list(study.describe_corpus())
        rows += study.test_trees(folds) if only != "neural" else []
        rows += study.test_neural() if only != "tree" else []
    else:
        analysed = [stack_cache.analyse_true(resolver.reader, dialog) for dialog in with_progress(dialogs, "Analysing")]
        rows = list(stack_cache.run_experiment(analysed, folds, with_progress))
    _print_tables(rows, output)


def _print_tables(rows: Iterable[Mapping[str, object]], output: str) -> None:
    tables: dict[object, list[Mapping[str, object]]] = {}
    for row in rows:
        tables.setdefault(row["table"], []).append(row)
    for number, (title, own) in enumerate(tables.items()):
        if output == "table":
            print(f"\n{title}" if number else title)
            own = [{column: cell for column, cell in row.items() if column != "table"} for row in own]
        print_rows(own, output)
