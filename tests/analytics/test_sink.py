"""`stream-coref sink` as a process, between a real Kafka and a real PostgreSQL."""

import json
import subprocess
from random import Random

import msgpack
import psycopg
import pytest

from stream_coref.analytics.database import Database
from tests.analytics.commands import Topic, command, environment, wait_until
from tests.analytics.postgres import dump, query
from tests.analytics.samples import erased, kettle_call

BLOCKED = "SELECT backend_xid IS NOT NULL FROM pg_stat_activity WHERE wait_event = 'advisory'"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "sink.log"


@pytest.fixture
def url(url):
    Database(url).close()  # so that the tables can be watched from the start
    return url


def count(url, rows):
    return query(url, f"SELECT count(*) FROM coref.{rows}")[0][0]


def test_killed_mid_batch_and_restarted_it_leaves_the_rows_of_an_undisturbed_run(broker, postgres, url, log):
    topic = Topic(broker).create()
    calls = [kettle_call(f"call-{number}") for number in range(120)]
    topic.publish(event for call in calls for event in [*call[:4], *call[2:]])  # with repeats
    topic.publish(
        [erased("call-7"), *calls[7], *(event for number in range(12) for event in kettle_call(f"last-{number}"))]
    )

    def finish(url, *options):
        with topic.run("sink", *options, database_url=url, log=log) as sink:
            wait_until(lambda: count(url, "calls WHERE dialog_id LIKE 'last%' AND ended_at IS NOT NULL") == 12)
            sink.terminate()
            assert sink.wait(120) == 0
        return dump(url)

    undisturbed_url = postgres.create_database()
    Database(undisturbed_url).close()
    undisturbed = finish(undisturbed_url, "--group", f"{topic.name}.other")
    assert len(undisturbed["calls"]) == 119 + 12

    random, kills_mid_batch = Random(0), 0
    while kills_mid_batch < 2:
        waiting = sorted({row[0] for row in undisturbed["calls"]} - {row[0] for row in dump(url)["calls"]})
        with psycopg.connect(url) as obstacle:  # holds the sink at one dialog, with its transaction open
            obstacle.execute("SELECT coref.lock(%s)", [random.choice(waiting[: len(waiting) // 2])])
            with topic.run("sink", "--batch-size", 97, database_url=url, log=log) as sink:
                [(has_written,)] = wait_until(lambda: query(url, BLOCKED))
                sink.kill()
        kills_mid_batch += has_written
        wait_until(lambda: not query(url, "SELECT FROM pg_stat_activity WHERE application_name = 'stream-coref'"))
    assert 0 < count(url, "events") < len(undisturbed["events"])
    assert finish(url) == undisturbed


def test_it_outlasts_a_missing_topic_bad_records_and_an_outage_and_logs_no_text(broker, postgres, url, log):
    topic = Topic(broker)
    clause = kettle_call()[0]
    bad = [
        b"kettle",
        b"",
        None,
        b'["kettle"]',
        b"\x81kettle",
        *(
            json.dumps(clause | fault).encode()
            for fault in ({"version": 2}, {"type": ["kettle"]}, {"clause": "kettle"}, {"text": "kettle \ud800"})
        ),
    ]
    with topic.run("sink", database_url=url, log=log):
        wait_until(lambda: "waiting for the topic" in log.read_text())
        topic.create().publish([{"dialog_id": "call-1", "value": value} for value in bad], lambda event: event["value"])
        topic.publish(kettle_call("call-1"), msgpack.packb)
        wait_until(lambda: count(url, "calls WHERE ended_at IS NOT NULL") == 1)
        assert count(url, "rejected") == len(bad)

        postgres.stop()
        try:
            topic.publish(kettle_call("call-2"))
            wait_until(lambda: "cannot connect" in log.read_text())
        finally:
            postgres.start()
        wait_until(lambda: count(url, "calls WHERE ended_at IS NOT NULL") == 2)
    assert count(url, "events") == 2 * len(kettle_call())
    assert "kettle" not in log.read_text() + repr(dump(url)["rejected"])


def test_without_a_database_it_names_the_variable():
    result = subprocess.run(command("sink"), env=environment(), capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("stream-coref: set STREAM_COREF_DATABASE_URL")
