"""Turn neighbouring loops into one wherever every index allows, so that inner loops are long."""

import math
from collections.abc import Sequence

from keel._core import loops
from keel._core.loops import Axis, Expr, Index, Kernel, Reduce, Step


def collapse_axes(step: Step) -> Step:
    if not isinstance(step, Kernel):
        return step
    exprs = loops.walk(step.roots())
    indices = [expr for expr in exprs if isinstance(expr, Index)]
    replacements: dict[Expr, Expr] = {}

    def collapsed(axes: Sequence[Axis]) -> tuple[Axis, ...]:
        runs: list[list[Axis]] = []
        for axis in axes:
            if runs and all(i.terms.get(runs[-1][-1], 0) == i.terms.get(axis, 0) * axis.extent for i in indices):
                runs[-1].append(axis)
            else:
                runs.append([axis])
        return tuple(run[0] if len(run) == 1 else joint(run) for run in runs)

    def joint(run: Sequence[Axis]) -> Axis:
        # The innermost axis keeps its stride and takes over the whole range, so the others drop out.
        axis = Axis(math.prod(axis.extent for axis in run))
        replacements.update({**dict.fromkeys(run, loops.ZERO), run[-1]: axis})
        return axis

    nests = {step.axes, *(expr.over for expr in exprs if isinstance(expr, Reduce))}
    shorter = {axes: collapsed(axes) for axes in nests}
    if not replacements:
        return step

    def replace(expr: Expr) -> Expr:
        if isinstance(expr, Reduce):
            return Reduce(expr.name, shorter[expr.over], expr.body)
        return replacements.get(expr, expr)

    return step.with_roots(loops.rewrite(step.roots(), replace))._replace(axes=shorter[step.axes])
