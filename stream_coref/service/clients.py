"""What `send` and `tail` do."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition

from stream_coref import wire
from stream_coref.errors import InputError
from stream_coref.events import Input
from stream_coref.service.messages import MAPPED_HEADER, Place
from stream_coref.service.settings import KafkaSettings
from stream_coref.service.topics import explaining_failure, prepare_topics

log = logging.getLogger(__name__)


@asynccontextmanager
async def _started(client: Any, settings: KafkaSettings) -> AsyncIterator[Any]:
    with explaining_failure(settings):
        try:
            await client.start()
            yield client
        finally:
            await client.stop()


def _producer(settings: KafkaSettings) -> AIOKafkaProducer:
    return AIOKafkaProducer(**settings.client_options(), enable_idempotence=True)


async def send_events(settings: KafkaSettings, events: Iterable[Input], pause: float) -> int:
    """Produce to the input topic, and return how many events Kafka has taken. `events` may block."""
    await prepare_topics(settings)
    async with _started(_producer(settings), settings) as producer:
        sent, undelivered, remaining = 0, [], iter(events)
        loop, reader = asyncio.get_running_loop(), ThreadPoolExecutor(1)  # the file reader must keep to one thread
        while event := await loop.run_in_executor(reader, next, remaining, None):
            value = event.model_dump_json(exclude_none=True).encode()
            undelivered.append(await producer.send(settings.input_topic, value, event.dialog_id.encode()))
            sent += 1
            if len(undelivered) == 1000:
                await asyncio.gather(*undelivered)
                undelivered.clear()
            await asyncio.sleep(pause)
        await asyncio.gather(*undelivered)
        return sent


async def replay_dead_letters(settings: KafkaSettings) -> tuple[int, int]:
    """Send the dead letters that were not replayed before to the input topic. Returns how many were sent, and how
    many were too large to have been kept."""
    await prepare_topics(settings)
    sent = empty = 0
    async with (
        _reading(settings, settings.dead_letter_topic, group=f"{settings.name}.replay") as consumer,
        _started(_producer(settings), settings) as producer,
    ):
        ends = await consumer.end_offsets(list(consumer.assignment()))
        async for record in _read_until(consumer, ends):
            if record.value is None:
                empty += 1
                continue
            headers = [header for header in record.headers if header[0] == MAPPED_HEADER]
            await producer.send_and_wait(settings.input_topic, record.value, record.key, headers=headers)
            sent += 1
        await consumer.commit(ends)
    return sent, empty


async def read_events(
    settings: KafkaSettings, *, dead_letters: bool, only_new: bool, follow: bool
) -> AsyncIterator[dict[str, Any]]:
    """The output topic's events, or the dead letters, as they read in JSON."""
    await prepare_topics(settings)
    async with _reading(settings, settings.dead_letter_topic if dead_letters else settings.output_topic) as consumer:
        if only_new:
            await consumer.seek_to_end()
        records = consumer if follow else _read_until(consumer, await consumer.end_offsets(list(consumer.assignment())))
        async for record in records:
            try:
                yield _describe_letter(record) if dead_letters else wire.decode(record.value or b"")
            except InputError as error:
                log.warning("skipped the record at %s: %s", Place(record.topic, record.partition, record.offset), error)


@asynccontextmanager
async def _reading(settings: KafkaSettings, topic: str, group: str | None = None) -> AsyncIterator[AIOKafkaConsumer]:
    consumer = AIOKafkaConsumer(
        topic, **settings.client_options(), group_id=group, enable_auto_commit=False, auto_offset_reset="earliest"
    )
    async with _started(consumer, settings):
        yield consumer


async def _read_until(consumer: AIOKafkaConsumer, ends: dict[TopicPartition, int]) -> AsyncIterator[ConsumerRecord]:
    while behind := [tp for tp, end in ends.items() if await consumer.position(tp) < end]:
        for tp, records in (await consumer.getmany(*behind, timeout_ms=1000)).items():
            for record in records:
                if record.offset < ends[tp]:
                    yield record


def _describe_letter(record: ConsumerRecord) -> dict[str, Any]:
    parts = [*record.headers, ("key", record.key), ("value", record.value)]
    return {name: None if part is None else part.decode(errors="backslashreplace") for name, part in parts}
