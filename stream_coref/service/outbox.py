"""Sends journal rows, waits until Kafka has them, and only then sends the messages that they stand behind."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from stream_coref.service import metrics
from stream_coref.service.journal import Change, Journal
from stream_coref.service.messages import Message
from stream_coref.service.partition import Partition
from stream_coref.service.settings import KafkaSettings

_MOST_PARCELS = 32  # then the resolver waits for Kafka

log = logging.getLogger(__name__)


class Parcel(NamedTuple):
    """All that one step of the worker brought about."""

    rows: list[tuple[int, Journal, Change]]  # each with its partition's number
    messages: Sequence[Message]
    timestamps: Sequence[int]  # of its input records


def pack(partitions: Mapping[int, Partition], messages: Sequence[Message], timestamps: Sequence[int]) -> Parcel:
    """Take the partitions' new rows, to go ahead of `messages`."""
    journals = ((number, partition.journal) for number, partition in partitions.items())
    return Parcel([(n, journal, row) for n, journal in journals for row in journal.take_unsent()], messages, timestamps)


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
        self._posted: asyncio.Queue[Parcel] = asyncio.Queue()
        self._journalled: asyncio.Queue[tuple[Parcel, list[asyncio.Future[Any]]]] = asyncio.Queue()
        self._sent: deque[asyncio.Event] = deque()  # one for each parcel under way
        self._undelivered: set[asyncio.Future[Any]] = set()

    def post(self, parcel: Parcel) -> None:
        if any(parcel):
            self._sent.append(asyncio.Event())
            self._posted.put_nowait(parcel)

    async def run(self) -> None:
        await asyncio.gather(self._send_rows(), self._send_messages())

    async def wait_for_room(self) -> None:
        while len(self._sent) > _MOST_PARCELS:
            await self._sent[0].wait()

    async def settle(self) -> None:
        """Wait until Kafka has every row that was posted so far, and their messages are on their way."""
        if self._sent:
            await self._sent[-1].wait()

    async def flush(self) -> None:
        """Wait until all that was posted so far has been delivered, and raise if any was not."""
        await self.settle()
        await asyncio.shield(asyncio.gather(*self._undelivered))

    async def _send_rows(self) -> None:
        while True:
            parcel = await self._posted.get()
            deliveries = [
                await self._producer.send(self._journal_topic, key, value, number, None, headers)
                for number, _, (key, value, headers) in parcel.rows
            ]
            self._journalled.put_nowait((parcel, deliveries))

    async def _send_messages(self) -> None:
        """Each parcel's, once Kafka has its rows and all earlier ones."""
        while True:
            (rows, messages, timestamps), deliveries = await self._journalled.get()
            for (_, journal, _), delivery in zip(rows, deliveries, strict=True):
                journal.note_sent((await delivery).offset)
            for message in messages:
                await self._send(message)
            now = time.time()
            for milliseconds in timestamps:
                metrics.LATENCY.observe(max(0, now - milliseconds / 1000))
            self._sent.popleft().set()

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
