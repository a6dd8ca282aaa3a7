"""Matrix products for cuBLAS. An operand that it cannot read in place, such as a convolution's windows, is copied."""

from collections.abc import Iterator, Sequence

from keel._compiler.cuda.commands import Gemm, Matrix
from keel._compiler.products import SMALL, as_kernel, copied, is_affine
from keel._compiler.tiles import steady_stride, stride
from keel._core import loops
from keel._core.loops import Axis, Buffer, Expr, Kernel, Load, Product, Step, Store, extent

_INT_MAX = 2**31 - 1


def _matrix(operand: Expr, batch: Sequence[Axis], rows: Sequence[Axis], columns: Sequence[Axis]) -> Matrix | None:
    """cuBLAS is column-major, so it sees the transpose of the matrix with these rows and columns."""
    if not isinstance(operand, Load) or not is_affine(operand):
        return None
    apart = steady_stride(operand, batch)
    for transposed, (outer, inner) in [(False, (rows, columns)), (True, (columns, rows))]:
        leading = steady_stride(operand, outer) if outer else extent(inner)
        contiguous = not inner or steady_stride(operand, inner) == 1
        if contiguous and apart is not None and apart >= 0 and leading and extent(inner) <= leading <= _INT_MAX:
            return Matrix(operand.buffer, operand.index.offset, leading, apart, transposed)
    return None


def _lower(product: Product) -> Iterator[Step]:
    batch, rows, columns, inner, left, right, result, _ = product
    sizes = list(map(extent, (batch, rows, columns, inner)))
    if result.kind != "f" or not inner or extent(rows + columns + inner) <= SMALL or max(sizes) > _INT_MAX:
        yield as_kernel(product)
        return

    def step_of(operand: Expr, axes: Sequence[Axis]) -> int:
        return abs(stride(operand, axes[-1])) if axes and isinstance(operand, Load) else _INT_MAX

    def in_memory(axes: Sequence[Axis]) -> tuple[Axis, ...]:
        return tuple(sorted(axes, key=lambda axis: -step_of(left, [axis])))

    # A copy follows the order of its source's memory as far as it can.
    inner, ordered = in_memory(inner), rows if _matrix(left, batch, rows, in_memory(inner)) else in_memory(rows)
    operands: list[Expr] = []
    for operand, down, across in [(left, ordered, inner), (right, inner, columns)]:
        if _matrix(operand, batch, down, across) is None:
            own = (*across, *down) if step_of(operand, down) < step_of(operand, across) else (*down, *across)
            copy, operand = copied(operand, (*batch * bool(operand.axes & set(batch)), *own), result.buffer.line)
            yield copy
        operands.append(operand)
    target = result
    if ordered != rows:
        target = Load(
            Buffer(result.dtype, result.buffer.size, result.buffer.line), loops.dense_index(batch + ordered + columns)
        )
    yield Product(batch, ordered, columns, inner, operands[0], operands[1], target)
    if target is not result:
        yield Kernel(batch + rows + columns, (Store(result.buffer, result.index, target),))


def lower_products(steps: Sequence[Step]) -> list[Step]:
    return [new for step in steps for new in (_lower(step) if isinstance(step, Product) else [step])]


def gemm_of(product: Product) -> Gemm:
    """The transpose of the result is the product of the operands' transposes, the right one first."""
    batch, rows, columns, inner, left, right, result, _ = product
    a, b = _matrix(right, batch, inner, columns), _matrix(left, batch, rows, inner)
    assert a is not None and b is not None
    c = Matrix(result.buffer, 0, extent(columns), extent(rows + columns))
    return Gemm(extent(columns), extent(rows), extent(inner), extent(batch), a, b, c, result.dtype)
