import os
from contextlib import closing
from typing import Annotated

from typer import Option

from stream_coref.errors import CorefError


def sink(
    group: Annotated[
        str | None,
        Option(help="The consumer group; by default NAME.sink. Give each database its own: a new one reads all."),
    ] = None,
    batch_size: Annotated[int, Option(min=1, max=2000, help="The most events in one transaction.")] = 500,
) -> None:
    """Store the service's events in the PostgreSQL database at STREAM_COREF_DATABASE_URL."""
    from stream_coref.analytics.database import URL_VARIABLE, Database
    from stream_coref.analytics.following import Source, run_until_stopped
    from stream_coref.analytics.sink import run_sink
    from stream_coref.service.settings import KafkaSettings

    if not (url := os.environ.get(URL_VARIABLE)):
        raise CorefError(f"set {URL_VARIABLE}, such as postgresql://user:password@host/database")
    kafka = KafkaSettings.read()
    source = Source(kafka.output_topic, kafka.client_options())
    with closing(Database(url)) as database:
        run_until_stopped(run_sink(source, database, group=group or f"{kafka.name}.sink", batch_size=batch_size))
