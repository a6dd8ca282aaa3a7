import contextlib

import jax
import pytest

import keel


@pytest.fixture
def x64():
    with keel.enable_x64(), jax.enable_x64(True):
        yield


@pytest.fixture(params=["eager", "jit"])
def wrap(request):
    """Runs a test once with functions as they are, and once with them compiled."""
    return keel.jit if request.param == "jit" else lambda function: function


@pytest.fixture
def setting():
    """Changes a setting until the end of the test."""
    with contextlib.ExitStack() as stack:
        yield lambda name, value: stack.enter_context(keel.config.overriding(name, value))
