"""How a kernel's work is dealt to threads.

Without a long reduction, each thread takes a few neighbouring elements. With one, a group of threads takes a row: it
shares each reduction over the row, and then the row's elements. A softmax is therefore one kernel.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from keel._core import loops
from keel._core.loops import Axis, Buffer, Kernel, Load, Reduce, Step, Store, extent

WARP, BLOCK, LARGEST_BLOCK = 32, 256, 1024
FEW_ROWS = 128
"""With fewer rows than this, most of a large card is idle."""

_SHORTEST_SHARED, _ELEMENTS_PER_THREAD = 16, 16
_FEW_RESULTS, _LARGE = 1 << 12, 1 << 15


class Groups(NamedTuple):
    rows: tuple[Axis, ...]
    threads: int
    """In each group. A power of two."""


def is_shared(reduction: Reduce) -> bool:
    """Whether a group that comes to this reduction shares it, rather than each thread taking all of it."""
    return extent(reduction.over) >= _SHORTEST_SHARED


def _wants_group(reduction: Reduce, kernel: Kernel) -> bool:
    if not is_shared(reduction) or not reduction.axes <= set(kernel.axes):
        return False
    if len(reduction.axes) < len(kernel.axes) or extent(kernel.axes) < _FEW_RESULTS:
        return True
    # Neighbouring threads should read neighbouring elements, which down a column they do without groups.
    last = reduction.over[-1]
    loads = [load for load in loops.walk([reduction.body]) if isinstance(load, Load) and last in load.axes]
    return last.extent >= _SHORTEST_SHARED and any(abs(load.index.terms.get(last, 0)) == 1 for load in loads)


def _wanting(kernel: Kernel) -> list[Reduce]:
    return [expr for expr in loops.walk(kernel.roots()) if isinstance(expr, Reduce) and _wants_group(expr, kernel)]


def _rows(kernel: Kernel, reductions: Sequence[Reduce]) -> tuple[Axis, ...]:
    return kernel.axes[: max((kernel.axes.index(axis) + 1 for r in reductions for axis in r.axes), default=0)]


def groups_of(kernel: Kernel) -> Groups | None:
    if not (reductions := _wanting(kernel)):
        return None
    rows = _rows(kernel, reductions)
    longest = max(extent(kernel.axes[len(rows) :]), *(extent(reduction.over) for reduction in reductions))
    # Eight threads read a whole sector of float32 at a time, however short the row.
    threads = max(1 << (-(-longest // _ELEMENTS_PER_THREAD) - 1).bit_length(), 8)
    return Groups(rows, min(threads, LARGEST_BLOCK if extent(rows) < FEW_ROWS else BLOCK))


def separate_reductions(steps: Sequence[Step]) -> list[Step]:
    """Give its own kernel to a reduction that would leave a large kernel too few rows, or be repeated for each."""
    return [new for step in steps for new in (_separated(step) if isinstance(step, Kernel) else [step])]


def _separated(kernel: Kernel) -> Iterator[Kernel]:
    reductions = _wanting(kernel)
    rows, work = _rows(kernel, reductions), max((extent({*kernel.axes, *r.over}) for r in reductions), default=0)
    for reduction in reductions if work >= _LARGE else []:
        crowded = extent(rows) < FEW_ROWS and extent(kernel.axes) >= _LARGE and len(rows) < len(kernel.axes)
        if crowded or len(reduction.axes) < len(rows):
            axes = tuple(axis for axis in kernel.axes if axis in reduction.axes)
            result = Load(Buffer(reduction.dtype, extent(axes), kernel.stores[0].buffer.line), loops.dense_index(axes))
            yield from _separated(Kernel(axes, (Store(result.buffer, result.index, reduction),)))
            yield from _separated(kernel.with_roots(loops.substitute(kernel.roots(), {reduction: result})))
            return
    yield kernel
