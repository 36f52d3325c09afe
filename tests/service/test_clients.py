"""Other people's clients with their default settings, and our own two."""

import json
import shutil
import subprocess

import pytest
from confluent_kafka import Consumer, Producer

from tests.broker import can_start, java
from tests.service.calls import end, lamp_call
from tests.service.cluster import PATIENCE, library_output, wait_until
from tests.support import ROOT, require


def run(command, lines=()):
    text = "".join(f"{line}\n" for line in lines)
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=PATIENCE, check=True).stdout


def calls_of(client):
    return [event for number in range(6) for event in lamp_call(f"{client}-{number}")]


def assert_round_trip(service, resolver, inputs, consume):
    expected = library_output(resolver, inputs)
    service.assert_output(expected)
    assert {value.decode() for value in expected.values()} <= set(consume())


def test_the_java_console_tools(service, resolver):
    require(can_start(), "Java with Maven")
    inputs, server = calls_of("java"), ["--bootstrap-server", service.address, "--topic"]
    run(java("org.apache.kafka.tools.ConsoleProducer", *server, service.kafka.input_topic), map(json.dumps, inputs))

    def consume():
        arguments = [service.kafka.output_topic, "--from-beginning", "--max-messages", len(service.output.records)]
        return run(java("org.apache.kafka.tools.consumer.ConsoleConsumer", *server, *arguments)).splitlines()

    assert_round_trip(service, resolver, inputs, consume)


@pytest.mark.parametrize("keyed", [False, True])
def test_kcat(service, resolver, keyed):
    require(shutil.which("kcat"), "kcat")
    kcat, inputs = ["kcat", "-b", service.address, "-t"], calls_of(f"kcat-{keyed}")
    if not keyed:  # with no key, only seq can order them
        inputs = lamp_call("kcat", seq=True)
    lines = [f"{event['dialog_id']}|" * keyed + json.dumps(event) for event in inputs]
    run([*kcat, service.kafka.input_topic, "-P", *["-K|"] * keyed], lines)
    assert_round_trip(
        service, resolver, inputs, lambda: run([*kcat, service.kafka.output_topic, "-C", "-e"]).splitlines()
    )


def test_a_senders_own_headers_are_ignored_however_odd(service, resolver):
    require(shutil.which("kcat"), "kcat")
    kcat, inputs = ["kcat", "-P", "-b", service.address, "-t", service.kafka.input_topic], lamp_call("headed")
    service.send(*[end("never-opened")] * 300)  # enough for Python to optimise the code that reads headers
    for header, event in zip([b"caf\xe9=1", "trace=1", "valueless", b"a=\xff"], inputs, strict=True):
        run([*kcat, "-k", "headed", "-H", header], [json.dumps(event)])
    service.assert_output(library_output(resolver, inputs))


def test_confluent_kafka(service, resolver):
    inputs, producer = calls_of("confluent"), Producer({"bootstrap.servers": service.address})
    for event in inputs:
        producer.produce(service.kafka.input_topic, json.dumps(event), event["dialog_id"])
    assert producer.flush(PATIENCE) == 0

    def consume():
        group = {"group.id": f"{service.kafka.name}-reader", "auto.offset.reset": "earliest"}
        consumer, records = Consumer({"bootstrap.servers": service.address, **group}), []
        consumer.subscribe([service.kafka.output_topic])
        wait_until(
            lambda: records.extend(consumer.consume(10_000, 0.1)) or len(records) >= len(service.output.records), "all"
        )
        consumer.close()
        return [record.value().decode() for record in records]

    assert_round_trip(service, resolver, inputs, consume)


def test_send_and_tail(service):
    assert service.run("send", str(ROOT / "examples" / "call.txt")).returncode == 0
    (chains,) = wait_until(lambda: [e for e in service.events(type="chains") if "kettle" in str(e)[:2000]], "the call")
    assert chains in map(json.loads, service.run("tail", "--no-follow").stdout.splitlines())


def test_send_names_a_bad_line_and_keeps_the_rest(service, resolver):
    lines = [*map(json.dumps, lamp_call("piped"))]
    result = service.run("send", "-", input="\n".join([lines[0], "{xyzzy", *lines[1:]]))
    assert result.returncode == 1
    assert "line 2" in result.stderr and "xyzzy" not in result.stderr
    service.assert_output(library_output(resolver, lamp_call("piped")))


def test_tail_names_a_stranger_s_record_and_goes_on(cluster):
    cluster.send(b"plugh", None, b'{"type": "erased"}', topic=cluster.kafka.output_topic, partition=0)
    shown = cluster.run("tail", "--no-follow")
    assert shown.stdout == '{"type": "erased"}\n'
    assert shown.stderr.count("not valid JSON") == 2
    assert "plugh" not in shown.stderr
