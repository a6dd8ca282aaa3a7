"""The tensor IR: a typed list of equations in which each variable is assigned once."""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

from keel._core.array import Array, HostArray
from keel._core.cache import Cache
from keel._core.primitive import Params, Primitive
from keel._core.source import on_behalf_of
from keel._core.types import ArrayType

T = TypeVar("T")

# vmap derives a program for each batch size, and there is no end to those.
MAX_DERIVED = 128


class Var:
    """`line` is the "file:number" of the user's code that computed it, if that is known."""

    __slots__ = ("line", "type")

    def __init__(self, type: ArrayType, line: str | None = None) -> None:
        self.type = type
        self.line = line


class Literal:
    """A constant written into a program: a scalar, or an array that a rule made. A user's arrays are inputs."""

    __slots__ = ("type", "value")

    def __init__(self, value: HostArray) -> None:
        self.value = HostArray(value.data, value.type)  # Its own, in case the other is donated.
        self.type = value.type


Atom: TypeAlias = Var | Literal


class Equation(NamedTuple):
    primitive: Primitive
    operands: tuple[Atom, ...]
    params: Params
    results: tuple[Var, ...]

    @property
    def line(self) -> str | None:
        return self.results[0].line if self.results else None

    def has_effects(self) -> bool:
        return self.primitive.has_effects or any(program.has_effects for program in programs_in(self.params))


def programs_in(params: Params) -> Iterator[Program]:
    for value in params.values():
        if isinstance(value, Program):
            yield value
        elif type(value) is tuple and value and isinstance(value[0], Program):
            yield from value


def axis_names_in(params: Params) -> frozenset[Hashable]:
    """The named axes that an equation uses, itself or in the programs that it holds. A `pmap` supplies its own."""
    own = frozenset([params["axis_name"]] if "axis_name" in params else [])
    used = own.union(*(program.axis_names for program in programs_in(params)))
    return used - {params["device_group"].axis_name} if "device_group" in params else used


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """A pure function from arrays to arrays. Programs are compared by identity."""

    inputs: tuple[Var, ...]
    equations: tuple[Equation, ...]
    outputs: tuple[Atom, ...]
    name: str = ""
    """What was traced, for profiles."""
    _derived: Cache[Any] = field(default_factory=Cache, init=False)

    @property
    def input_types(self) -> list[ArrayType]:
        return [variable.type for variable in self.inputs]

    @property
    def output_types(self) -> list[ArrayType]:
        return [atom.type for atom in self.outputs]

    @functools.cached_property
    def has_effects(self) -> bool:
        return any(equation.has_effects() for equation in self.equations)

    @functools.cached_property
    def axis_names(self) -> frozenset[Hashable]:
        return frozenset().union(*(axis_names_in(equation.params) for equation in self.equations))

    def derived(self, build: Callable[..., T], *args: Hashable) -> T:
        """`build(self, *args)`, remembered with this program: its derivative, its machine code."""
        result: T | None = self._derived.get((build, args))
        if result is None:
            result = build(self, *args)
            self._derived.put((build, args), result, MAX_DERIVED)
        return result

    def has_derived(self, build: Callable[..., Any], *args: Hashable) -> bool:
        return self._derived.get((build, args)) is not None

    def __repr__(self) -> str:
        numbers = itertools.count()
        return "\n".join(_listing(self, defaultdict(lambda: _name(next(numbers)))))


def interpret(program: Program, arguments: Sequence[Array], apply: Callable[..., Any] = Primitive.bind) -> list[Array]:
    """Bind the equations in order under the current trace, which thereby runs or transforms the program."""
    values: dict[Var, Array] = dict(zip(program.inputs, arguments, strict=True))

    def read(atom: Atom) -> Array:
        return atom.value if isinstance(atom, Literal) else values[atom]

    for primitive, operands, params, results in program.equations:
        line = results[0].line if results else None
        computed = on_behalf_of(line, apply, primitive, *map(read, operands), **params)
        values.update(zip(results, primitive.listed(computed), strict=True))
    return [read(atom) for atom in program.outputs]


def verify(program: Program) -> Program:
    """Check that each variable is assigned once, before it is read, with the type that its primitive gives it."""
    assigned: set[Var] = set()

    def assign(variables: Sequence[Var]) -> None:
        for variable in variables:
            if variable in assigned:
                raise TypeError(f"A variable of type {variable.type} is assigned twice.")
            assigned.add(variable)

    def read(atoms: Sequence[Atom], reader: object) -> None:
        if any(isinstance(atom, Var) and atom not in assigned for atom in atoms):
            raise TypeError(f"{reader} reads a variable that has not been assigned.")

    assign(program.inputs)
    for primitive, operands, params, results in program.equations:
        read(operands, primitive)
        inferred = primitive.listed(primitive.infer(*[operand.type for operand in operands], **params))
        declared = [result.type for result in results]
        if len(inferred) != len(declared) or not all(map(ArrayType.matches, inferred, declared)):
            raise TypeError(
                f"{primitive} gives {', '.join(map(str, inferred))}, "
                f"but its result is declared as {', '.join(map(str, declared))}."
            )
        assign(results)
    read(program.outputs, "The program's output")
    return program


def prune(program: Program, *, effects: bool = True) -> Program:
    """Drop the equations on which no output depends, nor, with `effects`, any effect."""
    needed: set[Atom] = set(program.outputs)
    kept = []
    for equation in reversed(program.equations):
        if not needed.isdisjoint(equation.results) or (effects and equation.has_effects()):
            if equation.primitive.trim is not None:
                used = [result in needed for result in equation.results]
                equation = equation.primitive.trim(equation, used, effects)
            kept.append(equation)
            needed.update(equation.operands)
    return Program(program.inputs, tuple(reversed(kept)), program.outputs, program.name)


def used_inputs(program: Program) -> tuple[bool, ...]:
    read = {*program.outputs, *(atom for equation in program.equations for atom in equation.operands)}
    return tuple(variable in read for variable in program.inputs)


def without_unused_inputs(program: Program) -> tuple[Program, tuple[bool, ...]]:
    """The program, and which inputs it still has."""
    used = used_inputs(program)
    return Program(tuple(itertools.compress(program.inputs, used)), program.equations, program.outputs), used


def _name(number: int) -> str:
    return (_name(number // 26 - 1) if number >= 26 else "") + chr(ord("a") + number % 26)


def _listing(program: Program, names: dict[Var, str]) -> Iterator[str]:
    def declare(variables: Sequence[Var]) -> str:
        return ", ".join(f"{names[variable]}: {variable.type}" for variable in variables)

    def use(atom: Atom) -> str:
        if isinstance(atom, Var):
            return names[atom]
        return f"constant {atom.type}" if atom.type.shape else str(atom.value)

    yield f"program({declare(program.inputs)}):"
    for primitive, operands, params, results in program.equations:
        plain = [f"{key}={value}" for key, value in params.items() if not any(programs_in({key: value}))]
        call = f"{primitive}({', '.join([*map(use, operands), *plain])})"
        yield f"  {declare(results)} = {call}" if results else f"  {call}"
        for held in programs_in(params):
            yield from (f"    {line}" for line in _listing(held, names))
    yield f"  return {', '.join(map(use, program.outputs))}"
