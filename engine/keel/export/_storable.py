"""Rewriting a program in the primitives that a file may name."""

from typing import Any

from keel._core.array import Array
from keel._core.primitive import Primitive
from keel._core.program import Program, interpret, programs_in, prune
from keel._core.staging import stage, stage_closed
from keel.export._schema import PARAMETERS, ExportError


def _apply(primitive: Primitive, *operands: Array, **params: Any) -> Any:
    if primitive.built_in and primitive.name in PARAMETERS:
        return primitive.bind(*operands, **{key: _held(value) for key, value in params.items()})
    if primitive.built_in and "program" in params:
        return interpret(params["program"], operands, _apply)
    if primitive.built_in or primitive.expand is None:
        raise ExportError(f"The function uses {primitive}, which the stored format cannot hold.")
    expand = primitive.expand
    types = [operand.type for operand in operands]
    lowered = stage_closed(lambda *xs: primitive.listed(expand(*xs, **params)), types, "export")
    return primitive.unlisted(interpret(lowered, operands, _apply))


def _held(value: Any) -> Any:
    if isinstance(value, Program):
        return prune(stage_closed(lambda *xs: interpret(prune(value), xs, _apply), value.input_types, "export"))
    return tuple(map(_held, value)) if any(programs_in({"": value})) else value


def storable(program: Program) -> tuple[Program, list[Array]]:
    """The program without calls, checkpoints or custom rules, and the constants that become its first inputs."""
    flat, constants = stage(lambda *xs: interpret(prune(program), xs, _apply), program.input_types, "export")
    return prune(flat), constants
