"""Faults in transformations that other engines have shipped, each with its kin."""

import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from tests.engine.checks import assert_same

AROUND = {
    "plain": lambda f: f,
    "jit": keel.jit,
    "checkpoint": keel.checkpoint,
    "cond": lambda f: lambda *xs: lax.cond(True, lambda: f(*xs), lambda: f(*xs) * 0),
    "scan": lambda f: lambda *xs: lax.scan(lambda c, _: (c + f(*xs), None), 0.0, length=1)[0],
    "vmap": lambda f: lambda *xs: keel.vmap(lambda: f(*xs), axis_size=1)()[0],
}


@pytest.mark.parametrize("around", AROUND)
@pytest.mark.parametrize("make", [lambda: 1.0, lambda: knp.ones(3), lambda: np.ones(3, "float32")])
def test_two_parameters_with_equal_values_stay_two(around, make, wrap):
    loss = AROUND[around](lambda p: knp.sum(p["a"] * 2 + p["b"] * 5))
    same = make()
    for params in ({"a": make(), "b": make()}, {"a": same, "b": same}):
        gradients = wrap(keel.grad(loss))(params)
        assert [set(np.ravel(gradients[name])) for name in "ab"] == [{2}, {5}]


def test_equal_arguments_of_one_call_may_differ_in_the_next():
    x = knp.ones(2)
    difference = keel.jit(lambda a, b: a - b)
    assert [difference(x, x).tolist(), difference(x, x * 3).tolist()] == [[0, 0], [-2, -2]]
    assert [lax.fori_loop(0, 1, lambda i, c: (c[0] + 1, c[1] * 5), (x, x))[n][0] for n in range(2)] == [2, 5]


def test_two_parameters_with_equal_values_train_apart():
    step = keel.jit(lambda p: keel.tree.map(knp.subtract, p, keel.grad(lambda p: p[0].sum())(p)), donate_argnums=0)
    same = knp.zeros(4) + 1
    assert_same(step(step((same, same))), [np.full(4, value, "float32") for value in (-1, 1)])


def fourth_power_by_cond_in_scan(x):
    def step(carry, multiplies):
        return lax.cond(multiplies, lambda c: c * x, lambda c: c, carry), None

    return lax.scan(step, 1.0, knp.array([True, False, True, True, False, True]))[0]


def fourth_power_by_scan_in_cond(x):
    return lax.cond(x > 0, lambda: lax.scan(lambda c, _: (c * c, None), x, length=2)[0], lambda: x)


def fourth_power_by_switch_in_loops(x):
    def step(i, carry):
        return lax.fori_loop(0, 2, lambda j, c: lax.switch(i + j, [lambda: x, lambda: c * x, lambda: x * c]), carry)

    return lax.fori_loop(0, 2, step, 0.0)


@pytest.mark.parametrize(
    "power", [fourth_power_by_cond_in_scan, fourth_power_by_scan_in_cond, fourth_power_by_switch_in_loops]
)
def test_a_fourth_power_made_of_control_flow_has_every_derivative(power, wrap):
    first, second = keel.grad(power), keel.jacfwd(keel.grad(power))
    derivatives = [power, first, keel.jacfwd(power), keel.grad(first), second, keel.grad(second)]
    assert [wrap(derivative)(3.0) for derivative in derivatives] == [81, 108, 108, 108, 108, 72]
    assert wrap(keel.vmap(first))(knp.array([3.0, 1.0])).tolist() == [108, 4]


ROOTS = {
    "an operand": lambda x, w: lax.cond(x > 0, lambda v, u: knp.sqrt(v * u), lambda v, u: v * u, x, w),
    "closed over": lambda x, w: lax.cond(x > 0, lambda: knp.sqrt(x * w), lambda: x * w),
    "switch": lambda x, w: lax.switch((x > 0) * 2, [lambda: x * w, lambda: x / 0 * w, lambda: knp.sqrt(x * w)]),
    "inside scan": lambda x, w: lax.scan(lambda c, _: (ROOTS["closed over"](c, w), None), x, length=1)[0],
}


@pytest.mark.parametrize("root", ROOTS)
def test_a_mapped_branch_lets_no_nan_in_from_the_side_not_taken(root, wrap):
    xs, function = knp.array([-1.0, 0.0, 4.0]), ROOTS[root]

    def total(xs, w):
        return keel.vmap(function, (0, None))(xs, w).sum()

    def by_a_loop(xs, w):
        return sum(function(x, w) for x in xs)

    for transform in (
        lambda f: keel.value_and_grad(f, (0, 1)),
        lambda f: keel.jacfwd(f, (0, 1)),
        lambda f: keel.hessian(f, (0, 1)),
        lambda f: keel.jacrev(keel.grad(f, 1), (0, 1)),
    ):
        expected = transform(by_a_loop)(xs, 1.0)
        assert all(np.isfinite(leaf).all() for leaf in keel.tree.leaves(expected))
        assert_same(wrap(transform(total))(xs, 1.0), expected)
    assert wrap(keel.vmap(keel.grad(function), (0, None)))(xs, 1.0).tolist() == [1, 1, 0.25]


def test_a_mapped_loop_lets_no_nan_in_from_an_example_that_has_finished(wrap):
    def function(x):
        return lax.while_loop(lambda v: v > 0, lambda v: knp.log(v), x)

    xs = knp.array([0.5, 20.0])
    assert_same(wrap(keel.vmap(keel.jacfwd(function)))(xs), knp.stack([keel.jacfwd(function)(x) for x in xs]))


@pytest.mark.parametrize("around", AROUND)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_gradient_has_the_dtype_of_its_argument(around, dtype, wrap, x64):
    loss = AROUND[around](lambda x: (x * np.float64(2) + knp.arange(3)).sum())
    assert_same(wrap(keel.grad(loss))(knp.ones(3, dtype)), np.full(3, 2, dtype))
