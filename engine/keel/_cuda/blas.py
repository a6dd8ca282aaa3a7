"""Matrix products by cuBLAS's C interface. CuPy's own set the stream at each call, which a capture does not allow."""

import ctypes
import threading
from collections.abc import Callable
from ctypes import c_int, c_int64, c_size_t, c_void_p

from keel._compiler.cuda.commands import Gemm
from keel._core.config import config
from keel._cuda import driver
from keel.errors import OutOfMemoryError

# The values of cudaDataType_t, cublasComputeType_t, cublasMath_t, cublasGemmAlgo_t and cublasStatus_t.
_DATA_TYPES = {"float32": 0, "float64": 1, "float16": 2, "bfloat16": 14}
_COMPUTE_32F, _COMPUTE_64F, _COMPUTE_32F_FAST_TF32 = 68, 70, 77
_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
_DEFAULT_ALGORITHM = -1
_NOT_INITIALIZED, _ALLOCATION_FAILED = 1, 3

# One and zero, in the type of the sums.
_SINGLES, _DOUBLES = (ctypes.c_float * 2)(1, 0), (ctypes.c_double * 2)(1, 0)


def allows_tf32() -> bool:
    return config.default_matmul_precision not in (None, "highest", "float32")


def workspace_bytes(architecture: str) -> int:
    """What cuBLAS's manual recommends: more from Hopper on."""
    return 32 << 20 if int(architecture.removeprefix("sm_")) >= 90 else 4 << 20


class Blas:
    """A handle that is tied to one stream and one workspace for good, so a product allocates nothing."""

    def __init__(self, stream: int, workspace: int, nbytes: int) -> None:
        self._library = driver.cublas()
        # A product may be several kernels that pass their parts on in the workspace.
        self._lock = threading.Lock()
        self._handle = c_void_p()
        self._call("cublasCreate_v2", ctypes.byref(self._handle))
        self._call("cublasSetStream_v2", self._handle, c_void_p(stream))
        # After the stream, since setting that puts the default workspace back.
        self._call("cublasSetWorkspace_v2", self._handle, c_void_p(workspace), c_size_t(nbytes))
        self._call("cublasSetMathMode", self._handle, c_int(_DISALLOW_REDUCED_PRECISION_REDUCTION))

    def prepare(self, gemm: Gemm, tf32: bool) -> Callable[[int, int, int], None]:
        """A function of the addresses of the three buffers, which queues the product."""
        if gemm.dtype.name not in _DATA_TYPES:
            raise TypeError(f"keel does not multiply matrices of {gemm.dtype} with cuBLAS.")
        data_type, itemsize = c_int(_DATA_TYPES[gemm.dtype.name]), gemm.dtype.itemsize
        compute = _COMPUTE_64F if itemsize == 8 else _COMPUTE_32F_FAST_TF32 if tf32 and itemsize == 4 else _COMPUTE_32F
        scalars = _DOUBLES if itemsize == 8 else _SINGLES
        one, zero = ctypes.byref(scalars), ctypes.byref(scalars, ctypes.sizeof(scalars) // 2)
        matrices, batched = (gemm.a, gemm.b, gemm.c), gemm.batch != 1
        wide = max(gemm.m, gemm.n, gemm.k, gemm.batch, *(matrix.leading for matrix in matrices)) >= 1 << 31
        size = c_int64 if wide else c_int
        name = ("cublasGemmStridedBatchedEx" if batched else "cublasGemmEx") + "_64" * wide
        of_a, of_b, of_c = ((data_type, size(x.leading), *[c_int64(x.stride)] * batched) for x in matrices)
        at_a, at_b, at_c = (matrix.offset * itemsize for matrix in matrices)
        turns = c_int(gemm.a.transposed), c_int(gemm.b.transposed)
        head = self._handle, *turns, size(gemm.m), size(gemm.n), size(gemm.k), one
        tail = *of_c, *[size(gemm.batch)] * batched, c_int(compute), c_int(_DEFAULT_ALGORITHM)

        def multiply(a: int, b: int, c: int) -> None:
            left, right, result = c_void_p(a + at_a), c_void_p(b + at_b), c_void_p(c + at_c)
            with self._lock:
                self._call(name, *head, left, *of_a, right, *of_b, zero, result, *tail)

        return multiply

    def _call(self, name: str, *arguments: object) -> None:
        """Every argument is a ctypes value, since a bare integer would be cut to 32 bits."""
        if status := getattr(self._library, name)(*arguments):
            describe = self._library.cublasGetStatusName
            describe.restype = ctypes.c_char_p
            failure = f"{name} failed with {describe(status).decode()}."
            # On a full card, making a handle fails in either way.
            if status == _ALLOCATION_FAILED or (name, status) == ("cublasCreate_v2", _NOT_INITIALIZED):
                raise OutOfMemoryError(failure)
            raise RuntimeError(failure)
