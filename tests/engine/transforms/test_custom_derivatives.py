import functools
import itertools

import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from tests.engine.checks import assert_same


def tripled_by_jvp(function):
    """The function with a derivative that is three times too large, so that it shows where the rule was lost."""
    custom = keel.custom_jvp(function)
    custom.defjvp(lambda xs, ts: (custom(*xs), 3 * keel.jvp(function, xs, ts)[1]))
    return custom


def tripled_by_vjp(function):
    custom = keel.custom_vjp(function)
    custom.defvjp(lambda *xs: (custom(*xs), keel.vjp(function, *xs)[1]), lambda pull, g: pull(3 * g))
    return custom


both_kinds = pytest.mark.parametrize("tripled", [tripled_by_jvp, tripled_by_vjp])
LAYERS = {
    "plain": lambda f: f,
    "jit": keel.jit,
    "checkpoint": keel.checkpoint,
    "vmap": lambda f: lambda x: keel.vmap(f)(knp.stack([x, x])).mean(),
    "scan": lambda f: lambda x: lax.scan(lambda c, _: (f(c), None), x, length=1)[0],
    "cond": lambda f: lambda x: lax.cond(x > 0, f, knp.negative, x),
}


@both_kinds
@pytest.mark.parametrize(("outer", "inner"), list(itertools.product(LAYERS, repeat=2)))
def test_a_rule_survives_any_two_transformations(tripled, outer, inner):
    value, gradient = keel.value_and_grad(LAYERS[outer](LAYERS[inner](tripled(knp.sin))))(0.5)
    assert_same([value, gradient], [np.float32(np.sin(0.5)), np.float32(3 * np.cos(0.5))])


@both_kinds
def test_vmap_keeps_a_rule_for_mapped_and_shared_arguments(tripled, wrap):
    x, y = knp.arange(6.0).reshape(2, 3), knp.array([1.0, 2.0])
    mapped = keel.vmap(tripled(lambda a, b: a * b), (1, None), 1)
    gradients = wrap(keel.grad(lambda x, y: mapped(x, y).sum(), (0, 1)))(x, y)
    assert_same(gradients, (3 * knp.broadcast_to(y[:, None], (2, 3)), 3 * x.sum(1)))


@both_kinds
@pytest.mark.parametrize("layer", LAYERS)
def test_a_rule_applies_at_every_order(tripled, layer):
    def exponential(x):
        return custom(x)

    if tripled is tripled_by_jvp:
        custom = keel.custom_jvp(knp.exp)
        custom.defjvps(lambda t, y, x: 3 * t * y)
    else:
        custom = keel.custom_vjp(knp.exp)
        custom.defvjp(lambda x: (custom(x),) * 2, lambda y, g: (3 * g * y,))
    assert_same(keel.grad(keel.grad(LAYERS[layer](exponential)))(1.0), np.float32(9 * np.e))


@both_kinds
@pytest.mark.parametrize("layer", LAYERS)
def test_a_function_and_its_rule_may_close_over_traced_values(tripled, layer):
    def scaled(x, scale):
        return LAYERS[layer](tripled(lambda v: v * scale))(x)

    scales = knp.array([2.0, 5.0])
    assert keel.grad(keel.jit(scaled))(1.0, 2.0) == 6
    assert keel.jit(keel.grad(scaled))(1.0, 2.0) == 6
    assert keel.grad(lambda x: keel.vmap(scaled, (None, 0))(x, scales).sum())(1.0) == 21
    assert keel.vmap(keel.grad(scaled), (None, 0))(1.0, scales).tolist() == [6, 15]


@both_kinds
def test_differentiating_by_a_value_that_is_closed_over_is_an_error(tripled, wrap):
    with pytest.raises(TypeError, match=r"closes over.*Make it an ordinary argument"):
        keel.grad(wrap(lambda scale: tripled(lambda v: v * scale)(1.0)))(2.0)


@both_kinds
def test_python_may_branch_on_the_arguments_outside_jit(tripled):
    function = tripled(lambda x: x * x if x > 0 else -x)
    assert [keel.grad(function)(x) for x in (2.0, -2.0)] == [12, -3]


def test_arguments_may_be_static_named_integers_and_pytrees(wrap):
    @functools.partial(keel.custom_vjp, nondiff_argnums=(0,))
    def apply(function, pair, count, scale=2.0):
        return {"y": function(pair["a"]) * count * scale, "n": count}

    def backward(function, count, cotangent):
        assert cotangent["n"].dtype == keel.float0
        return {"a": function(cotangent["y"]) * count, "b": None}, None, None

    apply.defvjp(lambda f, pair, count, scale: (apply(f, pair, count, scale), count), backward)
    gradient = keel.grad(wrap(lambda pair: apply(knp.negative, pair, count=4)["y"]))({"a": 1.0, "b": knp.ones(2)})
    assert_same(gradient, {"a": np.float32(-4), "b": np.zeros(2, "float32")})


def test_a_backward_rule_can_clip_by_traced_bounds(wrap):
    clip = keel.custom_vjp(lambda low, high, x: x)
    clip.defvjp(lambda low, high, x: (x, (low, high)), lambda bounds, g: (None, None, knp.clip(g, *bounds)))
    gradient = wrap(keel.vmap(keel.grad(lambda x, bound: 5 * clip(-bound, bound, x)), (None, 0)))
    assert gradient(1.0, knp.array([1.0, 9.0])).tolist() == [1, 5]


def with_jvp(rule):
    custom = keel.custom_jvp(knp.sin)
    custom.defjvp(rule)
    return custom


def with_vjp(backward, forward=lambda x: (knp.sin(x), x)):
    custom = keel.custom_vjp(knp.sin)
    custom.defvjp(forward, backward)
    return custom


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (keel.custom_jvp(knp.sin), AttributeError, r"no derivative yet.*\.defjvp"),
        (keel.custom_vjp(knp.sin), AttributeError, r"no derivative yet.*\.defvjp"),
        (with_jvp(lambda xs, ts: ts[0]), TypeError, r"must return a pair \(result, tangent\)"),
        (with_jvp(lambda xs, ts: (xs[0], knp.ones(2))), TypeError, r"is f32\[2\]. It comes from the JVP rule"),
        (with_jvp(lambda xs, ts: (xs[0], knp.sin(ts[0]))), TypeError, "sin is not linear"),
        (with_jvp(lambda xs, ts: (xs[0], ts[0] * ts[0])), TypeError, "not linear"),
        (with_jvp(lambda xs, ts: (xs[0], 1 / ts[0])), TypeError, "not linear"),
        (with_vjp(lambda x, g: g), TypeError, r"must return cotangents of the structure PyTreeDef\(\(\*,\)\)"),
        (with_vjp(lambda x, g: (g, g)), TypeError, "must return cotangents of the structure"),
        (with_vjp(lambda x, g: (knp.ones(3),)), TypeError, r"is f32\[3\]. It comes from the backward rule"),
        (with_vjp(lambda x, g: (g,), knp.sin), TypeError, r"must return a pair \(result, residuals\)"),
    ],
)
def test_a_faulty_rule_is_named(function, error, message, wrap):
    with pytest.raises(error, match=message):
        keel.grad(wrap(function))(1.0)


def test_a_rule_must_agree_with_its_function():
    with pytest.raises(TypeError, match=r"must give the result of sin, f32\[\], but gives f32\[2\]"):
        keel.grad(keel.jit(with_jvp(lambda xs, ts: (knp.ones(2), knp.ones(2)))))(1.0)


def test_a_backward_rule_has_no_forward_mode(wrap):
    with pytest.raises(TypeError, match=r"only runs backwards. Use custom_jvp"):
        wrap(keel.jacfwd(tripled_by_vjp(knp.sin)))(1.0)
