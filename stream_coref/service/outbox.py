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
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from stream_coref.service import metrics
from stream_coref.service.journal import Journal
from stream_coref.service.messages import Message
from stream_coref.service.partition import Partition
from stream_coref.service.settings import KafkaSettings

_MOST_STEPS = 32  # then the resolver waits for Kafka
_OPTIONS = {
    "enable.idempotence": True,  # retries keep their order
    "enable.gapless.guarantee": True,  # no row may follow one that was refused
    "log_level": 3,  # errors; each start would warn that the above is experimental
    "message.timeout.ms": 0,  # never give up
    "queue.buffering.max.messages": 0,  # no limit but `_MOST_STEPS`
    "linger.ms": 0,
    "batch.size": 128 << 10,
    "partitioner": "murmur2_random",  # as Java's
}

log = logging.getLogger(__name__)


class Outbox:
    def __init__(self, settings: KafkaSettings) -> None:
        self._producer = Producer({**settings.librdkafka_options(), **_OPTIONS})
        self._journal_topic = settings.journal_topic
        self._topics = {
            "input": settings.input_topic,
            "output": settings.output_topic,
            "dead_letter": settings.dead_letter_topic,
        }
        self._sender = ThreadPoolExecutor(1)
        self._steps: deque[Future[None]] = deque()
        self._undelivered = 0  # messages
        self._failure: Exception | None = None

    def post(self, partitions: Mapping[int, Partition], messages: Sequence[Message], timestamps: Sequence[int]) -> None:
        """Send the partitions' new rows, and then `messages`. `timestamps` are those of the step's input records."""
        rows = [(n, part.journal, row) for n, part in partitions.items() for row in part.journal.take_unsent()]
        awaited = set(range(len(rows)))
        for index, (number, journal, (key, value, headers)) in enumerate(rows):
            note = partial(_note_row, journal, awaited, index)
            self._produce(self._journal_topic, value, key, partition=number, on_delivery=note, headers=list(headers))
        if rows or messages or timestamps:
            self._steps.append(self._queue(partial(self._publish, awaited, messages, timestamps)))

    async def wait_for_room(self) -> None:
        while self._steps and self._steps[0].done():
            self._steps.popleft().result()
        if len(self._steps) > _MOST_STEPS:
            await _outcome(self._steps[-_MOST_STEPS])

    async def settle(self) -> None:
        """Wait until Kafka has every row that was posted so far, and their messages are on their way."""
        await _outcome(self._queue(lambda: None))

    async def flush(self) -> None:
        """Wait until all that was posted so far has been delivered."""
        await _outcome(self._queue(self._await_messages))

    def _queue(self, work: Callable[[], None]) -> Future[None]:
        def take_turn() -> None:
            if self._failure:
                raise self._failure
            try:
                work()
            except Exception as error:
                self._failure = error
                raise

        return self._sender.submit(take_turn)

    def _publish(self, awaited: set[int], messages: Sequence[Message], timestamps: Sequence[int]) -> None:
        while awaited:
            self._producer.poll(1)
        for to, key, value, headers in messages:
            self._undelivered += 1
            self._produce(self._topics[to], value, key, on_delivery=self._note_message, headers=list(headers))
            if to == "dead_letter":
                about = {name: text.decode() for name, text in headers}
                metrics.DEAD_LETTERS.labels(about["reason"]).inc()
                log.warning("the record at %s is a dead letter: %s", about["source"], about["reason"])
        now = time.time()
        for milliseconds in timestamps:
            metrics.LATENCY.observe(max(0, now - milliseconds / 1000))

    def _produce(self, topic: str, value: bytes | None, key: bytes | None, **options: Any) -> None:
        try:
            self._producer.produce(topic, value, key, **options)
        except KafkaException:
            self._producer.poll(0)  # which names the cause of a fatal error
            raise

    def _await_messages(self) -> None:
        self._producer.poll(0)  # which also passes on the client's log
        while self._undelivered:
            self._producer.poll(1)

    def _note_message(self, error: KafkaError | None, _: Any) -> None:
        if error:
            raise KafkaException(error)  # out of `poll`
        self._undelivered -= 1


def _note_row(journal: Journal, awaited: set[int], index: int, error: KafkaError | None, row: Any) -> None:
    if error:
        raise KafkaException(error)
    journal.note_sent(row.offset())
    awaited.remove(index)


async def _outcome(future: Future[None]) -> None:
    await asyncio.shield(asyncio.wrap_future(future))  # whoever gives up waiting must not cancel the work
