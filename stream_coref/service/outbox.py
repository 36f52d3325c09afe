"""Sends journal rows, waits until Kafka has them, and only then sends the messages that they stand behind.

Rows go out at once. One thread does all the waiting, for each step in turn, so messages keep their order. After one
failure it sends no more messages, and every wait raises.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import Any, TypeVar

from confluent_kafka import KafkaError, KafkaException, Producer

from stream_coref.service import metrics
from stream_coref.service.journal import Change
from stream_coref.service.messages import Message
from stream_coref.service.partition import Partition
from stream_coref.service.settings import KafkaSettings
from stream_coref.service.topics import explaining_failure

T = TypeVar("T")

_MOST_STEPS = 32  # under way; then the resolver waits for Kafka
_MOST_MESSAGES = 10_000  # likewise
_FLUSH_SECONDS = 0.01
_CONNECT_SECONDS = 30
_BY_KEY = -1  # in place of a partition
_OPTIONS = {
    "enable.idempotence": True,  # retries keep their order
    "enable.gapless.guarantee": True,  # no row may follow one that was refused
    "log_level": 3,  # errors; each start would warn that the above is experimental
    "message.timeout.ms": 0,  # never give up
    "queue.buffering.max.messages": 0,  # no limit but ours
    "linger.ms": 0,
    "batch.size": 128 << 10,
    "partitioner": "murmur2_random",  # as Java's
}

log = logging.getLogger(__name__)


class Outbox:
    def __init__(self, settings: KafkaSettings) -> None:
        self._producer = Producer({**settings.librdkafka_options(), **_OPTIONS})
        with explaining_failure(settings):  # or a client that cannot connect would wait for ever, and look idle
            self._producer.list_topics(settings.journal_topic, _CONNECT_SECONDS)
        self._journal_topic = settings.journal_topic
        self._topics = {
            "input": settings.input_topic,
            "output": settings.output_topic,
            "dead_letter": settings.dead_letter_topic,
        }
        self._sender = ThreadPoolExecutor(1)
        self._steps: deque[Future[None]] = deque()
        self._tickets = count()
        self._undelivered: set[int] = set()  # the tickets of messages
        self._failure: Exception | None = None

    def post(self, partitions: Mapping[int, Partition], messages: Sequence[Message], timestamps: Sequence[int]) -> None:
        """Send the partitions' new rows, and then `messages`. `timestamps` are those of the step's input records."""
        rows: set[int] = set()
        for number, partition in partitions.items():
            for row in partition.journal.take_unsent():
                self._send(rows, self._journal_topic, row, number, partition.journal.note_sent)
        if rows or messages or timestamps:
            self._steps.append(self._queue(partial(self._publish, rows, messages, timestamps)))

    async def wait_for_room(self) -> None:
        while self._steps and self._steps[0].done():
            self._steps.popleft().result()
        if len(self._steps) > _MOST_STEPS:
            await _outcome(self._steps[-_MOST_STEPS])

    async def settle(self) -> None:
        """Wait until Kafka has every row that was posted so far, and their messages are on their way."""
        await _outcome(self._queue(lambda: None))

    async def flush(self) -> None:
        """Wait until all that was posted so far has been delivered. Later steps go on meanwhile."""
        sent = await _outcome(self._queue(self._undelivered.copy))
        while not await _outcome(self._queue(partial(self._has_delivered, sent))):
            await asyncio.sleep(_FLUSH_SECONDS)

    def _queue(self, work: Callable[[], T]) -> Future[T]:
        def take_turn() -> T:
            if self._failure:
                raise self._failure
            try:
                return work()
            except Exception as error:
                self._failure = error
                raise

        return self._sender.submit(take_turn)

    def _publish(self, rows: set[int], messages: Sequence[Message], timestamps: Sequence[int]) -> None:
        while rows or len(self._undelivered) > _MOST_MESSAGES:
            self._producer.poll(1)
        for message in messages:
            self._send(self._undelivered, self._topics[message.to], message)
            if message.to == "dead_letter":
                about = {name: text.decode() for name, text in message.headers}
                metrics.DEAD_LETTERS.labels(about["reason"]).inc()
                log.warning("the record at %s is a dead letter: %s", about["source"], about["reason"])
        now = time.time()
        for milliseconds in timestamps:
            metrics.LATENCY.observe(max(0, now - milliseconds / 1000))

    def _send(
        self,
        awaited: set[int],
        topic: str,
        record: Change | Message,
        partition: int = _BY_KEY,
        note_offset: Callable[[int], None] = lambda _: None,
    ) -> None:
        """The record's ticket stays in `awaited` until it is delivered."""
        awaited.add(ticket := next(self._tickets))

        def note_delivery(error: KafkaError | None, sent: Any) -> None:
            if error:
                raise KafkaException(error)  # out of `poll`
            note_offset(sent.offset())
            awaited.remove(ticket)

        try:
            self._producer.produce(
                topic, record.value, record.key, partition, on_delivery=note_delivery, headers=list(record.headers)
            )
        except KafkaException:
            self._producer.poll(0)  # the worker is about to end; this names the cause
            raise

    def _has_delivered(self, tickets: set[int]) -> bool:
        self._producer.poll(0)
        return tickets.isdisjoint(self._undelivered)


async def _outcome(future: Future[T]) -> T:
    return await asyncio.shield(asyncio.wrap_future(future))  # whoever gives up waiting must not cancel the work
