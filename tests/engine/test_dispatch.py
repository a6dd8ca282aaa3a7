"""A call that repeats takes a shortcut. These tests warm one up, and then change what it depends on."""

import gc
import subprocess
import sys
import weakref
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pytest

import keel
from keel import numpy as knp
from keel._transforms import jit as jitting
from tests.engine.checks import assert_same


class Pair(NamedTuple):
    left: Any
    right: Any


class OtherPair(Pair):
    pass


class Layer(keel.nn.Module):
    weight: Any
    bias: Any = None
    name: str = keel.nn.field(static=True, default="a")


def warmed(function, *args, **kwargs):
    for _ in range(3):
        function(*args, **kwargs)
    return function


def one(*shape):
    return knp.ones(shape)


def double(*args, **kwargs):
    return keel.tree.map(lambda leaf: leaf * 2, (args, kwargs))


TREES = [
    *[one(2), one(3), one(2).astype("int32"), one(), 1.5, 2, np.float32(3), np.int8(3), None, (), [], {}],
    *[np.ones(2, "float32"), np.ones(2), np.ones(2, "int8"), np.arange(4, dtype="float32")[::2], one(4)[::2]],
    *[(one(2),), [one(2)], [one(2), one(2)], [[one(2)]], [None], Pair(one(2), 1.0), OtherPair(one(2), 1.0)],
    *[{"a": one(2)}, {"b": one(2)}, {"b": 1.0, "a": one(2)}, {"'\n": one(2)}, {1: one(2)}, OrderedDict(a=one(2))],
    *[Layer(one(2)), Layer(one(2), one(2)), Layer(one(2), name="b"), keel.nn.freeze(Layer(one(2)))],
    keel.tree_util.Partial(knp.add, one(2)),
    keel.tree_util.Partial(knp.multiply, one(2)),
]


def test_a_shortcut_serves_its_own_signature_and_no_other(monkeypatch):
    function, long_ways, run = keel.jit(double), [], jitting.run
    monkeypatch.setattr(jitting, "run", lambda *args: long_ways.append(1) or run(*args))

    def described(tree):
        leaves, structure = keel.tree.flatten(tree)
        return structure, [(keel.typeof(leaf), leaf.tolist()) for leaf in leaves]

    expected = [described(function(tree)) for tree in TREES]
    for usual, usual_result in zip(TREES, expected, strict=True):
        for tree, result in zip(TREES, expected, strict=True):
            function(usual)
            long_ways.clear()
            assert described(function(usual)) == usual_result
            assert not long_ways
            assert described(function(tree)) == result


def test_keywords_and_static_arguments_are_checked():
    function = warmed(keel.jit(lambda x, n=1, y=0: x * n + y, static_argnames="n"), 2, 3, y=1)
    assert function(5, 3, y=2) == 17
    for args, kwargs, expected in [((2, 4), {"y": 1}, 9), ((2, 3), {}, 6), ((2, 3, 5), {}, 11), ((2,), {"y": 1}, 3)]:
        assert warmed(function, 2, 3, y=1)(*args, **kwargs) == expected
    assert warmed(function, 2, 3)(2, 3, y=1) == 7
    assert warmed(function, 2, 3)(2, 3.0).dtype == "float32"
    with pytest.raises(ValueError, match="must be hashable"):
        warmed(function, 2, 3)(2, [3])


def test_static_data_that_has_been_changed_is_traced_again():
    @keel.tree_util.register_static
    @dataclass(unsafe_hash=True)
    class Factor:
        value: int

    for options in ({}, {"static_argnums": 0}):
        factor = Factor(2)
        function = warmed(keel.jit(lambda factor, x: factor.value * x, **options), factor, 1)
        factor.value = 3
        assert function(factor, 1) == 3


def test_settings_and_transformations_apply_to_a_warm_function():
    traces = []
    function = warmed(keel.jit(lambda x: traces.append(1) or x * x), 3.0)
    with keel.enable_x64():
        assert function(3.0).dtype == "float64"
    assert keel.grad(warmed(function, 3.0))(3.0) == 6
    assert len(keel.make_jaxpr(lambda: warmed(function, 3.0)(3.0))().equations) == 4
    traces.clear()
    with keel.disable_jit():
        assert type(function(3.0)) is float
    for clear in (keel.jit(function.__wrapped__).clear_cache, keel.clear_caches):
        warmed(function, 3.0)
        clear()
        function(3.0)
    assert len(traces) == 3


def test_two_jits_of_one_function_keep_their_own_options():
    def negate(x):
        return -x

    keeping, donating, x = keel.jit(negate), keel.jit(negate, donate_argnums=0), one(3)
    for _ in range(3):
        donating(one(3))
    keeping(x)
    assert not x.is_deleted()
    warmed(keeping, x)
    donating(x)
    with pytest.raises(RuntimeError, match=r"test_dispatch.py:\d+: this f32\[3\] has been deleted"):
        warmed(keeping, one(3))(x)


@pytest.mark.parametrize("size", [4, 5_000, 100_000], ids=["tiny", "aligned", "pooled"])
def test_a_warm_function_overwrites_only_what_nothing_else_can_see(size):
    step = keel.jit(lambda p, y: {"w": p["w"] + y}, donate_argnums=0)
    params, y = {"w": knp.zeros(size)}, one(size)
    for _ in range(3):
        params = step(params, y)
    address, donated = np.asarray(params["w"]).ctypes.data, params["w"]
    params = step(params, y)
    assert np.asarray(params["w"]).ctypes.data == address
    assert donated.is_deleted()
    view = np.asarray(params["w"])[1:]
    params = step(params, y)
    params = step(params, params["w"])
    assert (set(view), set(params["w"].tolist())) == ({4}, {10})
    with pytest.raises(TypeError, match="cannot trace"):
        step(params, "y")
    assert not params["w"].is_deleted()


def test_a_warm_function_can_be_freed():
    def function(x, n):
        return x * n

    warmed(keel.jit(function, static_argnums=1), 1.0, 2)
    reference = weakref.ref(function)
    del function
    gc.collect()
    assert reference() is None


def test_a_callback_may_call_the_function_that_is_running():
    @keel.jit
    def function(x, depth):
        before = knp.cumsum(x)  # It waits in the workspace while the inner call runs.
        inner = keel.pure_callback(lambda x, n: function(x + 1, n - 1) if n else x, x, before, depth)
        return before[::-1] + inner

    def expected(x, depth):
        return np.cumsum(x)[::-1] + (expected(np.cumsum(x) + 1, depth - 1) if depth else np.cumsum(x))

    x = np.arange(5, dtype="float32")
    for _ in range(3):
        assert_same(function(x, np.int32(2)), expected(x, 2))


def test_an_error_in_a_callback_reaches_the_caller_of_a_warm_function():
    function = keel.jit(lambda n: keel.pure_callback(lambda n: np.int32(6 // int(n)), n, n))
    with pytest.raises(ZeroDivisionError):
        warmed(function, 1)(0)
    assert function(2) == 3


def test_threads_with_different_signatures_share_a_function():
    function = keel.jit(lambda x: knp.cumsum(x)[::-1] + x.sum())

    def work(seed):
        x = np.full(3000 + seed % 2, seed, "int32")
        expected = np.cumsum(x)[::-1] + x.sum()
        return all(np.array_equal(function(x), expected) for _ in range(100))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(8)))


@pytest.mark.parametrize(
    ("function", "brief"),
    [
        (knp.tanh, True),
        (keel.jit(lambda x: (knp.arange(100_000) * x).sum()), False),
        (lambda x: keel.lax.while_loop(lambda x: x < 9, lambda x: x + 1, x), False),
    ],
)
def test_only_a_call_that_is_sure_to_be_brief_keeps_the_interpreter_lock(function, brief):
    compiled = keel.jit(lambda x: function(x)).lower(1.0).compile()
    assert compiled._executable._function.call.__self__[2] == brief


def test_the_process_exits_while_a_daemon_thread_is_calling():
    script = """
import threading, numpy as np, keel
function, x, started = keel.jit(lambda x: (x + 1, x[:9] * 2)), np.ones(100_000, "float32"), threading.Event()
kept = function(x)
def work():
    while function(x):
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
