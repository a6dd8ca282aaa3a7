"""A step seen as rows: the loop that can be cut into blocks, and the buffers that are cut along with it."""

from collections.abc import Sequence
from typing import NamedTuple

from keel._compiler import tiles
from keel._compiler.cost import cycles
from keel._compiler.machine import Machine
from keel._compiler.products import shares_columns
from keel._core import loops
from keel._core.loops import Axis, Buffer, Call, Kernel, Load, Packing, Product, Step, extent


class Rows(NamedTuple):
    step: Step
    passes: int
    """The passes of the loop that is cut. With 1, the step runs whole."""
    reads: frozenset[Buffer]
    writes: frozenset[Buffer]
    aligned: frozenset[Buffer]
    """The buffers of which pass i touches only the i-th of as many equal parts."""
    cycles: float
    order: tuple[Buffer, ...]
    """What it reads and writes, in an order that is the same in every process."""

    @property
    def aligned_bytes(self) -> int:
        return sum(buffer.nbytes for buffer in self.aligned)


def cut_axis(step: Kernel | Product | Packing) -> Axis | None:
    """The axis whose range a block is given. With none, a product or a packing is given a range of panels."""
    if isinstance(step, Kernel):
        return step.axes[0] if step.axes else None
    if step.batch:
        return step.batch[0]
    if isinstance(step, Packing):
        return None if step.panel else step.inner[0]
    return step.rows[0] if step.rows and not shares_columns(step) else None


def passes(step: Kernel | Product | Packing, machine: Machine) -> int:
    if (axis := cut_axis(step)) is not None:
        return axis.extent
    if isinstance(step, Kernel):
        return 1
    return -(-extent(step.columns) // (step.panel if isinstance(step, Packing) else tiles.tile_of(step, machine)[1]))


def _is_aligned(access: Load, axis: Axis) -> bool:
    stride = access.index.stride(axis)
    if not stride or stride * axis.extent != access.buffer.size:
        return False
    low, high = access.index.bounds()
    return low >= 0 and high - stride * (axis.extent - 1) < stride


def rows_of(step: Step, machine: Machine) -> Rows:
    writes = frozenset(loops.written(step))
    if isinstance(step, Call):
        return Rows(step, 1, frozenset(step.reads), writes, frozenset(), 0, (*step.reads, *loops.written(step)))
    exprs = loops.walk(step.roots())
    loads: Sequence[Load] = [expr for expr in exprs if isinstance(expr, Load)]
    reads, axis, count = frozenset(load.buffer for load in loads), cut_axis(step), passes(step, machine)
    astray = {x.buffer for x in (*loads, *loops.targets(step)) if axis is None or not _is_aligned(x, axis)}
    if isinstance(step, Kernel) and any(store.combine and store.buffer in astray for store in step.stores):
        count, astray = 1, {*reads, *writes}  # Two passes may meet in one element.
    order = tuple(dict.fromkeys([*(load.buffer for load in loads), *loops.written(step)]))
    return Rows(step, count, reads, writes, (reads | writes) - astray, cycles(step, exprs, machine), order)
