"""The command line. One file for each command; heavy imports stay inside the commands, so that `--help` is quick."""

import sys

import typer

from stream_coref.cli import adapt, evaluate, experiment, fit, label, resolve, send, serve, sink, tail, train, view
from stream_coref.errors import CorefError

app = typer.Typer(
    help="Live coreference for call-centre transcripts.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, and so transcripts
)
app.command()(resolve.resolve)
app.command()(sink.sink)
app.command()(view.view)
app.command()(serve.serve)
app.command()(send.send)
app.command()(tail.tail)
app.command()(evaluate.evaluate)
app.command()(adapt.adapt)
app.command()(train.train)
app.command()(label.label)
app.command()(fit.fit)
app.command()(experiment.experiment)


def main() -> None:
    try:
        app()
    except CorefError as error:
        sys.exit(f"stream-coref: {error}")
