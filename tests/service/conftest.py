import pytest

from tests.service.cluster import Cluster


@pytest.fixture
def cluster(broker, tmp_path):
    """Fresh topics, with no worker yet."""
    with Cluster(broker, tmp_path) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def service(broker, tmp_path_factory):
    """One running worker, shared by the tests that do it no harm."""
    with Cluster(broker, tmp_path_factory.mktemp("service"), gap_wait_seconds=3) as cluster:
        cluster.start_worker()
        yield cluster
