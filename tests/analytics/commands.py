"""An output topic on a real broker, and commands that follow it."""

import asyncio
import json
import os
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic


class Topic:
    def __init__(self, broker):
        self._broker = broker
        self._prefix = f"test-{uuid.uuid4().hex}"
        self.name = f"{self._prefix}.output"

    def create(self):
        async def create():
            admin = AIOKafkaAdminClient(bootstrap_servers=self._broker)
            await admin.start()
            await admin.create_topics([NewTopic(self.name, num_partitions=3, replication_factor=1)])
            await admin.close()

        _run(create())
        return self

    def publish(self, events, encode=lambda event: json.dumps(event).encode(), **options):
        async def publish():
            async with AIOKafkaProducer(bootstrap_servers=self._broker, enable_idempotence=True) as producer:
                sent = [await producer.send(self.name, encode(e), e["dialog_id"].encode(), **options) for e in events]
                await asyncio.gather(*sent)

        _run(publish())

    @contextmanager
    def run(self, *arguments, log, **settings):
        """Run `stream-coref` against this topic, with its standard error in the file `log`."""
        settings = {"bootstrap_servers": self._broker, "name": self._prefix} | settings
        with log.open("a") as errors:
            process = subprocess.Popen(command(*arguments), env=environment(**settings), stderr=errors)
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            print(log.read_text(), file=sys.stderr)


def _run(coroutine):
    with ThreadPoolExecutor(1) as thread:  # Playwright occupies this thread's event loop
        thread.submit(asyncio.run, coroutine).result()


def command(*arguments):
    return [sys.executable, "-m", "stream_coref", *map(str, arguments)]


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("STREAM_COREF_")}
    return inherited | {f"STREAM_COREF_{name.upper()}": value for name, value in settings.items()}


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.25)
    return result
