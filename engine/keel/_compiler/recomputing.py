"""Which values are cheaper to compute again at each use than to keep in memory."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from keel._compiler.cost import weight
from keel._core.program import Atom, Equation, Var

# A round trip to memory costs about this many additions.
_BUDGET = 6


class _Recipe(NamedTuple):
    """How a value follows from others that are in memory in any case."""

    cost: int
    sources: frozenset[Var]


def repeatable(equations: Sequence[Equation], outputs: Sequence[Atom]) -> set[Var]:
    """Element-wise results that take a few operations, on little more data than their own.

    Most of what a gradient keeps from the forward pass is of this kind: the mask of a ReLU, the slope of a tanh.
    """
    readers = Counter(atom for equation in equations for atom in set(equation.operands))
    stored = {*outputs, *(atom for e in equations if e.primitive.lower is None for atom in e.operands)}
    recipes: dict[Atom, _Recipe] = {}
    found = set()
    for primitive, operands, _, results in equations:
        if not (primitive.elementwise or primitive.view) or primitive.lower is None:
            continue
        (result,) = results
        cost = 0 if primitive.view else weight(primitive.name)
        sources: set[Var] = set()
        for operand in set(operands):
            # What is spread over a larger array is computed beforehand.
            if operand in recipes and operand.type.size >= result.type.size:
                cost += recipes[operand].cost
                sources |= recipes[operand].sources
            elif isinstance(operand, Var):
                sources.add(operand)
        read = sum(min(source.type.size, result.type.size) for source in sources)
        if cheap := cost <= _BUDGET and 2 * read <= 3 * result.type.size:
            found.add(result)
        if result not in stored and (cheap or readers[result] < 2):
            recipes[result] = (
                _Recipe(cost, frozenset(sources)) if len(sources) < _BUDGET else _Recipe(_BUDGET, frozenset())
            )
    return found
