"""Move the work that is the same in every pass of a loop to before it."""

from collections.abc import Callable, Mapping, Sequence

from keel._compiler.rewriter import Rewriter
from keel._core.program import Atom, Equation, Literal, programs_in
from keel._primitives.residuals import is_cheap


def cannot_fail(equation: Equation) -> bool:
    """Whether it neither raises nor runs for ever, and so may run although the loop makes no pass."""
    primitive, operands, params, _ = equation
    return not any(programs_in(params)) and not primitive.runs_on_host([x.type for x in operands], params)


def hoist(
    outside: Rewriter,
    equations: Sequence[Equation],
    shared: Mapping[Atom, Atom],
    may_move: Callable[[Equation], bool] = lambda equation: True,
) -> tuple[list[Equation], dict[Atom, Atom]]:
    """The equations that stay in the loop, and what each variable that no pass changes is outside it.

    Views stay as well, as does cheap work that spreads small arrays over a large one: inside they take no memory.
    """
    same = dict(shared)
    footprints: dict[Atom, int] = {}  # For a value that stays, the size of the largest array that it is made from.
    staying = []
    for equation in equations:
        operands = [x for x in equation.operands if not isinstance(x, Literal)]
        if not all(x in same for x in operands) or equation.has_effects() or not may_move(equation):
            staying.append(equation)
            continue
        outside.copy([equation], same)
        if is_cheap(equation):
            (result,) = equation.results
            footprint = max((footprints.get(x, x.type.size) for x in operands), default=result.type.size)
            if equation.primitive.view or footprint < result.type.size:
                footprints[result] = footprint
                staying.append(equation)
    return staying, same
