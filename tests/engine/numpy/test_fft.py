import jax
import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel.numpy import fft
from tests.engine.checks import assert_same, check_derivatives

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]


def signal(name, *shape):
    real, imag = np.random.default_rng(0).normal(size=(2, *shape))
    return real if name.startswith(("rfft", "ihfft")) else real + 1j * imag


@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
@pytest.mark.parametrize("name", ONE_AXIS)
def test_values_and_transposes_hold_at_odd_and_even_lengths(name, norm, x64):
    x = signal(name, 5, 2)
    for n in (None, 1, 2, 3, 8, 9):
        assert_same(getattr(fft, name)(x, n, 0, norm), getattr(np.fft, name)(x, n, 0, norm), 1e-12)
        check_derivatives(lambda x, n=n: getattr(fft, name)(x, n, 0, norm), [x], 1)


@pytest.mark.parametrize("name", ["rfftn", "irfftn"])
def test_complex_cotangents_follow_the_convention_of_jax(name, x64):
    def pulled(m, x):
        value, pull = m.vjp(lambda x: getattr(m.numpy.fft, name)(x, (3, 4), (0, 1)), x)
        return pull(value**2)

    x = signal(name, 3, 4)
    assert_same(pulled(keel, x), jax.jit(lambda x: pulled(jax, x))(x), 1e-10)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "bfloat16", "float32"])
def test_narrow_dtypes_are_transformed_in_32_bits(dtype):
    x = np.array([1, 0, 1, 1], dtype)
    for name in ONE_AXIS:
        assert_same(getattr(fft, name)(x), getattr(np.fft, name)(x.astype("float32")))


def test_empty_arrays_pass_through():
    assert [fft.fft(knp.ones(0)).shape, fft.rfft(knp.ones((0, 4))).shape] == [(0,), (0, 3)]
    assert_same(fft.fft(knp.ones(0), 2), np.zeros(2, "complex64"))
    assert_same(fft.fftn(knp.ones(2), axes=()), np.ones(2, "complex64"))


@pytest.mark.parametrize("n", [1, 4, 7])
def test_frequencies_and_shifts_equal_those_of_numpy(n, x64):
    assert_same((fft.fftfreq(n, 0.1), fft.rfftfreq(n, 3)), (np.fft.fftfreq(n, 0.1), np.fft.rfftfreq(n, 3)), 1e-14)
    x = np.arange(3 * n).reshape(3, n)
    assert_same((fft.fftshift(x), fft.ifftshift(x, -1)), (np.fft.fftshift(x), np.fft.ifftshift(x, -1)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: fft.rfft(x * 1j), "Use fft"),
        (lambda x: fft.fft(x, 0), "positive length"),
        (lambda x: fft.fft(x, norm="unit"), "but is 'unit'"),
        (lambda x: fft.fftn(x, (2,), (0, 1)), "length for each"),
        (lambda x: fft.fftn(x, axes=(0, -2)), "one axis twice"),
        (lambda x: fft.fft2(x, axes=(0,)), "Use fftn"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(knp.ones((2, 3)))
