"""Each buffer that a kernel names is a parameter, and CUDA limits those. A kernel with too many becomes several."""

from collections.abc import Iterator, Sequence

from keel._core import loops
from keel._core.loops import Axis, Buffer, Expr, Kernel, Load, Op, Reduce, Step, Store, extent

MOST_BUFFERS = 512
"""Their addresses take 4 KiB, which every card and driver allows."""


def within_limit(steps: Sequence[Step]) -> list[Step]:
    return [new for step in steps for new in (_cut(step) if isinstance(step, Kernel) and not _fits(step) else [step])]


def _fits(kernel: Kernel) -> bool:
    return len({*loops.read(kernel), *loops.written(kernel)}) <= MOST_BUFFERS


def _kept(value: Expr, axes: Sequence[Axis], line: str | None) -> tuple[Store, Load]:
    place = Load(Buffer(value.dtype, extent(axes), line), loops.dense_index(axes))
    return Store(place.buffer, place.index, value), place


def _cut(kernel: Kernel) -> Iterator[Kernel]:
    """A store may overwrite what another reads, so all values are computed before any is put in its place."""
    earlier, kernel = _with_short_expressions(kernel)
    yield from earlier
    if _fits(kernel):
        yield kernel
        return
    stores, places = zip(*(_kept(store.value, kernel.axes, store.buffer.line) for store in kernel.stores), strict=True)
    yield from _halved(kernel.axes, stores)
    yield from _halved(kernel.axes, tuple(s._replace(value=at) for s, at in zip(kernel.stores, places, strict=True)))


def _halved(axes: tuple[Axis, ...], stores: tuple[Store, ...]) -> Iterator[Kernel]:
    if len(stores) == 1 or _fits(Kernel(axes, stores)):
        yield Kernel(axes, stores)
        return
    yield from _halved(axes, stores[: len(stores) // 2])
    yield from _halved(axes, stores[len(stores) // 2 :])


def _with_short_expressions(kernel: Kernel) -> tuple[list[Kernel], Kernel]:
    """Send to memory each value that reads a quarter of the limit. An operation has at most three operands."""
    inner = (axis for expr in reversed(loops.walk(kernel.roots())) if isinstance(expr, Reduce) for axis in expr.over)
    outermost_first = dict.fromkeys([*kernel.axes, *inner])
    reads: dict[Expr, set[Buffer]] = {}
    earlier: list[Kernel] = []

    def replace(expr: Expr) -> Expr:
        own = {expr.buffer} if isinstance(expr, Load) else set()
        reads[expr] = own.union(*(reads[arg] for arg in expr.args))
        if not isinstance(expr, Op | Reduce) or len(reads[expr]) < MOST_BUFFERS // 4:
            return expr
        axes = tuple(axis for axis in outermost_first if axis in expr.axes)
        store, place = _kept(expr, axes, kernel.stores[0].buffer.line)
        earlier.append(Kernel(axes, (store,)))
        reads[place] = {place.buffer}
        return place

    return earlier, kernel.with_roots(loops.rewrite(kernel.roots(), replace))
