"""Choose how each matrix product runs: as a plain kernel, or as a BLAS call on operands that BLAS can read."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from keel._core import loops
from keel._core.dtypes import FLOAT32, HALVES
from keel._core.loops import Axis, Buffer, Expr, Index, Kernel, Load, Product, Step, Store, extent

# Up to this many multiplications, a loop that can fuse with its neighbours costs less than a call.
_SMALL = 512
_BLAS_INT_MAX = 2**31 - 1


class Layout(NamedTuple):
    """A matrix as BLAS describes it, in row-major terms."""

    transposed: bool
    leading: int


def dense_index(axes: Sequence[Axis]) -> Index:
    """The offset that visits each element of a buffer once, in order."""
    return Index((axis, extent(axes[n + 1 :])) for n, axis in enumerate(axes))


def is_dense(kernel: Kernel, index: Expr) -> bool:
    return isinstance(index, Index) and index.key() == dense_index(kernel.axes).key()


def _joint_stride(index: Index, axes: Sequence[Axis]) -> int | None:
    """The stride of several axes taken as one, if they are evenly spaced."""
    if any(index.terms.get(a, 0) != index.terms.get(b, 0) * b.extent for a, b in itertools.pairwise(axes)):
        return None
    return index.terms.get(axes[-1], 0)


def layout(matrix: Expr, rows: Sequence[Axis], columns: Sequence[Axis]) -> Layout | None:
    if not isinstance(matrix, Load):
        return None
    for transposed, (outer, inner) in [(False, (rows, columns)), (True, (columns, rows))]:
        leading = _joint_stride(matrix.index, outer) if outer else extent(inner)
        contiguous = not inner or _joint_stride(matrix.index, inner) == 1
        if contiguous and leading is not None and extent(inner) <= leading <= _BLAS_INT_MAX:
            return Layout(transposed, leading)
    return None


def _lower(product: Product) -> Iterator[Step]:
    batch, rows, columns, inner, left, right, result = product
    if result.dtype in HALVES:
        # The whole sum is taken in float32, and rounded once.
        wide = Load(Buffer(FLOAT32, result.buffer.size), result.index)
        yield from _lower(product._replace(left=left.convert(FLOAT32), right=right.convert(FLOAT32), result=wide))
        yield Kernel(batch + rows + columns, (Store(result.buffer, result.index, wide.convert(result.dtype)),))
        return
    sizes = extent(rows), extent(columns), extent(inner)
    if result.kind != "f" or not inner or math.prod(sizes) <= _SMALL or max(sizes) > _BLAS_INT_MAX:
        yield Kernel(
            batch + rows + columns, (Store(result.buffer, result.index, loops.reduce("add", inner, left * right)),)
        )
        return
    operands = []
    for matrix, down, across in [(left, rows, inner), (right, inner, columns)]:
        if layout(matrix, down, across) is None:
            axes = (*(axis for axis in batch if axis in matrix.axes), *down, *across)
            packed = Load(Buffer(matrix.dtype, extent(axes)), dense_index(axes))
            yield Kernel(axes, (Store(packed.buffer, packed.index, matrix),))
            matrix = packed
        operands.append(matrix)
    yield product.with_roots(operands)


def lower_products(steps: Sequence[Step]) -> list[Step]:
    return [lowered for step in steps for lowered in (_lower(step) if isinstance(step, Product) else [step])]
