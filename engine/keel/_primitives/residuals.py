"""What the first loop of a divided `scan` keeps for the second, and what the second computes again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from keel._core.program import Atom, Equation, Program, Var, prune, without_unused_inputs

_CHEAP = frozenset(
    {"neg", "add", "sub", "mul", "div", "max", "min", "abs", "sign", "not", "and", "or", "xor"}
    | {"eq", "ne", "lt", "le", "select", "convert", "stop_gradient"}
)
# Writing an element to memory and reading it back takes about as long as this many cheap operations on it.
_OPERATIONS_PER_STACK = 8


def is_cheap(equation: Equation) -> bool:
    """Whether it is a view, or about one instruction for each element."""
    primitive = equation.primitive
    return primitive.view or (primitive.built_in and primitive.name in _CHEAP)


class Residuals(NamedTuple):
    once: Program
    """From the shared inputs to what the second loop needs that is the same in every pass."""
    stacked: tuple[Var, ...]
    """What the first loop must stack beside its own results."""
    again: Program
    """From the results of `once`, and then rows of sequences and of stacks, to the wanted values."""


def choose_residuals(
    body: Program, shared: int, carried: int, stacks: Sequence[Atom], wanted: Sequence[Atom]
) -> Residuals:
    """How to have the `wanted` values of each pass again later. The loop stacks `stacks` in any case."""
    same = dict.fromkeys(body.inputs[:shared])
    invariant, varying = [], []
    for equation in body.equations:
        if same.keys() >= set(_variables(equation.operands)) and not equation.has_effects():
            same.update(dict.fromkeys(equation.results))
            invariant.append(equation)
        else:
            varying.append(equation)
    rows = dict.fromkeys(x for x in (*body.inputs[shared + carried :], *_variables(stacks)) if x not in same)
    free = {*same, *rows}
    cheap = {e.results[0]: e for e in varying if is_cheap(e) and e.results[0] not in free}
    stacked = _fewest_bytes(cheap, free, [x for x in dict.fromkeys(_variables(wanted)) if x not in free])

    # A view of a shared value costs nothing inside the loop, and would be copied outside.
    views = {equation.results[0]: equation for equation in invariant if equation.primitive.view}
    whole = [variable for variable in same if variable not in views]
    repeated = (*views.values(), *(equation for result, equation in cheap.items() if result not in stacked))
    again, _ = without_unused_inputs(prune(Program((*whole, *rows, *stacked), repeated, tuple(wanted))))
    once = prune(Program(body.inputs[:shared], tuple(invariant), tuple(x for x in again.inputs if x in same)))
    return Residuals(once, tuple(x for x in again.inputs if x in stacked), again)


def _variables(atoms: Iterable[Atom]) -> list[Var]:
    return [atom for atom in atoms if isinstance(atom, Var)]


def _bytes(variables: Iterable[Var]) -> int:
    return sum(variable.type.size * variable.type.dtype.itemsize for variable in variables)


def _fewest_bytes(cheap: dict[Var, Equation], free: set[Var], wanted: list[Var]) -> dict[Var, None]:
    """Values from which `cheap` equations lead to the wanted ones. Each related group takes the better of two ways.

    One keeps the wanted values that do not follow from earlier ones. The other keeps the sources of them all.
    """
    operations = dict.fromkeys([*free, *(x for x in wanted if x not in cheap)], 0)
    followers, asked = set(), set(wanted)
    for result, equation in cheap.items():
        count = sum(operations.get(x, _OPERATIONS_PER_STACK + 1) for x in set(_variables(equation.operands)))
        if (count := count + (not equation.primitive.view)) <= _OPERATIONS_PER_STACK:
            followers.add(result)
            operations[result] = count
        if result in asked:
            operations[result] = 0

    chosen: dict[Var, None] = {}
    for group in _related(cheap, free, wanted):
        own = [x for x in group if x in asked]
        leaders, sources = [x for x in own if x not in followers], [x for x in group if x not in cheap]
        work = sum(not cheap[x].primitive.view for x in group if x in cheap)
        from_sources = _bytes(sources) < _bytes(leaders) and work <= _OPERATIONS_PER_STACK * len(own)
        chosen.update(dict.fromkeys(sources if from_sources else leaders))
    return chosen


def _related(cheap: dict[Var, Equation], free: set[Var], wanted: list[Var]) -> list[list[Var]]:
    """The wanted values and all that leads to them by cheap equations, in groups that have no value in common."""
    needed = set(wanted)
    neighbours: defaultdict[Var, list[Var]] = defaultdict(list)
    for result, equation in reversed(cheap.items()):
        if result in needed:
            for operand in _variables(equation.operands):
                if operand not in free:
                    needed.add(operand)
                    neighbours[operand].append(result)
                    neighbours[result].append(operand)
    groups = []
    for start in wanted:
        if start in needed:
            needed.remove(start)
            groups.append(group := [start])
            for member in group:
                found = [x for x in dict.fromkeys(neighbours[member]) if x in needed]
                needed.difference_update(found)
                group.extend(found)
    return groups
