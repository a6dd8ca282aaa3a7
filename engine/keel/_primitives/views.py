"""Primitives that only choose which element of their operand goes where. Compiled, they become index arithmetic."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import keel
from keel._core import dtypes, loops
from keel._core.array import Array, scalar
from keel._core.dtypes import DType, NDArray
from keel._core.loops import Expr, Operand, Site
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape, as_shape, other_axes
from keel._primitives.rules import check_axes, inserted, linear, no_derivative, skip

Axes = tuple[int, ...]


def broadcast(x: Array, shape: Sequence[int], axes: Sequence[int]) -> Array:
    """Repeat `x` to fill `shape`, in which its own axes stand at `axes`."""
    return x if x.shape == tuple(shape) else broadcast_p(x, shape=tuple(shape), axes=tuple(axes))


def reshape(x: Array, shape: Sequence[int]) -> Array:
    return x if x.shape == tuple(shape) else reshape_p(x, shape=tuple(shape))


def transpose(x: Array, permutation: Sequence[int]) -> Array:
    return x if tuple(permutation) == tuple(range(x.ndim)) else transpose_p(x, permutation=tuple(permutation))


def slice_along(x: Array, axis: int, start: int, stop: int, step: int = 1) -> Array:
    if (start, stop, step) == (0, x.shape[axis], 1):
        return x
    rest = x.shape[:axis] + x.shape[axis + 1 :]
    return slice_p(
        x,
        start=inserted([0] * len(rest), axis, start),
        stop=inserted(rest, axis, stop),
        step=inserted([1] * len(rest), axis, step),
    )


def iota(dtype: DType, shape: Sequence[int], axis: int) -> Array:
    """An array in which each element is its own index along `axis`."""
    return broadcast(iota_p(dtype=dtype, size=shape[axis]), shape, (axis,))


def full(type: ArrayType, value: float) -> Array:
    return broadcast(scalar(value, type.dtype, weak=type.weak), type.shape, ())


def move_axis(x: Array, source: int, destination: int) -> Array:
    return transpose(x, inserted(other_axes(x.ndim, [source]), destination, source))


def place_batch(x: Array, axis: int | None, size: int, destination: int = 0) -> Array:
    """Move the batch axis to `destination`, or make one there by repeating `x`."""
    if axis is None:
        return broadcast(x, inserted(x.shape, destination, size), other_axes(x.ndim + 1, [destination]))
    return move_axis(x, axis, destination)


def inverse(permutation: Sequence[int]) -> Axes:
    return tuple(sorted(range(len(permutation)), key=permutation.__getitem__))


# broadcast


def _broadcast_type(x: ArrayType, *, shape: Shape, axes: Axes) -> ArrayType:
    check_axes("broadcast", axes, len(shape))
    if list(axes) != sorted(axes) or tuple(shape[axis] for axis in axes) != x.shape:
        raise ValueError(f"Cannot broadcast shape {x.shape} to {shape} with its axes, in order, at {axes}.")
    return x.with_shape(as_shape(shape))


def _broadcast_value(x: NDArray, *, shape: Shape, axes: Axes) -> NDArray:
    if x.flags.c_contiguous and x.size:  # The same as below, at a third of the cost.
        strides = [0] * len(shape)
        for axis, stride in zip(axes, x.strides, strict=True):
            strides[axis] = stride
        return np.ndarray(shape, x.dtype, x, 0, strides)
    return np.broadcast_to(x.reshape([size if axis in axes else 1 for axis, size in enumerate(shape)]), shape)


def _broadcast_batch(_: Primitive, xs: list[Array], at: list[int], *, shape: Shape, axes: Axes) -> tuple[Array, int]:
    x = move_axis(xs[0], at[0], 0)
    return broadcast(x, (x.shape[0], *shape), (0, *skip(axes, 0))), 0


broadcast_p = Primitive(
    "broadcast",
    infer=_broadcast_type,
    evaluate=_broadcast_value,
    jvp=linear,
    transpose=lambda ct, x, shape, axes: [keel.lax.reduce_sum(ct, other_axes(len(shape), axes))],
    batch=_broadcast_batch,
    lower=lambda site, x, shape, axes: x.at([site.position[axis] for axis in axes]),
    view=True,
)


# reshape


def _reshape_type(x: ArrayType, *, shape: Shape) -> ArrayType:
    if math.prod(as_shape(shape)) != x.size:
        raise TypeError(f"Cannot reshape {x.shape}, which has {x.size} elements, to {shape}. Write -1 for one size.")
    return x.with_shape(shape)


def _reshape_batch(_: Primitive, xs: list[Array], at: list[int], *, shape: Shape) -> tuple[Array, int]:
    x = move_axis(xs[0], at[0], 0)
    return reshape(x, (x.shape[0], *shape)), 0


def _reshape_lower(site: Site, x: Operand, *, shape: Shape) -> Expr:
    # An axis that is kept or split has an index linear in the new ones. A merged one would need division.
    position, stop = [], 0
    for size in x.type.shape:
        start = stop
        while math.prod(shape[start:stop]) < size:
            stop += 1
        if math.prod(shape[start:stop]) != size:
            return x.flat(loops.flatten(site.position, shape))
        position.append(loops.flatten(site.position[start:stop], shape[start:stop]))
    return x.at(position)


reshape_p = Primitive(
    "reshape",
    infer=_reshape_type,
    evaluate=lambda x, shape: x.reshape(shape),
    jvp=linear,
    transpose=lambda ct, x, shape: [reshape(ct, x.shape)],
    batch=_reshape_batch,
    lower=_reshape_lower,
    view=True,
)


# transpose


def _transpose_type(x: ArrayType, *, permutation: Axes) -> ArrayType:
    if sorted(permutation) != list(range(x.ndim)):
        raise TypeError(f"{permutation} is not a permutation of the axes of shape {x.shape}.")
    return x.with_shape(x.shape[axis] for axis in permutation)


transpose_p = Primitive(
    "transpose",
    infer=_transpose_type,
    evaluate=lambda x, permutation: x.transpose(permutation),
    jvp=linear,
    transpose=lambda ct, x, permutation: [transpose(ct, inverse(permutation))],
    batch=lambda _, xs, at, permutation: (transpose(xs[0], (at[0], *skip(permutation, at[0]))), 0),
    lower=lambda site, x, permutation: x.at([site.position[axis] for axis in inverse(permutation)]),
    view=True,
)


# slice


def _slice_type(x: ArrayType, *, start: Axes, stop: Axes, step: Axes) -> ArrayType:
    if not len(start) == len(stop) == len(step) == x.ndim or not all(
        0 <= first <= last <= size and stride > 0
        for first, last, stride, size in zip(start, stop, step, x.shape, strict=True)
    ):
        raise TypeError(f"Cannot slice shape {x.shape} from {start} to {stop} in steps of {step}.")
    return x.with_shape(map(len, map(range, start, stop, step)))


def _slice_transpose(ct: Array, x: ArrayType, *, start: Axes, stop: Axes, step: Axes) -> list[Array]:
    padding = [
        (first, size - first - max((count - 1) * stride + 1, 0), stride - 1)
        for first, stride, size, count in zip(start, step, x.shape, ct.shape, strict=True)
    ]
    return [keel.lax.pad(ct, 0, padding)]


def _slice_batch(p: Primitive, xs: list[Array], at: list[int], *, start: Axes, stop: Axes, step: Axes) -> Any:
    (x,), (axis,) = xs, at
    stop = inserted(stop, axis, x.shape[axis])
    return p(x, start=inserted(start, axis, 0), stop=stop, step=inserted(step, axis, 1)), axis


slice_p = Primitive(
    "slice",
    infer=_slice_type,
    evaluate=lambda x, start, stop, step: x[tuple(map(slice, start, stop, step))],
    jvp=linear,
    transpose=_slice_transpose,
    batch=_slice_batch,
    lower=lambda site, x, start, stop, step: x.at(list(map(loops.Index.scaled, site.position, step, start))),
    view=True,
)


# reverse


def _reverse_type(x: ArrayType, *, axes: Axes) -> ArrayType:
    check_axes("reverse", axes, x.ndim)
    return x


def _reverse_lower(site: Site, x: Operand, *, axes: Axes) -> Expr:
    shape = x.type.shape
    return x.at([at.scaled(-1, shape[axis] - 1) if axis in axes else at for axis, at in enumerate(site.position)])


reverse_p: Primitive = Primitive(
    "reverse",
    infer=_reverse_type,
    evaluate=lambda x, axes: np.flip(x, axes),
    jvp=linear,
    transpose=lambda ct, x, axes: [reverse_p(ct, axes=axes)],
    batch=lambda p, xs, at, axes: (p(xs[0], axes=skip(axes, at[0])), at[0]),
    lower=_reverse_lower,
    view=True,
)


# iota


def _iota_type(*, dtype: DType, size: int) -> ArrayType:
    if dtypes.kind(dtype) == "b":
        raise TypeError("iota counts in integers or floats, not in booleans.")
    return ArrayType(as_shape(size), dtype)


iota_p = Primitive(
    "iota",
    infer=_iota_type,
    evaluate=lambda dtype, size: (
        np.arange(size).astype(dtypes.FLOAT32 if dtype in dtypes.HALVES else dtype).astype(dtype, copy=False)
    ),
    jvp=no_derivative,
    batch=lambda p, xs, at, **params: (p(**params), None),
    lower=lambda site, dtype, size: site.position[0].convert(dtype),
    view=True,
)
