from typing import Annotated

from typer import Option

from stream_coref.cli import options


def serve(
    model: options.Model = None,
    scorer: Annotated[str | None, Option(metavar="neural|logistic|tree")] = None,
    attention: Annotated[str | None, Option(metavar="combined|stack|cache|all")] = None,
    clustering: Annotated[str | None, Option(metavar="components|ilp")] = None,
) -> None:
    """Run a Kafka worker. STREAM_COREF_* variables hold its settings; see docs/operations.md."""
    from stream_coref.service import process
    from stream_coref.service.settings import WorkerSettings

    process.serve(WorkerSettings.read(model=model, scorer=scorer, attention=attention, clustering=clustering))
