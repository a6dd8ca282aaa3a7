import copy
import itertools

import jax
import numpy as np
import pytest

import keel
from keel import numpy as knp
from tests.engine.checks import assert_same


@pytest.mark.parametrize("jitted", list(itertools.product([False, True], repeat=4)), ids=str)
def test_third_derivative_of_tanh_agrees_with_jax_with_jit_at_every_position(jitted):
    def build(library, function):
        for position, jit_here in enumerate(jitted):
            function = library.grad(function) if position else function
            function = library.jit(function) if jit_here else function
        return function

    ours, theirs = build(keel, knp.tanh), build(jax, jax.numpy.tanh)
    for x in (-2.0, 0.0, 0.3, 1.0):
        assert_same(ours(x), theirs(x), 2e-6)


@pytest.mark.parametrize("order", list(itertools.permutations(["grad", "jit", "vmap"])), ids="-".join)
def test_transformations_nest_in_any_order(order):
    def build(library, np_):
        def summed(function):
            return lambda x: function(x).sum()

        def function(x):
            return np_.sin(x * x[::-1]).sum() * library.jit(np_.cos)(x[0])

        for name in order:
            function = library.grad(summed(function)) if name == "grad" else getattr(library, name)(function)
        return function

    x = np.random.default_rng(0).normal(size=(3, 4)).astype("float32")
    assert_same(build(keel, knp)(x), build(jax, jax.numpy)(x))


@pytest.mark.parametrize("wrap", [lambda f: f, keel.jit], ids=["eager", "jit"])
def test_an_inner_derivative_does_not_confuse_its_tangent_with_the_outer_one(wrap):
    assert keel.grad(lambda x: x * keel.grad(wrap(lambda y: x + y))(1.0))(1.0) == 1
    assert keel.grad(lambda x: keel.grad(wrap(lambda y: x * x * y))(1.0))(3.0) == 6


def test_value_and_grad_takes_argnums_pytrees_and_aux():
    def function(params, label, scale):
        return (params["w"] * params["b"][0]).sum() * scale, {"label": label, "double": scale * 2}

    params = {"w": np.array([1.0, 2.0]), "b": [3.0], "unused": np.ones(2)}
    (value, aux), (by_params, by_scale) = keel.value_and_grad(function, (0, 2), has_aux=True)(params, "text", 2.0)
    assert (value, aux["label"], float(aux["double"]), by_scale) == (18, "text", 4, 9)
    assert keel.tree.map(lambda leaf: leaf.tolist(), by_params) == {"w": [6, 6], "b": [6], "unused": [0, 0]}


def test_linearize_does_not_run_the_function_again():
    calls = []
    value, push = keel.linearize(lambda x: calls.append(x) or x**3, 2.0)
    assert (value, push(1.0), push(0.5), len(calls)) == (8, 12, 6, 1)


def test_an_integer_has_an_empty_cotangent():
    _, pull = keel.vjp(lambda x, n: x * n, 2.0, 3)
    by_x, by_n = pull(1.0)
    assert (by_x, by_n.dtype) == (3, keel.float0)


def test_python_can_branch_under_grad():
    gradient = keel.grad(lambda x: x**2 if x > 0 else -x)
    assert (gradient(3.0), gradient(-3.0)) == (6, -1)


@pytest.mark.parametrize("wrap", [lambda f: f, keel.jit], ids=["eager", "jit"])
@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (lambda x: (x ** knp.arange(3)).sum(), 0.0, 1),
        (lambda x: (x ** knp.arange(3.0)).sum(), 0.0, 1),
        (keel.grad(lambda x: (x ** knp.arange(3.0)).sum()), 0.0, 2),
        (keel.nn.logsumexp, [-np.inf, 1.0], [0, 1]),
        (knp.max, [2.0, 1.0, 2.0], [0.5, 0, 0.5]),
        (lambda x: knp.maximum(x, 1.0), 1.0, 0.5),
        (knp.prod, [0.0, 2.0, 3.0], [6, 0, 0]),
        (knp.prod, [], []),
        (keel.nn.relu, 0.0, 0),
        (lambda x: x * keel.lax.stop_gradient(x), 3.0, 3),
        (lambda x: keel.nn.losses.cross_entropy(x, 1), [-np.inf, 0.0, 0.0], [0, -0.5, 0.5]),
    ],
)
def test_gradients_at_awkward_points(function, x, expected, wrap):
    assert_same(wrap(keel.grad(function))(knp.array(x)), np.array(expected, "float32"))


def test_a_float32_input_has_a_float32_gradient_in_a_float64_function(x64):
    gradient = keel.grad(lambda x: (x * np.float64(3)).sum())(np.ones(2, "float32"))
    assert_same(gradient, np.full(2, 3, "float32"))


def test_vmap_takes_pytrees_of_axes():
    def function(pair, options, *, shift):
        return {"sum": pair[0] + pair[1] + shift, "shared": options["scale"] * 2}

    args = (np.arange(6.0).reshape(2, 3), np.arange(6.0).reshape(3, 2)), {"scale": np.ones(4, "float32")}
    axes = {"in_axes": ((1, 0), None), "out_axes": {"sum": -1, "shared": None}}
    shift = np.arange(3.0)
    assert_same(keel.vmap(function, **axes)(*args, shift=shift), jax.vmap(function, **axes)(*args, shift=shift))


def test_vmap_of_a_product_is_one_product():
    program = keel.make_jaxpr(keel.vmap(knp.dot, (0, None)))(np.ones((50, 3)), np.ones((3, 4)))
    assert [equation.primitive.name for equation in program.equations] == ["dot_general"]


def test_the_derivative_of_a_negative_power_does_not_overflow_before_its_value():
    x = np.array([1e-12, np.inf, 0], "float32")
    assert_same(keel.vmap(keel.grad(lambda x: x**-2))(x), np.array([-2e36, 0, -np.inf], "float32"))


def test_a_traced_value_survives_a_deep_copy():
    assert keel.jit(keel.grad(lambda x: copy.deepcopy({"x": x})["x"] * x))(2.5) == 5


def test_the_integer_part_of_a_differentiated_value_is_a_constant():
    assert keel.grad(lambda x: x * int(x))(2.5) == 2
