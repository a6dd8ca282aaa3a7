"""Turn a matrix that a kernel would read across its rows, ahead of that kernel and a square of vectors at a time."""

from collections.abc import Iterator, Sequence

from keel._core import loops
from keel._core.loops import Axis, Buffer, Expr, Index, Kernel, Load, Packing, Step, extent

SIDE = 8
_LARGE = 1 << 12


def turn_operands(steps: Sequence[Step]) -> list[Step]:
    return [new for step in steps for new in (_turned(step) if isinstance(step, Kernel) else [step])]


def _turned(kernel: Kernel) -> Iterator[Step]:
    if len(kernel.axes) < 2 or kernel.axes[-1].extent < SIDE or extent(kernel.axes) < _LARGE:
        yield kernel
        return
    *outer, across = kernel.axes
    packings: dict[Expr, Packing] = {}
    for load in loops.loads(kernel):
        strides = load.index.terms
        down = next((axis for axis in outer if strides.get(axis) == 1 and axis.extent >= SIDE), None)
        plain = set(strides) <= set(kernel.axes) and load.dtype.itemsize in (4, 8)
        if down and plain and abs(strides.get(across, 0)) >= SIDE and extent(load.axes) >= _LARGE:
            batch = tuple(axis for axis in outer if axis in strides and axis is not down)
            axes: tuple[Axis, ...] = (*batch, down, across)
            turned = Load(Buffer(load.dtype, extent(axes), kernel.stores[0].buffer.line), loops.dense_index(axes))
            packings[load] = Packing(batch, (across,), (down,), load, turned, 0)
    (store, *others) = kernel.stores
    if (
        not others
        and not store.combine
        and (only := packings.get(store.value))
        and only.result.axes == set(kernel.axes)
    ):
        assert isinstance(store.index, Index)
        if store.index.terms.get(across) == 1 and set(store.index.terms) == set(kernel.axes):
            yield only._replace(result=Load(store.buffer, store.index))
            return
    yield from packings.values()
    meanings: dict[Expr, Expr] = {load: packing.result for load, packing in packings.items()}
    yield kernel.with_roots(loops.substitute(kernel.roots(), meanings)) if packings else kernel
