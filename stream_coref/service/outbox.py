"""Sends journal rows, waits until Kafka has them, and only then sends the messages that they stand behind."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from stream_coref.service import metrics
from stream_coref.service.journal import Journal
from stream_coref.service.messages import Message
from stream_coref.service.partition import Partition
from stream_coref.service.settings import KafkaSettings

_MOST_PARCELS = 16  # then the resolver waits for Kafka

log = logging.getLogger(__name__)


class _Parcel(NamedTuple):
    rows: list[tuple[Journal, asyncio.Future[Any]]]
    messages: Sequence[Message]
    timestamps: Sequence[int]
    sent: asyncio.Event


class Outbox:
    def __init__(self, settings: KafkaSettings, producer: Any, on_failure: Callable[[BaseException], None]) -> None:
        self._producer = producer
        self._on_failure = on_failure
        self._journal_topic = settings.journal_topic
        self._topics = {
            "input": settings.input_topic,
            "output": settings.output_topic,
            "dead_letter": settings.dead_letter_topic,
        }
        self._parcels: asyncio.Queue[_Parcel] = asyncio.Queue(_MOST_PARCELS)
        self._latest: asyncio.Event | None = None
        self._undelivered: set[asyncio.Future[Any]] = set()

    async def post(
        self, partitions: Mapping[int, Partition], messages: Sequence[Message], timestamps: Sequence[int] = ()
    ) -> None:
        """Send the partitions' new rows, and queue `messages` behind them. `timestamps` are their input records'."""
        rows = [
            (partition.journal, await self._producer.send(self._journal_topic, key, value, number, None, headers))
            for number, partition in partitions.items()
            for key, value, headers in partition.journal.take_unsent()
        ]
        if rows or messages or timestamps:
            self._latest = asyncio.Event()
            await self._parcels.put(_Parcel(rows, messages, timestamps, self._latest))

    async def run(self) -> None:
        """Send each parcel's messages once Kafka has its rows and all earlier ones."""
        while True:
            rows, messages, timestamps, sent = await self._parcels.get()
            for journal, delivery in rows:
                journal.note_sent((await delivery).offset)
            for message in messages:
                await self._send(message)
            now = time.time()
            for milliseconds in timestamps:
                metrics.LATENCY.observe(max(0, now - milliseconds / 1000))
            sent.set()

    async def settle(self) -> None:
        """Wait until Kafka has every row that was posted so far, and their messages are on their way."""
        if self._latest is not None:
            await self._latest.wait()

    async def flush(self) -> None:
        """Wait until all that was posted so far has been delivered, and raise if any was not."""
        await self.settle()
        await asyncio.shield(asyncio.gather(*self._undelivered))

    async def _send(self, message: Message) -> None:
        to, key, value, headers = message
        delivery = await self._producer.send(self._topics[to], key, value, None, None, list(headers))
        self._undelivered.add(delivery)
        delivery.add_done_callback(self._note_delivery)
        if to == "dead_letter":
            about = {name: text.decode() for name, text in headers}
            metrics.DEAD_LETTERS.labels(about["reason"]).inc()
            log.warning("the record at %s is a dead letter: %s", about["source"], about["reason"])

    def _note_delivery(self, delivery: asyncio.Future[Any]) -> None:
        if error := delivery.exception():
            self._on_failure(error)  # it stays in the set, so no flush can succeed again
        else:
            self._undelivered.discard(delivery)
