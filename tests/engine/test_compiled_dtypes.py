import numpy as np
import pytest

import keel
from keel import numpy as knp

every_half = pytest.mark.parametrize("dtype", ["float16", "bfloat16"])


def assert_same_bits(ours, theirs):
    ours, nan = np.asarray(ours), np.isnan(theirs.astype("float32"))
    assert ours.dtype == theirs.dtype
    np.testing.assert_array_equal(np.isnan(ours.astype("float32")), nan)
    np.testing.assert_array_equal(ours[~nan].view("uint8"), theirs[~nan].view("uint8"))


@every_half
@np.errstate(all="ignore")
def test_compiled_conversions_are_exact_for_every_value_and_every_tie(dtype):
    halves = np.arange(2**16, dtype="uint16").view(dtype)
    wide = halves.astype("float32")
    assert_same_bits(keel.jit(lambda x: x.astype("float32"))(halves), wide)
    ties = wide[:-1] / 2 + wide[1:] / 2
    sweep = np.arange(0, 2**32, 9973).astype("uint32").view("float32")
    limits = np.array([65519.996, 65520, 3.3961775e38, 3.4e38], "float32")
    x = np.concatenate([wide, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), sweep, limits])
    assert_same_bits(keel.jit(lambda x: x.astype(dtype))(x), x.astype(dtype))


@every_half
def test_compiled_arithmetic_rounds_after_each_operation_as_eager_does(dtype):
    x, y = knp.asarray(np.random.default_rng(0).integers(0, 2**16, (2, 5003), "uint16").view(dtype))

    def function(x, y):
        return knp.where(x < y, (x + y) * x, knp.sqrt(abs(x / y)) - 0.1)

    assert_same_bits(keel.jit(function)(x, y), np.asarray(function(x, y)))


@every_half
def test_long_sums_and_products_are_carried_in_float32(dtype, wrap):
    x = knp.ones((8, 8192), dtype)
    total, product = wrap(lambda x: (x.sum(1), x @ x.T))(x)
    assert (total.dtype, product.dtype) == (dtype, dtype)
    assert set(total.tolist()) | set(product.ravel().tolist()) == {8192}


@np.errstate(all="ignore")
def test_compiled_complex_division_neither_overflows_nor_differs_from_numpy():
    parts = np.array([0, 1, -2.5, 1e30, -1e-30], "float32")
    z = (parts[:, None] + 1j * parts).ravel()
    ours, theirs = np.asarray(keel.jit(knp.divide)(z[:, None], z)), z[:, None] / z
    finite = np.isfinite(theirs)
    np.testing.assert_array_equal(np.isfinite(ours), finite)
    np.testing.assert_allclose(ours[finite], theirs[finite], rtol=1e-5, atol=1e-37)
