"""Choose how each matrix product runs: as a plain kernel or in tiles, whole or in parts, on packed operands or not."""

from collections.abc import Collection, Iterator, Sequence

from keel._compiler import tiles
from keel._compiler.machine import Machine
from keel._core import loops
from keel._core.dtypes import FLOAT32, HALVES, DType
from keel._core.loops import Axis, Buffer, Expr, Index, Kernel, Load, Packing, Product, Step, Store, extent

SMALL = 512
"""Up to this many multiplications, a loop that can fuse with its neighbours costs less than a call."""
# Fewer multiplications than this are not worth a second thread.
_SHARED = 1 << 20
_SHORTEST_PART, _ROWS_PER_THREAD = 256, 64


def lower_products(steps: Sequence[Step], machine: Machine) -> list[Step]:
    """Every product that remains has one axis of columns, which are neighbours in its result."""
    return [new for step in steps for new in (_lower(step, machine) if isinstance(step, Product) else [step])]


def _summed_in(dtype: DType) -> DType:
    """With 16-bit floats the whole sum is taken in float32, and rounded once."""
    return FLOAT32 if dtype in HALVES else dtype


def as_kernel(product: Product) -> Kernel:
    batch, rows, columns, inner, left, right, result, _ = product
    total = loops.reduce("add", inner, left.convert(_summed_in(left.dtype)) * right.convert(_summed_in(right.dtype)))
    return Kernel(batch + rows + columns, (Store(result.buffer, result.index, total.convert(result.dtype)),))


def copied(value: Expr, axes: tuple[Axis, ...], line: str | None) -> tuple[Kernel, Load]:
    """The kernel that puts a value in memory in the order of `axes`, and the value from there."""
    copy = Load(Buffer(value.dtype, extent(axes), line), loops.dense_index(axes))
    return Kernel(axes, (Store(copy.buffer, copy.index, value),)), copy


def _lower(product: Product, machine: Machine) -> Iterator[Step]:
    if not _is_tiled(product):
        yield as_kernel(product)
        return
    batch, rows, columns, inner, left, right, result, _ = product
    axes, line, dtype = batch + rows + columns, result.buffer.line, _summed_in(result.dtype)
    operands: list[Expr] = []
    for matrix, own in [(left, rows + inner), (right, inner + columns)]:
        own = (*(axis for axis in batch if axis in matrix.axes), *own)
        if (
            isinstance(matrix, Load)
            and is_affine(matrix)
            and matrix.dtype != dtype
            and matrix.buffer.size < extent(own)
        ):
            # Windows overlap, so it is less work to widen what lies under them.
            every = (Axis(matrix.buffer.size),)
            copy, widened = copied(Load(matrix.buffer, loops.dense_index(every)).convert(dtype), every, line)
            matrix = Load(widened.buffer, matrix.index)
            yield copy
        elif not is_affine(matrix) or matrix.dtype != dtype:
            copy, matrix = copied(matrix.convert(dtype), own, line)
            yield copy
        operands.append(matrix)
    wide = result if dtype == result.dtype else Load(Buffer(dtype, result.buffer.size, line), result.index)
    yield from _in_parts(_normalised(product.with_roots(operands)._replace(result=wide)), axes, wide, machine)
    if wide is not result:
        yield Kernel(axes, (Store(result.buffer, result.index, wide.convert(result.dtype)),))


def is_affine(operand: Expr) -> bool:
    return isinstance(operand, Load) and all(isinstance(term, Axis) for term in operand.index.terms)


def _is_tiled(product: Product) -> bool:
    _, rows, columns, inner, _, right, result, _ = product
    if result.kind != "f" or not inner or not columns or extent(rows + columns + inner) <= SMALL:
        return False
    # A vector times a transposed matrix is a sum along each of its rows.
    return bool(rows) or not isinstance(right, Load) or tiles.stride(right, inner[-1]) != 1


def _normalised(product: Product) -> Product:
    """With its axes in the order of the left operand's memory, and joined where they are evenly spaced."""
    operands = [product.left, product.right, product.result]
    meanings: dict[Expr, Expr] = {}

    def joined(axes: Sequence[Axis]) -> tuple[Axis, ...]:
        runs: list[list[Axis]] = []
        for axis in axes:
            if runs and all(tiles.steady_stride(x, [*runs[-1], axis]) is not None for x in operands):
                runs[-1].append(axis)
            else:
                runs.append([axis])
        wholes = tuple(Axis(extent(run)) for run in runs)
        for run, whole in zip(runs, wholes, strict=True):
            meanings.update({**dict.fromkeys(run, loops.ZERO), run[-1]: whole})
        return wholes

    def in_memory(axes: Sequence[Axis]) -> list[Axis]:
        return sorted(axes, key=lambda axis: -abs(tiles.stride(product.left, axis)))

    batch, rows, inner = joined(product.batch), joined(in_memory(product.rows)), joined(in_memory(product.inner))
    *outer, column = joined(product.columns)
    left, right, result = loops.substitute(operands, meanings)
    assert isinstance(result, Load)
    return Product((*batch, *outer), rows, (column,), inner, left, right, result)


def _in_parts(product: Product, axes: tuple[Axis, ...], result: Load, machine: Machine) -> Iterator[Step]:
    """A long sum with a small result, as the gradient of a weight is, is shared among threads by its terms."""
    rows, columns, terms = extent(product.rows), extent(product.columns), extent(product.inner)
    wanted = min(machine.threads, terms // _SHORTEST_PART)
    # Each part has a whole result. If those would dwarf the operands, there are rows enough to share instead.
    is_long = terms >= 2 * max(rows, columns) and wanted * rows * columns <= 2 * terms * (rows + columns)
    if product.batch or wanted < 2 or rows * columns * terms < _SHARED or not is_long:
        yield product
        return
    longest = max(product.inner, key=lambda axis: axis.extent)
    cut = next((axis for axis in product.inner if 2 * axis.extent > wanted), longest)
    parts = min(wanted, cut.extent)
    length, left_over = divmod(cut.extent, parts)
    # What is left over may be more than a part, so threads share that too if its pieces are long enough.
    pieces = left_over if 4 * terms >= _SHORTEST_PART * cut.extent else min(left_over, 1)
    runs = [(0, parts, length), *([(parts, pieces, left_over // pieces)] if pieces else [])]
    count, size = parts + pieces, result.buffer.size
    partial = Buffer(result.dtype, count * size, result.buffer.line)
    for start, number, each in runs:
        part, term = Axis(number), Axis(each)
        left, right = loops.substitute(product.roots(), {cut: Index([(part, each), (term, 1)], start * length)})
        target = Load(partial, Index([(part, size), (product.result.index, 1)], start * size))
        inner = tuple(term if axis is cut else axis for axis in product.inner)
        yield Product((part,), product.rows, product.columns, inner, left, right, target)
    part = Axis(count)
    total = loops.reduce("add", (part,), Load(partial, Index([(part, size), (result.index, 1)])))
    yield Kernel(axes, (Store(result.buffer, result.index, total),))


def pack_operands(steps: Sequence[Step], invariant: Collection[Buffer], machine: Machine) -> list[Step]:
    """Pack a right operand ahead of its product where many blocks of rows, or many passes of a loop, will read it.

    Other products pack each panel as they come to it.
    """
    packed: list[Step] = []
    for step in steps:
        if isinstance(step, Product) and _is_packed_ahead(step, invariant, machine):
            width, (column,) = tiles.tile_of(step, machine).columns, step.columns
            batch = tuple(axis for axis in step.batch if axis in step.right.axes)
            axes = (*batch, Axis(-(-column.extent // width)), *step.inner, Axis(width))
            panels = Load(Buffer(step.right.dtype, extent(axes), step.result.buffer.line), loops.dense_index(axes))
            packed.append(Packing(batch, step.columns, step.inner, step.right, panels, width))
            step = step._replace(right=panels, panel=width)
        packed.append(step)
    return packed


def _is_packed_ahead(product: Product, invariant: Collection[Buffer], machine: Machine) -> bool:
    assert isinstance(product.right, Load)
    if tiles.reads_in_place(product, machine):
        return False
    if product.right.buffer in invariant:
        return True
    if product.batch and product.batch[0] in product.right.axes:
        return False
    # Where each thread has one block, a small operand packed by one of them would only have to cross to the others.
    if extent(product.batch + product.rows) <= _ROWS_PER_THREAD * machine.threads and not _is_large(product):
        return False
    return not shares_columns(product)


def _is_large(product: Product) -> bool:
    return extent(product.columns + product.inner) * product.right.dtype.itemsize > tiles.CACHED_BYTES


def shares_columns(product: Product) -> bool:
    """Whether threads share out the columns, so that each reads only its own part of a large right operand."""
    few_rows = extent(product.rows) <= min(tiles.HEIGHT, extent(product.columns))
    return not product.batch and not product.panel and few_rows and _is_large(product)
