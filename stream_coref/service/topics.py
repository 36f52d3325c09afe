"""Creates the topics that are missing, and checks the ones that exist."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, NoError, TopicAlreadyExistsError, for_code
from confluent_kafka import KafkaException

from stream_coref.errors import CorefError
from stream_coref.service.settings import PREFIX, KafkaSettings

_MESSAGE_BYTES = 1_000_000
_HOUR_MS = 3_600_000

log = logging.getLogger(__name__)


@contextmanager
def explaining_failure(settings: KafkaSettings) -> Iterator[None]:
    try:
        yield
    except (KafkaError, KafkaException) as error:
        raise CorefError(
            f"Kafka at {settings.bootstrap_servers} ({settings.security_protocol}): {error}. "
            f"Check that it runs, and {PREFIX}BOOTSTRAP_SERVERS and the security settings"
        ) from None


async def prepare_topics(settings: KafkaSettings) -> int:
    """Returns the number of input partitions."""
    admin = AIOKafkaAdminClient(**settings.client_options())
    try:
        await admin.start()
        existing = set(await admin.list_topics())
        if settings.source_topic and settings.source_topic not in existing:
            raise CorefError(f"{PREFIX}SOURCE_TOPIC: there is no topic {settings.source_topic}")
        await _create(admin, settings, {settings.input_topic} - existing, settings.partitions)
        partitions = await _count_partitions(admin, settings.input_topic)
        others = {settings.output_topic, settings.dead_letter_topic, settings.journal_topic}
        await _create(admin, settings, others - existing, partitions)
        counts = {topic: await _count_partitions(admin, topic) for topic in others}
        if counts[settings.journal_topic] != partitions:
            raise CorefError(
                f"{settings.input_topic} has {partitions} partitions but {settings.journal_topic} has "
                f"{counts[settings.journal_topic]}; open dialogs would be lost, so start again under a new {PREFIX}NAME"
            )
        for topic in sorted(existing & {settings.input_topic, *others}):
            await _check(admin, topic, is_journal=topic == settings.journal_topic)
        return partitions
    finally:
        await admin.close()


async def _create(admin: AIOKafkaAdminClient, settings: KafkaSettings, topics: set[str], partitions: int) -> None:
    retention_ms = int(settings.retention_seconds * 1000)
    plain = {
        "cleanup.policy": "delete",
        "retention.ms": retention_ms,
        "segment.ms": min(retention_ms, _HOUR_MS),  # Kafka deletes only whole segments
        "max.message.bytes": 1 << 20,
    }
    journal = {**plain, "cleanup.policy": "compact,delete", "segment.ms": 600_000, "max.compaction.lag.ms": _HOUR_MS}
    for topic in sorted(topics):
        replicas = settings.replication_factor or min(3, len((await admin.describe_cluster())["brokers"]))
        config = {**(journal if topic == settings.journal_topic else plain), "min.insync.replicas": replicas // 2 + 1}
        new = NewTopic(topic, partitions, replicas, topic_configs={name: str(value) for name, value in config.items()})
        ((_, code, detail),) = (await admin.create_topics([new])).topic_errors
        if for_code(code) not in (NoError, TopicAlreadyExistsError):
            raise CorefError(f"cannot create the topic {topic}: {detail or for_code(code).__name__}")


async def _count_partitions(admin: AIOKafkaAdminClient, topic: str) -> int:
    for _ in range(150):  # a new topic takes a moment to reach every broker
        (described,) = await admin.describe_topics([topic])
        if described["partitions"]:
            return len(described["partitions"])
        await asyncio.sleep(0.2)
    raise CorefError(f"cannot read the topic {topic}: {for_code(described['error_code']).__name__}")


async def _check(admin: AIOKafkaAdminClient, topic: str, *, is_journal: bool) -> None:
    (response,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
    config = {name: value for name, value, *_ in response.resources[0][4]}
    if not config:  # the account may not describe configs
        return
    if is_journal != ("compact" in config["cleanup.policy"]):
        raise CorefError(f"the topic {topic} needs cleanup.policy={'compact,delete' if is_journal else 'delete'}")
    if int(config["max.message.bytes"]) < _MESSAGE_BYTES:
        raise CorefError(f"the topic {topic} needs max.message.bytes of at least {_MESSAGE_BYTES}")
    if config["retention.ms"] == "-1":
        log.warning("the topic %s keeps transcripts for ever; give it a retention.ms", topic)
