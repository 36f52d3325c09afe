import pytest
from hypothesis import settings

import stream_coref

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def resolver():
    return stream_coref.load()
