"""The Faust app's work: decide, journal, publish, commit, always in that order.

    poll -> resolver agent: links, clauses, dead letters -> end-of-dialog agent: chains        alarms    commits

A crash between any two steps only repeats work, since a journalled decision is never made again. Nothing fences a
worker that was frozen, so decisions also depend on nothing but the input log. Any failure to deliver ends the process.
"""

import asyncio
import heapq
import logging
import time
from collections.abc import AsyncIterable, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from stream_coref.errors import CorefError
from stream_coref.service import metrics
from stream_coref.service.dialog import Ending
from stream_coref.service.driver import App
from stream_coref.service.intake import Intake
from stream_coref.service.messages import Arrival, Message, Place
from stream_coref.service.outbox import Outbox
from stream_coref.service.partition import Partition
from stream_coref.service.resolving import Tools
from stream_coref.service.settings import WorkerSettings

_BATCH_RECORDS = 64
_SLICE_RECORDS = 3
_ALARM_SECONDS = 0.1
_COMMIT_SECONDS = 1.0
_LAST_COMMIT_SECONDS = 5.0

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Tenure:
    """The time between a recovery and the next rebalance. Work that belongs to an earlier one is dropped."""

    rebalance: int
    committed: dict[TopicPartition, int]
    handled: dict[TopicPartition, int] = field(default_factory=dict)  # the next offset of each partition
    closing: set[Place] = field(default_factory=set)  # records whose chains are not out yet
    wants_more: asyncio.Event = field(default_factory=asyncio.Event)

    def committable(self) -> dict[TopicPartition, int]:
        offsets = dict(self.handled)
        for place in self.closing:
            tp = TopicPartition(place.topic, place.partition)
            offsets[tp] = min(offsets.get(tp, place.offset), place.offset)
        return {tp: offset for tp, offset in offsets.items() if offset > self.committed[tp]}


@dataclass
class Batch:
    tenure: Tenure
    items: Any = field(repr=False)


class Worker:
    def __init__(self, settings: WorkerSettings, tools: Tools, partitions: int) -> None:
        self._failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.app = app = App(settings, lambda: Partition(settings, tools, time.time()), self._note_progress)
        self._settings = settings
        self._intake = Intake(settings, partitions)
        self._outbox = Outbox(settings, app.producer, self._fail)
        self._lock = asyncio.Lock()  # held from each decision until it is posted
        self._decider = ThreadPoolExecutor(1)
        self._tenure: Tenure | None = None
        self._stopping = False
        self._note_progress()

        self._resolver = self._add_agent("resolver", self._resolve)
        self._end_of_dialog = self._add_agent("end_of_dialog", self._cluster)
        app.on_partitions_revoked.connect(self._hand_over, weak=False)

    def is_ready(self) -> bool:
        return self._tenure is not None and self._holds(self._tenure)

    def is_live(self) -> bool:
        return time.monotonic() - self._progress_at < self._settings.stall_seconds

    async def run(self) -> None:
        """Work until something fails, and raise that."""
        await asyncio.gather(
            self._failure,
            self.app.run_until_crash(),
            self._outbox.run(),
            _repeat(self._poll, 0),
            _repeat(self._ring_alarms, _ALARM_SECONDS),
            _repeat(self._commit, _COMMIT_SECONDS),
        )

    async def stop(self) -> None:
        self._stopping = True
        await self._hand_over()
        await self.app.stop()

    async def _poll(self) -> None:
        """Fetch whatever is waiting, while the resolver finishes the batch before."""
        tenure = self._tenure
        if tenure is None and self.app.is_recovered and not self._stopping:
            return await self._take_over()
        if tenure is None or not self._holds(tenure) or not tenure.committed:
            if self.is_ready():  # a spare worker has no partitions
                self._note_progress()
            return await asyncio.sleep(0.05)
        records = await self.app.fetch(list(tenure.committed), _BATCH_RECORDS)
        if records and self._holds(tenure):
            tenure.wants_more.clear()
            await self._resolver.channel.put(Batch(tenure, records))
            if self._tenure is tenure:
                await tenure.wants_more.wait()
        return self._note_progress()

    async def _resolve(self, batch: Batch) -> None:
        """The oldest first. A few records go out in small slices, for latency, and a backlog together, to cost less."""
        tenure, records = batch.tenure, list(heapq.merge(*batch.items.values(), key=attrgetter("timestamp")))
        size = _BATCH_RECORDS if len(records) == _BATCH_RECORDS else _SLICE_RECORDS
        for start in range(0, len(records), size):
            if start + size >= len(records):
                tenure.wants_more.set()
            await self._resolve_slice(tenure, records[start : start + size])

    async def _resolve_slice(self, tenure: Tenure, records: list[ConsumerRecord]) -> None:
        async with self._lock:
            if not self._holds(tenure):
                return
            messages, endings = await asyncio.get_running_loop().run_in_executor(self._decider, self._decide, records)
            await self._outbox.post(self.app.store.partitions, messages, [record.timestamp for record in records])
            tenure.closing.update(ending.place for ending in endings)
            tenure.handled.update({TopicPartition(r.topic, r.partition): r.offset + 1 for r in records})
        if endings:
            await self._end_of_dialog.channel.put(Batch(tenure, endings))

    def _decide(self, records: list[ConsumerRecord]) -> tuple[list[Message], list[Ending]]:
        messages, endings = [], []
        for record in records:
            read = self._intake.read(record, time.time())
            if isinstance(read, Arrival):
                place = Place(record.topic, record.partition, record.offset)
                read, ending = self.app.store.partitions[record.partition].handle(read, place)
                endings += [ending] if ending else []
            messages += read
            self._note_progress()
        return messages, endings

    async def _cluster(self, batch: Batch) -> None:
        """Clustering can take long, so it runs beside the live clauses. Nothing else touches a closed transcript."""
        tenure, endings = batch.tenure, batch.items
        if not self._holds(tenure):
            return
        results = await asyncio.to_thread(lambda: [end.transcript.close(end.reason, end.place) for end in endings])
        async with self._lock:
            if self._holds(tenure):
                published = [
                    end.dialog.publish_chains(end, result) for end, result in zip(endings, results, strict=True)
                ]
                await self._outbox.post(self.app.store.partitions, [m for messages in published for m in messages])
                tenure.closing.difference_update(ending.place for ending in endings)

    async def _ring_alarms(self) -> None:
        async with self._lock:
            if (tenure := self._tenure) and self._holds(tenure):
                partitions, topic = self.app.store.partitions, self._settings.input_topic
                messages = [
                    message
                    for number, partition in partitions.items()
                    for message in partition.ring_alarms(time.time(), tenure.committed[TopicPartition(topic, number)])
                ]
                await self._outbox.post(partitions, messages)

    async def _commit(self) -> None:
        if (tenure := self._tenure) and self._holds(tenure):
            await self._measure(tenure)
            await self._commit_delivered(tenure)

    async def _commit_delivered(self, tenure: Tenure) -> None:
        if offsets := tenure.committable():
            await self._outbox.flush()
            try:
                await self.app.commit_offsets(offsets)
            except KafkaError as error:  # the records will be read again, or a later commit covers them
                log.warning("could not commit: %s", error)
            else:
                tenure.committed.update(offsets)

    async def _measure(self, tenure: Tenure) -> None:
        for tp, lag in self.app.lags(tenure.committed).items():
            metrics.LAG.labels(*tp).set(lag)
        async with self._lock:
            metrics.OPEN_DIALOGS.set(sum(partition.open_dialogs for partition in self.app.store.partitions.values()))

    async def _take_over(self) -> None:
        rebalance, inputs = self.app.rebalancing_count, self.app.assigned_inputs()
        try:
            tenure = Tenure(rebalance, await self.app.rewind(inputs))
        except (KafkaError, AssertionError) as error:  # as when the next rebalance has begun
            log.warning("could not find the committed offsets: %s", error)
            return await asyncio.sleep(0.5)
        if self.app.is_recovered and rebalance == self.app.rebalancing_count and not self._stopping:
            numbers = sorted(tp.partition for tp in inputs if tp.topic == self._settings.input_topic)
            if numbers != sorted(self.app.store.partitions):
                raise CorefError("the input and journal topics no longer have the same number of partitions")
            self._tenure = tenure
            metrics.REBALANCES.inc()
            log.info("serving partitions %s", numbers)
        return None

    async def _hand_over(self, *_: Any, **__: Any) -> None:
        """Finish the batch in hand and commit, before a rebalance or a stop."""
        tenure, self._tenure = self._tenure, None
        async with self._lock:
            await self._outbox.settle()
            metrics.LAG.clear()
            if tenure:
                tenure.wants_more.set()
                await asyncio.wait([asyncio.create_task(self._commit_delivered(tenure))], timeout=_LAST_COMMIT_SECONDS)

    def _holds(self, tenure: Tenure) -> bool:
        return tenure is self._tenure and tenure.rebalance == self.app.rebalancing_count

    def _note_progress(self) -> None:
        self._progress_at = time.monotonic()

    def _add_agent(self, name: str, work: Callable[[Batch], Awaitable[None]]) -> Any:
        async def agent(batches: AsyncIterable[Batch]) -> None:
            try:
                async for batch in batches:
                    await work(batch)
            except Exception as error:  # Faust would restart the agent and go on without the batch
                self._fail(error)

        return self.app.agent(self.app.channel(), name=name)(agent)

    def _fail(self, error: BaseException) -> None:
        self._stopping, self._tenure = True, None
        if not self._failure.done():
            self._failure.set_exception(error)


async def _repeat(work: Callable[[], Awaitable[None]], pause: float) -> None:
    while True:
        await work()
        await asyncio.sleep(pause)
