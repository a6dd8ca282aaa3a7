"""Memory that is shared with another library, which the stand-in for CuPy plays on a stream of its own."""

import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from keel._core import dtypes
from keel._cuda import runtime
from tests.engine.gpu import fake_cupy as cupy
from tests.engine.gpu.running import floats, type_of

X, BRAIN = floats(6, 4), floats(6, 4).astype(dtypes.bfloat16())


@pytest.fixture
def gpu(emulated_gpus):
    with cupy.Stream(non_blocking=True):
        yield emulated_gpus[0]


def offered(gpu, memory, type):
    return SimpleNamespace(__dlpack__=lambda **o: gpu.lend(memory, type, **o), __dlpack_device__=lambda: (2, gpu.id))


def by_interface(array):
    return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__, array=array)


@pytest.mark.parametrize(("way", "x"), [("DLPack", X), ("DLPack", BRAIN), ("CuPy", X), ("interface", X)])
def test_a_consumer_sees_the_same_memory_once_it_is_written(gpu, way, x):
    memory = gpu.prefetch(x)
    if way == "interface":
        array = cupy.asarray(
            SimpleNamespace(__cuda_array_interface__=gpu.array_interface(memory, type_of(x)), m=memory)
        )
    else:
        array = gpu.as_cupy(memory, type_of(x)) if way == "CuPy" else cupy.from_dlpack(offered(gpu, memory, type_of(x)))
    assert array.data.ptr == memory.address
    assert_array_equal(array.get(), x, strict=True)
    del memory
    gpu.wait(gpu.upload(-x))
    assert_array_equal(array.get(), x)


def test_dlpack_copies_when_it_is_asked_to(gpu):
    memory = gpu.upload(X)
    owner = offered(gpu, memory, type_of(X))
    copy = cupy.from_dlpack(owner, copy=True)
    assert copy.data.ptr != memory.address
    assert_array_equal(copy.get(), X)
    assert_array_equal(np.from_dlpack(owner, device="cpu"), X)
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(owner, device="cpu", copy=False)
    with pytest.raises(AttributeError, match="no code for bfloat16"):
        gpu.array_interface(gpu.upload(BRAIN), type_of(BRAIN))


@pytest.mark.parametrize(("wrap_in", "x"), [(lambda a: a, X), (lambda a: a, BRAIN), (by_interface, X)])
@pytest.mark.parametrize(
    ("key", "is_shared"),
    [(np.s_[2:], True), (np.s_[::-1, ::2], False), (np.s_[1, 1:], False), (np.s_[:0], None)],
    ids=["packed", "strided", "misaligned", "empty"],
)
def test_a_foreign_array_is_shared_if_kernels_can_read_it_and_copied_otherwise(gpu, wrap_in, x, key, is_shared):
    array = cupy.asarray(x)[key]
    memory, type = runtime.borrow(wrap_in(array))
    assert_array_equal(gpu.download(memory, type), x[key], strict=True)
    if is_shared is not None:
        assert (memory.address == array.data.ptr) == memory.shared == is_shared
    if is_shared is False:
        with pytest.raises(ValueError, match="has to copy it"):
            runtime.borrow(wrap_in(array), copy=False)


def test_a_foreign_array_lives_until_the_work_that_reads_it_is_done(gpu):
    array = cupy.asarray(X)
    alive, result = weakref.ref(array), gpu.ufunc("neg", [runtime.borrow(array)], type_of(X))
    del array
    gpu.memory_stats()
    assert alive()
    assert_array_equal(gpu.download(result, type_of(X)), -X)
    gpu.wait(gpu.prefetch(X))
    assert not alive()


def test_a_foreign_array_belongs_to_the_gpu_that_holds_it(emulated_gpus):
    with emulated_gpus[1].context.card.current():
        array = cupy.asarray(X)
    for owner in (array, by_interface(array)):
        memory, type = runtime.borrow(owner)
        assert_array_equal(emulated_gpus[1].download(memory, type), X)


def test_foreign_arrays_that_keel_cannot_hold_are_refused(gpu):
    array = cupy.asarray(X)
    for change, error in [({"typestr": ">f4"}, "no arrays of >f4"), ({"mask": array}, "no masked arrays")]:
        with pytest.raises(TypeError, match=error):
            runtime.borrow(SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__ | change))
    with pytest.raises(ValueError, match="not on any of keel's GPUs"):
        runtime.borrow(SimpleNamespace(__cuda_array_interface__=X.__array_interface__))
