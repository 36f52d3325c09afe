"""The Faust app's work: decide, journal, publish, commit, always in that order.

    resolver agent: links, clauses, dead letters -> end-of-dialog agent: chains        alarms    commits

A crash between any two steps only repeats work, since a journalled decision is never made again. Nothing fences a
worker that was frozen, so decisions also depend on nothing but the input log. Any failure to deliver ends the process.

All work on the partitions runs on the event loop, in steps that nothing interrupts. Heartbeats, health checks and
the traffic with Kafka have threads of their own, and go on meanwhile.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from stream_coref.errors import CorefError
from stream_coref.service import metrics
from stream_coref.service.dialog import Ending
from stream_coref.service.driver import App
from stream_coref.service.inbox import BATCH_RECORDS, Inbox
from stream_coref.service.intake import Intake
from stream_coref.service.messages import Arrival, InputRecord
from stream_coref.service.outbox import Outbox
from stream_coref.service.partition import Partition
from stream_coref.service.resolving import Tools
from stream_coref.service.settings import WorkerSettings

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
    endings: list[Ending] = field(default_factory=list)  # whose chains are not out yet

    def committable(self) -> dict[TopicPartition, int]:
        offsets = dict(self.handled)
        for place in (ending.place for ending in self.endings):
            tp = TopicPartition(place.topic, place.partition)
            offsets[tp] = min(offsets[tp], place.offset)
        return {tp: offset for tp, offset in offsets.items() if offset > self.committed[tp]}


class Worker:
    def __init__(self, settings: WorkerSettings, tools: Tools, partitions: int) -> None:
        self._failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.app = app = App(settings, lambda: Partition(settings, tools, time.time()), self._note_progress)
        self._settings = settings
        self._intake = Intake(settings, partitions)
        self._outbox = Outbox(settings)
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
            _repeat(self._stay_in_group, _COMMIT_SECONDS),
            _repeat(self._take_over, _ALARM_SECONDS),
            _repeat(self._ring_alarms, _ALARM_SECONDS),
            _repeat(self._commit, _COMMIT_SECONDS),
        )

    async def stop(self) -> None:
        self._stopping = True
        await self._hand_over()
        await self.app.stop()

    async def _resolve(self, tenure: Tenure) -> None:
        with closing(Inbox(self._settings, tenure.committed)) as inbox:
            while self._holds(tenure):
                for records in _split_into_steps(await inbox.fetch()):
                    if self._holds(tenure) and (endings := self._decide(tenure, records)):
                        tenure.endings += endings
                        await self._end_of_dialog.channel.put(tenure)
                    await self._outbox.wait_for_room()
                    await asyncio.sleep(0)
                self._note_progress()

    def _decide(self, tenure: Tenure, records: list[InputRecord]) -> list[Ending]:
        partitions, messages, endings = self.app.store.partitions, [], []
        for record in records:
            read = self._intake.read(record, time.time())
            if isinstance(read, Arrival):
                read, ending = partitions[record.place.partition].handle(read, record.place)
                endings += [ending] if ending else []
            messages += read
            self._note_progress()
        self._outbox.post(partitions, messages, [record.timestamp for record in records])
        tenure.handled.update({TopicPartition(*place[:2]): place.offset + 1 for place, *_ in records})
        return endings

    async def _cluster(self, tenure: Tenure) -> None:
        """Clustering can take long, so it runs beside the live clauses. Nothing else touches a closed transcript."""
        endings = tenure.endings.copy()
        if not endings or not self._holds(tenure):
            return
        results = await asyncio.to_thread(lambda: [end.transcript.close(end.reason, end.place) for end in endings])
        if self._holds(tenure):
            published = [end.dialog.publish_chains(end, result) for end, result in zip(endings, results, strict=True)]
            self._outbox.post(self.app.store.partitions, [message for some in published for message in some], [])
            del tenure.endings[: len(endings)]

    async def _ring_alarms(self) -> None:
        if (tenure := self._tenure) and self._holds(tenure):
            partitions, messages = self.app.store.partitions, []
            for number, partition in partitions.items():
                offset = tenure.committed[TopicPartition(self._settings.input_topic, number)]
                messages += partition.ring_alarms(time.time(), offset)
            self._outbox.post(partitions, messages, [])
            await self._outbox.wait_for_room()

    async def _commit(self) -> None:
        if (tenure := self._tenure) and self._holds(tenure):
            metrics.OPEN_DIALOGS.set(sum(partition.open_dialogs for partition in self.app.store.partitions.values()))
            await self._commit_delivered(tenure)

    async def _commit_delivered(self, tenure: Tenure) -> None:
        offsets = tenure.committable()
        await self._outbox.flush()  # even with nothing to commit: a time-out may have failed to go out
        try:
            if offsets:
                await self.app.commit_offsets(offsets)
        except KafkaError as error:  # the records will be read again, or a later commit covers them
            log.warning("could not commit: %s", error)
        else:
            tenure.committed.update(offsets)

    async def _stay_in_group(self) -> None:
        if self.is_ready():
            await self.app.poll_for_nothing()

    async def _take_over(self) -> None:
        if self._tenure or self._stopping or not self.app.is_recovered:
            return
        rebalance, inputs = self.app.rebalancing_count, self.app.assigned_inputs()
        try:
            committed = await self.app.committed_offsets(inputs)
        except KafkaError as error:  # as when the next rebalance has begun
            log.warning("could not find the committed offsets: %s", error)
            return
        if self.app.is_recovered and rebalance == self.app.rebalancing_count and not self._stopping:
            numbers = sorted(tp.partition for tp in inputs if tp.topic == self._settings.input_topic)
            if numbers != sorted(self.app.store.partitions):
                raise CorefError("the input and journal topics no longer have the same number of partitions")
            self._tenure = Tenure(rebalance, committed)
            metrics.REBALANCES.inc()
            log.info("serving partitions %s", numbers)
            await self._resolver.channel.put(self._tenure)

    async def _hand_over(self, *_: Any, **__: Any) -> None:
        """Commit what is done, before a rebalance or a stop."""
        tenure, self._tenure = self._tenure, None
        await self._outbox.settle()
        if tenure:
            await asyncio.wait([asyncio.create_task(self._commit_delivered(tenure))], timeout=_LAST_COMMIT_SECONDS)

    def _holds(self, tenure: Tenure) -> bool:
        return tenure is self._tenure and tenure.rebalance == self.app.rebalancing_count

    def _note_progress(self) -> None:
        self._progress_at = time.monotonic()

    def _add_agent(self, name: str, work: Callable[[Tenure], Awaitable[None]]) -> Any:
        async def agent(tenures: AsyncIterable[Tenure]) -> None:
            try:
                async for tenure in tenures:
                    await work(tenure)
            except Exception as error:  # Faust would restart the agent and go on as if the work were done
                self._stopping, self._tenure = True, None
                if not self._failure.done():
                    self._failure.set_exception(error)

        return self.app.agent(self.app.channel(), name=name)(agent)


def _split_into_steps(records: list[InputRecord]) -> list[list[InputRecord]]:
    """A few records go out one by one, for latency, and a backlog in batches, which costs less."""
    return [records] if len(records) == BATCH_RECORDS else [[record] for record in records]


async def _repeat(work: Callable[[], Awaitable[None]], pause: float) -> None:
    while True:
        await work()
        await asyncio.sleep(pause)
