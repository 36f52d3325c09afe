"""The Faust app's work: decide, journal, publish, commit, always in that order.

    poll -> resolver agent: links, clauses, dead letters -> end-of-dialog agent: chains        alarms    commits

A crash between any two steps only repeats work, since a journalled decision is never made again. Nothing fences a
worker that was frozen, so decisions also depend on nothing but the input log. Any failure to deliver ends the process.

One thread does all work on the partitions, in order, while the event loop sends what earlier work brought about.
"""

import asyncio
import heapq
import logging
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from stream_coref.errors import CorefError
from stream_coref.service import metrics
from stream_coref.service.dialog import Ending
from stream_coref.service.driver import App
from stream_coref.service.intake import Intake
from stream_coref.service.messages import Arrival, Message, Place
from stream_coref.service.outbox import Outbox, Parcel, pack
from stream_coref.service.partition import Partition
from stream_coref.service.resolving import Tools
from stream_coref.service.settings import WorkerSettings

_BATCH_RECORDS = 64
_FEW_RECORDS = 32
_ALARM_SECONDS = 0.1
_COMMIT_SECONDS = 1.0
_LAST_COMMIT_SECONDS = 5.0

log = logging.getLogger(__name__)


class Step(NamedTuple):
    messages: Sequence[Message]
    records: Sequence[ConsumerRecord] = ()  # that it handled
    ended: Sequence[Ending] = ()  # dialogs that now await their chains
    closed: Sequence[Ending] = ()  # those whose chains are among the messages


@dataclass(eq=False)
class Tenure:
    """The time between a recovery and the next rebalance. Work that belongs to an earlier one is dropped."""

    rebalance: int
    committed: dict[TopicPartition, int]
    handled: dict[TopicPartition, int] = field(default_factory=dict)  # the next offset of each partition
    closing: set[Place] = field(default_factory=set)  # records whose chains are not out yet
    last_step: asyncio.Future[None] | None = None  # of those that handle records
    wants_more: asyncio.Event = field(default_factory=asyncio.Event)

    def note(self, step: Step) -> None:
        self.closing.update(ending.place for ending in step.ended)
        self.closing.difference_update(ending.place for ending in step.closed)
        self.handled.update({TopicPartition(r.topic, r.partition): r.offset + 1 for r in step.records})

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
        self._decider = ThreadPoolExecutor(1)
        self._ended: asyncio.Queue[Batch] = asyncio.Queue()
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
            _repeat(self._pass_on_ended, 0),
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
        """The oldest first. A few records go out one by one, for latency, and a backlog together, which costs less."""
        tenure, records = batch.tenure, list(heapq.merge(*batch.items.values(), key=attrgetter("timestamp")))
        for some in [records] if len(records) > _FEW_RECORDS else [[record] for record in records]:
            before_last, tenure.last_step = tenure.last_step, self._take_step(tenure, partial(self._decide, some))
        if before_last:
            await before_last  # the next fetch overlaps the last step, so the thread need not wait for it
        await self._outbox.wait_for_room()
        tenure.wants_more.set()

    def _decide(self, records: list[ConsumerRecord]) -> Step:
        messages, endings = [], []
        for record in records:
            read = self._intake.read(record, time.time())
            if isinstance(read, Arrival):
                place = Place(record.topic, record.partition, record.offset)
                read, ending = self.app.store.partitions[record.partition].handle(read, place)
                endings += [ending] if ending else []
            messages += read
            self._note_progress()
        return Step(messages, records, endings)

    async def _cluster(self, batch: Batch) -> None:
        """Clustering can take long, so it runs beside the live clauses. Nothing else touches a closed transcript."""
        tenure, endings = batch.tenure, batch.items
        if not self._holds(tenure):
            return
        results = await asyncio.to_thread(lambda: [end.transcript.close(end.reason, end.place) for end in endings])

        def publish() -> Step:
            published = [end.dialog.publish_chains(end, result) for end, result in zip(endings, results, strict=True)]
            return Step([message for messages in published for message in messages], closed=endings)

        await self._take_step(tenure, publish)

    async def _ring_alarms(self) -> None:
        def ring(committed: dict[TopicPartition, int]) -> Step:
            messages = []
            for number, partition in self.app.store.partitions.items():
                offset = committed[TopicPartition(self._settings.input_topic, number)]
                messages += partition.ring_alarms(time.time(), offset)
            return Step(messages)

        if tenure := self._tenure:
            await self._take_step(tenure, partial(ring, tenure.committed))

    def _take_step(self, tenure: Tenure, work: Callable[[], Step]) -> asyncio.Future[None]:
        """Queue `work` for the thread. It is dropped if the tenure is over by its turn, and otherwise posted."""
        loop = asyncio.get_running_loop()

        def take() -> None:
            if not self._holds(tenure):
                return
            try:
                step = work()
                parcel = pack(self.app.store.partitions, step.messages, [record.timestamp for record in step.records])
            except Exception as error:
                self._stopping, self._tenure = True, None  # at once, or the next step would go on past these records
                loop.call_soon_threadsafe(self._fail, error)
            else:
                loop.call_soon_threadsafe(self._post, tenure, step, parcel)

        return loop.run_in_executor(self._decider, take)

    def _post(self, tenure: Tenure, step: Step, parcel: Parcel) -> None:
        self._outbox.post(parcel)
        tenure.note(step)
        if step.ended:
            self._ended.put_nowait(Batch(tenure, step.ended))

    async def _pass_on_ended(self) -> None:
        await self._end_of_dialog.channel.put(await self._ended.get())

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
        await self._take_step(tenure, self._count_dialogs)

    def _count_dialogs(self) -> Step:
        metrics.OPEN_DIALOGS.set(sum(partition.open_dialogs for partition in self.app.store.partitions.values()))
        return Step([])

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
        """Finish the step in hand and commit, before a rebalance or a stop."""
        tenure, self._tenure = self._tenure, None
        await asyncio.get_running_loop().run_in_executor(self._decider, lambda: None)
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
