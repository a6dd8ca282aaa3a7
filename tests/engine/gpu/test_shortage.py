"""What a process keeps, and can still do, when its GPU is full."""

import contextlib
import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import keel
import keel.numpy as knp
from keel.errors import OutOfMemoryError
from tests.engine.gpu import fake_cuda
from tests.engine.gpu.running import floats

MIB = 1 << 20


@pytest.fixture
def gpu(emulated_gpus):
    return emulated_gpus[0]


def settle(gpu):
    gc.collect()
    with gpu.context.card.current():
        gpu.context._make_room()
        gpu.context.card.release_unused()


def room_for(gpu, nbytes):
    settle(gpu)
    return keel.config.overriding("gpu_memory_limit", gpu.memory_stats()["bytes_in_use"] + nbytes)


@contextlib.contextmanager
def full_card():
    device = fake_cuda.devices[0]
    rest = fake_cuda.CAPACITY - device.taken
    device.taken += rest
    try:
        yield
    finally:
        device.taken -= rest


@pytest.mark.parametrize("earlier_calls", [0, 3])
@pytest.mark.parametrize(
    "home", ["this GPU", *(pytest.param(x, marks=pytest.mark.slow) for x in ("another GPU", "cpu"))]
)
@pytest.mark.parametrize("short_of", ["a result", "the workspace"])
def test_a_call_that_finds_no_room_leaves_its_donated_arguments(gpu, short_of, home, earlier_calls):
    def step(w):
        outer = w[:, None] * w
        return w + 1, outer if short_of == "a result" else (outer @ outer[:, :8]).sum()

    data, step = floats(600), keel.jit(step, donate_argnums=0, device=keel.devices()[0])
    device = keel.devices("cpu")[0] if home == "cpu" else keel.devices()[home == "another GPU"]
    for _ in range(earlier_calls):
        step(keel.device_put(data.copy(), device))
    w = keel.device_put(data.copy(), device)
    with room_for(gpu, MIB), pytest.raises(OutOfMemoryError) as raised:
        step(w)
    assert not raised.value.used_up_arguments and w.device is device
    assert_array_equal(w, data)
    assert_array_equal(step(w)[0], data + 1)
    assert w.is_deleted()


def test_a_call_that_runs_short_midway_says_that_its_arguments_are_gone(gpu):
    def greedy(x):
        return x + np.asarray(gpu.upload(floats(MIB)).nbytes, "float32")

    step = keel.jit(lambda w: (new := w + 1, keel.pure_callback(greedy, new, new)), donate_argnums=0)
    w = knp.asarray(floats(8))
    with room_for(gpu, MIB), pytest.raises(OutOfMemoryError) as raised:
        step(w)
    assert raised.value.used_up_arguments and w.is_deleted()


@pytest.mark.parametrize("needs", ["a module", "a ufunc", "cuBLAS"])
def test_the_pool_gives_its_free_blocks_to_cuda(gpu, needs, monkeypatch):
    data = floats(40, 40)
    x = knp.asarray(data)
    function = {"a module": keel.jit(lambda x: x * x), "a ufunc": knp.sin, "cuBLAS": keel.jit(lambda x: x @ x)}[needs]
    with gpu.context.card.current():
        gpu.context.blas(gpu.context.main)
    monkeypatch.setattr(gpu.context, "_blas", {})
    settle(gpu)
    gpu.upload(floats(MIB))
    gpu.upload(data)
    with full_card():
        found = function(x)
    with keel.default_device("cpu"):
        assert_allclose(found, function(data), 1e-4, 1e-4)


def test_code_that_finds_no_room_is_reported_with_the_sizes(gpu):
    x = knp.asarray(floats(3))
    settle(gpu)
    with full_card(), pytest.raises(OutOfMemoryError, match=r"test_shortage.*no room for a kernel's code.* 0 bytes of"):
        keel.jit(lambda x: x * x)(x)
