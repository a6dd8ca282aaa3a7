"""Sliding windows over an array, and the sum of overlapping windows, which is their transpose.

The windows of `x` have an axis for each of `axes`, which runs inside a window, and then the axes of `x`, of which
those in `axes` now count windows. On such an axis, element k of window n is x[n · stride + k · dilation].
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core import loops
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.loops import Const, Index, Kernel, Operand, Position, Site
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape, as_shape
from keel._primitives import views
from keel._primitives.assembly import store
from keel._primitives.rules import check_axes, check_dtypes, in_float32, inserted, linear, skip
from keel._primitives.views import Axes


def dilated(size: int, dilation: int) -> int:
    """The span of `size` elements that stand `dilation` apart."""
    return max((size - 1) * dilation + 1, 0)


def window_counts(lengths: Sequence[int], sizes: Axes, strides: Axes, dilations: Axes) -> Shape:
    """How many whole windows fit along axes of these lengths."""
    if not len(lengths) == len(sizes) == len(strides) == len(dilations):
        raise TypeError(
            f"A window over {len(lengths)} axes needs a size, a stride and a dilation for each, "
            f"but got sizes {sizes}, strides {strides} and dilations {dilations}."
        )
    if min(sizes + strides + dilations, default=1) < 1:
        raise ValueError(f"A window's sizes {sizes}, strides {strides} and dilations {dilations} must be positive.")
    return tuple(
        max((length - dilated(size, dilation)) // stride + 1, 0)
        for length, size, stride, dilation in zip(lengths, sizes, strides, dilations, strict=True)
    )


def source(position: Position, axes: Axes, strides: Axes, dilations: Axes) -> list[Index]:
    """The position in an array for a position among its windows."""
    found = list(position[len(axes) :])
    for offset, axis, stride, dilation in zip(position, axes, strides, dilations, strict=False):
        found[axis] = Index([(found[axis], stride), (offset, dilation)])
    return found


# windows


def _windows_type(x: ArrayType, *, axes: Axes, sizes: Axes, strides: Axes, dilations: Axes) -> ArrayType:
    check_axes("windows", axes, x.ndim)
    counts = dict(zip(axes, window_counts([x.shape[axis] for axis in axes], sizes, strides, dilations), strict=True))
    return x.with_shape((*sizes, *(counts.get(axis, length) for axis, length in enumerate(x.shape))))


def window_view(x: NDArray, *, axes: Axes, sizes: Axes, strides: Axes, dilations: Axes) -> NDArray:
    """The windows of `x`, in its own memory."""
    found = _windows_type(ArrayType(x.shape, x.dtype), axes=axes, sizes=sizes, strides=strides, dilations=dilations)
    inside = [x.strides[axis] * dilation for axis, dilation in zip(axes, dilations, strict=True)]
    between = [step * (strides[axes.index(axis)] if axis in axes else 1) for axis, step in enumerate(x.strides)]
    # NumPy's array interface cannot name bfloat16, so the elements travel as bytes.
    raw = x.view(f"V{x.itemsize}")
    return np.lib.stride_tricks.as_strided(raw, found.shape, inside + between, writeable=False).view(x.dtype)


def _windows_batch(p: Primitive, xs: Sequence[Array], at: Sequence[int], *, axes: Axes, **window: Axes) -> Any:
    return p(xs[0], axes=skip(axes, at[0]), **window), len(axes) + at[0]


windows_p: Primitive = Primitive(
    "windows",
    infer=_windows_type,
    evaluate=window_view,
    jvp=linear,
    transpose=lambda ct, x, sizes, **steps: [overlap_add_p(ct, shape=x.shape, **steps)],
    batch=_windows_batch,
    lower=lambda site, x, sizes, **steps: x.at(source(site.position, **steps)),
    view=True,
)


# overlap_add


def _overlap_type(x: ArrayType, *, shape: Shape, axes: Axes, **steps: Axes) -> ArrayType:
    check_dtypes("overlap_add", [x], "iufc")
    result = x.with_shape(as_shape(shape))
    if _windows_type(result, axes=axes, sizes=x.shape[: len(axes)], **steps).shape != x.shape:
        raise TypeError(f"An array of shape {shape} has no windows of shape {x.shape} along the axes {axes}.")
    return result


def _overlap_value(x: NDArray, *, shape: Shape, axes: Axes, strides: Axes, dilations: Axes) -> NDArray:
    for axis, stride, dilation in zip(axes, strides, dilations, strict=True):
        place = x.ndim - len(shape) + axis
        total = np.zeros((*x.shape[1:place], shape[axis], *x.shape[place + 1 :]), x.dtype)
        # Offsets and windows play like parts, so Python loops over whichever are fewer.
        if x.shape[0] > x.shape[place]:
            x, stride, dilation = x.swapaxes(0, place), dilation, stride
        for offset, part in enumerate(x):
            start = offset * dilation
            total[(slice(None),) * (place - 1) + (slice(start, start + x.shape[place] * stride, stride),)] += part
        x = total
    return x


def _overlap_batch(
    p: Primitive, xs: Sequence[Array], at: Sequence[int], *, shape: Shape, axes: Axes, **steps: Axes
) -> tuple[Array, int]:
    x = views.move_axis(xs[0], at[0], len(axes))
    return p(x, shape=inserted(shape, 0, x.shape[len(axes)]), axes=skip(axes, 0), **steps), 0


def _overlap_write(site: Site, x: Operand, *, shape: Shape, axes: Axes, strides: Axes, dilations: Axes) -> list[Kernel]:
    rank, kernels = len(axes), []
    apart = all(map(operator.le, map(dilated, x.type.shape, dilations), strides))
    if not apart or x.type.size < site.type.size:
        everywhere = site.loop(shape)
        kernels.append(Kernel(loops.axes_of(everywhere), (store(site, everywhere, Const(0, x.type.dtype)),)))
    if x.type.size:
        # The loops follow the layout of the result. Those inside a window come after the last axis that has windows.
        split = rank + max(axes, default=0) + bool(max(axes, default=0) < len(shape) - 1)
        order = [*range(rank, split), *range(rank), *range(split, x.type.ndim)]
        nest = site.loop(tuple(x.type.shape[n] for n in order))
        position = tuple(nest[n] for n in views.inverse(order))
        update = store(site, source(position, axes, strides, dilations), x.at(position))
        kernels.append(Kernel(loops.axes_of(nest), (update if apart else update._replace(combine="add"),)))
    return kernels


overlap_add_p: Primitive = Primitive(
    "overlap_add",
    infer=_overlap_type,
    evaluate=in_float32(_overlap_value),
    jvp=linear,
    transpose=lambda ct, x, shape, axes, **steps: [windows_p(ct, axes=axes, sizes=x.shape[: len(axes)], **steps)],
    batch=_overlap_batch,
    write=_overlap_write,
)
