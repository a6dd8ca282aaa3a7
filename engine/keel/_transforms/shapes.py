"""Tracing a function to look at it, without computing anything."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from keel._core.array import Array, type_of
from keel._core.primitive import MappedAxis, user_line
from keel._core.program import Program, verify
from keel._core.pytree import PyTreeDef, tree_flatten
from keel._core.staging import StagingTrace, stage
from keel._core.types import ArrayType, ShapeDtypeStruct
from keel._transforms.flat import FlatFunction, check_callable, name_of, without_float0
from keel._transforms.signatures import StaticArguments


class Traced(NamedTuple):
    program: Program
    captured: list[Array]
    """The arrays that the function closed over: the program's first inputs."""
    result_tree: PyTreeDef

    def result_specs(self) -> Any:
        types = [output.type for output in self.program.outputs]
        return self.result_tree.unflatten(ShapeDtypeStruct(t.shape, t.dtype, weak_type=t.weak) for t in types)


def argument_type(leaf: Any, name: str) -> ArrayType:
    try:
        return type_of(leaf)
    except TypeError as error:
        raise TypeError(
            f"{user_line()}: {name} cannot trace one of its arguments. {error} "
            "Close over other values, or name them in jit's static_argnums or static_argnames."
        ) from None


def typeof(x: Any) -> ShapeDtypeStruct:
    """The shape, dtype and weakness of an array or a scalar, traced or not."""
    found = type_of(x)
    return ShapeDtypeStruct(found.shape, found.dtype, weak_type=found.weak)


def trace_function(function: Callable[..., Any], arguments: tuple[Any, ...], name: str) -> Traced:
    """Trace `function` for arguments of the structure, shapes and dtypes of these."""
    leaves, tree = tree_flatten(arguments)
    flat = FlatFunction(lambda *args: without_float0(function(*args)), tree, name)
    program, captured = stage(flat, [argument_type(leaf, name) for leaf in leaves], name)
    return Traced(program, captured, flat.result_tree)


def eval_shape(fun: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What `fun` would return, with a `ShapeDtypeStruct` for each array. The arguments may be such structs too."""
    check_callable(fun, "eval_shape")
    traced = trace_function(lambda args, kwargs: fun(*args, **kwargs), (args, kwargs), f"eval_shape({name_of(fun)})")
    return traced.result_specs()


def make_jaxpr(
    fun: Callable[..., Any],
    static_argnums: int | Sequence[int] = (),
    axis_env: Sequence[tuple[Hashable, int]] | None = None,
    return_shape: bool = False,
) -> Callable[..., Any]:
    """A function that returns the program of `fun` for its arguments. Print that to read it.

    `axis_env` gives the name and size of each axis that collectives use. `return_shape` adds what `eval_shape` gives.
    """
    statics = StaticArguments("make_jaxpr", fun, static_argnums, None)

    @functools.wraps(fun, updated=())
    def program_for(*args: Any, **kwargs: Any) -> Any:
        args, kwargs, static = statics.separate(args, kwargs)
        around = StagingTrace(statics.name)
        around.named_axes = tuple(MappedAxis(size, name) for name, size in axis_env or ())
        with around:
            traced = trace_function(statics.restoring(static), (args, kwargs), statics.name)
        verify(traced.program)
        return (traced.program, traced.result_specs()) if return_shape else traced.program

    return program_for
