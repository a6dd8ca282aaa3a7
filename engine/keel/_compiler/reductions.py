"""Cut a reduction down the major axis of its data into parts, which threads can share and a band can take in."""

from collections.abc import Iterator, Sequence

from keel._core import loops
from keel._core.dtypes import FLOAT32, HALVES
from keel._core.loops import Axis, Buffer, Expr, Index, Kernel, Load, Reduce, Step, Store, extent

_LARGE = 1 << 15
# A part has enough terms that writing it costs little, and enough elements that its loops run for a while.
_FEWEST_TERMS, _FEWEST_ELEMENTS = 32, 4096


def in_memory_order(steps: Sequence[Step]) -> list[Step]:
    """Nest the loops of each large reduction as its data lies, which a transposed operand's axes do not."""
    return [_ordered(step) if isinstance(step, Kernel) else step for step in steps]


def _ordered(kernel: Kernel) -> Kernel:
    def is_candidate(expr: Expr) -> bool:
        return isinstance(expr, Reduce) and len(expr.over) > 1 and extent([*expr.axes, *expr.over]) >= _LARGE

    def replace(expr: Expr) -> Expr:
        if not isinstance(expr, Reduce) or not is_candidate(expr):
            return expr
        inside = loops.walk([expr.body])
        loads = [x for x in inside if isinstance(x, Load) and all(axis in x.index.terms for axis in expr.over)]
        # A reduction inside this one may stand outside some of its loops, and would be repeated if they moved.
        if not loads or any(isinstance(x, Reduce) for x in inside):
            return expr
        strides = max(loads, key=lambda load: load.buffer.size).index.terms
        return Reduce(expr.name, tuple(sorted(expr.over, key=lambda axis: -abs(strides[axis]))), expr.body)

    if not any(map(is_candidate, loops.walk(kernel.roots()))):
        return kernel
    return kernel.with_roots(loops.rewrite(kernel.roots(), replace))


def split_reductions(steps: Sequence[Step], few_rows: int = 0) -> list[Step]:
    """A reduction along rows is cut too, if it has fewer than `few_rows` of them."""
    return [new for step in steps for new in (_split(step, few_rows) if isinstance(step, Kernel) else [step])]


def _split(kernel: Kernel, few_rows: int) -> Iterator[Kernel]:
    earlier: list[Kernel] = []

    def replace(expr: Expr) -> Expr:
        if not isinstance(expr, Reduce) or not expr.axes <= set(kernel.axes) or not _is_cut(expr, few_rows):
            return expr
        free, (first, *rest) = tuple(axis for axis in kernel.axes if axis in expr.axes), expr.over
        shortest = -(-max(_FEWEST_TERMS, _FEWEST_ELEMENTS // extent(free)) // extent(rest))
        length = next((n for n in range(shortest, 2 * shortest + 1) if not first.extent % n), shortest)
        if first.extent < 2 * length:
            return expr
        body = expr.body.convert(FLOAT32) if expr.dtype in HALVES else expr.body

        def stretch(start: Index, terms: int) -> Expr:
            own = (Axis(terms),) if terms > 1 else ()
            (term,) = loops.substitute([body], {first: Index([(start, 1), *((axis, 1) for axis in own)])})
            return loops.reduce(expr.name, (*own, *rest), term)

        (parts, left_over), part = divmod(first.extent, length), Axis(first.extent // length)
        buffer = Buffer(body.dtype, parts * extent(free), kernel.stores[0].buffer.line)
        index = loops.dense_index((part, *free))
        earlier.append(Kernel((part, *free), (Store(buffer, index, stretch(Index([(part, length)]), length)),)))
        part = Axis(parts)
        total = loops.reduce(expr.name, (part,), Load(buffer, loops.dense_index((part, *free))))
        if left_over:
            total = total.op(expr.name, stretch(Index((), parts * length), left_over))
        return total.convert(expr.dtype)

    if not any(isinstance(expr, Reduce) and _is_cut(expr, few_rows) for expr in loops.walk(kernel.roots())):
        yield kernel
        return
    rest = kernel.with_roots(loops.rewrite(kernel.roots(), replace))
    yield from earlier
    yield from _split(rest, few_rows) if earlier else [rest]


def _is_cut(expr: Reduce, few_rows: int) -> bool:
    if expr.kind == "c" or extent([*expr.axes, *expr.over]) < _LARGE:
        return False
    loads = [load for load in loops.walk([expr.body]) if isinstance(load, Load) and expr.over[0] in load.axes]
    if not expr.axes or extent(expr.axes) < few_rows:
        return True
    if not loads:
        return False
    strides = max(loads, key=lambda load: load.buffer.size).index.terms
    return all(abs(strides.get(axis, 0)) < abs(strides.get(expr.over[0], 0)) for axis in expr.axes)
