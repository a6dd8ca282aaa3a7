"""`pmap` inside `pmap`, against `vmap` inside `vmap`."""

import threading

import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import lax
from tests.engine.checks import assert_same
from tests.engine.parallel.programs import values


def mixed(x, w):
    moved = lax.ppermute(x * w, "j", [(0, 1), (1, 0)]) + lax.all_gather(x, "i")[1] * lax.axis_index(("i", "j"))
    return knp.sin(moved) / lax.psum(x * x + 1, ("i", "j")) + lax.pmax(x, "j")


def with_work_around(m, x, w):
    def row(x, w):
        inner = m(mixed, axis_name="j", in_axes=(1, None), out_axes=1)
        return lax.scan(lambda y, _: (inner(y, lax.pmean(y[:, 0], "i") * w), None), x.T, length=2)[0].sum(1)

    return m(row, axis_name="i", in_axes=(0, None))(x, w)


def named_alike_or_not_at_all(m, x, w):
    def row(x):
        return lax.psum(m(lambda x: lax.psum(x, "i") * x, axis_name="i")(x), "i") + m(lambda x: lax.pmax(x * w, "i"))(x)

    return m(row, axis_name="i")(x)


def with_a_branch_for_each_row(m, x, w):
    def one(x):
        return lax.cond(lax.axis_index("i") == 0, lambda: lax.psum(x * w, "j"), lambda: x)

    return m(m(one, axis_name="j"), axis_name="i")(x)


@pytest.mark.parametrize("nest", [with_work_around, named_alike_or_not_at_all, with_a_branch_for_each_row])
def test_a_nest_agrees_with_vmaps_in_values_and_gradients(nest):
    def results(m):
        y, pull_back = keel.vjp(lambda x, w: nest(m, x, w), values(2, 2, 3), values(3, seed=1))
        return [y, *pull_back(knp.asarray(values(*y.shape, seed=2)))]

    assert_same(results(keel.pmap), results(keel.vmap), 1e-5)


def test_three_levels_of_different_sizes(setting):
    setting("num_cpu_devices", 12)
    x = values(2, 3, 2)
    sums = keel.pmap(keel.pmap(keel.pmap(lambda x: [lax.psum(x, name) for name in "ijk"], "k"), "j"), "i")(x)
    for axis, found in enumerate(sums):
        np.testing.assert_allclose(found, np.broadcast_to(x.sum(axis, keepdims=True), x.shape), atol=1e-6)


def test_each_slice_runs_on_its_own_device_and_all_at_once(devices):
    together, threads = threading.Barrier(4, timeout=120), {}

    def note(n):
        threads[int(n)] = threading.current_thread().name
        together.wait()

    nest = keel.pmap(keel.pmap(lambda n: keel.debug.callback(note, n) or n), devices=devices[::-1], donate_argnums=0)
    y = nest(knp.arange(4).reshape(2, 2))
    assert threads == {n: f"keel cpu:{3 - n}" for n in range(4)}
    assert y.tolist() == [[0, 1], [2, 3]] and y.devices() == {devices[3], devices[1]}


def test_an_exception_on_one_device_frees_the_whole_grid():
    def check(n):
        if n == 3:
            raise KeyError("the last device")

    nest = keel.pmap(keel.pmap(lambda n: keel.debug.callback(check, n) or lax.psum(n, ("i", "j")), "j"), "i")
    with pytest.raises(KeyError, match="the last device"):
        nest(knp.arange(4).reshape(2, 2))
    assert nest(knp.ones((2, 2), int)).tolist() == [[4, 4], [4, 4]]
