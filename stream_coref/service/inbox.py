"""Reads the input partitions that Faust has assigned to this worker, until the next rebalance."""

import asyncio
import logging
import time
from collections.abc import Mapping
from operator import methodcaller
from typing import Any

import confluent_kafka
from aiokafka import TopicPartition
from confluent_kafka import KafkaError

from stream_coref.service import metrics
from stream_coref.service.messages import InputRecord, Place
from stream_coref.service.settings import KafkaSettings

BATCH_RECORDS = 16
_WAIT_SECONDS = 0.2
_MEASURE_SECONDS = 1.0
_OPTIONS = {
    "enable.auto.commit": False,
    "auto.offset.reset": "earliest",
    "isolation.level": "read_committed",
    "check.crcs": True,
    "max.partition.fetch.bytes": 32 << 10,  # partitions with a backlog take turns by this much
    "queued.min.messages": 200,  # and no more is fetched while this many wait
    "fetch.queue.backoff.ms": 10,
}
_PASSING_ERRORS = {
    KafkaError.UNKNOWN,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.NETWORK_EXCEPTION,
    KafkaError.BROKER_NOT_AVAILABLE,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
}

# For a name that is not UTF-8, `headers` returns a broken list with an exception set. Python notices that when it
# is called this way. In a plain call that it has optimised it does not, and crashes.
_read_headers = methodcaller("headers")

log = logging.getLogger(__name__)


class Inbox:
    def __init__(self, settings: KafkaSettings, offsets: Mapping[TopicPartition, int]) -> None:
        """`offsets` are where to begin. The consumer needs a group's name, but neither joins it nor commits."""
        options = {**settings.librdkafka_options(), **_OPTIONS, "group.id": settings.name}
        self._consumer = confluent_kafka.Consumer(options)
        self._starts = [confluent_kafka.TopicPartition(tp.topic, tp.partition, at) for tp, at in offsets.items()]
        self._consumer.assign(self._starts)
        self._measure_at = 0.0

    async def fetch(self) -> list[InputRecord]:
        """The records that are waiting, or else the first to come within a moment."""
        if time.monotonic() >= self._measure_at:
            self._measure_lag()
        waiting = self._consumer.consume(BATCH_RECORDS, 0)
        records = waiting or await asyncio.to_thread(self._consumer.consume, 1, _WAIT_SECONDS)
        return [_convert(record) for record in records if _is_sound(record)]

    def close(self) -> None:
        metrics.LAG.clear()
        self._consumer.close()

    def _measure_lag(self) -> None:
        """Only between fetches, since the consumer takes one call at a time."""
        self._measure_at = time.monotonic() + _MEASURE_SECONDS
        for start, position in zip(self._starts, self._consumer.position(self._starts), strict=True):
            first, end = self._consumer.get_watermark_offsets(start, cached=True)
            lag = end - max(first, start.offset, position.offset)
            metrics.LAG.labels(start.topic, start.partition).set(max(0, lag))


def _is_sound(record: Any) -> bool:
    """The consumer gives its errors as records."""
    if (error := record.error()) is None:
        return True
    if error.code() not in _PASSING_ERRORS:
        raise confluent_kafka.KafkaException(error)
    log.warning("a fetch failed, and will be tried again: %s", error.name())
    return False


def _convert(record: Any) -> InputRecord:
    place = Place(record.topic(), record.partition(), record.offset())
    try:
        headers = dict(_read_headers(record) or ())
    except (SystemError, UnicodeDecodeError):  # a name is not UTF-8, so this is none of the workers' own records
        headers = {}
    return InputRecord(place, record.key(), record.value() or b"", headers, record.timestamp()[1])
