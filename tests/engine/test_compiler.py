import gc
import itertools

import llvmlite.binding as llvm
import numpy as np
import pytest

import keel
from keel import lax, nn
from keel import numpy as knp
from keel._compiler.cpu import native, pool, traffic
from keel._compiler.cpu.module import ENTRY, Module, render
from keel._compiler.plan import check_plan, make_plan
from tests.engine.checks import assert_same, kernel_count
from tests.engine.guarded import check_guarded

X, ROW = np.ones((37, 203), "float32"), np.ones(203, "float32")
KEY = keel.random.key(0)
MACHINE = native.host().machine(2)


def adam_step(params, gradients):
    optimizer = keel.optim.adam(0.1)
    state = optimizer.init(params)
    updates, state = optimizer.update(gradients, state)
    return keel.optim.apply_updates(params, updates), state[0].mu, state[0].nu


@pytest.mark.parametrize(
    ("function", "args", "kernels"),
    [
        pytest.param(lambda x: x * x * x + x * x + x, [X], 1, id="cubic"),
        pytest.param(lambda x, b: nn.gelu(x.T[::2] + b[::2, None]), [X, ROW], 1, id="views"),
        pytest.param(lambda x: knp.sqrt((x * x).mean(1)), [X], 1, id="around a reduction"),
        pytest.param(nn.softmax, [X], 1, id="softmax"),
        pytest.param(lambda x: (knp.exp(x), knp.exp(x) + 1, x > 0), [X], 1, id="several results"),
        pytest.param(keel.grad(keel.jit(keel.grad(keel.jit(keel.grad(knp.tanh))))), [1.0], 1, id="nested jit"),
        pytest.param(lambda x: nn.relu(x.T @ x + 1), [X], 2, id="transposed product"),
        pytest.param(keel.vmap(lambda x: x @ x.T), [np.ones((5, 20, 30))], 1, id="batched product"),
        pytest.param(lambda x: (x @ x.T, x + 1)[1], [X], 1, id="dead code"),
        pytest.param(lambda x: x @ x.T - x @ x.T * 2, [X], 1, id="common subexpression"),
        pytest.param(lambda x, key: nn.Dropout(0.5)(x, key=key, training=True), [X, KEY], 1, id="dropout"),
        pytest.param(adam_step, [X, X], 1, id="adam"),
        pytest.param(lambda x, b: x * knp.exp(b), [X, ROW], 2, id="no recomputing for each row"),
    ],
)
def test_kernel_count(function, args, kernels):
    assert kernel_count(function, *args) == kernels


def test_a_repeated_product_is_computed_once():
    assert keel.jit(lambda x: x @ x.T - x @ x.T * 2).lower(X).compile().as_text().count("product") == 1


def test_the_workspace_does_not_grow_with_depth(setting):
    def deep(x, depth):
        for _ in range(depth):
            x = knp.tanh(x @ x)
        return x

    setting("cpu_threads", 2)  # Each thread has a room in it.
    square = np.ones((64, 64), "float32")
    shallow, deeper = (keel.jit(deep, static_argnums=1).lower(square, n).compile().workspace_bytes for n in (4, 40))
    assert shallow == deeper <= 3 * square.nbytes


def test_a_chain_longer_than_the_python_stack_compiles():
    def chain(x):
        for _ in range(1200):
            x = x + 1
        return x

    assert keel.jit(chain)(np.zeros(4)).tolist() == [1200] * 4


def test_the_listing_shows_the_loops():
    compiled = keel.jit(lambda x: (x * 2).sum(1)).lower(np.ones((3, 4))).compile()
    assert compiled.as_text().splitlines()[2:] == [
        "kernel (i0 < 3):",
        "  v0 = mul(in0[4*i0 + i1], 2.0)",
        "  v1 = add of v0 over (i1 < 4)",
        "  out0[i0] = v1",
    ]


@pytest.mark.parametrize("wrap", [lambda f: f, keel.jit], ids=["eager", "jit"])
def test_long_sums_stay_accurate(wrap):
    x = np.full((2_000_003, 2), 0.1, "float32")
    whole, columns = wrap(lambda x: (knp.sum(x), knp.sum(x, 0)))(x)
    assert_same([whole, columns], [np.float32(400_000.6), np.full(2, 200_000.3, "float32")], 2e-7)


@pytest.mark.parametrize("size", [1, 3, 16, 17, 40])
def test_nan_survives_in_every_lane(size):
    x = np.where(np.eye(size), np.nan, 1).astype("float32")
    results = keel.jit(lambda x: (x.max(1), x.min(0), x.argmax(1), x.argmin(0), knp.maximum(2, x), nn.relu(x)))(x)
    assert_same(results, (x.max(1), x.min(0), *[np.arange(size, dtype="int32")] * 2, np.maximum(2, x), x))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_no_integer_operation_traps_or_differs_from_eager(dtype, x64):
    limits = np.iinfo(dtype)
    edges = [value for value in (limits.min, -1, 0, 1, 7, limits.bits, limits.max) if value >= limits.min]
    x, y = np.array(list(itertools.product(edges, edges)), dtype).T
    special = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 1e-45, -1e-45, 88.72, 88.73, -103.9, 3.4e38, -3.4e38]
    floats = np.array([*special, 2.9, -2.9, limits.max, limits.min], "float32")

    def operations(x, y, floats):
        return lax.div(x, y), lax.rem(x, y), knp.left_shift(x, y), knp.right_shift(x, y), knp.astype(floats, dtype)

    results = keel.jit(operations)(x, y, floats)
    assert_same(results, operations(x, y, floats))
    assert results[-1][2:5].tolist() == [limits.max, limits.min, 0]


def mixed(x, indices):
    return knp.exp(x) + x[0], x.sum(1), x.max(0), x[:, ::-1] > 0, x[indices], x[0][indices], x.T @ x, knp.floor(x)


@pytest.mark.parametrize("width", [1, 3, 7, 13, 16, 19, 31, 47])
def test_ragged_sizes_and_wild_indices_stay_inside_their_arrays(width):
    x = np.random.default_rng(width).normal(size=(3, width)).astype("float32")
    indices = np.resize(np.array([2**31 - 1, -(2**31), 1, -1, 1000], "int32"), width)
    check_guarded(mixed, [x, indices], MACHINE)


@pytest.mark.parametrize("features", ["", "+avx2,+fma"], ids=["SSE2", "AVX2"])
def test_older_x86_processors_get_the_same_results(features, monkeypatch):
    host = native.host()
    if not host.triple.startswith("x86_64") or not set(features.split(",")) <= {"", *host.features.split(",")}:
        pytest.skip("needs an x86-64 processor with these features")
    monkeypatch.setattr(native, "host", lambda: native.Target(host.triple, "x86-64", features))
    x, indices = knp.asarray(np.random.default_rng(0).normal(size=(5, 27))), knp.array([4, 0, 9])
    assert_same(keel.jit(mixed)(x, indices), mixed(x, indices))


@pytest.mark.parametrize(
    ("triple", "magic"), [("aarch64-unknown-linux-gnu", b"\x7fELF"), ("arm64-apple-darwin", b"\xcf\xfa\xed\xfe")]
)
def test_code_can_be_generated_for_arm(triple, magic):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = native.Target(triple, "generic", "+neon")
    plan = make_plan(keel.make_jaxpr(mixed)(np.ones((5, 27)), np.arange(3)), target.machine(2))
    assert native.object_code(render(plan, target.machine(2)), target).startswith(magic)


@pytest.mark.parametrize("declared", [["keel_absent"], []], ids=["known to keel", "added by LLVM"])
def test_a_missing_symbol_is_an_error_and_not_a_crash(declared, capfd):
    text = f"declare void @keel_absent()\ndefine void @{ENTRY}(ptr %x) {{\ncall void @keel_absent()\nret void\n}}"
    with pytest.raises(RuntimeError) as caught:
        native.NativeFunction(Module(text, declared), native.host())
    assert "keel_absent" in (str(caught.value) if declared else capfd.readouterr().err)


def test_a_linker_is_freed_with_the_last_code_that_it_loaded(monkeypatch):
    def linkers():
        gc.collect()
        return sum(type(thing) is llvm.LLJIT for thing in gc.get_objects())

    monkeypatch.setattr(native, "LIBRARIES_PER_LINKER", 1)
    functions = [keel.jit(lambda x, n=n: x + n) for n in range(5)]
    assert [function(1) for function in functions] == [1, 2, 3, 4, 5]
    before = linkers()
    del functions[1:]
    assert linkers() <= before - 3
    assert functions[0](7) == 7


def test_a_plan_that_would_leave_a_buffer_is_refused():
    plan = make_plan(keel.make_jaxpr(knp.exp)(np.ones(8)), MACHINE)
    plan.inputs[0].size = 7
    with pytest.raises(RuntimeError, match="elements 0 to 7 of 7"):
        check_plan(plan)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize(
    ("function", "streams"),
    [
        pytest.param(lambda x: x * x, True, id="flat, with a ragged end"),
        pytest.param(lambda x: (x > 3, x + 1), True, id="booleans"),
        pytest.param(lambda x: x[:, :2048] + x[:, :1], True, id="aligned rows"),
        pytest.param(lambda x: x + x[:, :1], False, id="unaligned rows"),
        pytest.param(lambda x: x[:, :64, None] + x[0, :32], False, id="short rows"),
    ],
)
def test_large_results_bypass_the_caches_only_where_they_are_aligned(monkeypatch, function, streams, dtype):
    monkeypatch.setattr(traffic, "STREAMED_FROM", pool.POOLED_FROM)
    x = np.random.default_rng(0).integers(-9, 9, (131, 2051)).astype(dtype)
    text = render(make_plan(keel.make_jaxpr(function)(x), MACHINE), MACHINE).text
    assert ("!nontemporal" in text) == streams
    assert_same(keel.jit(lambda x: function(x))(x), function(x))
