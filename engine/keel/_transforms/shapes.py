"""Tracing a function to look at it, without computing anything."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from keel._core.array import Array, type_of
from keel._core.program import Program, verify
from keel._core.pytree import PyTreeDef, tree_flatten
from keel._core.staging import stage
from keel._core.types import ArrayType, ShapeDtypeStruct, as_ints
from keel._transforms.flat import FlatFunction, check_callable, name_of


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
            f"{name} cannot trace one of its arguments. {error} "
            "Close over other values, or name them in jit's static_argnums or static_argnames."
        ) from None


def trace_function(function: Callable[..., Any], arguments: tuple[Any, ...], name: str) -> Traced:
    """Trace `function` for arguments of the structure, shapes and dtypes of these."""
    leaves, tree = tree_flatten(arguments)
    flat = FlatFunction(function, tree, name)
    program, captured = stage(flat, [argument_type(leaf, name) for leaf in leaves], name)
    return Traced(program, captured, flat.result_tree)


def eval_shape(fun: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What `fun` would return, with a `ShapeDtypeStruct` for each array. The arguments may be such structs too."""
    check_callable(fun, "eval_shape")
    traced = trace_function(lambda args, kwargs: fun(*args, **kwargs), (args, kwargs), f"eval_shape({name_of(fun)})")
    return traced.result_specs()


def make_jaxpr(fun: Callable[..., Any], static_argnums: int | Sequence[int] = ()) -> Callable[..., Program]:
    """A function that returns the program of `fun` for its arguments. Print that to read it."""
    check_callable(fun, "make_jaxpr")

    @functools.wraps(fun, updated=())
    def program_for(*args: Any, **kwargs: Any) -> Program:
        static = {range(len(args))[number] for number in as_ints(static_argnums)}

        def call(dynamic: list[Any], kwargs: dict[str, Any]) -> Any:
            return fun(*(args[n] if n in static else arg for n, arg in enumerate(dynamic)), **kwargs)

        dynamic = [None if n in static else arg for n, arg in enumerate(args)]
        return verify(trace_function(call, (dynamic, kwargs), f"make_jaxpr({name_of(fun)})").program)

    return program_for
