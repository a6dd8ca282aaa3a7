"""How many lanes a loop gets. A vector wider than a register is several, whose operations do not wait on each other."""

from collections.abc import Sequence
from typing import NamedTuple

from keel._core import loops
from keel._core.loops import Axis, Expr, Index, Kernel, Load, Op, Reduce, Store, extent

# Wider vectors take longer to compile, which only this much work repays.
_MUCH_WORK = 1 << 13
_FEW_OPERATIONS, _MANY_OPERATIONS = 4, 60


class Vector(NamedTuple):
    axis: Axis | None
    lanes: int


def scattered(index: Expr, axis: Axis) -> bool:
    return isinstance(index, Index) and index.stride(axis) not in (0, 1)


def _lanes(axis: Axis, roots: Sequence[Expr], stores: Sequence[Store], lanes: int, *, carries: bool) -> int:
    """Lanes that are not neighbours in memory move one at a time, which only much arithmetic can pay for."""
    if any(store.combine and isinstance(store.index, Index) and store.index.stride(axis) != 1 for store in stores):
        return 1
    varying = [expr for expr in loops.walk(roots) if axis in expr.axes]
    moves = sum(scattered(expr.index, axis) for expr in varying if isinstance(expr, Load))
    reduces = any(isinstance(expr, Reduce) for expr in varying)
    if moves and reduces:
        return 1  # The reduction's own axis is the better one.
    moves += sum(scattered(store.index, axis) for store in stores)
    operations = sum(isinstance(expr, Op) for expr in varying)
    if 4 * moves > operations:
        return 1
    work = max((extent(expr.axes) for expr in varying), default=0)
    if moves or work < _MUCH_WORK or operations > _MANY_OPERATIONS:
        return lanes
    registers = 4 if (carries or reduces) and operations <= _FEW_OPERATIONS else 2
    return lanes * max(n for n in (1, 2, 4) if n == 1 or (n <= registers and n * lanes <= axis.extent))


def kernel_lanes(kernel: Kernel, lanes: int) -> Vector:
    """The innermost axis, unless that is so short that the one around it fills the lanes at less cost."""
    if not kernel.axes:
        return Vector(None, 1)
    *outer, last = kernel.axes
    short = outer and 2 * last.extent <= lanes <= outer[-1].extent and extent(kernel.axes) >= _MUCH_WORK
    if short and (width := _lanes(outer[-1], kernel.roots(), kernel.stores, lanes, carries=False)) > 1:
        return Vector(outer[-1], width)
    return Vector(last, _lanes(last, kernel.roots(), kernel.stores, lanes, carries=False))


def reduction_lanes(reduction: Reduce, lanes: int) -> Vector:
    axis = reduction.over[-1]
    return Vector(
        axis, min(_lanes(axis, [reduction.body], (), lanes, carries=True), 1 << (axis.extent - 1).bit_length())
    )
