"""`vmap`: each value hides a batch axis, and each primitive has a rule that works on all examples at once."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from keel._core.array import Array, as_array
from keel._core.devices import Device
from keel._core.dtypes import BOOL, FLOAT0
from keel._core.keys import hidden_axes
from keel._core.primitive import MappedAxis, Params, Primitive, Trace, Tracer, result_types, user_line
from keel._core.program import Program, axis_names_in, interpret
from keel._core.pytree import broadcast_prefix, tree_flatten
from keel._core.staging import stage_closed
from keel._core.types import ArrayType, as_axis
from keel._primitives.rules import BatchAxes, inserted
from keel._primitives.views import full, place_batch
from keel._transforms.flat import FlatFunction, check_callable, is_float0, name_of


class BatchTracer(Tracer):
    __slots__ = ("axis", "whole")

    def __init__(self, trace: Trace, whole: Array, axis: int) -> None:
        self.owner = trace
        self.type = whole.type.with_shape(whole.shape[:axis] + whole.shape[axis + 1 :])
        self.whole = whole
        self.axis = axis

    @property
    def device(self) -> Device:
        return self.whole.device

    @property
    def committed(self) -> bool:
        return self.whole.committed


class BatchTrace(Trace):
    def __init__(self, name: str, axis: MappedAxis) -> None:
        super().__init__(name)
        self.axis = axis
        self.named_axes = () if axis.name is None else (axis,)

    def pack(self, whole: Array, axis: int | None) -> Array:
        return whole if axis is None else BatchTracer(self, whole, axis)

    def unpack(self, arrays: Sequence[Array]) -> tuple[list[Array], list[int | None]]:
        pairs = [(x.whole, x.axis) if isinstance(x, BatchTracer) and x.owner is self else (x, None) for x in arrays]
        return [whole for whole, _ in pairs], [axis for _, axis in pairs]

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        wholes, axes = self.unpack(operands)
        named = primitive.sees_axis and self.axis.name is not None and self.axis.name in axis_names_in(params)
        if not named and all(axis is None for axis in axes):
            return self.parent.run(primitive.bind, *wholes, **params)
        # A mistake is reported in the shapes that the user's function sees, not in the batched ones.
        result_types(primitive, [operand.type for operand in operands], params)
        subject = self.axis if primitive.sees_axis else primitive
        results, result_axes = self.parent.run(primitive.batch, subject, wholes, axes, **params)
        return primitive.unlisted(list(map(self.pack, primitive.listed(results), primitive.listed(result_axes))))


def batch_flat(
    function: Callable[..., Sequence[Array]], wholes: Sequence[Array], axes: BatchAxes, axis: MappedAxis, name: str
) -> tuple[list[Array], list[int | None]]:
    with BatchTrace(name, axis) as trace:
        return trace.unpack(function(*map(trace.pack, wholes, axes)))


def batch_program(
    program: Program, axis: MappedAxis, axes: tuple[int | None, ...], forced: tuple[bool, ...] = ()
) -> tuple[Program, list[int | None]]:
    """The program for examples along `axes` of its inputs, and the batch axis of each result.

    Each of the `forced` results has its batch axis first, even if it is the same for all examples.
    """
    found: list[int | None] = []

    def batched(*wholes: Array) -> list[Array]:
        results, found[:] = batch_flat(lambda *xs: interpret(program, xs), wholes, axes, axis, "vmap")
        for n, wanted in enumerate(forced):
            if wanted:
                results[n], found[n] = place_batch(results[n], found[n], axis.size), 0
        return results

    types = [
        type if at is None else type.with_shape(inserted(type.shape, at, axis.size))
        for type, at in zip(program.input_types, axes, strict=True)
    ]
    return stage_closed(batched, types, "vmap"), found


def axes_for(prefix: Any, tree: Any, role: str) -> list[int | None]:
    try:
        axes = broadcast_prefix(prefix, tree)
    except ValueError as error:
        raise ValueError(
            f"{user_line()}: {role}={prefix!r} does not match the values that it describes. {error}"
        ) from None
    if not all(axis is None or type(axis) is int for axis in axes):
        raise TypeError(f"{role} must hold integers and None, but is {prefix!r}.")
    return axes


def _common_size(name: str, wholes: Sequence[Array], axes: Sequence[int], axis_size: int | None) -> int:
    sizes = {whole.shape[axis]: f"axis {axis} of {whole.type}" for whole, axis in zip(wholes, axes, strict=True)}
    if axis_size is not None:
        sizes[axis_size] = "axis_size"
    if not sizes:
        raise ValueError(f"{user_line()}: {name} has nothing to map over. Give an argument an axis, or pass axis_size.")
    if len(sizes) > 1:
        found = " and ".join(f"{size} ({where})" for size, where in sizes.items())
        raise ValueError(
            f"{user_line()}: {name} needs mapped axes of one size, but got {found}. Use in_axes=None for shared values."
        )
    return next(iter(sizes))


def vmap(
    fun: Callable[..., Any],
    in_axes: Any = 0,
    out_axes: Any = 0,
    axis_name: Hashable = None,
    axis_size: int | None = None,
) -> Callable[..., Any]:
    """A function that applies `fun` to every slice along `in_axes`, and stacks the results along `out_axes`.

    Each is an axis, None for a value that is shared, or a pytree of those that is a prefix of the arguments (results).
    Keyword arguments are mapped along their first axis. `axis_name` lets `lax.psum` and its kin combine the slices.
    """
    check_callable(fun, "vmap")
    name = f"vmap({name_of(fun)})"
    in_axes = tuple(in_axes) if isinstance(in_axes, list) else in_axes

    @functools.wraps(fun, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, tree = tree_flatten((args, kwargs))
        given = axes_for(in_axes, args, "vmap's in_axes") + axes_for(0, kwargs, "vmap's in_axes")
        wanted = {position: axis for position, axis in enumerate(given) if axis is not None}
        hidden, wholes, axes = hidden_axes((args, kwargs)), [], []
        for position, axis in wanted.items():
            wholes.append(as_array(leaves[position]))
            shape = wholes[-1].shape[: wholes[-1].ndim - hidden[position]]
            if not -len(shape) <= axis < len(shape):
                raise ValueError(
                    f"{user_line()}: {name} cannot map axis {axis} of shape {shape}. Use in_axes=None to share it."
                )
            axes.append(axis % len(shape))
        size = _common_size(name, wholes, axes, axis_size)

        empty: list[bool] = []

        def of_mapped(*slices: Array) -> Any:
            replaced = dict(zip(wanted, slices, strict=True))
            args, kwargs = tree.unflatten(replaced.get(position, leaf) for position, leaf in enumerate(leaves))
            results, result_tree = tree_flatten(fun(*args, **kwargs))
            # An integer's tangent has only a shape. An array of booleans finds out where the batch axis goes in it.
            empty[:] = map(is_float0, results)
            return result_tree.unflatten(full(ArrayType(y.shape, BOOL), 0) if is_float0(y) else y for y in results)

        flat = FlatFunction(of_mapped, tree_flatten(tuple(wholes))[1], name)
        results, found = batch_flat(flat, wholes, axes, MappedAxis(size, axis_name), name)

        def placed(result: Array, axis: int | None, destination: int | None, unseen: int) -> Array:
            if destination is not None:
                return place_batch(result, axis, size, as_axis(destination, result.ndim + (axis is None) - unseen))
            if axis is not None:
                raise ValueError(f"{user_line()}: {name} has out_axes=None for a result that differs between examples.")
            return result

        returned = flat.result_tree.unflatten(results)
        destinations = axes_for(out_axes, returned, "vmap's out_axes")
        stacks = zip(empty, map(placed, results, found, destinations, hidden_axes(returned)), strict=True)
        return flat.result_tree.unflatten(np.zeros(y.shape, FLOAT0) if is_empty else y for is_empty, y in stacks)

    return mapped
