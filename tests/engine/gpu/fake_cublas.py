"""What the cuBLAS entry points in fake_libraries.c do: cuBLAS's checks, and column-major products by NumPy."""

import ctypes
import traceback
from types import SimpleNamespace

import numpy as np

from keel._core import dtypes
from tests.engine.gpu import fake_cuda as cuda
from tests.engine.gpu.fake_cuda import require
from tests.engine.gpu.stand_ins import stand_in

_DTYPES = {0: "float32", 1: "float64", 2: "float16", 14: "bfloat16"}
_COMPUTE_TYPES = {"float32": (68, 77), "float64": (70,), "float16": (68,), "bfloat16": (68,)}
_TF32, _ALLOCATION_FAILED, _INVALID_VALUE = 77, 3, 7
_handles = {}


def create(place):
    if cuda.current().is_full():
        raise MemoryError
    handle = ctypes.c_uint64.from_address(place).value = cuda.new_handle()
    _handles[handle] = SimpleNamespace(device=cuda.current(), stream=0, workspace=None, mode=0)


def set_stream(handle, stream):
    cuda.stream(stream).refuse_in_capture()
    _handles[handle].stream, _handles[handle].workspace = stream, None


def set_workspace(handle, address, nbytes):
    require(not address % 256, "the workspace is misaligned")
    cuda.check_range(address, nbytes, _handles[handle].device)
    _handles[handle].workspace = address


def set_math_mode(handle, mode):
    _handles[handle].mode = mode


def _matrices(address, type, leading, stride, batch, rows, columns):
    dtype = dtypes.as_dtype(_DTYPES[type])
    require(leading >= max(1, rows) and not address % dtype.itemsize, "a leading dimension or an address is illegal")
    if batch and rows and columns:
        reach = (batch - 1) * stride + (columns - 1) * leading + rows
        cuda.check_range(address, reach * dtype.itemsize, cuda.current())
    return cuda.view(address, (batch, rows, columns), dtype, tuple(n * dtype.itemsize for n in (stride, 1, leading)))


def _as_tf32(x):
    return ((x.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)


def gemm(handle, a_turned, b_turned, m, n, k, batch, alpha, beta, compute, algorithm, *matrices):
    state = _handles[handle]
    require(state.device is cuda.current(), "the handle is another device's")
    require({a_turned, b_turned} <= {0, 1} and min(m, n, k, batch) >= 0 and algorithm == -1, "an illegal value")
    a = _matrices(*matrices[:4], batch, k, m).mT if a_turned else _matrices(*matrices[:4], batch, m, k)
    b = _matrices(*matrices[4:8], batch, n, k).mT if b_turned else _matrices(*matrices[4:8], batch, k, n)
    c = _matrices(*matrices[8:], batch, m, n)
    require(a.dtype == b.dtype == c.dtype and compute in _COMPUTE_TYPES[c.dtype.name], "these types do not combine")
    require(c.itemsize > 2 or state.mode & 16, "parts of a sum may be rounded to 16 bits")
    wide = np.dtype(np.float64 if c.itemsize == 8 else np.float32)
    alpha, beta = (cuda.view(scalar, (1,), wide)[0] for scalar in (alpha, beta))
    queue = cuda.stream(state.stream)
    if state.workspace is None:
        queue.refuse_in_capture()
    cuda.counts["products"] += 1

    def run():
        with np.errstate(all="ignore"):
            left, right = (_as_tf32(x.astype(wide)) if compute == _TF32 else x.astype(wide) for x in (a, b))
            c[...] = alpha * (left @ right) + (beta * c.astype(wide) if beta else 0)

    queue.add(run)


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_int64), ctypes.c_int)
def _forward(name, arguments, count):
    try:
        cuda.entry(globals()[name.decode()])(*arguments[:count])
    except MemoryError:
        return _ALLOCATION_FAILED
    except Exception:
        traceback.print_exc()
        return _INVALID_VALUE
    return 0


def library():
    """The path of the stand-in for both libcuda and libcublas."""
    return stand_in("fake_libraries.c", _forward)
