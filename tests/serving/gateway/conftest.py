import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.serving.gateway.stage import Stage


@pytest.fixture(scope="session")
def stage():
    # Not under pytest's folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory() as folder, Stage(Path(folder)) as stage:
        yield stage


@pytest.fixture
def replica(stage):
    return stage.replica()


@pytest.fixture
def endpoint(stage, replica):
    endpoint = stage.endpoint()
    endpoint.route(replica)
    yield endpoint
    stage.table.routes.pop(endpoint.name, None)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(16) as pool:
        yield pool
