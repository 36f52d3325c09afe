from pathlib import Path
from typing import Annotated

from typer import Option

from stream_coref.cli import options
from stream_coref.cli.display import print_rows


def adapt(
    corpus: options.Corpus,
    out: Annotated[Path, Option(help="The folder to write the adapted model to.")],
    model: options.Model = None,
    output: options.TableOutput = "table",
) -> None:
    """Fit the scorer's last stage and its confidence to a few dozen of your labelled calls."""
    from stream_coref.api import load
    from stream_coref.evaluation.conll import read_corpus
    from stream_coref.training import adaptation

    resolver = load(model)
    result = adaptation.adapt(resolver, read_corpus(corpus))
    adaptation.save(result.stage, resolver.bundle.folder, out)
    rows = [
        {
            "held_out": name,
            **{metric: round(scores.f1(metric), 1) for metric in ("chains", "pronouns", "non_np")},
            "rewrite_precision": round(100 * scores.tallies["rewrites"].precision, 1),
            "calibration_error": round(scores.calibration_error, 3),
        }
        for name, scores in (("before", result.before), ("after", result.after))
    ]
    print_rows(rows, output)
