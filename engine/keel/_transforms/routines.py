"""A small program that runs eagerly on a GPU, with as few compilations as can be: each takes a tenth of a second."""

import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from keel._core.array import Array, HostArray, scalar
from keel._core.devices import Device
from keel._core.places import memory_on
from keel._core.program import Atom, Equation, Literal, Program, Var
from keel._core.types import ArrayType, Shape
from keel._cuda.runtime import Memory
from keel._primitives import bounds, views
from keel._primitives.arithmetic import add_p
from keel._primitives.elementwise import bitcast_p, convert_p, stop_gradient_p
from keel._primitives.nested import executable, fingerprint
from keel._primitives.scattering import scatter_p
from keel._primitives.slicing import dynamic_slice_p, dynamic_update_slice_p

# Each becomes a parameter of a kernel, and those are limited.
_MOST_LIFTED = 64

_PROGRAMS: weakref.WeakValueDictionary[Hashable, Program] = weakref.WeakValueDictionary()
"""Routines that compute the same share a program, and so its machine code, for as long as one of them is kept."""


def _starts_as_operands(equation: Equation) -> list[Equation]:
    """So that `x[i]`, `x.at[i].set` and `x.at[i].add` each have one kernel for every `i`."""
    primitive, operands, params, results = equation
    reads = primitive is views.slice_p
    writes = primitive is scatter_p and not params["axes"] and params["combine"] in ("set", "add")
    if not (reads or writes) or set(params["step"]) != {1} or (writes and operands[0].type.kind == "b"):
        return [equation]
    x, block = operands[0], (results[0] if reads else operands[1]).type
    axes = tuple(axis for axis, size in enumerate(block.shape) if size != x.type.shape[axis])
    starts = [Literal(scalar(params["start"][axis], bounds.index_dtype(x.type.shape[axis]))) for axis in axes]
    old, new = Var(block), Var(block)
    read = Equation(dynamic_slice_p, (x, *starts), {"axes": axes, "shape": block.shape}, results if reads else (old,))
    if reads:
        return [read]
    if params["combine"] == "set":
        return [Equation(dynamic_update_slice_p, (*operands, *starts), {"axes": axes}, results)]
    write = Equation(dynamic_update_slice_p, (x, new, *starts), {"axes": axes}, results)
    return [read, Equation(add_p, (old, operands[1]), {}, (new,)), write]


def _lifted(program: Program) -> tuple[Program, list[Array]]:
    """The program with its constants as further inputs, so that it serves other constants too; and their values."""
    inputs = list(program.inputs)
    constants: list[Array] = []

    def lift(atom: Atom) -> Atom:
        if isinstance(atom, Var) or len(constants) >= _MOST_LIFTED:
            return atom
        inputs.append(Var(atom.type))
        constants.append(atom.value)
        return inputs[-1]

    equations = _starts_as_operands(program.equations[0]) if len(program.equations) == 1 else program.equations
    lifted = tuple(equation._replace(operands=tuple(map(lift, equation.operands))) for equation in equations)
    return Program(tuple(inputs), lifted, program.outputs, "an eager operation"), constants


def _keeps_the_bytes(equation: Equation) -> bool:
    primitive, operands, params, results = equation
    if primitive is views.transpose_p:
        order = [axis for axis in params["permutation"] if operands[0].type.shape[axis] != 1]
        return order == sorted(order)
    if primitive is views.broadcast_p:
        return operands[0].type.size == results[0].type.size
    if primitive is convert_p:
        return bool(operands[0].type.dtype == params["dtype"])
    return primitive in (views.reshape_p, bitcast_p, stop_gradient_p)


class _Ufunc(NamedTuple):
    name: str
    operands: list[tuple[int, ArrayType]]
    """The position of each among the inputs, and the type to read it as."""


def _spread(shape: Shape, axes: Sequence[int]) -> Shape:
    return tuple(size if axis in axes else 1 for axis, size in enumerate(shape))


def _as_ufunc(program: Program, aliases: dict[Atom, int]) -> _Ufunc | None:
    """If the program is one element-wise operation on inputs, which may be reshaped and broadcast."""
    if not program.equations or program.outputs != (last := program.equations[-1]).results:
        return None
    if not (last.primitive.elementwise and last.primitive.built_in) or (
        last.params and last.primitive is not convert_p
    ):
        return None
    readable = {atom: (position, atom.type) for atom, position in aliases.items()}
    for primitive, operands, params, results in program.equations[:-1]:
        if results and results[0] in aliases:
            continue
        if primitive is not views.broadcast_p or operands[0] not in aliases:
            return None
        readable[results[0]] = aliases[operands[0]], results[0].type.with_shape(_spread(**params))
    found = [readable[atom] for atom in last.operands if atom in readable]
    fills = np.broadcast_shapes(*(type.shape for _, type in found)) == last.results[0].type.shape
    return _Ufunc(last.primitive.name, found) if fills and len(found) == len(last.operands) else None


def _operand(array: Array, type: ArrayType, device: Device) -> Any:
    if isinstance(array, HostArray) and not type.shape and array.dtype == type.dtype:
        return array.data.reshape(())[()]
    return memory_on(array, device), type


class Routine:
    """It launches nothing if it only reshapes, and a ufunc of CuPy's if one will do. Otherwise it is compiled."""

    def __init__(self, program: Program) -> None:
        self.result_types = program.output_types
        program, self._constants = _lifted(program)
        aliases: dict[Atom, int] = {variable: position for position, variable in enumerate(program.inputs)}
        for equation in program.equations:
            if _keeps_the_bytes(equation) and equation.operands[0] in aliases:
                aliases[equation.results[0]] = aliases[equation.operands[0]]
        is_free = all(atom in aliases for atom in program.outputs) and not program.has_effects
        self._aliased = [aliases[atom] for atom in program.outputs] if is_free else None
        self._ufunc = _as_ufunc(program, aliases)
        self._program, self._is_shared = program, False

    def run(self, arguments: Sequence[Array], device: Device) -> list[Memory]:
        arrays = [*arguments, *self._constants]
        if self._aliased is not None:
            return [memory_on(arrays[position], device) for position in self._aliased]
        if self._ufunc is not None:
            operands = [_operand(arrays[position], type, device) for position, type in self._ufunc.operands]
            if (result := device.gpu.ufunc(self._ufunc.name, operands, self.result_types[0])) is not None:
                return [result]
        if not self._is_shared:
            self._program, self._is_shared = _PROGRAMS.setdefault(fingerprint(self._program), self._program), True
        results: list[Memory] = executable(self._program, device=device).run([memory_on(x, device) for x in arrays])
        return results
