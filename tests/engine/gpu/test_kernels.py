"""The CUDA source of each kind of kernel, run by the emulator with every array next to a page that faults."""

import itertools

import numpy as np
import pytest

import keel
from keel import lax, nn
from keel import numpy as knp
from keel._compiler.cuda import function as cuda_function
from keel._compiler.cuda.commands import ALIGNMENT, Gemm, Launch
from keel._compiler.cuda.module import lower, prelude
from tests.engine.checks import assert_same
from tests.engine.gpu.emulator import HostModule
from tests.engine.guarded import between_guard_pages


def multiply(gemm, memory):
    """What cuBLAS documents, in NumPy."""

    def view(matrix, rows, columns):
        data = memory[matrix.buffer].view(gemm.dtype)[matrix.offset :]
        stored_rows, stored_columns = (columns, rows) if matrix.transposed else (rows, columns)
        assert matrix.leading >= stored_rows
        positions = np.indices((gemm.batch, stored_rows, stored_columns))
        where = np.tensordot([matrix.stride, 1, matrix.leading], positions, 1)
        return data, where.swapaxes(1, 2) if matrix.transposed else where

    (a, at), (b, bt), (c, ct) = view(gemm.a, gemm.m, gemm.k), view(gemm.b, gemm.k, gemm.n), view(gemm.c, gemm.m, gemm.n)
    c[ct] = (a[at].astype("float64") @ b[bt].astype("float64")).astype(
        "float32" if gemm.dtype.itemsize < 8 else "float64"
    )


def check(function, *args, tolerance=1e-5):
    """Compare with the CPU, and return the module. Each buffer has memory of its own, which starts as NaN."""
    expected = keel.tree.leaves(keel.jit(function)(*args))
    module = lower(keel.make_jaxpr(function)(*args))
    plan, code = module.plan, HostModule(module.source)
    given = {**dict(zip(plan.inputs, args, strict=True)), **plan.constants}
    for at_end in (False, True):
        memory = {}
        for buffer in (*given, *plan.outputs, *plan.offsets):
            room = np.full(-(-buffer.nbytes // ALIGNMENT) * ALIGNMENT, 255, "uint8")
            memory[buffer] = between_guard_pages(room, at_end)[: buffer.nbytes]
            if buffer in given:
                memory[buffer][:] = np.frombuffer(np.asarray(given[buffer]).tobytes(), "uint8")
        for _, command in module.commands[plan]:
            if isinstance(command, Gemm):
                multiply(command, memory)
            else:
                code.launch(*command[:3], [memory[buffer].ctypes.data for buffer in command.buffers])
        results = [memory[b].view(x.dtype).reshape(x.shape) for b, x in zip(plan.outputs, expected, strict=True)]
        assert_same(results, expected, tolerance)
    return module


def commands(module, kind=(Launch, Gemm)):
    return [command for _, command in module.commands[module.plan] if isinstance(command, kind)]


def kernels(module):
    return module.source.removeprefix(prelude())


def normal(*shapes, dtype="float32"):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(dtype) for shape in shapes]


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


@pytest.mark.parametrize(("dtype", "pack"), [("float32", "float, 4"), ("bfloat16", "u16, 8"), ("float64", "double, 2")])
def test_fused_element_wise_work_moves_sixteen_bytes_at_a_time(dtype, pack, x64):
    module = check(lambda x: x * x * x + x * x + x, *normal((37, 203), dtype=dtype), tolerance=0)
    assert len(commands(module)) == 1
    assert f"*(const Pack<{pack}>*)" in kernels(module)
    assert f"*(Pack<{pack}>*)" in kernels(module)


def test_views_that_break_the_alignment_get_narrower_loads():
    x, b = normal((12, 40), (40,))
    check(lambda x, b: (x + b, x[:, 1:37] * 2, x[1:, 2:38] > 0, x[::2, ::-1] + b, x.ravel()[3:] + 1), x, b, tolerance=0)


@pytest.mark.parametrize(
    ("shape", "threads"), [((203, 37), 256), ((131, 1003), 64), ((3, 5000), 512), ((5, 3, 16), 256)]
)
def test_a_softmax_of_a_layer_norm_is_one_kernel_of_warps_or_blocks(shape, threads):
    module = check(lambda x: nn.softmax(layer_norm(x)), *normal(shape))
    (launch,) = commands(module)
    assert launch.threads == threads
    assert kernels(module).count("across<") == 4


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(100_003,), (1009, 67), (3, 20_011), (20_011, 3), (7, 33, 205)])
def test_reductions_along_every_axis(shape):
    def reductions(x):
        axes = [None, *range(x.ndim)]
        return [(x.mean(axis), x.argmax(axis), (x > 3).any(axis), x - x.max(axis, keepdims=True)) for axis in axes]

    module = check(reductions, *normal(shape))
    assert max(launch.blocks for launch in commands(module)) > 1


def test_one_block_never_does_all_of_a_large_kernel():
    x = keel.ShapeDtypeStruct((1 << 24,), "float32")
    launches = commands(lower(keel.make_jaxpr(lambda x: (x - x.mean()) / x.std())(x)))
    large = [launch for launch in launches if any(buffer.size == x.size for buffer in launch.buffers)]
    assert [launch.blocks > 1000 for launch in large] == [True] * 3


def test_a_long_sum_stays_accurate():
    check(lambda x: (x.sum(), x.sum(0)), np.full((200_003, 2), 0.1, "float32"), tolerance=3e-7)


def test_nan_survives_in_every_thread():
    x = np.where(np.eye(70), np.nan, 1).astype("float32")
    check(lambda x: (x.max(1), x.min(0), x.argmax(1), knp.maximum(2, x), nn.relu(x)), x)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64", "uint64"])
def test_no_integer_operation_is_undefined(dtype, x64):
    limits = np.iinfo(dtype)
    edges = [value for value in (limits.min, -1, 0, 1, 7, limits.bits, limits.max) if value >= limits.min]
    x, y = np.array(list(itertools.product(edges, edges)), dtype).T.copy()
    floats = np.array([np.nan, np.inf, -np.inf, 2.9, -2.9, -0.5, 3e38, limits.max, limits.min], "float32")

    def operations(x, y, floats):
        arithmetic = x + y, x - y, x * y, -x, abs(x), ~x, lax.div(x, y), lax.rem(x, y), x << y, x >> y
        return arithmetic, x.sum(dtype=dtype), x.max(), floats.astype(dtype)

    check(operations, x, y, floats)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "int64", "complex64"])
def test_colliding_and_wild_indices_update_as_on_the_cpu(dtype, x64):
    rng = np.random.default_rng(0)
    x, values = rng.integers(1, 3, (7, 5)).astype(dtype), rng.integers(-1, 2, (300, 5)).astype(dtype)
    rows = rng.choice([0, 1, 1, 6, -1, 7, 2**31 - 1, -(2**31)], 300).astype("int32")
    updates = ["set", "add"] + ["mul", "min", "max"] * (dtype != "complex64")
    check(lambda x, rows, values: [x[rows], *(getattr(x.at[rows], name)(values) for name in updates)], x, rows, values)


def test_a_transposition_goes_through_shared_memory():
    module = check(lambda x: (x.T, x.reshape(7, 29, 67).transpose(0, 2, 1) + 1), *normal((203, 67)), tolerance=0)
    assert kernels(module).count("__shared__") == 2


@pytest.mark.parametrize(
    ("spec", "left", "right", "copies"),
    [
        ("ik,kj->ij", (37, 21), (21, 19), 0),
        ("ki,jk->ij", (21, 37), (19, 21), 0),
        ("btd,dk->btk", (3, 11, 21), (21, 19), 0),
        ("bik,bjk->bij", (3, 11, 21), (3, 19, 21), 0),
        ("bqhd,bkhd->bhqk", (2, 11, 3, 29), (2, 13, 3, 29), 2),
    ],
)
def test_cublas_reads_operands_in_place_where_it_can(spec, left, right, copies):
    module = check(lambda x, y: knp.einsum(spec, x, y), *normal(left, right))
    assert (len(commands(module, Gemm)), len(commands(module, Launch))) == (1, copies)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("bfloat16", 5e-2)])
@pytest.mark.parametrize("stride", [1, 2])
def test_convolutions_are_products_in_their_own_dtype(stride, dtype, tolerance):
    def loss(x, w):
        y = lax.conv_general_dilated(x, w, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return lax.reduce_window(y, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME").sum()

    x, w = (np.round(x).astype(dtype) for x in normal((3, 9, 7, 5), (3, 3, 5, 6)))
    module = check(keel.grad(loss, (0, 1)), x, w, tolerance=tolerance)
    assert len(commands(module, Gemm)) >= 3
    assert {gemm.dtype for gemm in commands(module, Gemm)} == {x.dtype}


def test_a_random_mask_is_made_in_the_kernel_that_uses_it():
    def dropout(x, seed):
        return nn.Dropout(0.3)(x, key=keel.random.wrap_key_data(seed), training=True)

    assert len(commands(check(dropout, *normal((37, 61)), np.array([1, 2], "uint32")))) == 1


def test_a_concatenation_of_many_arrays_fits_the_parameters_of_its_kernels():
    module = check(lambda *xs: knp.concatenate(xs), *normal(*[(3,)] * 600))
    assert max(len(launch.buffers) for launch in commands(module)) * 8 <= 4096


def test_indices_are_wide_only_where_they_must_be(monkeypatch):
    def program(x):
        return nn.softmax(x), x.T, x.sum(0)

    small, huge = (keel.ShapeDtypeStruct((rows, 1 << 12), "float32") for rows in (1 << 10, 1 << 20))
    assert "i64 v" not in kernels(lower(keel.make_jaxpr(program)(small)))
    assert "i64 v" in kernels(lower(keel.make_jaxpr(program)(huge)))
    monkeypatch.setattr(cuda_function, "_NARROW_BELOW", 0)
    assert "i32 v" not in kernels(check(program, *normal((67, 132))))


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("if (threadIdx.x < 40) __syncthreads();", "waits for threads that never come"),
        ("*p = __shfl_xor_sync(0xffu, 1, 8);", "outside its mask"),
    ],
)
def test_the_emulator_notices_a_faulty_kernel(body, fault):
    code = HostModule(f'extern "C" __global__ void faulty(int* p) {{\n{body}\n}}')
    with pytest.raises(RuntimeError, match=fault):
        code.launch("faulty", 1, 64, [np.zeros(1, "int32").ctypes.data])
