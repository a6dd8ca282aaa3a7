import copy

import numpy as np
import pytest

import keel
from keel import numpy as knp
from tests.engine.checks import assert_same


def address(x):
    return np.asarray(x).ctypes.data


def fresh(*shape):
    return knp.asarray(np.random.default_rng(0).normal(size=shape))


@pytest.mark.parametrize("size", [5, 100_000], ids=["small", "pooled"])
def test_a_training_step_keeps_its_parameters_in_the_same_memory(size):
    step = keel.jit(lambda p, g: keel.tree.map(lambda w: w - g * knp.sin(w), p), donate_argnums=0)
    params = step({"a": fresh(size), "b": fresh(size, 2)}, 0.5)
    before, expected = keel.tree.map(address, params), keel.tree.map(lambda w: w - 0.5 * knp.sin(w), params)
    after = step(params, 0.5)
    assert keel.tree.map(address, after) == before
    assert_same(after, expected)
    assert all(leaf.is_deleted() for leaf in keel.tree.leaves(params))


def test_an_update_of_a_donated_array_touches_only_its_part():
    x = fresh(1000)
    compiled = keel.jit(lambda x, i: x.at[i].set(7), donate_argnames="x").lower(x, 3).compile()
    assert "< 1000" not in compiled.as_text()
    assert compiled.memory_analysis().alias_size_in_bytes == x.nbytes
    before = address(x)
    result = compiled(x, 3)
    assert (address(result), result[3]) == (before, 7)


@pytest.mark.parametrize("use", [knp.sum, np.asarray, keel.jit(knp.sum), lambda x: keel.jit(lambda: x + 1)()])
def test_using_a_donated_array_is_an_error(use):
    x = fresh(3)
    keel.jit(knp.negative, donate_argnums=0)(x)
    with pytest.raises(RuntimeError, match=r"test_donation.py:\d+: this f32\[3\] has been deleted.*donate_argnums"):
        use(x)


@pytest.mark.parametrize("size", [4, 100_000], ids=["small", "pooled"])
@pytest.mark.parametrize(
    "share",
    [np.asarray, np.from_dlpack, copy.deepcopy, knp.copy, knp.array, lambda x: x[1:], lambda x: x.reshape(2, -1)],
)
def test_donation_never_changes_what_shares_the_memory(share, size):
    negate = keel.jit(knp.negative, donate_argnums=0)
    x = negate(fresh(size))
    other = share(x)
    before = np.array(other)
    assert_same(negate(x), fresh(size))
    np.testing.assert_array_equal(other, before)


@pytest.mark.parametrize("lend", [lambda a: a, knp.from_dlpack, lambda a: knp.asarray(a[:], copy=False)])
def test_donation_never_changes_a_numpy_array(lend):
    data = np.ones(4, "float32")
    assert keel.jit(knp.negative, donate_argnums=0)(lend(data)).tolist() == [-1] * 4
    assert data.tolist() == [1] * 4


def test_an_array_may_be_donated_and_read_in_one_call_or_closed_over():
    x, y = fresh(9), fresh(9)
    reader = keel.jit(lambda: y + 0)
    reader()
    function = keel.jit(lambda a, b: a + b[::-1], donate_argnums=0)
    assert_same([function(x, x), function(y, fresh(9)), reader()], [fresh(9) + fresh(9)[::-1]] * 2 + [fresh(9)])


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: (b, a),
        lambda a, b: (a, a, b + 1),
        lambda a, b: (a.T, b[::-1]),
        lambda a, b: (a @ b, a + 1, (a @ b) * b),
        lambda a, b: (keel.nn.softmax(a), (b * 1j).real.reshape(-1)),
        lambda a, b: (a.at[0].set(b[1]), a * 2),
    ],
)
def test_donation_does_not_change_the_results(function):
    expected = function(fresh(33, 33), -fresh(33, 33))
    assert_same(keel.jit(function, donate_argnums=(0, 1))(fresh(33, 33), -fresh(33, 33)), expected, 1e-4)


def test_under_another_transformation_nothing_is_donated():
    x = fresh(3)
    keel.vmap(keel.grad(keel.jit(knp.sin, donate_argnums=0)))(x)
    assert not x.is_deleted()
