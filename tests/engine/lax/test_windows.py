import jax
import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import lax
from tests.engine.checks import assert_same, kernel_count

both_ways = pytest.mark.parametrize("run", [lambda f: f, keel.jit], ids=["eager", "compiled"])


def max_pool(x, size, padding="VALID"):
    return lax.reduce_window(x, -np.inf, lax.max, (size,), (size,), padding)


@both_ways
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_ties_share_the_gradient_equally(run, dtype):
    gradient = run(keel.grad(lambda x: max_pool(x, 4).sum()))(np.array([1, 1, 1, 1, 0, 2, 2, 1], dtype))
    assert_same(gradient, np.array([0.25, 0.25, 0.25, 0.25, 0, 0.5, 0.5, 0], dtype), 0)


@both_ways
def test_more_ties_than_float16_can_count_still_share_the_gradient(run):
    gradient = run(keel.grad(lambda x: max_pool(x, 70_000)[0]))(np.ones(70_000, "float16"))
    assert_same(gradient, np.full(70_000, 1 / 70_000, "float16"), 0)


@both_ways
def test_infinite_padding_takes_no_share_of_the_gradient(run):
    def pulled(x):
        value, pull = keel.vjp(lambda x: max_pool(x, 2, [(3, 1)]), x)
        return value, pull(knp.ones(4))

    expected = np.array([-np.inf, -np.inf, 3, 5], "float32"), np.array([1, 0, 1, 1], "float32")
    assert_same(run(pulled)(np.array([-np.inf, 1, 3, 5], "float32")), expected)


@both_ways
def test_nan_spreads_to_its_own_windows_only(run):
    x = np.array([1, np.nan, 3, 4], "float32")
    assert_same(run(lambda x: max_pool(x, 2))(x), np.array([np.nan, 4], "float32"))


@pytest.mark.parametrize("padding", ["VALID", "SAME"])
@pytest.mark.parametrize("computation", [lax.max, knp.maximum], ids=["lax", "numpy"])
def test_compiled_max_pooling_is_one_kernel(padding, computation):
    def pool(x):
        return lax.reduce_window(x, -np.inf, computation, (1, 3, 3, 1), (1, 2, 2, 1), padding) * 2

    assert kernel_count(pool, keel.ShapeDtypeStruct((8, 28, 28, 32), "float32")) == 1


@both_ways
def test_the_initial_value_counts_once_and_padding_not_at_all(run):
    def pools(m, x):
        return [
            m.lax.reduce_window(x, np.int32(5), computation, (2, 2), (1, 2), [(2, 0), (-1, 1)], apart)
            for computation in (m.lax.add, m.lax.max, m.lax.min, m.lax.mul, m.lax.bitwise_or, lambda a, b: a ^ b)
            for apart in (None, (2, 1))
        ]

    x = np.arange(12, dtype="int32").reshape(3, 4)
    assert_same(run(lambda x: pools(keel, x))(x), jax.jit(lambda x: pools(jax, x))(x))


def test_the_initial_value_may_be_traced_and_differentiated():
    def total(start):
        return lax.reduce_window(knp.arange(4.0), start, lax.max, (2,)).sum()

    assert keel.jit(keel.value_and_grad(total))(2.5) == (8, 2)


def test_a_long_window_is_summed_without_rounding_at_each_step():
    sums = lax.reduce_window(np.ones(5000, "bfloat16"), 0, lax.add, (4096,), (500,))
    assert_same(sums, np.full(2, 4096, "bfloat16"), 0)


def test_a_computation_that_does_not_commute_sees_the_elements_in_order():
    def append(a, b):
        return {"digits": a["digits"] * b["scale"] + b["digits"], "scale": a["scale"] * b["scale"]}

    operands, start = {"digits": knp.arange(1, 8), "scale": knp.full(7, 10)}, {"digits": 9, "scale": 1}
    assert lax.reduce(operands, start, append, (0,))["digits"] == 91234567
    assert lax.reduce_window(operands, start, append, (3,), (3,), "SAME")["digits"].tolist() == [912, 9345, 967]


def test_reducing_nothing_gives_the_initial_value():
    assert lax.reduce(knp.zeros((2, 0)), 7.0, lax.max, (1,)).tolist() == [7, 7]
    assert lax.reduce_window(knp.zeros(0), 7.0, lax.min, (2,), (1,), [(1, 1)]).tolist() == [7]
    assert max_pool(knp.zeros(2), 3).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((knp.ones(4), 0.0, lax.add, (2, 2)), ValueError, "over 1 axes"),
        ((knp.ones(4), 0.0, lax.add, (0,)), ValueError, "positive"),
        ((knp.ones(4), knp.ones(2), lax.add, (2,)), TypeError, "scalars to start from"),
        (((knp.ones(4), knp.ones(4)), 0.0, lax.add, (2,)), ValueError, "an initial value for each"),
        ((knp.ones(4), 0.0, lambda a, b: a < b, (2,)), TypeError, r"must return \(f32\[\]\).*\(bool\[\]\)"),
    ],
)
def test_a_mistake_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        lax.reduce_window(*arguments)
