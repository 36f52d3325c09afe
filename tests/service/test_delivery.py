"""A real worker on a real broker."""

import json
import signal
import sys
import time

import msgpack
from confluent_kafka import Producer

from tests.service.calls import end, interleave, lamp_call, read_calls, say
from tests.service.cluster import PATIENCE, Cluster, Worker, library_output, wait_until
from tests.support import SHARED, needs_shared


def dead_letters(service, key):
    records = wait_until(lambda: [r for r in service.dead_letters.all() if r.key() == key], "a dead letter")
    return [({name: value.decode() for name, value in r.headers()}, r.value()) for r in records]


def test_interleaved_calls_give_the_bytes_that_the_library_gives(service, resolver):
    inputs = interleave(read_calls()[:6])
    service.send(*inputs)
    service.assert_output(library_output(resolver, inputs))
    assert all(record.key().decode() == json.loads(record.value())["dialog_id"] for record in service.output.records)


@needs_shared
def test_the_helpline_dev_set_gives_the_bytes_that_the_library_gives(service, resolver):
    inputs = interleave(read_calls(SHARED / "corpora" / "helpline" / "dev.jsonl"))
    service.send(*inputs)
    service.assert_output(library_output(resolver, inputs))


def test_msgpack_input(service, resolver):
    service.send(*map(msgpack.packb, lamp_call("packed")), key="packed")
    service.assert_output(library_output(resolver, lamp_call("packed")))


def test_records_without_a_key_or_on_the_wrong_partition_reach_their_dialog(service, resolver):
    for partition in range(4):
        service.send(*lamp_call(f"astray-{partition}"), partition=0)
    for partition, event in enumerate(reversed(lamp_call("keyless", seq=True))):
        service.produce(event, key=None, partition=partition)
    service.send()
    inputs = [*lamp_call("keyless", seq=True), *(event for n in range(4) for event in lamp_call(f"astray-{n}"))]
    service.assert_output(library_output(resolver, inputs))


def test_a_gap_is_given_up(service):
    service.send(say("gap", "Hello.", seq=0), say("gap", "Are you there?", seq=2))
    wait_until(lambda: len(service.events("gap", "clause")) == 2, "the clause after the gap")


def test_aborted_transactions_are_not_read_and_every_compression_is(service):
    def producer(**options):
        return Producer({"bootstrap.servers": service.address, "partitioner": "murmur2_random", **options})

    def produce(producer, text):
        producer.produce(service.kafka.input_topic, json.dumps(say("codecs", text + " " * 200)), "codecs")
        assert producer.flush(120) == 0

    transactional = producer(**{"transactional.id": service.kafka.name})
    transactional.init_transactions()
    transactional.begin_transaction()
    produce(transactional, "aborted")
    transactional.abort_transaction()
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        produce(producer(**{"compression.type": codec}), codec)
    service.send(end("codecs"))
    service.wait_for("codecs")
    assert [event["text"].strip() for event in service.events("codecs", "clause")] == codecs


def test_bad_records_become_dead_letters_and_leak_nowhere_else(service):
    bad = {
        b"json": b'{"text": "xyzzy',
        b"msgpack": b"\x82xyzzy",
        b"null": None,
        b"field": json.dumps({"dialog_id": "xyzzy", "text": "xyzzy", "seq": "xyzzy"}).encode(),
        b"type": json.dumps({"type": "xyzzy"}).encode(),
        b"surrogate": json.dumps(say("xyzzy\ud800", "xyzzy\ud800")).encode(),
        b"long": json.dumps(say("long", "xyzzy " * 4000)).encode(),
        b"huge": b"xyzzy" * 170_000,
    }
    for key, value in bad.items():
        service.send(value, key=key)
    service.send(say("xyzzy", "My xyzzy broke.", "xyzzy"), end("xyzzy"), say("xyzzy", "A late xyzzy."))
    service.wait_for("xyzzy")

    for key, value in bad.items():
        ((headers, kept),) = dead_letters(service, key)
        assert kept == (value or b"")
        assert headers["reason"] == ("too_large" if key == b"huge" else "invalid")
        assert "xyzzy" not in headers["error"]
    assert "speaker: Field required" in dead_letters(service, b"field")[0][0]["error"]
    assert dead_letters(service, b"xyzzy")[0][0]["reason"] == "late"

    (worker,) = service.workers
    assert worker.metric("stream_coref_dead_letters_total") > len(bad)
    assert "xyzzy" not in worker.get("/metrics") + worker.log.read_text()
    assert any("dead letter" in json.loads(line)["message"] for line in worker.log.read_text().splitlines())


def test_erasure_is_published_and_empties_the_journal(service):
    journal = service.reader(service.kafka.journal_topic)

    def rows():
        latest = {record.key(): record.value() for record in journal.all()}
        return [key for key, value in latest.items() if value and msgpack.unpackb(key)[0] == "forget-me"]

    service.send(*lamp_call("forget-me")[:-1])
    wait_until(lambda: len(rows()) == 3, "the rows")
    service.send({"type": "erase", "dialog_id": "forget-me"})
    assert service.wait_for("forget-me", "erased")[0].keys() == {"type", "version", "id", "dialog_id"}
    wait_until(lambda: len(rows()) == 1, "the marker alone")
    assert not service.events("forget-me", "chains")


def test_calls_go_on_after_a_kill_and_after_a_clean_stop(cluster, resolver):
    inputs = interleave([lamp_call(f"call-{number}") for number in range(12)])
    first, second = cluster.start_worker(wait=False), cluster.start_worker()
    cluster.send(*inputs[:16])
    cluster.assert_output(library_output(resolver, inputs[:16]))
    first.stop()
    cluster.send(*inputs[16:32])
    cluster.assert_output(library_output(resolver, inputs[:32]))
    assert second.stop(signal.SIGTERM) == 0
    published = len(cluster.collect())

    before = sum(map(len, cluster.collect().values()))
    cluster.start_worker()
    cluster.send(*inputs[32:])
    cluster.assert_output(library_output(resolver, inputs))
    assert sum(map(len, cluster.copies.values())) - before == len(cluster.copies) - published, "a clean stop repeats"


FAULTY = """
from stream_coref.cli import main
from stream_coref.service.partition import Partition

handle = Partition.handle
Partition.handle = lambda self, arrival, place: 1 / 0 if place.offset == 1 else handle(self, arrival, place)
main()
"""


def test_a_fault_in_the_worker_ends_it_before_it_goes_on_past_a_record(cluster, resolver, tmp_path):
    cluster.workers.append(Worker(cluster.environment(), tmp_path / "log", (sys.executable, "-c", FAULTY, "serve")))
    cluster.send(*lamp_call("faulty"))
    assert cluster.workers[0].process.wait(PATIENCE) == 1
    assert len(cluster.events("faulty", "clause")) <= 1
    cluster.start_worker()
    cluster.assert_output(library_output(resolver, lamp_call("faulty")))


IMPATIENT = """
import functools
import faust
from stream_coref.cli import main

faust.App.__init__ = functools.partialmethod(faust.App.__init__, broker_max_poll_interval=3)
main()
"""


def test_a_spare_worker_stays_in_the_group_however_long_it_has_no_work(broker, resolver, tmp_path):
    with Cluster(broker, tmp_path, partitions=1) as cluster:
        command = (sys.executable, "-c", IMPATIENT, "serve")
        cluster.workers += [Worker(cluster.environment(), tmp_path / name, command) for name in ("a.log", "b.log")]
        wait_until(lambda: all(worker.is_ready() for worker in cluster.workers), "both workers")
        time.sleep(5)
        cluster.send(*lamp_call("call")[:2])
        busy = wait_until(lambda: [w for w in cluster.workers if w.metric("stream_coref_clauses_total")], "a clause")
        assert busy[0].stop(signal.SIGTERM) == 0
        cluster.send(*lamp_call("call")[2:])
        cluster.assert_output(library_output(resolver, lamp_call("call")))
