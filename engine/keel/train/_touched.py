"""Updating only those rows of a split table that a step has touched, where that gives the same as updating all.

Two things must hold, and both are read off the programs. The table's gradient is zero but for rows that lookups have
added to it, and the optimiser leaves a row and its state alone when its gradient is zero, as SGD and Adagrad do.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from keel import numpy as knp
from keel._core.array import Array, HostArray
from keel._core.primitive import Params, Primitive
from keel._core.program import Atom, Equation, Literal, Program, Var, interpret, prune
from keel._core.pytree import tree_flatten
from keel._primitives.call import without_calls
from keel._transforms.shapes import trace_function
from keel.train._lookups import distinct
from keel.train._partitioning import ACROSS, neutral
from keel.train._splits import Split

T = TypeVar("T")

_Terms: TypeAlias = list[tuple[Array, Array]]
"""Pairs of row numbers and of what is added to those rows, starting from zeros."""


@dataclass(frozen=True)
class Sparse:
    """A gradient in both forms. The one that is not used is never computed."""

    dense: Array
    terms: _Terms


def with_sparse(find: Callable[[], tuple[Any, T]], places: Sequence[int]) -> tuple[Any, T]:
    """`find()`, with a `Sparse` for each of these leaves of its first result that is made by adding rows to zeros."""
    traced = trace_function(find, (), "ParameterServer")
    known: dict[int, Sparse] = {}

    def apply(primitive: Primitive, *operands: Array, **params: Any) -> Any:
        result = primitive.bind(*operands, **params)
        given = [known[id(x)].terms if id(x) in known else None for x in operands]
        if (terms := _terms(primitive, operands, params, given)) is not None:
            known[id(result)] = Sparse(result, terms)
        return result

    gradients, rest = traced.result_tree.unflatten(interpret(without_calls(traced.program), traced.captured, apply))
    leaves, tree = tree_flatten(gradients)
    return tree.unflatten(known.get(id(x), x) if n in places else x for n, x in enumerate(leaves)), rest


def _terms(
    primitive: Primitive, operands: Sequence[Array], params: Params, given: list[_Terms | None]
) -> _Terms | None:
    name = primitive.name
    if name == "broadcast" and isinstance(operands[0], HostArray):
        return None if operands[0].data.any() else []
    if not given or (terms := given[0]) is None:
        return None
    if name == "scatter" and params["combine"] == "add" and params["axes"] == (0,):
        table, values, ids = operands
        return [*terms, (ids, values)] if values.shape == (*ids.shape, *table.shape[1:]) and ids.ndim == 1 else None
    if name == "add" and given[1] is not None:
        return terms + given[1]
    if name == "convert" or (name == "div" and not operands[1].ndim):  # A table of 16 bits; a loss scale.
        return [(ids, primitive(values, *operands[1:], **params)) for ids, values in terms]
    return None


class Touched:
    """The rows of a member's parts that any of these gradients has. It ends in spare rows, whose gradients are zero."""

    def __init__(self, gradients: Mapping[int, Sparse], split: Split) -> None:
        ids = knp.concatenate([ids for each in gradients.values() for ids, _ in each.terms])
        places = distinct(ids)[2]
        self._rows = knp.full(len(ids), split.share, ids.dtype).at[places].set(ids)
        self.split = split._replace(only=len(ids))
        self.gradients, start = {}, 0
        for n, each in gradients.items():
            total = knp.zeros((len(ids), *each.dense.shape[1:]), each.dense.dtype)
            for _, values in each.terms:
                total, start = total.at[places[start : start + len(values)]].add(values), start + len(values)
            self.gradients[n] = total

    def taken(self, part: Array) -> Array:
        return knp.take(part, self._rows, axis=0, mode="clip")

    def put(self, part: Array, rows: Array) -> Array:
        updated: Array = part.at[self._rows].set(rows, mode="drop")
        return updated


_Fact: TypeAlias = np.ndarray | Var | None
"""What a value is in the rows that were not touched: a number, one of the program's inputs, or unknown."""


def leaves_rest_alone(program: Program, gradients: Sequence[int], kept: Mapping[int, int]) -> bool:
    """Whether an update treats rows apart, and neither changes nor counts those in which the `gradients` are zero.

    Those are places among its inputs. `kept` has the place of each other array with such rows, and that of its output.
    """
    program = prune(without_calls(program))
    facts: dict[Var, _Fact] = {program.inputs[n]: program.inputs[n] for n in kept}
    facts |= {program.inputs[n]: np.zeros((), program.inputs[n].type.dtype) for n in gradients}
    with_rows: set[Atom] = set(facts)
    even: set[Atom] = set()

    def fact(atom: Atom) -> _Fact:
        return (None if atom.type.shape else np.asarray(atom.value)) if isinstance(atom, Literal) else facts.get(atom)

    for equation in program.equations:
        primitive, operands, result = equation.primitive, equation.operands, equation.results[:1]
        is_even = all(not atom.type.shape or atom in even or atom in with_rows for atom in operands)
        has_rows = not with_rows.isdisjoint(operands)
        if is_even and (primitive.elementwise or (primitive.name == "broadcast" and not has_rows)):
            (with_rows if has_rows else even).update(result)
            facts[result[0]] = _after(equation, list(map(fact, operands)))
        elif has_rows:
            is_over_rows = primitive in ACROSS and 0 in equation.params["axes"]
            if not is_over_rows or not _is(fact(operands[0]), neutral(primitive, operands[0].type)):
                return False
    return all(fact(program.outputs[after]) is program.inputs[before] for before, after in kept.items())


def _is(fact: _Fact, number: Any) -> bool:
    return isinstance(fact, np.ndarray) and bool(fact == number)


def _after(equation: Equation, facts: list[_Fact]) -> _Fact:
    name, dtype = equation.primitive.name, equation.results[0].type.dtype
    if name == "broadcast" or (name == "convert" and equation.operands[0].type.dtype == dtype):
        return facts[0]
    if all(isinstance(fact, np.ndarray) for fact in facts):
        with np.errstate(all="ignore"):
            return np.asarray(equation.primitive.evaluate(*facts, **equation.params))
    zeros = [_is(fact, 0) for fact in facts]
    if (name == "mul" and any(zeros)) or (name == "div" and zeros[0]) or (name == "select" and all(zeros[1:])):
        return np.zeros((), dtype)
    if (name in ("add", "sub") and zeros[1]) or (name == "add" and zeros[0]):
        return facts[0] if zeros[1] else facts[1]
    return facts[1] if name == "select" and facts[1] is facts[2] else None
