"""Things that programs written for JAX do, and that are easy to get wrong."""

import copy
import functools
import gc
import weakref

import numpy as np
import pytest

import keel
from keel import lax
from keel import numpy as knp
from keel._transforms.checkpoint import checkpoint_name, save_any_names_but_these, save_only_these_names
from keel._transforms.closures import closure_convert
from keel._transforms.implicit import custom_gradient
from keel._transforms.scopes import default_device, ensure_compile_time_eval, named_call
from tests.engine.checks import assert_same

V = np.array([1.0, 2.0, 3.0], np.float32)


def closing_jvp(x, scale):
    f = keel.custom_jvp(lambda v: v)
    f.defjvp(lambda xs, ts: (f(*xs), ts[0] * scale))
    return f(x)


def closing_vjp(x, scale):
    f = keel.custom_vjp(lambda v: v)
    f.defvjp(lambda v: (v, None), functools.partial(lambda held, _, g: (g * held["scale"],), {"scale": scale}))
    return f(x)


def fixed_argument(x, scale):
    f = keel.custom_jvp(lambda s, v: v, nondiff_argnums=(0,))
    f.defjvp(lambda s, xs, ts: (f(s, *xs), ts[0] * s))
    return f(scale, x)


@pytest.mark.parametrize("scaled", [closing_jvp, closing_vjp, fixed_argument])
def test_a_rule_may_use_a_traced_value_that_its_function_does_not(scaled):
    def twice(x, scale):
        return lax.fori_loop(0, 2, lambda _, c: scaled(c, scale), x)

    assert keel.grad(keel.jit(scaled))(1.0, 3.0) == 3
    assert keel.jit(keel.grad(twice))(1.0, 3.0) == 9
    assert keel.grad(lambda x: keel.vmap(scaled)(x, V).sum())(V).tolist() == V.tolist()
    assert keel.grad(keel.jit(scaled), 1)(1.0, 3.0) == 0
    assert keel.grad(keel.grad(keel.jit(twice)), 1)(1.0, 3.0) == 6


def test_a_backward_rule_may_compute_in_a_wider_dtype():
    f = keel.custom_vjp(lambda x: x)
    f.defvjp(lambda x: (x, None), lambda _, g: (2 * g.astype("float32"),), optimize_remat=True)
    assert_same(keel.grad(f)(np.float16(1)), np.float16(2))


def test_a_rule_inside_a_scan_holds_to_second_order():
    f = keel.custom_jvp(knp.sin)
    f.defjvp(lambda xs, ts: (f(*xs), 3 * f(*xs) * ts[0]))
    looped, unrolled = lambda x: lax.fori_loop(0, 2, lambda _, c: f(c * x), x), lambda x: f(f(x * x) * x)
    assert_same(keel.grad(keel.grad(looped))(1.0), keel.grad(keel.grad(unrolled))(1.0), 1e-5)


def test_the_cotangent_of_an_integer_is_ignored():
    value, pull = keel.vjp(lambda x: (x * 2, knp.argmax(x)), V)
    assert pull(keel.tree.map(knp.ones_like, value))[0].tolist() == [2, 2, 2]


def test_gradients_of_integers_pass_through_jit_and_vmap():
    gradient = keel.grad(lambda p: (p[0] * p[1]).sum(), allow_int=True)
    counts = np.arange(6, dtype=np.int32).reshape(2, 3)
    moved, empty = keel.jit(keel.vmap(gradient, ((None, 0),), out_axes=1))((V, counts))
    assert (moved.tolist(), empty.dtype, empty.shape) == (counts.T.tolist(), keel.float0, (3, 2))

    @keel.jit(donate_argnums=1)
    def descend(gs, ps):
        return keel.tree.map(lambda g, p: p if g.dtype == keel.float0 else p - g, gs, ps)

    start = knp.array(V), knp.arange(3)
    assert [x.tolist() for x in descend(gradient(start), start)] == [[1, 1, 1], [0, 1, 2]]
    assert start[0].is_deleted()


@pytest.mark.parametrize("wrap", [lambda f: f, keel.jit])
def test_a_while_loop_on_which_the_result_does_not_depend_needs_no_reverse_mode(wrap):
    def both(x):
        def step(carry, _):
            return (carry[0] * x, lax.while_loop(lambda c: c < 5, lambda c: c * x, carry[1])), None

        return lax.scan(step, (x, x), length=2)[0]

    assert keel.grad(lambda x: wrap(both)(x)[0])(2.0) == 12


def test_without_jit_a_while_loop_is_python_only_where_its_test_has_a_value():
    with keel.disable_jit():
        assert keel.vmap(lambda n: lax.while_loop(lambda c: c < n, lambda c: c + 1, 0))(V).tolist() == [1, 2, 3]
        assert keel.grad(lambda x: lax.while_loop(lambda c: c < 5, lambda c: c * x, x))(2.0) == 12


def test_the_words_of_a_key_are_not_an_axis():
    key = keel.random.key(0)
    with pytest.raises(ValueError, match="is a scalar"):
        lax.scan(lambda c, k: (c, None), 0, key)
    keys = keel.random.split(key, 3)
    gathered = keel.vmap(lambda k: lax.all_gather(k, "i", axis=-1), axis_name="i")(keys)
    assert keel.random.key_data(gathered[0]).tolist() == keel.random.key_data(keys).tolist()


def test_an_example_to_which_nothing_is_sent_gets_zeros():
    assert keel.vmap(lambda x: lax.ppermute(x, "i", [(0, 1), (1, 2)]), axis_name="i")(V).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="at most once"):
        keel.vmap(lambda x: lax.ppermute(x, "i", [(0, 1), (2, 1)]), axis_name="i")(V)


def doubling():
    f = keel.custom_jvp(lambda x: x * 2)
    f.defjvp(lambda xs, ts: (f(*xs), ts[0]))
    return f


def test_a_cached_program_keeps_neither_its_function_nor_the_residuals_of_its_first_call():
    f, kept, residual = doubling(), keel.jit(lambda x: doubling()(x)), knp.ones(5)
    assert keel.jit(f)(1.0) == keel.jit(copy.deepcopy(f))(1.0) == 2
    keel.grad(lambda x, r: kept((x * r).sum()))(V[:1].repeat(5), residual)
    references = weakref.ref(f), weakref.ref(residual)
    del f, residual
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def euler(f, y, *args):
    return lax.fori_loop(0, 3, lambda _, c: c + 0.1 * f(c, *args), y)


def euler_by_rule(dynamics, y):
    solve = keel.custom_vjp(euler, nondiff_argnums=(0,))
    solve.defvjp(lambda f, *xs: (euler(f, *xs), xs), lambda f, xs, g: keel.vjp(functools.partial(euler, f), *xs)[1](g))
    converted, values = closure_convert(dynamics, y)
    return solve(converted, y, *values)


def test_closure_convert_lets_a_rule_differentiate_what_a_function_closes_over():
    def gradients(integrate):
        def loss(rate, y, n):
            return integrate(lambda c: knp.sin(c * rate) * n, y).sum()

        return keel.grad(keel.jit(loss), (0, 1))(V[0], V, 2), keel.vmap(keel.grad(loss), (0, None, None))(V, V, 2)

    assert_same(gradients(euler_by_rule), gradients(euler), 1e-5)
    with pytest.raises(TypeError, match=r"traced for \(f32\[3\]\), but got \(f32\[2\]\)"):
        closure_convert(knp.sin, V)[0](V[:2])


def test_custom_gradient_takes_a_rule_that_closes_over_values():
    one = custom_gradient(lambda x: (x**2, lambda g: g * x))
    two = custom_gradient(lambda x, y: (x * y, lambda g: (g * x, g * y)))
    assert keel.grad(one)(3.0) == keel.grad(keel.jit(one))(3.0) == 3
    assert keel.grad(keel.grad(one))(3.0) == 1
    assert_same(keel.vmap(keel.grad(two, (0, 1)))(V, 2 * V), (V, 2 * V))


def test_custom_root_differentiates_the_equation_and_not_the_search():
    def root(a, b):
        def search(f, guess):
            return keel.pure_callback(np.divide, guess, b, a), 7

        return lax.custom_root(lambda x: a * x - b, 0.0, search, lambda g, y: y / a, has_aux=True)

    (by_a, by_b), aux = keel.grad(root, (0, 1), has_aux=True)(2.0, 6.0)
    assert (by_a, by_b, aux) == (-1.5, 0.5, 7)
    assert keel.hessian(lambda a: root(a, 6.0)[0])(2.0) == 1.5


@pytest.mark.parametrize(
    ("policy", "residuals"), [(None, 1), (save_only_these_names("inner"), 2), (save_any_names_but_these("inner"), 1)]
)
def test_a_checkpoint_keeps_values_by_name(policy, residuals):
    f = keel.checkpoint(lambda x: knp.sin(checkpoint_name(knp.sin(x), "inner")), policy=policy)
    pull = keel.vjp(f, V)[1]
    assert len(keel.tree.leaves(pull)) == residuals
    assert_same(pull(np.ones_like(V))[0], np.cos(np.sin(V)) * np.cos(V), 1e-6)


def test_constants_can_be_computed_while_tracing():
    def f(x):
        with ensure_compile_time_eval():
            count, doubled = int(knp.arange(3).sum()), x * 2
        return knp.tile(doubled, count)

    assert keel.jit(f)(1.0).tolist() == [2, 2, 2]


def test_a_named_call_is_listed_under_its_name():
    assert "name=block" in str(keel.make_jaxpr(keel.jit(named_call(knp.sin, name="block")))(1.0))


def test_choosing_the_cpu_is_accepted_and_another_platform_is_not():
    keel.config.update("jax_platform_name", "cpu")
    with default_device(keel.devices()[0]):
        assert keel.jit(knp.negative, backend="cpu")(1) == -1
    with pytest.raises(ValueError, match="cannot set jax_platforms to 'tpu'"):
        keel.config.update("jax_platforms", "tpu")
    with pytest.raises(RuntimeError, match="no devices of the platform 'tpu'"):
        keel.jit(knp.negative, backend="tpu")
