"""Sends journal rows, waits until Kafka has them, and only then sends the messages that they stand behind."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stream_coref.service import metrics
from stream_coref.service.messages import Message
from stream_coref.service.partition import Partition
from stream_coref.service.settings import KafkaSettings

log = logging.getLogger(__name__)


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
        self._undelivered: set[asyncio.Future[Any]] = set()

    async def deliver(self, partitions: Mapping[int, Partition], messages: Sequence[Message]) -> None:
        """Returns when the messages are queued, so that the next batch need not wait for their delivery."""
        send = self._producer.send
        rows = [
            (partition.journal, await send(self._journal_topic, key, value, number, None, headers))
            for number, partition in partitions.items()
            for key, value, headers in partition.journal.take_unsent()
        ]
        for journal, delivery in rows:
            journal.note_sent((await delivery).offset)
        for to, key, value, headers in messages:
            delivery = await send(self._topics[to], key, value, None, None, list(headers))
            self._undelivered.add(delivery)
            delivery.add_done_callback(self._note_delivery)
            if to == "dead_letter":
                about = {name: text.decode() for name, text in headers}
                metrics.DEAD_LETTERS.labels(about["reason"]).inc()
                log.warning("the record at %s is a dead letter: %s", about["source"], about["reason"])

    async def flush(self) -> None:
        """Wait until all that is queued has been delivered, and raise if any was not."""
        await asyncio.shield(asyncio.gather(*self._undelivered))

    def _note_delivery(self, delivery: asyncio.Future[Any]) -> None:
        if error := delivery.exception():
            self._on_failure(error)  # it stays in the set, so no flush can succeed again
        else:
            self._undelivered.discard(delivery)
