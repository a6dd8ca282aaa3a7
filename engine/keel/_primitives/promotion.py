"""Bringing operands to one dtype and one shape, as NumPy's functions do and primitives do not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, as_array, scalar, type_of
from keel._core.dtypes import DType
from keel._core.source import user_line
from keel._core.types import Shape, other_axes
from keel._primitives import views
from keel._primitives.elementwise import convert


def cast(value: Any, dtype: DType, *, weak: bool = False) -> Array:
    """A Python scalar goes straight to `dtype`, so that it loses no digits to the default one on the way."""
    if type(value) is float and dtypes.kind(dtype) not in "fc":
        return convert(scalar(value, dtypes.FLOAT64), dtype, weak=weak)
    if type(value) in (bool, int, float) or (type(value) is complex and dtypes.kind(dtype) == "c"):
        return scalar(value, dtype, weak=weak)
    return convert(as_array(value), dtype, weak=weak)


def _float_and_scalar(x: Any, y: Any) -> list[Array]:
    """The short way for the commonest pair, in which the number often changes from one call to the next."""
    if type(y) in (float, int) and isinstance(x, Array) and x.kind == "f":
        return [x, scalar(y, x.type.dtype, weak=x.type.weak)]
    return []


def promote(*values: Any, inexact: bool = False, numeric: bool = False) -> list[Array]:
    """The values in their common dtype. `inexact` raises that to a float, and `numeric` raises bool to an integer."""
    if len(values) == 2 and (pair := _float_and_scalar(*values) or _float_and_scalar(*values[::-1])[::-1]):
        return pair
    dtype, weak = dtypes.promote(*[(found.dtype, found.weak) for found in map(type_of, values)])
    if weak:
        # An array from before `enable_x64` changed is of another width than Python's scalars, and they yield to it.
        held = [(x.dtype, x.weak_type) for x in values if isinstance(x, Array) and x.kind == dtypes.kind(dtype)]
        dtype = dtypes.promote(*held)[0] if held else dtype
    if inexact:
        dtype = dtypes.inexact(dtype)
    elif numeric and dtypes.kind(dtype) == "b":
        dtype = dtypes.INT32
    return [x if isinstance(x, Array) and x.type.dtype == dtype else cast(x, dtype, weak=weak) for x in values]


def broadcast_shapes(*shapes: Sequence[int]) -> Shape:
    """The shape that arrays of these shapes broadcast to."""
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(
            f"{user_line()}: the shapes {' and '.join(str(tuple(shape)) for shape in shapes)} cannot be broadcast "
            "together: counted from the end, each axis must have one size or size 1. Add an axis with x[:, None], or "
            "reshape."
        ) from None


def stretch(x: Array, shape: Shape, axes: Sequence[int] | None = None) -> Array:
    """Broadcast `x`, whose axes stand at `axes` (by default the last ones). An axis of size 1 may be repeated."""
    if x.shape == shape and axes is None:
        return x
    axes = range(len(shape) - x.ndim, len(shape)) if axes is None else axes
    if len(axes) != x.ndim or not all(
        0 <= axis < len(shape) and size in (1, shape[axis]) for size, axis in zip(x.shape, axes, strict=True)
    ):
        raise ValueError(
            f"{user_line()}: cannot broadcast shape {x.shape} to {shape}: only an axis of size 1 can be repeated. "
            "Add an axis with x[:, None], or reshape."
        )
    kept = sorted(other_axes(x.ndim, [n for n in range(x.ndim) if x.shape[n] != shape[axes[n]]]), key=axes.__getitem__)
    x = views.transpose(x, [*kept, *other_axes(x.ndim, kept)])
    return views.broadcast(views.reshape(x, x.shape[: len(kept)]), shape, [axes[n] for n in kept])


def align(*arrays: Array) -> Sequence[Array]:
    """Operands for an element-wise primitive: all of one shape, with scalars left as they are."""
    shapes = list(dict.fromkeys([x.type.shape for x in arrays if x.type.shape]))
    if len(shapes) <= 1:
        return arrays
    shape = broadcast_shapes(*shapes)
    return [stretch(x, shape) if x.shape else x for x in arrays]
