import jax
import pytest

import keel


@pytest.fixture
def x64():
    keel.config.update("enable_x64", True)
    with jax.enable_x64(True):
        yield
    keel.config.update("enable_x64", False)
