"""An estimate of the work in a plan. A branch counts its dearest side, and a loop of unknown length one pass."""

from collections import Counter

from keel._core import loops
from keel._core.loops import Call, Expr, Kernel, Op, Reduce, Step
from keel._core.plans import Host, Plan, Scan, Switch

_ARITHMETIC = {"add", "sub", "mul", "div", "rem", "neg", "abs", "max", "min", "floor", "ceil", "round_even", "copysign"}
_FREE = {"select", "convert", "bitcast"}


def cost(plan: Plan) -> Counter[str]:
    """Float operations, transcendental functions, and the bytes of the buffers that each step reads and writes."""
    total: Counter[str] = Counter()
    for step in plan.steps:
        total.update(_of_step(step))
    return total


def _of_step(step: Step) -> Counter[str]:
    if isinstance(step, Call) and not isinstance(step.action, Host):
        parts = list(map(cost, step.action.plans))
        if isinstance(step.action, Switch):
            return max(parts, key=lambda part: (part["flops"], part["bytes accessed"]))
        repeats = step.action.length if isinstance(step.action, Scan) else 1
        return Counter({name: count * repeats for name, count in sum(parts, Counter[str]()).items()})
    total = Counter({"bytes accessed": sum(b.nbytes for b in (*set(loops.read(step)), *set(loops.written(step))))})
    if isinstance(step, Kernel):
        for expr in loops.walk(step.roots()):
            total.update(_of_expression(expr))
    elif not isinstance(step, Call):
        total["flops"] = 2 * loops.extent(step.batch + step.rows + step.columns + step.inner)
    return total


def _of_expression(expr: Expr) -> dict[str, int]:
    if expr.kind == "f" and isinstance(expr, Reduce):
        return {"flops": loops.extent([*expr.axes, *expr.over])}
    if expr.kind == "f" and isinstance(expr, Op) and expr.name not in _FREE:
        return {"flops" if expr.name in _ARITHMETIC else "transcendentals": loops.extent(expr.axes)}
    return {}
