"""`stream-coref send` with a stand-in for Kafka, which prints what it is given."""

import json
import signal
import subprocess
import sys

import pytest

from tests.formats.samples import SAMPLES, TEXTS

_PROGRAM = """
import asyncio, signal
from unittest.mock import AsyncMock, patch
from stream_coref.cli import main

class Producer:
    def __init__(self, **options): pass
    async def start(self): pass
    async def stop(self): print("flushed", flush=True)
    async def send(self, topic, value, key):
        print(value.decode(), flush=True)
        return asyncio.create_task(asyncio.sleep(0))

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
with patch.multiple("stream_coref.service.clients", AIOKafkaProducer=Producer, prepare_topics=AsyncMock()):
    main()
"""
COMMAND = [sys.executable, "-c", _PROGRAM, "send"]


def run(*arguments, given):
    return subprocess.run([*COMMAND, *arguments], input=given, capture_output=True, text=True, timeout=120)


def test_one_ctrl_c_ends_a_wait_for_standard_input():
    with subprocess.Popen([*COMMAND, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(SAMPLES["events"].splitlines()[0], file=process.stdin, flush=True)
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert process.stdout.read() == "flushed\n"


def test_standard_input_in_another_encoding_is_named():
    done = run("-", "--encoding", "utf-16", given=SAMPLES["events"])
    assert (done.returncode, done.stderr) == (1, "stream-coref: stdin is not in the encoding utf-16\n")


def test_standard_input_may_stand_among_files(tmp_path):
    (tmp_path / "call.txt").write_text(SAMPLES["text"])
    done = run(tmp_path / "call.txt", "-", given=SAMPLES["events"])
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()[:-1]] == TEXTS * 2
