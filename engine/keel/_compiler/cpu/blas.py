"""Matrix products as direct calls into the OpenBLAS that the scipy-openblas32 wheel carries."""

import ctypes
import functools
import importlib.util
from pathlib import Path

from keel._compiler.cpu.builder import Builder, constant
from keel._compiler.products import layout
from keel._core.dtypes import FLOAT32, INT32
from keel._core.loops import Product, extent

PREFIX = "scipy_cblas_"
_ROW_MAJOR, _AS_IS, _TRANSPOSED = 101, 111, 112


@functools.cache
def library() -> ctypes.CDLL:
    # Importing the package would load it globally, where its symbols would displace those of SciPy's own copy.
    package = importlib.util.find_spec("scipy_openblas32")
    found = sorted(Path(package.origin).parent.glob("lib/libscipy_openblas*")) if package and package.origin else []
    if not found:
        raise RuntimeError("Compiled matrix products need OpenBLAS. Install the package scipy-openblas32.")
    loaded = ctypes.CDLL(str(found[0]), ctypes.RTLD_LOCAL)
    # Its threads spin while they wait, and make results depend on the number of cores.
    loaded.scipy_openblas_set_num_threads(1)
    return loaded


def gemm(b: Builder, product: Product, left: str, right: str, result: str) -> None:
    """Emit the call for one product of a batch, given the addresses of its matrices."""
    first, second = (
        layout(product.left, product.rows, product.inner),
        layout(product.right, product.inner, product.columns),
    )
    assert first is not None and second is not None
    m, n, k = extent(product.rows), extent(product.columns), extent(product.inner)
    dtype = product.result.dtype
    forms = [_TRANSPOSED if matrix.transposed else _AS_IS for matrix in (first, second)]
    header = [constant(number, INT32) for number in (_ROW_MAJOR, *forms, m, n, k)]
    lda, ldb, ldc = (constant(number, INT32) for number in (first.leading, second.leading, n))
    alpha, beta = constant(1, dtype), constant(0, dtype)
    function = PREFIX + ("sgemm" if dtype == FLOAT32 else "dgemm")
    b.lines.append(b.call(function, "void", [*header, alpha, left, lda, right, ldb, beta, result, ldc]))
