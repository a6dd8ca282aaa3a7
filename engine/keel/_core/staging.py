"""Tracing a Python function to a program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from keel import errors
from keel._core.array import Array, HostArray
from keel._core.primitive import Params, Primitive, Trace, Tracer, result_types, user_line
from keel._core.program import Atom, Equation, Literal, Program, Var
from keel._core.source import for_any_caller, origin_line
from keel._core.types import ArrayType


class StagedTracer(Tracer):
    __slots__ = ("variable",)

    def __init__(self, trace: Trace, var: Var) -> None:
        self.owner = trace
        self.type = var.type
        self.variable = var

    def origin(self) -> str:
        if self.variable.line:
            return f" (computed at {self.variable.line})"
        return " (an argument)" if isinstance(self.owner, StagingTrace) and self.owner.takes(self.variable) else ""


class StagingTrace(Trace):
    """Records primitives in place of running them."""

    def __init__(self, name: str, *, holds_constants: bool = False) -> None:
        """With `holds_constants`, arrays that have values are written into the program, and not captured."""
        super().__init__(name)
        self._holds_constants = holds_constants
        self._inputs: list[Var] = []
        self._equations: list[Equation] = []
        # Keyed by identity: two arrays with equal values are still two constants.
        self._constants: dict[int, tuple[Array, Var]] = {}

    def new_input(self, type: ArrayType) -> StagedTracer:
        self._inputs.append(Var(type))
        return StagedTracer(self, self._inputs[-1])

    def takes(self, variable: Var) -> bool:
        return variable in self._inputs

    def owns(self, array: Array) -> bool:
        return isinstance(array, StagedTracer) and array.owner is self

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        return self.record(primitive, operands, params)

    def record(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        atoms = tuple(map(self._atom, operands))
        line = origin_line()
        results = tuple([Var(type, line) for type in result_types(primitive, [atom.type for atom in atoms], params)])
        self._equations.append(Equation(primitive, atoms, params, results))
        return primitive.unlisted([StagedTracer(self, result) for result in results])

    def finish(self, outputs: Sequence[Array]) -> tuple[Program, list[Array]]:
        """The program, and the arrays that it captured. They are its first inputs."""
        atoms = tuple(map(self._atom, outputs))
        captured = self._constants.values()
        program = Program((*(var for _, var in captured), *self._inputs), tuple(self._equations), atoms, self.name)
        return program, [array for array, _ in captured]

    def _atom(self, array: Array) -> Atom:
        if isinstance(array, StagedTracer) and array.owner is self:
            return array.variable
        if isinstance(array, Tracer):
            array.check_alive()
        elif isinstance(array, HostArray) and (self._holds_constants or not array.shape):
            return Literal(array)
        elif self._holds_constants:
            return Literal(HostArray(array.concrete("array"), array.type))
        return self._constants.setdefault(id(array), (array, Var(array.type)))[1]


def stage(
    function: Callable[..., Sequence[Array]], types: Sequence[ArrayType], name: str
) -> tuple[Program, list[Array]]:
    """Trace a function of arrays. Returns its program, and the captured arrays that precede its arguments."""
    with StagingTrace(name) as trace:
        return trace.finish(for_any_caller(function, *map(trace.new_input, types)))


def stage_closed(function: Callable[..., Sequence[Array]], types: Sequence[ArrayType], name: str) -> Program:
    """Trace a function that captures no traced values, as is so of any transformation of a program."""
    with StagingTrace(name, holds_constants=True) as trace:
        program, captured = trace.finish(for_any_caller(function, *map(trace.new_input, types)))
    if captured:
        raise errors.UnexpectedTracerError(
            f"{user_line()}: a custom rule closes over a traced {captured[0].type} that its function does not use. "
            "Pass that value to the function as an argument."
        )
    return program
