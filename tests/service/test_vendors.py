"""Vendors' live payloads, as they are."""

import json
import signal

import pytest

from stream_coref.events import Clause
from stream_coref.formats.files import read_events
from tests.service.cluster import Cluster, wait_until
from tests.service.paper import PaperWorker
from tests.support import SHARED, needs_shared


def utterance(text, start_ms, role="CUSTOMER", partial=False):
    """As Amazon Transcribe Call Analytics sends it: with no call id."""
    fields = {"Transcript": text, "BeginOffsetMillis": start_ms, "EndOffsetMillis": start_ms + 500}
    fields |= {"UtteranceId": str(start_ms), "ParticipantRole": role, "IsPartial": partial}
    return json.dumps({"UtteranceEvent": fields}).encode()


def test_channels_are_put_in_order_within_the_wait_and_taken_as_they_come_after_it(resolver):
    worker = PaperWorker(resolver, order_wait_seconds=2)
    worker.send(utterance("Is it new?", 3000, "AGENT"), key=b"call")
    worker.wait(1)
    worker.send(utterance("I ord", 1000, partial=True), utterance("I ordered a lamp.", 1000), key=b"call")
    worker.send(utterance("Yes.", 5000), utterance("I ordered a lamp.", 1000), key=b"call")
    assert not worker.output
    worker.wait(1)
    assert worker.texts() == ["I ordered a lamp.", "Is it new?"]
    worker.restart(resolver, order_wait_seconds=2)
    worker.work()
    worker.wait(1)
    worker.send(utterance("Hello.", 0), key=b"call")
    worker.wait(2)
    assert worker.texts()[2:] == ["Yes.", "Hello."]


def test_a_payload_that_names_no_call_needs_a_key(resolver):
    worker = PaperWorker(resolver)
    worker.send(utterance("Hello.", 0))
    worker.send(utterance("Hello.", 0), key=b"\xff\xfe")
    assert worker.reasons() == ["invalid", "invalid"]
    assert b"record's key" in dict(worker.dead_letters[0].headers)["error"]


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "contact_lens_realtime.jsonl",
        "transcribe_call_analytics_stream.jsonl",
        "lca_flat.jsonl",
        "lca_nested.jsonl",
        "genesys_notifications.jsonl",
        "deepgram_live.jsonl",
        "assemblyai_streaming.jsonl",
        "azure_acs_redacted.jsonl",
        "twilio_callbacks.form.txt",
    ],
)
def test_each_live_sample_gives_the_clauses_of_its_file(resolver, name):
    path = SHARED / "formats" / name
    worker = PaperWorker(resolver)
    worker.send(*path.read_bytes().splitlines(), key=b"call")
    worker.wait(3600)
    assert worker.texts() == [event.text for event in read_events([path]) if isinstance(event, Clause)]
    assert len(worker.events("chains")) == 1
    assert not worker.dead_letters


def test_a_source_topic_is_only_read_and_its_dead_letters_can_be_replayed(cluster, broker, tmp_path):
    with Cluster(broker, tmp_path, partitions=3) as vendor:
        topic = vendor.kafka.input_topic
        records = vendor.reader(topic)
        source = {"source_topic": topic, "speakers": '{"A": "agent"}', "idle_seconds": 5}
        for who, said in [("C", "I ordered a lamp."), ("A", "Has it arrived?")]:
            vendor.send(json.dumps({"who": who, "said": said}).encode(), key="call")

        unmapped = cluster.start_worker(**source)
        wait_until(lambda: len(cluster.dead_letters.all()) == 2, "the dead letters")
        assert unmapped.stop(signal.SIGTERM) == 0
        shown = cluster.run("tail", "--dead-letters", "--no-follow").stdout.splitlines()
        assert [json.loads(line)["reason"] for line in shown] == ["invalid", "invalid"]

        assert "Sent 2 dead letters" in cluster.run("send", "--dead-letters").stderr
        assert "Sent 0 dead letters" in cluster.run("send", "--dead-letters").stderr
        cluster.start_worker(**source, fields='{"speaker": "who", "text": "said"}')
        assert cluster.wait_for("call")[0]["reason"] == "idle"
        assert [(e["speaker"], e["rewrite"]) for e in cluster.events("call", "clause")][1:] == [
            ("agent", "Has the lamp arrived?")
        ]
        assert len(records.all()) == 2
