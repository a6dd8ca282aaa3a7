"""The options, dtypes and errors of reductions, against JAX and NumPy."""

import jax
import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from tests.engine.checks import assert_same

NAMES = """
    sum prod max min any all mean var std average count_nonzero argmax nansum nanprod nanmax nanmean nanvar nanargmin
"""
X = np.array([[1, np.nan, 3], [np.nan, np.nan, np.nan], [-2, 5, 5]], "float32")
MASK, COUNTS = np.array([True, True, False]), np.array([[100, 100, 7], [3, -4, 0]], "int8")
SIGNS = np.array([1, 1, -1, -1])


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "complex64"])
@pytest.mark.parametrize("wide", [False, True], ids=["x32", "x64"])
def test_shapes_and_dtypes_are_those_of_jax(request, wide, dtype):
    if wide:
        request.getfixturevalue("x64")

    def results(m, x):
        return [getattr(m, name)(x, axis=-1, keepdims=True) for name in NAMES.split()]

    x = np.ones((2, 3), dtype)
    expected = jax.eval_shape(lambda x: results(jax.numpy, x), x)
    assert [(y.shape, y.dtype) for y in results(knp, x)] == [(y.shape, y.dtype) for y in expected]


def options(m, x, counts):
    return [
        [getattr(m, name)(x, 1) for name in NAMES.split() if name.startswith("nan")],
        (m.nanmax(x, 1, initial=2), m.nanmin(x, 0, where=MASK, initial=9), m.nanargmax(x, 1, keepdims=True)),
        (m.nansum(x, 1, where=MASK, initial=1), m.nanmean(x, 1, where=MASK), m.nanstd(x, 1, ddof=2)),
        (m.sum(counts, 1, promote_integers=False), m.prod(counts, dtype="int16"), m.sum(counts, 1, dtype=bool)),
        (m.sum(counts > 0, promote_integers=False), m.prod(counts[:0], 0, dtype=bool), m.ptp(counts, 1)),
        (m.mean(counts[1], dtype="float16"), m.var(counts, 0, correction=0.5), m.std(counts * 1j, dtype="complex64")),
        (m.average(counts, 1, returned=True), m.average(counts, (1, 0), counts.T + 1, keepdims=True)),
        (m.sum(2.5), m.max(True), m.var(3), m.count_nonzero(x, ())),
    ]


def ufunc_methods(m, x, counts):
    return [
        (m.add.reduce(counts), m.add.accumulate(counts, 1), m.multiply.reduce(counts, None, keepdims=True)),
        (m.subtract.reduce(counts, 1, initial=5), m.subtract.accumulate(counts, -1), m.maximum.accumulate(x, 1)),
        (m.logical_and.reduce(counts, 1), m.logical_or.accumulate(counts > 5), m.logical_xor.reduce(counts > 5, None)),
        (
            m.bitwise_and.reduce(counts, 1, where=MASK),
            m.bitwise_or.reduce(counts[:0]),
            m.bitwise_xor.accumulate(counts),
        ),
        (m.logaddexp2.reduce(x, 1, initial=1.0), m.minimum.reduce(counts, 1, where=MASK, initial=50)),
        (m.maximum.outer(counts, x[0]), m.multiply.at(counts, m.array([1, 1]), 2, inplace=False)),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("calls", [options, ufunc_methods])
def test_options_mean_what_they_do_in_jax(calls):
    expected = jax.jit(lambda *xs: calls(jax.numpy, *xs))(X, COUNTS)
    assert_same(calls(knp, knp.asarray(X), knp.asarray(COUNTS)), expected)
    assert_same(keel.jit(lambda *xs: calls(knp, *xs))(X, COUNTS), expected)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_floats_are_accumulated_in_float32(dtype):
    def results(m, x):
        return m.sum(x / 1024), m.mean(x), m.nanmean(x), m.std(x), m.average(x, weights=x), m.prod(x[:4] ** SIGNS)

    x = np.tile(np.array([256, 1024], dtype), 40_000)
    expected = [np.asarray(y, dtype) for y in results(np, x.astype("float64"))]
    assert_same(results(knp, knp.asarray(x)), expected, 0)
    assert_same(keel.jit(lambda x: results(knp, x))(x), expected, 0)


def test_nan_that_is_left_out_does_not_reach_the_gradient():
    x = np.float32([1, np.nan, 3])
    found = [keel.grad(f)(x) for f in (knp.nansum, knp.nanprod, knp.nanmean, knp.nanvar, knp.nanstd, knp.nanmin)]
    expected = [[1, 0, 1], [3, 0, 1], [0.5, 0, 0.5], [-1, 0, 1], [-0.5, 0, 0.5], [1, 0, 0]]
    assert_same(found, list(np.float32(expected)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: knp.var(X, ddof=1, correction=1), "only one of them"),
        (lambda: knp.average(X, weights=MASK), "name the axes"),
        (lambda: knp.average(X, 1, np.ones(2)), r"Weights of shape \(2,\)"),
        (lambda: knp.nanmax(X, where=MASK), "need `initial`"),
        (lambda: knp.subtract.reduce(X, None), "one axis"),
        (lambda: knp.subtract.reduce(X[:0]), "Pass `initial`"),
        (lambda: lax.reduce_or(COUNTS, [2]), "distinct axes"),
    ],
)
def test_bad_options_are_refused_with_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
