"""Everything that depends on the insides of Faust and aiokafka, which is why both are pinned.

Faust runs the consumer group, assigns each input partition together with its changelog partition, recovers the table
and hosts the agents. Its own way of handing records to an agent is left out: around a rebalance it acknowledges
records that it skips. `Inbox` and `Outbox` carry the records, and only `commit_offsets` commits.
"""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from faust.stores import memory
from faust.transport.drivers import aiokafka as kafka
from faust.types import TP

from stream_coref.errors import CorefError
from stream_coref.service.journal import Change
from stream_coref.service.partition import Partition
from stream_coref.service.settings import WorkerSettings

T = TypeVar("T")
Records = dict[TopicPartition, list[ConsumerRecord]]

_POLL_MS = 200


class JournalStore(memory.Store):  # type: ignore[type-arg]
    """The table's storage: a `Partition` for each one that is assigned."""

    def __init__(self, app: "App", table: Any, new_partition: Callable[[], Partition]) -> None:
        super().__init__("memory://", app, table)
        self.partitions: dict[int, Partition] = {}
        self._new_partition = new_partition

    async def on_rebalance(self, assigned: set[TP], *_: Any, **__: Any) -> None:
        numbers = [tp.partition for tp in assigned if tp.topic == self.table.changelog_topic.get_topic_name()]
        self.partitions = {number: self.partitions.get(number) or self._new_partition() for number in numbers}

    def persisted_offset(self, tp: TP) -> int:
        return self.partitions[tp.partition].journal.position

    def apply_changelog_batch(self, *_: Any, **__: Any) -> None:
        """The consumer has applied these already."""


class _ConsumerThread(kafka.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: kafka.Transport) -> AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        consumer._fetch_max_wait_ms = _POLL_MS  # each step of a recovery queues behind a waiting fetch
        return consumer


class _Consumer(kafka.Consumer):
    app: "App"

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would complain that it fetches no input."""

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        """Faust's fetcher, kept to the changelog. Rows go straight to the store; Faust only learns how far it got."""
        app = self.app
        wanted = [TopicPartition(*tp) for tp in active_partitions or () if self._is_changelog_tp(tp)]
        if app.is_recovered or not wanted:
            await asyncio.sleep(_POLL_MS / 1000)
            return {}
        fetched = await app.fetch(wanted)
        if app.is_recovered:
            return {}
        for tp, records in fetched.items():
            if partition := app.store.partitions.get(tp.partition):
                for record in records:
                    partition.recover(record.offset, Change(record.key or b"", record.value, record.headers))
                app.on_progress()
        # Kafka can remove a partition's last records, so its position says more than its last record does.
        return {
            TP(*tp): [ConsumerRecord(tp.topic, tp.partition, position - 1, 0, 0, b"", None, None, 0, 0, ())]
            for tp, position in app.positions(wanted).items()
            if position > 0
        }


class _Transport(kafka.Transport):
    Consumer = _Consumer


class App(faust.App):
    def __init__(
        self, settings: WorkerSettings, new_partition: Callable[[], Partition], on_progress: Callable[[], None]
    ) -> None:
        client = settings.client_options()
        super().__init__(
            settings.name,
            broker=[f"kafka://{server}" for server in client["bootstrap_servers"]],
            broker_credentials=_credentials(client),
            broker_client_id="stream-coref",
            broker_session_timeout=settings.session_seconds,
            broker_heartbeat_interval=min(1.0, settings.session_seconds / 4),
            consumer_auto_offset_reset="earliest",
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.on_progress = on_progress
        self._assigned_in = self._recovered_in = -1  # counts of rebalances
        table = self.Table("journal", key_type=bytes, value_type=bytes)
        self.store = table._data = JournalStore(self, table, new_partition)  # type: ignore[attr-defined]
        self._inputs = self.topic(*filter(None, [settings.input_topic, settings.source_topic]), acks=False)
        self.topics.add(self._inputs)

    @property
    def is_recovered(self) -> bool:
        """Whether the table is up to date for the present assignment."""
        return self._recovered_in == self.rebalancing_count

    @property
    def client(self) -> AIOKafkaConsumer:
        """It lives in the consumer's thread, where heartbeats go on while the model runs."""
        return self.consumer._thread._consumer  # type: ignore[attr-defined]

    async def run_until_crash(self) -> None:
        starting = asyncio.create_task(self.start())  # it lasts until the first recovery is over
        while not self.crashed:
            if starting.done():
                starting.result()
            await asyncio.sleep(_POLL_MS / 1000)
        raise self.crash_reason or CorefError("Faust crashed")

    def assigned_inputs(self) -> list[TopicPartition]:
        return [tp for tp in self.client.assignment() if tp.topic in self._inputs.topics]

    def positions(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
        assignment = self.client._subscription.subscription.assignment
        states = {tp: assignment.state_value(tp) for tp in partitions}
        return {tp: state.position for tp, state in states.items() if state and state.has_valid_position}

    async def fetch(self, partitions: list[TopicPartition]) -> Records:
        records: Records = await self._in_thread(self.client.getmany(*partitions, timeout_ms=_POLL_MS))
        return records

    async def poll_for_nothing(self) -> None:
        """Once recovered, aiokafka has nothing to fetch. But it leaves the group unless it is polled."""

        async def poll() -> None:
            if self.is_recovered:  # no rebalance can begin between this and the pause, which lasts until the next
                self.client.pause(*self.client.assignment())
                await self.client.getmany()

        await self._in_thread(poll())

    async def committed_offsets(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        return {tp: await self._in_thread(self.client.committed(tp)) or 0 for tp in partitions}

    async def commit_offsets(self, offsets: dict[TopicPartition, int]) -> None:
        await self._in_thread(self.client.commit(offsets))

    async def _in_thread(self, call: Coroutine[Any, Any, T]) -> T:
        loop = self.consumer._thread.thread_loop  # type: ignore[attr-defined]
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, loop))

    async def _on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        await super()._on_partitions_assigned(assigned, generation_id)
        self._assigned_in = self.rebalancing_count

    def on_rebalance_end(self) -> None:
        """Faust also calls this when a recovery is overtaken by the next rebalance."""
        super().on_rebalance_end()
        self._recovered_in = self._assigned_in

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker, self)

    def _create_directories(self) -> None:
        """Nothing is kept on disk."""


def _credentials(client: dict[str, Any]) -> faust.auth.Credentials | None:
    if "sasl_mechanism" in client:
        return faust.SASLCredentials(
            username=client["sasl_plain_username"],
            password=client["sasl_plain_password"],
            mechanism=client["sasl_mechanism"],
            ssl_context=client["ssl_context"],
        )
    return faust.SSLCredentials(client["ssl_context"]) if client["ssl_context"] else None
