"""The traced values that a function closes over."""

import contextlib
import functools
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from keel._core.array import Array
from keel._core.primitive import EAGER, Trace, Tracer, current_trace, user_line
from keel._core.program import interpret
from keel._core.pytree import tree_flatten, tree_leaves
from keel._primitives.nested import check_types
from keel._transforms.flat import check_callable, flatten_arrays, name_of
from keel._transforms.masks import merge, partition
from keel._transforms.partial import PartialTrace
from keel._transforms.shapes import trace_function


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, types.FunctionType):
        yield from value.__defaults__ or ()
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # The variable has not been assigned yet.
                yield cell.cell_contents
    elif isinstance(value, functools.partial):
        yield from (value.func, *value.args, *value.keywords.values())
    elif isinstance(value, types.MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, dict):
        yield from list(value.values())
    elif isinstance(value, list | tuple):
        yield from value
    elif not isinstance(value, Array):
        yield from tree_leaves(value, lambda node: node is not value)


def mentioned_tracers(roots: Iterable[Any]) -> list[Array]:
    """The tracers, usable here, that these values hold or close over. Nothing is called to find them."""
    trace, around = current_trace(), list[Trace]()
    while trace is not EAGER:
        # A partial evaluation's tracers are tangents, on which no primal value may come to depend.
        around += [] if isinstance(trace, PartialTrace) else [trace]
        trace = trace.parent
    seen: dict[int, Any] = {}
    waiting = list(roots)
    while waiting:
        if id(value := waiting.pop()) not in seen:
            seen[id(value)] = value
            waiting += _parts(value)
    revived = current_trace().revived
    return [x for key, x in seen.items() if isinstance(x, Tracer) and (x.owner in around or key in revived)]


def closure_convert(fun: Callable[..., Any], *example_args: Any) -> tuple[Callable[..., Any], list[Array]]:
    """`(converted, values)`, where `converted(*args, *values)` is `fun(*args)` for arguments like these.

    `values` are the traced floats that `fun` closes over. As arguments, a custom derivative can give them their share.
    """
    check_callable(fun, "closure_convert")
    name, tree = f"closure_convert({name_of(fun)})", tree_flatten(example_args)[1]
    program, captured, result_tree = trace_function(fun, example_args, name)
    hoisted = [isinstance(x, Tracer) and x.kind in "fc" for x in captured]
    fixed, values = partition(hoisted, captured)
    count, extra = len(example_args), len(values)

    def converted(*args: Any) -> Any:
        leaves, found = flatten_arrays(args[:count], f"The arguments of {name}")
        if found != tree or len(args) != count + extra:
            raise TypeError(
                f"{user_line()}: {name} takes arguments of the structure {tree}, followed by the {extra} values that "
                f"came with it, but got {tree_flatten(args)[1]}."
            )
        operands = [*merge(hoisted, fixed, flatten_arrays(args[count:], f"The values of {name}")[0]), *leaves]
        check_types(f"{user_line()}: {name} was traced for", program.input_types, [x.type for x in operands])
        return result_tree.unflatten(interpret(program, operands))

    return converted, values
