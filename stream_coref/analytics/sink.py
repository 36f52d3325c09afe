"""From the output topic into PostgreSQL.

    1. take a batch    2. store it in one transaction    3. commit its offsets

A crash before 2 ends leaves nothing; a crash before 3 brings the batch again, and its event ids are known by then.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Sequence

from aiokafka import ConsumerRecord
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError

from stream_coref.analytics.database import Database, DatabaseAway, Delivery
from stream_coref.analytics.following import Source, open_consumer, read_record
from stream_coref.analytics.published import Event
from stream_coref.errors import InputError

_LONGEST_PAUSE = 30  # seconds
_SUMMARY_EVERY = 60

log = logging.getLogger(__name__)


async def run_sink(source: Source, database: Database, *, group: str, batch_size: int) -> None:
    """Run until cancelled. Sinks with the same `group` share the partitions."""
    async with open_consumer(source, group) as consumer:
        consumer.subscribe([source.topic])
        log.info("storing %s as the group %s", source.topic, group)
        outcomes: Counter[str] = Counter()
        summary_due = 0.0
        while True:
            if batches := await consumer.getmany(timeout_ms=1000, max_records=batch_size):
                outcomes += await _store(database, [_deliver(record) for batch in batches.values() for record in batch])
                try:
                    await consumer.commit({partition: batch[-1].offset + 1 for partition, batch in batches.items()})
                except KafkaError as error:
                    if not (error.retriable or isinstance(error, CommitFailedError | IllegalStateError)):
                        raise
                    log.warning("offsets not committed (%s); the batch may come again", type(error).__name__)
            if outcomes and time.monotonic() > summary_due:
                log.info("events: %s", ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
                outcomes, summary_due = Counter(), time.monotonic() + _SUMMARY_EVERY


def _deliver(record: ConsumerRecord) -> Delivery:
    content: Event | InputError
    try:
        content = read_record(record)
    except InputError as error:
        content = error
    return Delivery(record.topic, record.partition, record.offset, record.timestamp, content)


async def _store(database: Database, deliveries: Sequence[Delivery]) -> Counter[str]:
    """Waits out an outage of any length: meanwhile the events are safe in Kafka."""
    pause = 1
    while True:
        try:
            return await asyncio.to_thread(database.store, deliveries)
        except DatabaseAway as error:
            log.warning("%s; trying again in %d s", error, pause)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
