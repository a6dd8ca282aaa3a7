"""Tracing the functions that are given to control flow, and explaining how their results disagree."""

from collections.abc import Callable, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.paths import leaf_paths
from keel._core.primitive import user_line
from keel._core.program import Program, Var
from keel._core.pytree import PyTreeDef
from keel._core.types import ArrayType


def with_shared_inputs(staged: Sequence[tuple[Program, list[Array]]]) -> tuple[list[Program], list[Array]]:
    """Programs that all take every array that any of them captured, and those arrays."""
    arrays = {id(array): array for _, captured in staged for array in captured}
    programs = []
    for program, captured in staged:
        own = dict(zip(map(id, captured), program.inputs, strict=False))
        inputs = (*(own.get(key) or Var(array.type) for key, array in arrays.items()), *program.inputs[len(captured) :])
        programs.append(Program(inputs, program.equations, program.outputs))
    return programs, list(arrays.values())


def check_agreement(
    rule: str,
    subject: str,
    sides: tuple[str, str],
    trees: tuple[PyTreeDef, PyTreeDef],
    types: tuple[Sequence[ArrayType], Sequence[ArrayType]],
) -> None:
    """Raise unless two pytrees have one structure, and leaves of the same shapes and dtypes."""
    if trees[0] != trees[1]:
        raise TypeError(
            f"{user_line()}: {rule}, but the {subject} is {trees[0]} {sides[0]} and {trees[1]} {sides[1]}. "
            "Use the same containers, with the same keys and lengths, in both."
        )
    paths = leaf_paths(trees[0].unflatten([0] * trees[0].num_leaves))
    for path, first, second in zip(paths, *types, strict=True):
        if not first.matches(second):
            remedy = (
                "Convert one with .astype."
                if first.shape == second.shape
                else "Shapes cannot depend on data or change between passes: broadcast or pad to one shape, or "
                "fill in an array of the full size with .at[index].set."
            )
            raise TypeError(
                f"{user_line()}: {rule}, but {subject}{path} is {first} {sides[0]} and {second} {sides[1]}. {remedy}"
            )


def check_functions(name: str, **functions: Callable[..., Any]) -> None:
    for role, function in functions.items():
        if not callable(function):
            raise TypeError(f"{user_line()}: {name} takes a function as {role}, but got a {type(function).__name__}.")
