"""What the Kafka benchmarks share: a broker, input events, and a cheap way to wait for the output."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.calls import CORPORA, RESERVED, read_calls
from tests.broker import Broker
from tests.service.calls import make_calls
from tests.service.cluster import Cluster

CLAUSE, CHAINS = b'{"type":"clause"', b'{"type":"chains"'
UNREPEATED = CORPORA / "unlabelled.jsonl"  # so large that no call need repeat another, which the cache would flatter


def new_parser(description: str | None, corpus: Path = RESERVED) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--corpus", type=Path, default=corpus, help="dialogs, one a line")
    return parser


def cut_calls(corpus: Path, count: int, length: int, prefix: str = "call") -> list[list[dict]]:
    read_calls(corpus, "--corpus")  # which explains a missing file
    return make_calls(count, length, corpus, prefix)


@contextmanager
def kafka(*, optimise: bool = False) -> Iterator[tuple[str, str]]:
    """A broker's address, and a scratch folder. TEST_KAFKA names a broker that is running already."""
    with tempfile.TemporaryDirectory() as folder:
        if address := os.environ.get("TEST_KAFKA"):
            yield address, folder
        else:
            with Broker(folder, optimise=optimise) as broker:
                yield broker.address, folder


def await_events(cluster: Cluster, kind: bytes, count: int) -> Iterator[tuple[float, bytes]]:
    """The time and dialog id of each of the next `count` events of a kind, as they come."""
    seen, deadline = set(), time.monotonic() + 300
    while len(seen) < count:
        assert time.monotonic() < deadline, "the output has stopped"
        records, now = cluster.output.poll(0.5), time.perf_counter()
        cluster.output.records.clear()
        for record in records:
            value = record.value()
            if value.startswith(kind) and (start := value[:90]) not in seen:  # the start holds the id
                seen.add(start)
                deadline = time.monotonic() + 300
                yield now, record.key()


def play(cluster: Cluster, events: list[dict], kind: bytes = CLAUSE) -> float:
    """Send all at once, and return the seconds until their events are out."""
    began = time.perf_counter()
    cluster.send(*events)
    count = sum(("text" in event) == (kind == CLAUSE) for event in events)
    return max(when for when, _ in await_events(cluster, kind, count)) - began
