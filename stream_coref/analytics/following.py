"""What the sink and the viewer share: reading the output topic, and running until told to stop."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.errors import KafkaConnectionError, KafkaError

from stream_coref import wire
from stream_coref.analytics.published import Event, read_event
from stream_coref.errors import CorefError

log = logging.getLogger(__name__)


class Source(NamedTuple):
    topic: str
    client_options: Mapping[str, Any]  # for aiokafka: the servers, SASL and TLS


@asynccontextmanager
async def open_consumer(source: Source, group: str | None) -> AsyncIterator[AIOKafkaConsumer]:
    """A consumer with no subscription yet, once the topic exists."""
    consumer = AIOKafkaConsumer(
        **source.client_options,
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        retry_backoff_ms=1000,  # each try is logged
    )
    try:
        await consumer.start()
        # To ask for the topic by name could create it, with the broker's defaults in place of the service's retention.
        if source.topic not in await consumer.topics():
            log.warning("waiting for the topic %s, which the service creates", source.topic)
            while source.topic not in await consumer.topics():
                await asyncio.sleep(1)
        yield consumer
    except KafkaConnectionError as error:
        raise CorefError(f"cannot reach Kafka; check its address, security protocol and credentials: {error}") from None
    except KafkaError as error:
        raise CorefError(f"cannot read the topic {source.topic}: {type(error).__name__}") from None
    finally:
        await consumer.stop()


def read_record(record: ConsumerRecord) -> Event:
    return read_event(wire.decode(record.value or b""))


def run_until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """Log to standard error, and run `work` until it fails or SIGINT or SIGTERM cancels it."""

    async def run() -> None:
        task = asyncio.create_task(work)
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("psycopg").setLevel(logging.ERROR)  # it warns with the server's messages, which can quote data
    logging.getLogger(__package__).setLevel(logging.INFO)
    asyncio.run(run())
