import pytest

from tests.engine.gpu.emulate import emulated


@pytest.fixture
def emulated_gpus():
    """Two emulated GPUs as `keel._cuda.runtime.Gpu`s. The first is the default device until the test ends."""
    with emulated() as gpus:
        yield gpus
