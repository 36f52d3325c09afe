import os
from typing import Annotated

from typer import Option


def view(
    host: Annotated[str, Option(help="Where to listen. Beyond loopback, set STREAM_COREF_VIEW_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8080,
    minutes: Annotated[int, Option(min=0, max=10**7, help="How far back in the output topic to start.")] = 60,
) -> None:
    """Follow the service's calls live, in a browser."""
    from stream_coref.analytics.following import Source, run_until_stopped
    from stream_coref.analytics.viewer import TOKEN_VARIABLE, serve
    from stream_coref.service.settings import KafkaSettings

    kafka = KafkaSettings.read()
    source = Source(kafka.output_topic, kafka.client_options())
    token = os.environ.get(TOKEN_VARIABLE) or None
    run_until_stopped(serve(source, host=host, port=port, token=token, minutes=minutes))
