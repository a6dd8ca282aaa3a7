"""Building a program equation by equation, passing each through rules and computing each expression once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeAlias

from keel._core.array import scalar
from keel._core.primitive import Params, Primitive
from keel._core.program import Atom, Equation, Literal, Program, Var
from keel._core.types import ArrayType, Shape
from keel._primitives import arithmetic, elementwise, views

Rules: TypeAlias = Callable[["Rewriter", Equation], Sequence[Atom] | None]
"""Gives what stands for the results of an equation, or None to keep it."""

_COMMUTATIVE = {
    *(arithmetic.add_p, arithmetic.mul_p, arithmetic.and_p, arithmetic.or_p, arithmetic.xor_p),
    *(elementwise.eq_p, elementwise.ne_p),
}
# Of 0.0 and −0.0, these give the one in a fixed place.
_COMMUTATIVE_BUT_FOR_FLOATS = {arithmetic.max_p, arithmetic.min_p}


class Simplified(Program):
    """A loop's body that has been through `inline` and `simplify`. So nested loops go through them once each."""


class Rewriter:
    def __init__(self, rules: Rules = lambda rewriter, equation: None) -> None:
        self.equations: list[Equation] = []
        self.line: str | None = None
        """The user's line that new equations stem from."""
        self.notes: dict[Atom, Any] = {}
        """What a rule has worked out about a value, and would otherwise work out for each use."""
        self._rules = rules
        self._definitions: dict[Atom, Equation] = {}
        self._seen: dict[Hashable, Sequence[Atom]] = {}

    def made_by(self, atom: Atom, primitive: Primitive) -> Equation | None:
        equation = self._definitions.get(atom)
        return equation if equation is not None and equation.primitive is primitive else None

    def constant(self, atom: Atom) -> Literal | None:
        """The one value that an array holds throughout, if that is known."""
        if spread := self.made_by(atom, views.broadcast_p):
            atom = spread.operands[0]
        return atom if isinstance(atom, Literal) else None

    def emit(self, primitive: Primitive, *operands: Atom, **params: Any) -> Atom:
        """`emit_all`, for a primitive with one result."""
        return self.emit_all(primitive, operands, params)[0]

    def emit_all(self, primitive: Primitive, operands: Sequence[Atom], params: Params) -> Sequence[Atom]:
        types = primitive.listed(primitive.infer(*[operand.type for operand in operands], **params))
        return self._add(primitive, tuple(operands), params, types)

    def broadcast(self, x: Atom, shape: Shape, axes: Iterable[int] = ()) -> Atom:
        return x if x.type.shape == shape else self.emit(views.broadcast_p, x, shape=shape, axes=tuple(axes))

    def reshape(self, x: Atom, shape: Shape) -> Atom:
        return x if x.type.shape == shape else self.emit(views.reshape_p, x, shape=shape)

    def copy(self, equations: Iterable[Equation], values: dict[Atom, Atom]) -> None:
        """Add equations of another program. `values` says what its variables are here, and gains their results."""
        outer = self.line
        for primitive, operands, params, results in equations:
            self.line = (results and results[0].line) or outer
            given = tuple([values.get(atom, atom) for atom in operands])
            values.update(zip(results, self._add(primitive, given, params, [x.type for x in results]), strict=True))
        self.line = outer

    def call(self, program: Program, arguments: Sequence[Atom]) -> tuple[Atom, ...]:
        values: dict[Atom, Atom] = dict(zip(program.inputs, arguments, strict=True))
        self.copy(program.equations, values)
        return tuple([values.get(atom, atom) for atom in program.outputs])

    def _add(
        self, primitive: Primitive, operands: tuple[Atom, ...], params: Params, types: Sequence[ArrayType]
    ) -> Sequence[Atom]:
        key = (primitive, _operands_key(primitive, operands), frozenset(params.items()))
        if (results := self._seen.get(key)) is not None:
            return results
        equation = Equation(primitive, operands, params, tuple([Var(type, self.line) for type in types]))
        if (results := self._rules(self, equation)) is None:
            results = equation.results
            self.equations.append(equation)
            for result in results:
                self._definitions[result] = equation
        if not equation.has_effects():
            self._seen[key] = results
        return results


def literal(value: float, like: Atom) -> Literal:
    return Literal(scalar(value, like.type.dtype))


def _operands_key(primitive: Primitive, operands: Sequence[Atom]) -> Hashable:
    # By bits, since 0.0 == -0.0 and NaN != NaN.
    keys = [(x.type.dtype, x.value.data.tobytes()) if isinstance(x, Literal) else x for x in operands]
    if primitive in _COMMUTATIVE or (primitive in _COMMUTATIVE_BUT_FOR_FLOATS and operands[0].type.kind != "f"):
        return frozenset(keys)
    return tuple(keys)
