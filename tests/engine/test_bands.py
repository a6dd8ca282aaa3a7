"""Steps that run together, a block of rows at a time, on several threads."""

import numpy as np
import pytest

import keel
from keel import lax, nn
from keel import numpy as knp
from keel._compiler import reductions, sizing
from keel._compiler.machine import Machine
from keel._core import loops
from keel._core.loops import Product, Reduce
from tests.engine.checks import assert_same, kernel_count
from tests.engine.guarded import MACHINES, check_guarded


def normal(*shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype("float32") for shape in shapes]


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def attention(q, k, v):
    return nn.softmax(q @ k.mT / 5) @ v


def convolve_and_pool(x, w):
    y = nn.relu(lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")))
    return lax.reduce_window(y, -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")


def with_gradients(function):
    return lambda *args: keel.value_and_grad(lambda args: knp.sin(function(*args)).mean())(args)


FUSED = {
    "epilogue": (lambda x, w, b: nn.gelu(x @ w + b), [(203, 37), (37, 61), (61,)]),
    "two layers": (lambda x, w, v: knp.tanh(x @ w) @ v, [(203, 37), (37, 61), (61, 11)]),
    "softmax of a layer norm": (lambda x: nn.softmax(layer_norm(x)), [(203, 301)]),
    "attention": (attention, [(7, 3, 37, 29)] * 3),
    "convolution, ReLU and pooling": (convolve_and_pool, [(7, 15, 13, 5), (3, 3, 5, 19)]),
}
APART = {
    "reversed rows": (lambda x: (y := knp.exp(x)) + y[::-1], [(203, 61)]),
    "neighbouring rows": (lambda x: (y := knp.tanh(x))[1:] - y[:-1], [(203, 61)]),
    "a transpose": (lambda x: (y := knp.tanh(x)) + y.T, [(203, 203)]),
    "column statistics": (lambda x: nn.softmax(x, 0), [(1009, 61)]),
    "rows chosen by data": (lambda x: (y := knp.tanh(x))[y.argmax(1)] + y, [(203, 61)]),
    "colliding updates": (lambda x: knp.tanh(x).at[x.argmax(1) % 3].max(x), [(203, 61)]),
    "overlapping windows": (
        keel.grad(lambda x: lax.reduce_window(x, -np.inf, lax.max, (3, 1), (1, 1), "SAME").sum()),
        [(203, 61)],
    ),
    "everything summed": (lambda x: (x.mean(), x.max(), (x > 0).any(), x.argmin()), [(100_003,)]),
    "a short last axis": (lambda x, b: knp.tanh(x + b), [(5003, 3), (3,)]),
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(sizing, "WORTH_SHARING", 10)
    monkeypatch.setattr(sizing, "_BLOCK_BYTES", 4000)
    monkeypatch.setattr(sizing, "_FEWEST_ROWS", 7)
    monkeypatch.setattr(reductions, "_LARGE", 500)


@pytest.mark.parametrize("case", FUSED)
def test_a_chain_along_rows_is_one_kernel(case):
    function, shapes = FUSED[case]
    assert kernel_count(function, *normal(*shapes)) == 1


@pytest.mark.parametrize(
    "machine", ["AVX2", *(pytest.param(m, marks=pytest.mark.slow) for m in MACHINES if m != "AVX2")]
)
@pytest.mark.parametrize("case", FUSED | APART)
def test_blocks_stay_inside_their_arrays_and_wait_for_what_they_need(case, machine, small_blocks):
    function, shapes = (FUSED | APART)[case]
    plan = check_guarded(
        with_gradients(function) if case in FUSED else function, normal(*shapes), MACHINES[machine], 1e-4
    )
    assert MACHINES[machine].threads == 1 or any(band.threads > 1 for band in plan.bands)


def test_what_stays_inside_a_band_takes_a_block_of_memory():
    x = keel.ShapeDtypeStruct((8192, 1024), "float32")
    with keel.config.overriding("cpu_threads", 2):
        assert keel.jit(lambda x: nn.softmax(layer_norm(x))).lower(x).compile().workspace_bytes < x.size * 4 / 100


def test_small_work_stays_on_one_thread():
    plan = check_guarded(lambda x, w: nn.softmax(x @ w), normal((16, 20), (20, 10)), MACHINES["NEON"])
    assert {band.threads for band in plan.bands} == {1}


@pytest.mark.parametrize("threads", [1, 2, 3, 8])
def test_results_repeat_bit_for_bit(threads):
    step, args = with_gradients(lambda x, w: layer_norm(x @ w)), normal((2003, 61), (61, 67))
    with keel.config.overriding("cpu_threads", threads):
        compiled = keel.jit(step)
        first = compiled(*args)
        for _ in range(20):
            assert_same(compiled(*args), first, 0)
        assert_same(keel.jit(lambda *args: step(*args))(*args), first, 0)
    assert_same(first, step(*args))


def test_an_update_in_place_waits_for_every_reader(small_blocks):
    def step(w, x):
        return w - 0.1 * keel.grad(lambda w: knp.tanh(knp.tanh(x @ w) @ w.T).mean())(w), knp.tanh(w @ w)

    w, x = normal((61, 61), (37, 61))
    with keel.config.overriding("cpu_threads", 3):
        assert_same(keel.jit(step, donate_argnums=0)(knp.array(w), x), step(w, x), 1e-4)


def test_a_gradient_keeps_no_value_that_is_cheap_to_compute_again():
    def loss(ws, x):
        for w in ws:
            x = nn.gelu(x @ w)
        return x.sum()

    def workspace(depth):
        ws, x = [keel.ShapeDtypeStruct((64, 64), "float32")] * depth, keel.ShapeDtypeStruct((4096, 64), "float32")
        with keel.config.overriding("cpu_threads", 2):
            return keel.jit(keel.grad(loss)).lower(ws, x).compile().workspace_bytes / (4 * x.size)

    # The product, its tanh, and the activation that the next layer multiplies.
    assert workspace(8) - workspace(4) < 4 * 3.1


def convolve(x, w):
    return lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))


def filter_gradient(x, w):
    return keel.vjp(lambda w: convolve(x, w), w)[1](x)


FEW_ROWS = {
    "two products": (knp.matmul, [(2, 384, 300), (2, 300, 384)]),
    "two sequences of many heads": (knp.matmul, [(2, 16, 64, 64), (16, 64, 64)]),
    "two images": (lambda x, w: knp.tanh(convolve(x, w)), [(2, 48, 48, 32), (3, 3, 32, 32)]),
    "a filter's gradient from two images": (filter_gradient, [(2, 48, 48, 16), (3, 3, 16, 16)]),
    "a filter's gradient from 31 images": (filter_gradient, [(31, 16, 16, 16), (3, 3, 16, 16)]),
}


@pytest.mark.parametrize("case", FEW_ROWS)
def test_a_small_batch_keeps_many_threads_busy(case):
    function, shapes = FEW_ROWS[case]
    args = [np.sign(x) for x in normal(*shapes)]
    plan = check_guarded(function, args, Machine(32, 16, 16))
    assert min(band.threads for band in plan.bands if any(isinstance(step, Product) for step in band.steps)) >= 8


@pytest.mark.parametrize("shape", [(2, 256, 509), (2, 1, 130_003)])
def test_a_chain_along_two_long_rows_is_shared_and_repeats_no_reduction(shape):
    def function(x, scale):
        return knp.tanh(x * scale) - knp.exp(x).max((1, 2), keepdims=True)

    plan = check_guarded(function, normal(shape, shape[-1:]), Machine(32, 16, 16))
    for band in plan.bands:
        exprs = [expr for step in band.steps for expr in loops.walk(step.roots())]
        totals = [expr for expr in exprs if isinstance(expr, Reduce)]
        assert band.blocks == 1 or all(any(step.axes[0] in x.axes for step in band.steps) for x in totals)
        work = max(loops.extent(expr.axes) for expr in exprs)
        assert band.threads >= 8 or work < 10_000


def test_a_sum_of_a_transposed_array_runs_along_its_memory():
    plan = check_guarded(lambda x: x.T.sum(), [np.sign(*normal((203, 301)))], MACHINES["AVX2"], 0)
    for step in plan.steps:
        for total in (expr for expr in loops.walk(step.roots()) if isinstance(expr, Reduce)):
            assert total.body.index.stride(total.over[-1]) == 1


def test_a_stack_of_very_many_arrays_is_several_short_kernels():
    plan = check_guarded(lambda *xs: knp.stack(xs), normal(*[(5,)] * 300), MACHINES["AVX2"], 0)
    assert max(len(step.stores) for step in plan.steps) <= 256
