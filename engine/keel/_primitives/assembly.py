"""Primitives that assemble a result from pieces: each piece is stored into its own region."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core import loops
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.loops import Const, Expr, Index, Kernel, Operand, Position, Site, Store
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape, other_axes
from keel._primitives import views
from keel._primitives.rules import (
    BatchAxes,
    MaybeLinear,
    Tangents,
    batch_size,
    check_axes,
    check_dtypes,
    inserted,
    linear,
    type_of_operand,
)
from keel._primitives.views import Axes


def store(site: Site, position: Sequence[Index], value: Expr) -> Store:
    return Store(site.buffer, loops.flatten(position, site.type.shape), value)


# concatenate


def _concatenate_type(*xs: ArrayType, axis: int) -> ArrayType:
    if not xs:
        raise ValueError("concatenate needs at least one array.")
    check_dtypes("concatenate", xs)
    check_axes("concatenate", [axis], xs[0].ndim)
    if len({(x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in xs}) > 1:
        shapes = ", ".join(str(x.shape) for x in xs)
        raise TypeError(
            f"Cannot concatenate shapes {shapes} along axis {axis}: their other sizes must be equal. "
            "Join them along the axis in which they differ, or pad them."
        )
    rest = [xs[0].shape[other] for other in other_axes(xs[0].ndim, [axis])]
    return ArrayType(inserted(rest, axis, sum(x.shape[axis] for x in xs)), xs[0].dtype, all(x.weak for x in xs))


def _concatenate_jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents, *, axis: int) -> tuple[Array, Array]:
    filled = [views.full(x.type, 0) if t is None else t for x, t in zip(primals, tangents, strict=True)]
    return p(*primals, axis=axis), p(*filled, axis=axis)


def _concatenate_transpose(ct: Array, *xs: MaybeLinear, axis: int) -> list[Array | None]:
    edges = itertools.accumulate((type_of_operand(x).shape[axis] for x in xs), initial=0)
    return [
        views.slice_along(ct, axis, start, stop) if isinstance(x, ArrayType) else None
        for x, (start, stop) in zip(xs, itertools.pairwise(edges), strict=True)
    ]


def _concatenate_batch(p: Primitive, xs: Sequence[Array], at: BatchAxes, *, axis: int) -> tuple[Array, int]:
    size = batch_size(xs, at)
    return p(*(views.place_batch(x, where, size) for x, where in zip(xs, at, strict=True)), axis=axis + 1), 0


def _concatenate_write(site: Site, *xs: Operand, axis: int) -> list[Kernel]:
    # Pieces of one shape share a loop, and so share whatever they have in common.
    kernels: dict[Shape, tuple[Position, list[Store]]] = {}
    start = 0
    for x in xs:
        if x.type.size:
            if x.type.shape not in kernels:
                kernels[x.type.shape] = site.loop(x.type.shape), []
            position, stores = kernels[x.type.shape]
            shifted = [index.scaled(1, start) if other == axis else index for other, index in enumerate(position)]
            stores.append(store(site, shifted, x.at(position)))
        start += x.type.shape[axis]
    return [Kernel(loops.axes_of(position), tuple(stores)) for position, stores in kernels.values()]


concatenate_p = Primitive(
    "concatenate",
    infer=_concatenate_type,
    evaluate=lambda *xs, axis: np.concatenate(xs, axis),
    jvp=_concatenate_jvp,
    transpose=_concatenate_transpose,
    batch=_concatenate_batch,
    write=_concatenate_write,
)


# pad: zeros before, after and between the elements of each axis


def _pad_type(x: ArrayType, *, low: Axes, high: Axes, interior: Axes) -> ArrayType:
    if not len(low) == len(high) == len(interior) == x.ndim or min(low + high + interior, default=0) < 0:
        raise ValueError(f"Cannot pad shape {x.shape} by {low} before, {high} after and {interior} between elements.")
    return x.with_shape(
        before + size + max(size - 1, 0) * between + after
        for size, before, after, between in zip(x.shape, low, high, interior, strict=True)
    )


def _unpadded(shape: Shape, low: Axes, high: Axes, interior: Axes) -> dict[str, Axes]:
    """The slice of a padded array that holds the original."""
    stop = tuple(size - after for size, after in zip(shape, high, strict=True))
    return {"start": low, "stop": stop, "step": tuple(between + 1 for between in interior)}


def _pad_value(x: NDArray, **padding: Axes) -> NDArray:
    result = np.zeros(_pad_type(ArrayType(x.shape, x.dtype), **padding).shape, x.dtype)
    result[tuple(map(slice, *_unpadded(result.shape, **padding).values()))] = x
    return result


def _pad_batch(p: Primitive, xs: Sequence[Array], at: Sequence[int], **padding: Axes) -> tuple[Array, int]:
    return p(xs[0], **{name: inserted(sizes, at[0], 0) for name, sizes in padding.items()}), at[0]


def _pad_write(site: Site, x: Operand, *, low: Axes, interior: Axes, **_: Any) -> list[Kernel]:
    everywhere = site.loop(site.type.shape)
    kernels = [Kernel(loops.axes_of(everywhere), (store(site, everywhere, Const(0, x.type.dtype)),))]
    if x.type.size:
        position = site.loop(x.type.shape)
        spread = [at.scaled(between + 1, before) for at, before, between in zip(position, low, interior, strict=True)]
        kernels.append(Kernel(loops.axes_of(position), (store(site, spread, x.at(position)),)))
    return kernels


pad_p = Primitive(
    "pad",
    infer=_pad_type,
    evaluate=_pad_value,
    jvp=linear,
    transpose=lambda ct, x, **padding: [views.slice_p(ct, **_unpadded(ct.shape, **padding))],
    batch=_pad_batch,
    write=_pad_write,
)
