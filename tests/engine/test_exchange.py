import gc

import jax
import numpy as np
import pytest

import keel
from keel import numpy as knp
from keel._core.dtypes import NAMES
from tests.engine.checks import assert_same


def test_numpy_and_keel_share_memory_in_both_directions():
    data = np.arange(12, dtype="float32").reshape(3, 4)
    ways_in = [knp.from_dlpack(data), keel.dlpack.from_dlpack(data.T), knp.asarray(data, copy=False)]
    for x in [*ways_in, keel.device_put(data, may_alias=True)]:
        assert np.shares_memory(np.asarray(x), data) and np.shares_memory(np.from_dlpack(x), data)
    assert not np.shares_memory(np.asarray(knp.from_dlpack(data, copy=True)), data)


@pytest.mark.parametrize("dtype", NAMES)
def test_every_dtype_goes_to_jax_and_comes_back_without_a_copy(dtype, x64):
    values = np.arange(6).astype(dtype)
    theirs = jax.numpy.from_dlpack(knp.asarray(values))
    ours = knp.from_dlpack(theirs)
    assert np.asarray(ours).ctypes.data == theirs.unsafe_buffer_pointer()
    del theirs
    gc.collect()
    assert_same([ours, keel.jit(knp.flip)(ours), knp.from_dlpack(ours)], [values, values[::-1], values])


@pytest.mark.parametrize("view", [lambda x: x[::-2], lambda x: knp.broadcast_to(x, (2, 6)), lambda x: x[:0]])
def test_a_view_is_lent_with_its_values(view):
    x = view(knp.arange(6.0))
    assert_same(jax.numpy.from_dlpack(x), x)


def test_a_copy_that_was_forbidden_is_an_error():
    with pytest.raises(ValueError, match="float64 must be copied to become float32"):
        knp.from_dlpack(np.ones(2), copy=False)
    with pytest.raises(BufferError, match="without a copy"):
        knp.arange(6.0)[::2].__dlpack__(copy=False)
    with pytest.raises(TypeError, match="__dlpack__, but got a list"):
        knp.from_dlpack([1])
