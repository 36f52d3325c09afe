import os

import pytest
from hypothesis import settings

import stream_coref
from tests.broker import Broker, can_start
from tests.support import require

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def resolver():
    return stream_coref.load()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """The address of a Kafka broker: the one named in TEST_KAFKA, or a real one started for this run."""
    if address := os.environ.get("TEST_KAFKA"):
        yield address
        return
    require(can_start(), "Java with Maven, for Apache Kafka,")
    with Broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started.address
