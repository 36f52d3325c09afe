"""Real worker processes on topics of their own, with a producer and consumers: for tests, chaos and benchmarks."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
import uuid
from collections import Counter
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource
from prometheus_client.parser import text_string_to_metric_families

from stream_coref import wire
from stream_coref.events import parse_input
from stream_coref.service.settings import KafkaSettings
from stream_coref.service.topics import prepare_topics
from tests.broker import free_port

COMMAND = [sys.executable, "-m", "stream_coref"]
PATIENCE = 180


def wait_until(condition, what, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def library_output(resolver, inputs):
    """What the library makes of the same input: each event's bytes by its id."""
    stream = resolver.stream()
    return {event.id: wire.encode_event(event) for fields in inputs for event in stream.feed(parse_input(fields))}


def configure(admin, topic, **config):
    entries = [
        ConfigEntry(name.replace("_", "."), str(value), incremental_operation=AlterConfigOpType.SET)
        for name, value in config.items()
    ]
    (done,) = admin.incremental_alter_configs([ConfigResource("topic", topic, incremental_configs=entries)]).values()
    done.result()


class Worker:
    def __init__(self, environment, log, command=(*COMMAND, "serve")):
        self.port = free_port()
        self.log = log
        with log.open("w") as file:
            environment = {**environment, "STREAM_COREF_HTTP_PORT": str(self.port)}
            self.process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)

    def get(self, path):
        """The page, or None if it is refused."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.read().decode()
        except OSError:
            return None

    def is_ready(self):
        assert self.process.poll() is None, f"the worker exited:\n{self.log.read_text()}"
        return self.get("/ready") is not None

    def metric(self, name):
        families = text_string_to_metric_families(self.get("/metrics") or "")
        return sum(sample.value for family in families for sample in family.samples if sample.name == name)

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)


class Reader:
    """Follows one topic from its beginning."""

    def __init__(self, address, topic, partitions):
        self.records = []
        self._consumer = Consumer(
            {"bootstrap.servers": address, "group.id": "unused", "enable.auto.commit": False, "log_level": 0}
        )
        self._consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in range(partitions)])

    def poll(self, timeout=0):
        """The records that are new."""
        first = self._consumer.poll(timeout)
        new = [r for r in [first, *self._consumer.consume(100_000, 0)] if r is not None and not r.error()]
        self.records += new
        return new

    def all(self):
        self.poll()
        return self.records

    def is_at_end(self):
        positions = self._consumer.position(self._consumer.assignment())
        return all(max(tp.offset, 0) >= self._consumer.get_watermark_offsets(tp)[1] for tp in positions)

    def close(self):
        self._consumer.close()


class Cluster:
    """`settings` go to every worker, by their lower-case names."""

    def __init__(self, address, folder, partitions=4, **settings):
        self.address = address
        self.folder = Path(folder)
        self.kafka = KafkaSettings(bootstrap_servers=address, name=f"t{uuid.uuid4().hex[:8]}", partitions=partitions)
        self.settings = {"bootstrap_servers": address, "name": self.kafka.name, **settings}
        self.workers = []
        self.copies = {}  # by event id, in order of first arrival
        self._counts = Counter()
        self._readers = []
        asyncio.run(prepare_topics(self.kafka))
        self.producer = Producer(
            {
                "bootstrap.servers": address,
                "partitioner": "murmur2_random",
                "enable.idempotence": True,
                "linger.ms": 0,
                "queue.buffering.max.messages": 1_000_000,
                "socket.nagle.disable": True,
                "log_level": 0,
            }
        )
        self.output = self.reader(self.kafka.output_topic)
        self.dead_letters = self.reader(self.kafka.dead_letter_topic)

    def reader(self, topic):
        self._readers.append(Reader(self.address, topic, self.kafka.partitions))
        return self._readers[-1]

    def environment(self, **settings):
        variables = {f"STREAM_COREF_{k.upper()}": str(v) for k, v in {**self.settings, **settings}.items()}
        return {**os.environ, **variables}

    def start_worker(self, *, wait=True, **settings):
        worker = Worker(self.environment(**settings), self.folder / f"{self.kafka.name}-{len(self.workers)}.log")
        self.workers.append(worker)
        if wait:
            wait_until(worker.is_ready, "the worker")
        return worker

    def run(self, *arguments, input=None, **settings):
        """Run a `stream-coref` command against these topics."""
        environment = self.environment(**settings)
        return subprocess.run(
            [*COMMAND, *arguments], env=environment, input=input, capture_output=True, text=True, timeout=PATIENCE
        )

    def produce(self, event, **options):
        options = {"topic": self.kafka.input_topic, **options}
        if isinstance(event, dict):
            options.setdefault("key", event["dialog_id"])
        self.producer.produce(value=json.dumps(event) if isinstance(event, dict) else event, **options)

    def send(self, *events, **options):
        for event in events:
            self.produce(event, **options)
        assert self.producer.flush(PATIENCE) == 0

    def collect(self):
        for record in self.output.poll():
            event = wire.decode(record.value())
            if event["id"] not in self.copies:
                self._counts.update([event["type"], event.get("reason")])
            self.copies.setdefault(event["id"], []).append(record.value())
        return self.copies

    def count(self, type_or_reason):
        self.collect()
        return self._counts[type_or_reason]

    def events(self, dialog_id=None, type=None):
        """The output so far, without repeats."""
        events = (wire.decode(copies[0]) for copies in self.collect().values())
        return [e for e in events if dialog_id in (None, e["dialog_id"]) and type in (None, e["type"])]

    def wait_for(self, dialog_id, type="chains"):
        return wait_until(lambda: self.events(dialog_id, type), f"{type} of {dialog_id}")

    def assert_output(self, expected):
        """Every copy of every event of these dialogs has the expected bytes, and there are no others."""
        wait_until(lambda: expected.keys() <= self.collect().keys(), "the output")
        dialogs = {json.loads(value)["dialog_id"] for value in expected.values()}
        found = {id: set(copies) for id, copies in self.copies.items() if json.loads(copies[0])["dialog_id"] in dialogs}
        assert found == {id: {value} for id, value in expected.items()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.stop()
        for reader in self._readers:
            reader.close()
