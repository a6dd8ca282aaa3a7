"""An estimate of the work in a plan. A branch counts its dearest side, and a loop of unknown length one pass."""

from collections import Counter
from collections.abc import Sequence

from keel._compiler import tiles
from keel._compiler.machine import Machine
from keel._core import loops
from keel._core.loops import Call, Expr, Kernel, Load, Op, Packing, Product, Reduce, extent
from keel._core.plans import Band, Host, Plan, Scan, Switch

_ARITHMETIC = {"add", "sub", "mul", "div", "rem", "neg", "abs", "max", "min", "floor", "ceil", "round_even", "copysign"}
_FREE = {"select", "convert", "bitcast"}
_LOGIC = {"not", "and", "or", "xor", "shift_left", "shift_right", *loops.COMPARISONS}


def cost(plan: Plan) -> Counter[str]:
    """Float operations, transcendental functions, and the bytes of the buffers that each band reads and writes."""
    total: Counter[str] = Counter()
    for band in plan.bands:
        total.update(band_cost(band))
    return total


def band_cost(band: Band) -> Counter[str]:
    first = band.steps[0]
    if isinstance(first, Call) and not isinstance(first.action, Host):
        parts = list(map(cost, first.action.plans))
        if isinstance(first.action, Switch):
            return max(parts, key=lambda part: (part["flops"], part["bytes accessed"]))
        repeats = first.action.length if isinstance(first.action, Scan) else 1
        return Counter({name: count * repeats for name, count in sum(parts, Counter[str]()).items()})
    read: set[loops.Buffer] = set()
    written: set[loops.Buffer] = set()
    total: Counter[str] = Counter()
    for step in band.steps:
        read.update(set(loops.read(step)) - written)
        written.update(loops.written(step))
        if isinstance(step, Kernel):
            for expr in loops.walk(step.roots()):
                total.update(_of_expression(expr))
        elif isinstance(step, Product):
            total["flops"] += 2 * extent(step.batch + step.rows + step.columns + step.inner)
    total["bytes accessed"] = sum(buffer.nbytes for buffer in (*read, *written) if buffer not in band.local)
    return total


def _of_expression(expr: Expr) -> dict[str, int]:
    if expr.kind == "f" and isinstance(expr, Reduce):
        return {"flops": extent([*expr.axes, *expr.over])}
    if expr.kind == "f" and isinstance(expr, Op) and expr.name not in _FREE | _LOGIC:
        return {"flops" if expr.name in _ARITHMETIC else "transcendentals": extent(expr.axes)}
    return {}


def weight(name: str) -> int:
    """Roughly what an element-wise operation costs, in additions."""
    if name in ("div", "sqrt", "rem"):
        return 4
    return 1 if name in _ARITHMETIC or name in _FREE or name in _LOGIC else 16


def cycles(step: Kernel | Product | Packing, exprs: Sequence[Expr], machine: Machine) -> float:
    """Roughly how long a step takes on one core, given all its expressions."""
    if isinstance(step, Packing):
        return extent(step.batch + step.inner + step.columns) / 4
    if isinstance(step, Product):
        tile, lanes = tiles.tile_of(step, machine), machine.register(step.result.dtype)
        each = tiles.cycles_per_term(tile, extent(step.rows), extent(step.columns), lanes)
        return each * extent(step.batch + step.inner)
    work = 2.0 * extent(step.axes) * len(step.stores)
    for expr in exprs:
        if isinstance(expr, Op | Load):
            work += extent(expr.axes) * (weight(expr.name) / 2 if isinstance(expr, Op) else 1)
    return work / machine.lanes
