"""Three brokers, two of which go away in turn."""

import signal
import time
from contextlib import ExitStack

import pytest
from confluent_kafka.admin import AdminClient

from tests.broker import Broker, can_start
from tests.service.calls import interleave, make_calls
from tests.service.cluster import Cluster, configure, library_output, wait_until
from tests.support import require

REPLICATED = {
    "offsets.topic.replication.factor": 3,
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
}


@pytest.fixture
def brokers(tmp_path_factory):
    """The first is also the controller."""
    require(can_start(), "Java with Maven")
    with ExitStack() as stack:
        started = []
        for number in (1, 2, 3):
            folder, properties = tmp_path_factory.mktemp("replica"), {**REPLICATED, "node.id": number}
            started.append(stack.enter_context(Broker(folder, properties=properties, joins=next(iter(started), None))))
        yield started


def test_calls_go_on_while_leaders_change(brokers, resolver, tmp_path):
    first, second, third = brokers
    inputs, admin = interleave(make_calls(30, 20)), AdminClient({"bootstrap.servers": first.address})

    def is_in_sync():
        topics = admin.list_topics(timeout=60).topics.values()
        return all(len(partition.isrs) == 3 for topic in topics for partition in topic.partitions.values())

    with Cluster(first.address, tmp_path, partitions=6) as cluster:
        worker = cluster.start_worker()
        configure(admin, cluster.kafka.dead_letter_topic, min_insync_replicas=3)
        cluster.send(*inputs[:200])
        wait_until(cluster.collect, "the first events")
        second.stop(signal.SIGKILL)
        cluster.assert_output(library_output(resolver, inputs[:200]))

        cluster.send(b"{")  # its dead letter cannot be written for now, and must hold up nothing else
        time.sleep(2)
        cluster.send(*inputs[200:300])
        cluster.assert_output(library_output(resolver, inputs[:300]))
        assert not cluster.dead_letters.all()
        second.start()
        wait_until(cluster.dead_letters.all, "the dead letter")

        wait_until(is_in_sync, "the replicas")
        cluster.send(*inputs[300:])
        third.stop(signal.SIGTERM)
        cluster.assert_output(library_output(resolver, inputs))
        assert worker.stop(signal.SIGTERM) == 0
