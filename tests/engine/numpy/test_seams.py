"""Behaviour that crosses modules: keys as operands, weak results, rules of derivatives, and lazy dtypes."""

import subprocess
import sys

import jax
import numpy as np
import pytest

import keel
from keel import numpy as knp
from tests.engine.checks import assert_same

MASK = np.array([True, False, True])


def moved(m, k):
    xp, lax, one = m.numpy, m.lax, k[0, 0]
    return [
        [xp.where(MASK, k, k[::-1]), xp.where(False, one, k), xp.reshape(k, (3, -1)), xp.broadcast_to(one, 2)],
        [xp.ravel(k), xp.moveaxis(k, -1, 0), xp.squeeze(k[None]), xp.expand_dims(k, -1), xp.atleast_2d(one, k)],
        [xp.flip(k, -1), xp.roll(k, 1), xp.tile(k, 2), xp.repeat(k, 2, axis=-1), xp.delete(k, 0, -1), xp.unstack(k)],
        [xp.take(k, np.array([2, 0]), axis=-1), xp.take_along_axis(k, np.array([[1], [2]]), -1), xp.split(k, 3, -1)],
        [xp.stack([k, k], -1), xp.concatenate([k, k], None), xp.vstack([k[0], k]), xp.array_split(k, 2, 1)],
        [xp.zeros_like(k), xp.full(2, one), xp.full_like(k, one), lax.select(MASK, *k), lax.select_n(1, *k)],
        [lax.dynamic_index_in_dim(k, 9, 1, False), lax.dynamic_update_index_in_dim(k, k[0], 1, 0), lax.rev(k, [1])],
        [lax.slice(k, (0, 1), (1, 3)), lax.broadcast(k, (2,)), lax.reshape(k, (6,)), lax.concatenate([k, k], 1)],
    ]


def test_functions_that_move_elements_take_keys():
    def words(m):
        keys = moved(m, m.random.split(m.random.key(0), (2, 3)))
        return m.tree.map(m.random.key_data, keys, is_leaf=lambda x: hasattr(x, "dtype"))

    expected = jax.jit(lambda: words(jax))()
    for _ in range(6):  # The later calls are replayed.
        assert_same(words(keel), expected)
    assert_same(keel.jit(lambda: words(keel))(), expected)


@pytest.mark.parametrize("call", [lambda k: knp.where(True, k, 0), lambda k: knp.stack([knp.zeros(()), k])])
def test_keys_do_not_mix_with_numbers(call):
    with pytest.raises(TypeError, match="only be joined with other keys"):
        call(keel.random.key(0))


def test_a_mean_in_an_integer_dtype_is_cut_towards_zero(wrap):
    def means(xp, x):
        return xp.mean(x, -1, "int32"), xp.mean(x, dtype="int8", where=MASK, keepdims=True), xp.nanmean(x, 0, "int16")

    x = np.array([[1.5, 2.5, -7.9], [9, 4, 12]], "float32")
    assert_same(wrap(lambda x: means(knp, x))(x), jax.jit(lambda x: means(jax.numpy, x))(x))
    assert knp.mean(np.arange(256) < 200, dtype="uint8") == 0  # The count does not fit in the dtype.


def test_results_are_weak_where_those_of_jax_are():
    def results(m):
        xp, special = m.numpy, m.scipy.special
        functions = [xp.log, xp.log2, xp.log10, xp.spacing, lambda x: xp.frexp(x)[0], lambda x: xp.ldexp(x, 2)]
        functions += [special.erf, special.erfcx, special.ndtr, special.log_ndtr, special.ndtri, special.factorial]
        functions += [special.gamma, special.gammasgn, lambda x: special.beta(x, x)]
        return [x.dtype for x in m.eval_shape(lambda: [xp.ones(2, "float16") * f(0.5) for f in functions])]

    assert results(keel) == results(jax)


def test_apply_with_repeated_indices_has_derivatives_in_reverse(wrap):
    def total(x, at):
        return x.at[at].apply(lambda v: knp.sqrt(v) - 1).sum()

    # One more round would take the root of a negative number at position 1.
    x, at = knp.array([25.0, 0.25, 7.0]), np.array([0, 1, 0, 99])
    assert_same(wrap(keel.grad(total))(x, at), np.float32([1 / 40, 1, 1]))
    second = keel.grad(lambda x, at: keel.grad(total)(x, at).sum())
    assert_same(wrap(second)(x, at), np.float32([-1 / 2000 - 1 / 3200, -2, 0]))
    mapped = wrap(keel.vmap(keel.grad(total), (None, 0)))(x, np.array([[0, 0], [1, 99]]))
    assert_same(mapped, np.float32([[1 / 40, 1, 1], [1, 1, 1]]))


def test_apply_passes_on_the_tangent_of_what_its_function_closes_over(wrap):
    scaled = wrap(keel.jacfwd(lambda factor: knp.ones(2).at[np.array([0, 0])].apply(lambda v: v * factor)))
    assert_same(scaled(3.0), np.float32([6, 0]))


@pytest.mark.parametrize("solve", [knp.linalg.solve, keel.scipy.linalg.solve_triangular])
def test_a_solve_is_linear_in_its_right_hand_side_only(solve):
    function = keel.custom_jvp(lambda a: a[0])
    function.defjvp(lambda primals, tangents: (primals[0][0], solve(tangents[0], primals[0][0])))
    with pytest.raises(TypeError, match="linear"):
        keel.grad(lambda a: function(a).sum())(knp.eye(2))


def test_scalar_types_pass_for_classes():
    for xp in (knp, jax.numpy):
        assert [issubclass(xp.float32, other) for other in (xp.float32, xp.int8, np.floating)] == [True, False, False]
    assert np.issubdtype(knp.float32, np.floating)


@pytest.mark.slow
def test_bytes_are_read_as_bfloat16_before_anything_has_loaded_it():
    program = "import keel; print(keel.numpy.frombuffer(bytes([0, 64]), 'bfloat16').item())"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "2.0\n"
