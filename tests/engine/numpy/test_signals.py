import itertools

import numpy as np
import pytest

import keel
import keel.numpy as knp
from tests.engine.checks import assert_same


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_sequences_of_any_two_lengths_slide_as_in_numpy(name, mode, x64):
    rng = np.random.default_rng(0)
    for lengths in itertools.product([1, 2, 3, 6], repeat=2):
        a, v = (rng.normal(size=n) + 1j * rng.normal(size=n) for n in lengths)
        assert_same(getattr(knp, name)(a, v, mode), getattr(np, name)(a, v, mode), 1e-12)


def test_integers_are_convolved_as_floats_unless_a_dtype_is_preferred():
    a = knp.arange(3)
    assert_same(knp.convolve(a, a), np.array([0, 0, 1, 4, 4], "float32"))
    assert_same(knp.convolve(a, a, preferred_element_type="int32"), np.array([0, 0, 1, 4, 4], "int32"))


@pytest.mark.parametrize("options", [{}, {"left": -1, "right": 9}, {"period": -2.5}], ids=["ends", "given", "periodic"])
@pytest.mark.parametrize("xp", [[1.0], [0.0, 1.0, 2.0], [0.0, 1.0, 1.0, 2.0]], ids=str)
def test_interp_equals_that_of_numpy(xp, options, x64):
    x, xp, fp = np.array([-7, 0, 0.5, 1.25, 2, 3]), np.array(xp), np.arange(len(xp)) ** 2 + 1.0
    assert_same(knp.interp(x, xp, fp, **options), np.interp(x, xp, fp, **options), 1e-12)


def test_interp_takes_infinity_nan_and_repeated_points():
    xp, fp = knp.array([0.0, 1, 1]), knp.array([2.0, 4, 5])
    assert_same(knp.interp(knp.array([-np.inf, np.nan, np.inf]), xp, fp), np.array([2, np.nan, 5], "float32"))
    assert keel.vmap(keel.grad(knp.interp), (0, None, None))(knp.array([-1, 0.5, 3]), xp, fp).tolist() == [0, 2, 0]


@pytest.mark.parametrize("size", [0, 1, 2, 7, 8])
def test_window_functions_equal_those_of_numpy(size, x64):
    for name in ("hanning", "hamming", "blackman", "bartlett"):
        assert_same(getattr(knp, name)(size), getattr(np, name)(size), 1e-14)
    assert_same(knp.kaiser(size, 14), np.kaiser(size, 14), 1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: knp.convolve(x, x[:0]), "not empty"),
        (lambda x: knp.correlate(x[None], x), "two vectors"),
        (lambda x: knp.convolve(x, x, "circular"), "but is 'circular'"),
        (lambda x: knp.interp(x, x, x[1:]), "of one length"),
        (lambda x: knp.interp(x, x, x, left="nearest"), "extrapolate"),
        (lambda x: knp.interp(x, x, x, period=0), "other than zero"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(knp.arange(3.0))
