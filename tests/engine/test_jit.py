import copy
import gc
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import keel
from keel import numpy as knp
from keel._core import blocks
from keel._core import program as programs
from keel._primitives.error_functions import erf_inv_p
from tests.engine.checks import assert_same


def counted(function, **options):
    traces = []
    return keel.jit(lambda *args, **kwargs: traces.append(1) or function(*args, **kwargs), **options), traces


def test_a_function_is_traced_once_for_each_signature():
    double, traces = counted(lambda x: x * 2)
    for x in (np.ones(3), knp.zeros(3), np.ones(4), np.ones(3, "int32"), np.full(4, 7.0)):
        assert_same(double(x), knp.asarray(x) * 2)
    assert len(traces) == 3


def test_static_arguments_work_by_position_and_by_name():
    @keel.jit(static_argnames="count")
    def repeat(x, count, scale=1):
        return knp.stack([x * scale] * count)

    assert repeat(1.0, 2).tolist() == [1, 1]
    assert repeat(1.0, count=3, scale=2).tolist() == [2, 2, 2]
    assert repeat.lower(1.0, 2, 3.0).compile()(2.0, 4.0).tolist() == [8, 8]


def test_equal_static_values_of_different_types_stay_apart():
    identity = keel.jit(knp.asarray, static_argnums=0)
    assert [identity(value).dtype.name for value in (1, 1.0, True)] == ["int32", "float32", "bool"]


def test_equal_static_values_stay_apart_inside_tuples_and_by_the_sign_of_zero():
    inverse = keel.jit(lambda pair: (knp.asarray(pair[0]), 1 / knp.asarray(pair[1])), static_argnums=0)
    found = [inverse(pair) for pair in [(1, 0.0), (1.0, 0.0), (1.0, -0.0)]]
    assert [(x.dtype.kind, y) for x, y in found] == [("i", np.inf), ("f", np.inf), ("f", -np.inf)]


def test_static_data_of_a_pytree_needs_no_hash():
    class Scale(keel.nn.Module):
        factor: float
        options: dict = keel.nn.field(static=True)

    apply, traces = counted(lambda scale: scale.factor * scale.options["times"])
    assert [apply(Scale(factor, {"times": times})) for factor, times in [(1.0, 2), (4.0, 2), (4.0, 3)]] == [2, 8, 12]
    assert len(traces) == 2
    assert len({keel.tree.structure(Scale(1.0, {"times": times})) for times in (2, 2, 3)}) == 2
    with pytest.raises(ValueError, match="Make an array a child"):
        apply(Scale(1.0, {"times": np.ones(2)}))


def test_the_cache_lives_as_long_as_the_function_and_no_longer():
    traces, weights = [], knp.ones(3)

    def function(x, weights=weights):
        return traces.append(1) or x * weights

    assert [keel.jit(function)(x).sum() for x in (1.0, 2.0)] == [3, 6]
    assert len(traces) == 1
    captured = weakref.ref(weights)
    del function, weights
    gc.collect()
    assert captured() is None


def test_vmap_of_jit_does_not_keep_code_for_every_batch_size(monkeypatch):
    def live_programs():
        gc.collect()
        return sum(type(thing) is programs.Program for thing in gc.get_objects())

    monkeypatch.setattr(programs, "MAX_DERIVED", 2)
    double, before = keel.vmap(keel.jit(lambda x: x * 2)), live_programs()
    assert [double(np.ones(size)).sum() for size in range(8)] == list(range(0, 16, 2))
    assert live_programs() - before <= 3


def test_clearing_the_cache_picks_up_a_changed_closure():
    box = {"factor": 2}
    scale = keel.jit(lambda x: x * box["factor"])
    assert scale(1).block_until_ready() == 2
    box["factor"] = 3
    assert scale(1) == 2
    scale.clear_cache()
    assert scale(1) == 3


def test_a_jitted_function_can_be_copied_and_pickled():
    zeros = keel.jit(knp.zeros, static_argnames="shape")
    assert copy.deepcopy(zeros)(2).shape == pickle.loads(pickle.dumps(zeros))(shape=2).shape == (2,)


def test_the_cache_forgets_the_signature_that_was_used_longest_ago(setting):
    setting("jit_cache_size", 2)
    negate, traces = counted(knp.negative)
    for size, expected in [(1, 1), (2, 2), (1, 2), (3, 3), (1, 3), (2, 4)]:
        negate(np.ones(size))
        assert len(traces) == expected


def test_enabling_x64_traces_again():
    ones = keel.jit(lambda: knp.ones(2))
    assert ones().dtype == "float32"
    keel.config.update("jax_enable_x64", True)
    try:
        assert ones().dtype == "float64"
    finally:
        keel.config.update("enable_x64", False)


@pytest.mark.parametrize("wide", [False, True])
def test_a_weak_array_keeps_its_width_after_x64_is_switched(wide, setting):
    setting("enable_x64", wide)
    x = knp.full(100_000, 0.25)
    setting("enable_x64", not wide)
    found = keel.jit(keel.lax.erf_inv)(x), keel.jit(keel.grad(lambda x: knp.sqrt(x).sum()))(x)
    assert_same(found, [np.full(x.shape, value, x.dtype) for value in (0.22531206, 1)])


def test_an_expansion_of_the_wrong_type_is_refused(monkeypatch):
    monkeypatch.setattr(erf_inv_p, "expand", lambda x: knp.stack([x, x]))
    with pytest.raises(RuntimeError, match=r"expanded to f32\[2,3\]"):
        keel.jit(lambda x: keel.lax.erf_inv(x))(np.ones(3))


def test_a_captured_tracer_is_not_reused_by_a_later_call():
    box = {}
    inner = keel.jit(lambda y: box["x"] * y)
    outer = keel.grad(lambda x: box.update(x=x) or inner(x))
    assert (outer(3.0), outer(5.0)) == (6, 10)


def test_results_do_not_alias_numpy_arguments_or_each_other():
    data = np.arange(4, dtype="float32")
    first, second, constant = keel.jit(lambda x: (x, x, 7))(data)
    data[:] = -1
    assert (first.tolist(), second.tolist(), constant) == ([0, 1, 2, 3], [0, 1, 2, 3], 7)


def test_a_function_may_have_nothing_to_compute():
    assert keel.jit(lambda: None)() is None
    assert keel.grad(keel.jit(lambda x: (x > 0) * 1.0))(1.0) == 0


def test_arguments_may_be_strided_unaligned_or_big_endian():
    square = np.arange(400, dtype="float32").reshape(20, 20)
    unaligned = np.frombuffer(b"x" + square.tobytes(), "float32", offset=1).reshape(20, 20)
    product = keel.jit(lambda x: x @ x + x)
    for x in (square.T, square[::-1], unaligned, square.astype(">f4"), knp.asarray(square).T):
        plain = np.array(x, "float32")
        assert_same(product(x), plain @ plain + plain)


def test_a_method_can_be_jitted():
    class Scale(keel.nn.Module):
        factor: keel.Array

        @keel.jit
        def __call__(self, x):
            return self.factor * x

    assert (Scale(2.0)(3.0), Scale(4.0)(3.0)) == (6, 12)


def test_threads_can_trace_compile_and_call_at_once():
    function = keel.jit(keel.grad(lambda x: (knp.tanh(x @ x.T) @ x).sum()))

    def work(seed):
        x = np.random.default_rng(seed).normal(size=(200 + seed % 2, 30)).astype("float32")
        return np.asarray(function(x))

    with ThreadPoolExecutor(6) as threads:
        together = list(threads.map(work, range(60)))
    assert_same(together, list(map(work, range(60))), 0)


def test_a_large_result_reuses_freed_memory_but_never_memory_still_in_view():
    add = keel.jit(knp.add)
    x = knp.asarray(np.zeros(300_007))
    view = np.asarray(add(x, 1.0))[5:]
    address = np.asarray(add(x, 2.0)).ctypes.data
    assert np.asarray(add(x, 3.0)).ctypes.data == address
    assert (view == 1).all()


def test_the_pool_of_freed_memory_is_bounded(setting):
    setting("buffer_pool_bytes", 3 << 20)
    results = [keel.jit(knp.negative)(np.zeros(250_000)) for _ in range(8)]
    del results
    gc.collect()
    assert 2 << 20 <= blocks.idle_bytes() <= 3 << 20


def test_a_program_prints_with_its_types():
    program = keel.make_jaxpr(lambda x, n: knp.tanh(x).sum(0) * n, static_argnums=1)(np.ones((2, 3)), 2)
    assert str(program).splitlines() == [
        "program(a: f32[2,3]):",
        "  b: f32[2,3] = tanh(a)",
        "  c: f32[3] = reduce_sum(b, axes=(0,))",
        "  d: f32[3] = mul(c, 2.0)",
        "  return d",
    ]


def test_eval_shape_builds_a_huge_model_without_memory_or_llvm():
    script = """
import sys, keel
layer = keel.eval_shape(lambda: keel.nn.Dense(60_000, 60_000, key=keel.random.key(0)))
assert layer.weight == keel.ShapeDtypeStruct((60_000, 60_000), "float32")
row = keel.ShapeDtypeStruct((7, 60_000), "float32")
assert keel.eval_shape(keel.jit(lambda layer, x: layer(x)), layer, row) == row
assert not {"llvmlite", "jax"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_compiled_function_rejects_other_shapes():
    compiled = keel.jit(knp.exp).lower(keel.ShapeDtypeStruct((8,), "float32")).compile()
    with pytest.raises(TypeError, match=r"compiled for \(f32\[8\]\), but got \(f32\[4\]\)"):
        compiled(np.ones(4))
