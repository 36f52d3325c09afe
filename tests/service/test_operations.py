"""Settings, topics, health, logs, and recovery from what Kafka does to a changelog."""

import json
import logging
import signal
import sys
import time

import msgpack
import psutil
import pytest
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions

from stream_coref.errors import CorefError
from stream_coref.service.logs import JsonFormatter
from stream_coref.service.settings import WorkerSettings
from tests.service.calls import interleave, lamp_call, make_calls
from tests.service.cluster import Cluster, configure, library_output, wait_until
from tests.support import ROOT


@pytest.fixture(scope="module")
def admin(broker):
    return AdminClient({"bootstrap.servers": broker})


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"IDLE_SECONDS": "soon"}, "STREAM_COREF_IDLE_SECONDS: Input should be a valid number"),
        ({"BOOTSTRAP_SERVERS": "kafka://host:9092"}, "STREAM_COREF_BOOTSTRAP_SERVERS"),
        ({"NAME": "a b"}, "^STREAM_COREF_NAME: [^;]*$"),
        ({"FIELDS": "text=said"}, "fields.*must be a JSON object"),
        ({"SASL_USERNAME": "me", "SASL_PASSWORD": "plugh"}, "need STREAM_COREF_SECURITY_PROTOCOL=SASL_SSL"),
        ({"SECURITY_PROTOCOL": "SASL_SSL"}, "needs STREAM_COREF_SASL_USERNAME"),
        ({"OUTPUT_TOPIC": "stream-coref.input"}, "must all differ"),
        ({"RETENTION_SECONDS": "60"}, "must exceed STREAM_COREF_IDLE_SECONDS"),
    ],
)
def test_bad_settings_are_named(monkeypatch, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(f"STREAM_COREF_{name}", value)
    with pytest.raises(CorefError, match=message) as raised:
        WorkerSettings.read()
    assert "plugh" not in str(raised.value)


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs" / "operations.md").read_text()
    assert [name for name in WorkerSettings.model_fields if f"`{name.upper()}`" not in manual] == []


def test_logs_leave_out_the_message_of_an_exception():
    try:
        raise KeyError("xyzzy")
    except KeyError as error:
        record = logging.LogRecord("faust", logging.ERROR, "", 0, "crashed: %r\n<xyzzy>", (error,), sys.exc_info())
    line = JsonFormatter().format(record)
    assert "xyzzy" not in line
    assert json.loads(line)["error"] == "KeyError"


def test_the_worker_listens_on_loopback_alone_and_shows_no_table(service):
    (worker,) = service.workers
    connections = psutil.Process(worker.process.pid).net_connections()
    assert [tuple(c.laddr) for c in connections if c.status == psutil.CONN_LISTEN] == [("127.0.0.1", worker.port)]
    assert [path for path in ("/live", "/ready", "/table/", "/router/") if worker.get(path) is None] == [
        "/table/",
        "/router/",
    ]


def test_metrics_follow_the_work(service):
    (worker,) = service.workers
    names = ["clauses_total", "links_total", "latency_seconds_count", "open_dialogs"]
    service.send(*lamp_call("counted")[:-1])
    wait_until(lambda: all(worker.metric(f"stream_coref_{name}") > 0 for name in names), "the metrics")
    assert f'stream_coref_lag_records{{partition="0",topic="{service.kafka.input_topic}"}}' in worker.get("/metrics")


def test_lag_shows_a_backlog_until_it_is_worked_off(cluster):
    cluster.send(*interleave(make_calls(40, 30)))
    worker = cluster.start_worker()
    wait_until(lambda: worker.metric("stream_coref_lag_records") > 0, "the lag")
    wait_until(lambda: cluster.count("chains") == 40 and not worker.metric("stream_coref_lag_records"), "its end")


def test_every_topic_has_a_finite_retention(service, admin):
    kafka = service.kafka
    topics = [kafka.input_topic, kafka.output_topic, kafka.dead_letter_topic, kafka.journal_topic]
    for future in admin.describe_configs([ConfigResource("topic", topic) for topic in topics]).values():
        assert future.result()["retention.ms"].value == "604800000"
        assert "delete" in future.result()["cleanup.policy"].value


def test_topics_that_would_lose_state_are_refused(cluster, admin):
    configure(admin, cluster.kafka.journal_topic, cleanup_policy="delete")
    assert "needs cleanup.policy=compact,delete" in cluster.run("serve").stderr
    admin.create_partitions([NewPartitions(cluster.kafka.input_topic, 5)])[cluster.kafka.input_topic].result()
    assert "has 5 partitions" in cluster.run("serve").stderr


@pytest.mark.parametrize("topic", ["journal_topic", "output_topic"])
def test_a_worker_that_cannot_write_exits_and_loses_nothing(cluster, admin, resolver, topic):
    worker = cluster.start_worker()
    configure(admin, getattr(cluster.kafka, topic), max_message_bytes=100)
    cluster.send(*lamp_call("call"))
    assert worker.process.wait(180) == 1
    assert not cluster.events()
    assert "too large" in worker.log.read_text()
    configure(admin, getattr(cluster.kafka, topic), max_message_bytes=1 << 20)
    cluster.start_worker()
    cluster.assert_output(library_output(resolver, lamp_call("call")))


def test_recovery_from_a_changelog_that_was_compacted_or_emptied(broker, admin, resolver, tmp_path):
    with Cluster(broker, tmp_path, partitions=2, remember_seconds=0.1) as cluster:
        topic, calls = cluster.kafka.journal_topic, [lamp_call(name) for name in ("open", "a", "b", "c", "d", "e")]
        journal, worker = cluster.reader(topic), cluster.start_worker()
        cluster.send(*calls[0][:2], *(event for call in calls[1:] for event in call))

        def live_rows():
            return [record for record in {r.key(): r for r in journal.all()}.values() if record.value()]

        wait_until(lambda: len(cluster.events(type="chains")) == 5 and len(live_rows()) == 2, "the sweep")
        assert worker.stop(signal.SIGTERM) == 0
        configure(admin, topic, max_compaction_lag_ms=1, delete_retention_ms=1, min_cleanable_dirty_ratio=0)
        home, nudge = live_rows()[0].partition(), msgpack.packb(["nobody", 0, 0, 0])
        (emptied,) = admin.delete_records([TopicPartition(topic, 1 - home, OFFSET_END)]).values()
        assert emptied.result().low_watermark > 0

        def is_compacted():
            cluster.send(None, topic=topic, partition=home, key=nudge)  # Kafka ends a segment only on a write
            time.sleep(1)
            reader = cluster.reader(topic)
            wait_until(lambda: reader.poll(1), "the rows")
            return len({record.key() for record in reader.records} - {nudge}) == 2

        wait_until(is_compacted, "the tombstones to go")
        cluster.start_worker()
        cluster.send(*calls[0][2:], *lamp_call("a"))
        cluster.assert_output(library_output(resolver, calls[0]))
