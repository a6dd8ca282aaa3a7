"""Copies and compiled programs on emulated GPUs, whose streams defer their work and whose freed memory is spoilt."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import keel
from keel import lax
from keel import numpy as knp
from keel._compiler.cuda.commands import Gemm, Matrix
from keel._core import dtypes
from keel._core.types import ArrayType
from keel._cuda import context, transfers, ufuncs
from keel._cuda.memory import Memory
from keel._primitives import arithmetic, elementwise, exponential, trigonometric
from keel.errors import OutOfMemoryError
from tests.engine.gpu import fake_cuda, fake_cupy
from tests.engine.gpu.running import compiled, computed, counted, fetched, floats, peek, type_of


@pytest.fixture
def gpu(emulated_gpus):
    return emulated_gpus[0]


def doubled(x):
    return 2 * x


# Copies


@pytest.mark.parametrize("way", ["upload", "prefetch"])
@pytest.mark.parametrize(
    "data",
    [floats(), floats(0, 3), floats(5, 7).T, floats(70_000)[::-1], floats(9) > 0, floats(3).astype(dtypes.bfloat16())],
    ids=["scalar", "empty", "transposed", "in pieces", "bool", "bfloat16"],
)
def test_an_array_comes_back_as_it_was_when_it_was_sent(gpu, way, data, monkeypatch):
    monkeypatch.setattr(transfers, "PIECE", 100_000)
    sent = np.array(data)
    with counted() as counts:
        memory = getattr(gpu, way)(sent)
    sent[...] = 0
    assert not counts["waits"]
    assert_array_equal(gpu.download(memory, type_of(data)), data, strict=True)


def test_uploads_wait_once_they_are_too_far_ahead(gpu, monkeypatch):
    monkeypatch.setattr(context, "PINNED_BYTES", 1_000_000)
    arrays = [floats(100_000, seed=n) for n in range(6)]
    with counted() as counts:
        memories = [gpu.upload(x) for x in arrays]
    assert counts["waits"] >= 4
    for memory, x in zip(memories, arrays, strict=True):
        assert_array_equal(gpu.download(memory, type_of(x)), x)


def test_a_prefetch_does_not_disturb_queued_work_on_the_block_that_it_takes(gpu):
    x, y = floats(20_000), floats(20_000, seed=1)
    double, first = compiled(gpu, doubled, x), gpu.upload(x)
    address, results = first.address, double.run([first])
    del first
    second = gpu.prefetch(y)
    assert second.address == address
    results += double.run([second])
    assert_array_equal(gpu.download(results[1], type_of(y)), 2 * y)
    assert_array_equal(gpu.download(results[0], type_of(x)), 2 * x)


def test_a_prefetch_that_is_dropped_does_not_land_in_another_array(gpu):
    x = floats(20_001)
    gpu.prefetch(-x)
    kept = gpu.upload(x)
    gpu.wait(kept)
    gpu.wait(gpu.prefetch(x))
    assert_array_equal(gpu.download(kept, type_of(x)), x)


def test_a_prefetch_and_the_work_that_follows_do_not_wait_for_each_other(gpu):
    x = floats(20_000)
    double, first = compiled(gpu, doubled, x), gpu.upload(x)
    second, results = gpu.prefetch(x), double.run([first])
    gpu.wait(second)
    assert not gpu.is_ready(results[0])
    third, results = gpu.prefetch(x), double.run([second])
    gpu.wait(results[0])
    assert not gpu.is_ready(third)


def test_a_download_does_not_wait_for_later_calls(gpu):
    x = floats(20_000)
    double = compiled(gpu, doubled, x)
    with counted() as counts:
        (first,) = double.run([gpu.upload(x)])
        (second,) = double.run([first])
    assert not counts["waits"]
    assert_array_equal(gpu.download(first, type_of(x)), 2 * x)
    assert gpu.is_ready(first) and not gpu.is_ready(second)
    gpu.wait(second)
    assert peek(second) == (4 * x).tobytes()


def test_a_copy_to_another_gpu_survives_the_reuse_of_its_original(emulated_gpus):
    (here, there), x = emulated_gpus, floats(20_000)
    copy = there.copy_from(*compiled(here, doubled, x).run([here.upload(x)]))
    here.wait(here.upload(-x))
    double = compiled(there, doubled, x)
    assert_array_equal(*fetched(double, double.run([copy])), 4 * x)
    assert fake_cupy.runtime.getDevice() == 0


# Programs


def test_arguments_are_checked_before_a_kernel_sees_them(emulated_gpus):
    (gpu, other), x = emulated_gpus, floats(20_000)
    double, whole = compiled(gpu, doubled, x), gpu.upload(floats(20_001))
    with pytest.raises(ValueError, match="80,004 bytes for an array of 80,000"):
        double.run([whole])
    with pytest.raises(ValueError, match="GPU 0 was given an array that is on GPU 1"):
        double.run([other.upload(x)])
    with pytest.raises(ValueError, match="multiple of 16 bytes"):
        double.run([Memory(gpu, whole.address + 4, x.nbytes, whole)])
    with pytest.raises(TypeError, match="takes 1 arrays, but got 0"):
        double.run([])


@pytest.mark.parametrize("holder", [None, "keel", "another library"])
def test_a_donated_argument_is_overwritten_only_if_nothing_else_can_reach_it(gpu, holder):
    x = floats(20_000)
    double, arguments = compiled(gpu, doubled, x, donated=(0,)), [gpu.upload(x)]
    address, kept = arguments[0].address, arguments[0] if holder == "keel" else None
    if holder == "another library":
        gpu.array_interface(arguments[0], type_of(x))
    (result,) = double.run(arguments)
    assert (result.address == address) == (holder is None)
    assert_array_equal(gpu.download(result, type_of(x)), 2 * x)
    if kept:
        assert_array_equal(gpu.download(kept, type_of(x)), x)


@pytest.mark.parametrize(
    ("name", "tolerance"), [("float32", 1e-5), ("float64", 1e-13), ("float16", 1e-3), ("bfloat16", 1e-2)]
)
def test_products_reach_cublas_with_their_types_and_layouts(gpu, name, tolerance, x64):
    dtype = dtypes.as_dtype(name)
    a, b, c = (floats(*shape).astype(dtype) for shape in [(3, 40, 48), (3, 56, 48), (48, 72)])
    with counted() as counts:
        found = computed(gpu, lambda a, b, c: (knp.einsum("bik,bjk->bij", a, b), a @ c), a, b, c)
    a, b, c = (x.astype("float64") for x in (a, b, c))
    assert counts["products"] == 2
    for result, expected in zip(found, [a @ b.mT, a @ c], strict=True):
        assert result.dtype == dtype
        assert_allclose(result.astype("float64"), expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("batch", [1, 2])
def test_a_product_may_have_sizes_beyond_32_bits(gpu, batch):
    a, x = floats(batch, 3, 4), floats(batch, 3)
    memories = [gpu.upload(y) for y in (a, x, np.zeros((batch, 4), "float32"))]
    # With one column, nothing lies a leading dimension away.
    matrices = Matrix(None, 0, 4, 12), Matrix(None, 0, 1 << 32, 3), Matrix(None, 0, 4, 4)
    multiply = gpu.context.blas(gpu.context.main).prepare(Gemm(4, 1, 3, batch, *matrices, a.dtype), tf32=False)
    multiply(*(memory.address for memory in memories))
    assert_allclose(gpu.download(memories[2], ArrayType((batch, 4), a.dtype)), np.vecmat(x, a), atol=1e-6)


@pytest.mark.parametrize(("precision", "is_exact"), [(None, True), ("highest", True), ("tensorfloat32", False)])
def test_tf32_is_used_only_by_the_setting(gpu, setting, precision, is_exact):
    x = floats(64, 64)
    setting("jax_default_matmul_precision", precision)
    (result,) = computed(gpu, knp.matmul, x, np.eye(64, dtype="float32"))
    assert np.array_equal(result, x) == is_exact
    assert_allclose(result, x, rtol=2**-10)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_walks_rows_that_are_not_aligned(gpu, reverse):
    xs, w, table = floats(6, 3), floats(3, 3), floats(3, seed=2)

    def function(xs, w):
        return lax.scan(lambda h, x: (knp.tanh(h @ knp.sin(w) + x + table), h), knp.ones(3), xs, reverse=reverse)

    h, stack = np.ones(3), np.empty((6, 3))
    for n in range(6)[:: -1 if reverse else 1]:
        h, stack[n] = np.tanh(h @ np.sin(w) + xs[n] + table), h
    for result, expected in zip(computed(gpu, function, xs, w), [h, stack], strict=True):
        assert_allclose(result, expected, atol=1e-5)


def test_branches_and_loops_follow_values_on_the_gpu(gpu):
    def function(index, x):
        chosen = lax.switch(index, [knp.negative, doubled, lambda x: x + 1], x)
        return lax.while_loop(lambda state: abs(state[0]).sum() < 50, lambda s: (3 * s[0], s[1] + 1), (chosen, 0))

    x = np.float32([1, 2])
    executable = compiled(gpu, function, np.int32(0), x)
    for index, expected, passes in [(-4, [-27, -54], 3), (1, [18, 36], 2), (9, [54, 81], 3)]:
        result, count = fetched(executable, executable.run([gpu.upload(np.array(index, "int32")), gpu.upload(x)]))
        assert (result.tolist(), count) == (expected, passes)


def test_a_callback_may_fail_or_run_its_own_function_again(gpu):
    x = floats(20_000)

    def callback(y):
        if y[0] == 0:
            raise KeyError("from the callback")
        return fetched(executable, executable.run([gpu.upload(-np.asarray(y))]))[0] if y[0] > 0 else y

    executable = compiled(gpu, lambda x: keel.pure_callback(callback, x, 2 * x) + x, x)
    with pytest.raises(KeyError, match="from the callback"):
        executable.run([gpu.upload(0 * x)])
    assert x[0] > 0
    assert_allclose(*fetched(executable, executable.run([gpu.upload(x)])), -5 * x, rtol=1e-6)


def test_queued_work_outlives_its_executable_whose_constants_are_then_freed(gpu):
    x, table = floats(20_000), floats(20_000, seed=1)
    executable = compiled(gpu, lambda x: x + table, x)
    (result,) = executable.run([gpu.upload(x)])
    in_use, gone = gpu.memory_stats()["bytes_in_use"], weakref.ref(executable)
    del executable
    assert gone() is None
    assert gpu.memory_stats()["bytes_in_use"] <= in_use - table.nbytes
    assert_array_equal(gpu.download(result, type_of(x)), x + table)


def test_threads_share_an_executable_on_a_gpu_that_is_not_their_current_one(emulated_gpus):
    gpu, x = emulated_gpus[1], floats(20_000)
    double = compiled(gpu, doubled, x)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: fetched(double, double.run([gpu.prefetch(x + n)]))[0], range(12))
    for n, result in enumerate(results):
        assert_array_equal(result, 2 * (x + n))


def test_machine_code_is_kept_on_disk_for_each_architecture(emulated_gpus, setting, tmp_path):
    setting("compilation_cache_dir", tmp_path)
    with counted() as counts:
        for gpu in 2 * emulated_gpus:
            assert_array_equal(*computed(gpu, doubled, floats(20_000)), 2 * floats(20_000))
    assert counts["compilations"] == len(list(tmp_path.glob("*.code"))) == 2


def test_a_profile_times_each_kernel_of_a_loop(gpu):
    x = floats(64, 64)
    executable = compiled(gpu, lambda x: lax.fori_loop(0, 5, lambda _, h: knp.tanh(h @ x), x), x)
    expected = fetched(executable, executable.run([gpu.upload(x)]))
    with keel.profiler.trace() as profile:
        for _ in range(4):
            results = executable.run([gpu.upload(x)])
    assert_array_equal(fetched(executable, results), expected)
    (product,) = (kernel for kernel in profile.kernels if kernel.name.startswith("product"))
    assert (product.calls, product.flops) == (20, 20 * 2 * 64**3)
    assert product.seconds > 0 and __file__ in product.lines[0]
    assert sum(event.get("cat") == "call" for event in profile.chrome_trace()["traceEvents"]) == 4


# Eager operations


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_ufunc_equals_the_primitive_of_its_name(gpu, dtype):
    modules = arithmetic, elementwise, exponential, trigonometric
    primitives = {x.name: x for module in modules for name, x in vars(module).items() if name.endswith("_p")}
    x = np.array([-np.inf, -2.5, -1, -0.0, 0, 0.5, 1, 1.5, 100, np.inf, np.nan], dtype)
    for arity, names in ufuncs.UFUNCS.items():
        operands = [x, x[:, None]][:arity]
        for name in names:
            with np.errstate(all="ignore"):
                expected = primitives[name].evaluate(*np.broadcast_arrays(*operands))
            result = gpu.ufunc(name, [(gpu.upload(y), type_of(y)) for y in operands], type_of(expected))
            assert_array_equal(gpu.download(result, type_of(expected)), expected, name, strict=True)


def test_a_ufunc_takes_scalars_and_declines_other_types(gpu):
    x, whole = floats(5), np.arange(5, dtype="int32")
    result = gpu.ufunc("sub", [0.1, (gpu.prefetch(x), type_of(x))], type_of(x))
    assert_array_equal(gpu.download(result, type_of(x)), 0.1 - x)
    assert gpu.ufunc("div", [(gpu.upload(whole), type_of(whole)), 2], type_of(whole)) is None
    assert gpu.ufunc("rem", [(gpu.upload(x), type_of(x)), 2], type_of(x)) is None


# The limit on memory


@pytest.mark.parametrize("as_fraction", [False, True])
def test_running_out_of_memory_gives_the_sizes_and_loses_nothing(gpu, setting, as_fraction):
    x = floats(1 << 20)
    double, kept = compiled(gpu, doubled, x, donated=(0,)), gpu.upload(x)
    gc.collect()
    gpu.context.graphs.clear()
    gpu.wait(gpu.prefetch(floats(0)))
    limit = (in_use := gpu.memory_stats()["bytes_in_use"]) + (3 << 20)
    setting("gpu_memory_limit", limit / fake_cuda.CAPACITY if as_fraction else limit)
    with pytest.raises(
        OutOfMemoryError, match=r"4\.00 MiB was requested, with .* in use and a limit of .*gpu_memory"
    ) as e:
        double.run([kept])
    assert (e.value.requested, e.value.in_use, e.value.limit) == (4 << 20, in_use, limit)
    assert gpu.memory_stats()["bytes_limit"] == limit
    arguments = [kept]
    del kept, e
    gc.collect()
    assert_array_equal(*fetched(double, double.run(arguments)), 2 * x)


def test_memory_that_others_hold_is_named_as_the_cause(gpu, monkeypatch):
    gpu.wait(gpu.upload(floats(1)))
    monkeypatch.setattr(fake_cuda.devices[0], "taken", 2 * fake_cuda.CAPACITY)
    with pytest.raises(OutOfMemoryError, match=r"the whole card\. Other processes or libraries have left only"):
        gpu.upload(floats(123_456))


def test_a_download_checks_the_type_against_the_memory(gpu):
    with pytest.raises(ValueError, match="given 8 bytes for an array of 12"):
        gpu.download(gpu.upload(floats(2)), ArrayType((3,), dtypes.FLOAT32))
