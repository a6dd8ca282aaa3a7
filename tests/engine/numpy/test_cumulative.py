import jax
import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import lax
from tests.engine.checks import assert_same

X = knp.array([3.0, 1, 4, 1, 5])

eager_and_compiled = pytest.mark.parametrize("run", [lambda f: f, keel.jit], ids=["eager", "compiled"])


@eager_and_compiled
@pytest.mark.parametrize(("dtype", "start"), [("float32", 2**24), ("float16", 2**11), ("bfloat16", 2**8)])
def test_a_running_sum_does_not_stall_where_its_dtype_loses_the_ones(dtype, start, run):
    totals = run(knp.cumsum)(knp.ones(65, dtype).at[0].set(start))
    assert (totals.dtype, totals[-1].item()) == (dtype, start + 64)


def test_a_compiled_running_sum_does_not_grow_with_its_length():
    short, long = (keel.jit(knp.cumsum).lower(knp.ones(size)).compile().kernel_count for size in (100, 100_000))
    assert short == long


@eager_and_compiled
def test_gradients_at_zeros_ties_and_minus_infinity(run):
    def gradient(function, values):
        return run(keel.grad(lambda x: function(x)[1:].sum()))(knp.array(values, float))

    assert_same(gradient(knp.cumprod, [2, 0, 3, 0, 5]), np.float32([0, 8, 0, 0, 0]))
    assert_same(gradient(lax.cummax, [1, 1, 0, 1, 2]), np.float32([4 / 3, 4 / 3, 0, 1 / 3, 1]))
    assert_same(gradient(lax.cumlogsumexp, [-np.inf, 0, -np.inf, 0]), np.float32([0, 2.5, 0, 0.5]))


@eager_and_compiled
def test_special_values_and_empty_axes_pass_through(run):
    def totals(x, empty):
        gradient = keel.grad(lambda e: knp.cumprod(e, 0).sum())(empty)
        return lax.cummax(x), lax.cumlogsumexp(x[:4]), knp.cumsum(empty, 0), knp.cumsum(empty, 1), gradient

    x, empty = np.float32([-np.inf, -np.inf, 1, np.inf, np.nan, 0]), np.zeros((0, 2), "float32")
    assert_same(run(totals)(x, empty), (np.maximum.accumulate(x), x[:4], empty, empty, empty))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "float16", "complex64"])
def test_result_dtypes_are_those_of_jax(dtype):
    def totals(np, x):
        return np.cumsum(x), np.cumprod(x), np.cumulative_sum(x), np.cumulative_prod(x), np.diff(x), np.trapezoid(x)

    x = np.ones(3, dtype)
    expected = jax.eval_shape(lambda x: totals(jax.numpy, x), x)
    assert [y.dtype for y in totals(knp, x)] == [y.dtype for y in expected]


def test_associative_scan_keeps_the_order_of_its_operands_for_every_length():
    for size in range(12):
        matrices = np.random.default_rng(size).integers(-2, 3, (size, 2, 2), "int32")
        expected = matrices.copy()
        for n in range(1, size):
            expected[n] = expected[n - 1] @ matrices[n]
        assert_same(lax.associative_scan(knp.matmul, matrices), expected)


def test_second_order_edges_and_whole_periods_are_those_of_numpy():
    points, steps = np.float32([0, 1, 1.5, 3, 5]), np.int32([0, 2, 0, 8, 4, 7, 4])
    for spacing in (0.5, points):
        assert_same(knp.gradient(X, spacing, edge_order=2), np.gradient(np.asarray(X), spacing, edge_order=2))
    for period in (5, 6):
        assert_same(knp.unwrap(steps, period=period), np.unwrap(steps, period=period))


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: knp.cumulative_sum(X[None]), ValueError, "or else `axis`"),
        (lambda: knp.diff(X, -1), ValueError, "not negative"),
        (lambda: knp.gradient(X[:1]), ValueError, "axis 0 has 1"),
        (lambda: knp.gradient(X, X[1:]), ValueError, "5 coordinates"),
        (lambda: lax.associative_scan(knp.add, (X, X[1:])), ValueError, "one size along axis 0"),
        (lambda: lax.associative_scan(knp.less, X), TypeError, "must return what it takes"),
    ],
)
def test_a_mistake_gets_an_error_that_names_its_cause(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
