import json
from typing import Annotated

from typer import Option


def tail(
    follow: Annotated[bool, Option(help="Wait for more, or stop at the topic's present end.")] = True,
    new: Annotated[bool, Option("--new", help="Start at the topic's end.")] = False,
    dead_letters: Annotated[bool, Option("--dead-letters", help="Show the dead letters instead.")] = False,
) -> None:
    """Print the service's events as JSON Lines, repeats included."""
    import asyncio

    from stream_coref.service.clients import read_events
    from stream_coref.service.settings import KafkaSettings

    async def show() -> None:
        async for event in read_events(KafkaSettings.read(), dead_letters=dead_letters, only_new=new, follow=follow):
            print(json.dumps(event), flush=True)

    asyncio.run(show())
