import pytest

from tests.engine.gpu.emulate import emulate_with, leave_groups


@pytest.fixture
def emulated_gpus(monkeypatch):
    """Two emulated GPUs as `keel._cuda.runtime.Gpu`s. The first is the default device until the test ends."""
    # The test's own patches share this list, so all are undone in order and none brings the GPUs back.
    yield emulate_with(monkeypatch)
    leave_groups()
