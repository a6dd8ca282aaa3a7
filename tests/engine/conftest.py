import contextlib

import pytest

import keel
from keel._compiler import products, reductions, sizing, spreading, tiles, transposes
from keel._compiler.cpu import traffic, vectors


@pytest.fixture
def x64():
    import jax  # The tests for a real GPU run without it.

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


@pytest.fixture
def tiny_thresholds(monkeypatch, setting):
    """Small arrays take the paths of large ones: blocks, threads, tiles, parts and wide vectors."""
    thresholds = {
        sizing: {"WORTH_SHARING": 0.01, "_BLOCK_BYTES": 16, "_FEWEST_ROWS": 1, "_LINE": 4},
        reductions: {"_LARGE": 4, "_FEWEST_TERMS": 2, "_FEWEST_ELEMENTS": 2},
        products: {"SMALL": 4, "_SHARED": 8, "_SHORTEST_PART": 2},
        tiles: {"DEPTH": 8, "HEIGHT": 8, "STACKED_BYTES": 512},
        spreading: {"_LONG_PASS": 0, "_GRANULE": 1},
        transposes: {"_LARGE": 1},
        vectors: {"_MUCH_WORK": 1},
        traffic: {"FETCHED_FROM": 8},
    }
    for module, values in thresholds.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)
    setting("cpu_threads", 3)
