"""The sum, maximum or minimum of each sliding window. Windows may reach into padding, which counts for nothing."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import keel
from keel._core import dtypes, loops
from keel._core.array import Array, scalar
from keel._core.dtypes import DType, NDArray
from keel._core.loops import Clamp, Const, Expr, Index, Operand, Site
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape
from keel._primitives import views
from keel._primitives.elementwise import convert, select_p
from keel._primitives.rules import check_axes, check_dtypes, in_float32, partials, skip
from keel._primitives.views import Axes
from keel._primitives.widening import widened
from keel._primitives.windows import overlap_add_p, source, window_counts, window_view, windows_p

_UFUNCS = {"add": np.add, "max": np.maximum, "min": np.minimum}


class Pool(NamedTuple):
    """The parameters that place the windows. Each of the others has an entry for each of `axes`."""

    axes: Axes
    sizes: Axes
    strides: Axes
    dilations: Axes
    low: Axes
    high: Axes

    @property
    def steps(self) -> dict[str, Axes]:
        return {"axes": self.axes, "strides": self.strides, "dilations": self.dilations}

    def margins(self, ndim: int) -> list[tuple[int, int]]:
        """The padding before and after every axis."""
        given = dict(zip(self.axes, zip(self.low, self.high, strict=True), strict=True))
        return [given.get(axis, (0, 0)) for axis in range(ndim)]

    def padded(self, shape: Shape) -> Shape:
        return tuple(size + sum(margin) for size, margin in zip(shape, self.margins(len(shape)), strict=True))

    def windows(self, x: Array, fill: Any) -> Array:
        if any(self.low + self.high):
            x = keel.lax.pad(x, fill, [(*margin, 0) for margin in self.margins(x.ndim)])
        return windows_p(x, sizes=self.sizes, **self.steps)


def identity(combine: str, dtype: DType) -> float:
    return {"add": 0, "mul": 1}.get(combine, dtypes.extreme(dtype, highest=combine == "min"))


def _pool_type(x: ArrayType, *, combine: str, **params: Axes) -> ArrayType:
    pool = Pool(**params)
    if combine not in _UFUNCS:
        raise ValueError(f"pool combines by add, max or min, not by {combine!r}.")
    check_dtypes(f"Pooling by {combine}", [x], "iufc" if combine == "add" else "biuf")
    check_axes("pool", pool.axes, x.ndim)
    if not len(pool.low) == len(pool.high) == len(pool.axes) or min(pool.low + pool.high, default=0) < 0:
        raise ValueError(f"Cannot pad the axes {pool.axes} by {pool.low} before and {pool.high} after.")
    shape = pool.padded(x.shape)
    counts = window_counts([shape[axis] for axis in pool.axes], pool.sizes, pool.strides, pool.dilations)
    return x.with_shape(counts[pool.axes.index(n)] if n in pool.axes else size for n, size in enumerate(shape))


def _pool_value(x: NDArray, *, combine: str, **params: Axes) -> NDArray:
    pool, ufunc = Pool(**params), _UFUNCS[combine]
    if any(pool.low + pool.high):
        x = np.pad(x, pool.margins(x.ndim), constant_values=x.dtype.type(identity(combine, x.dtype)))
    for axis, size, stride, dilation in zip(pool.axes, pool.sizes, pool.strides, pool.dilations, strict=True):
        parts = window_view(x, axes=(axis,), sizes=(size,), strides=(stride,), dilations=(dilation,))
        # NumPy's own reduction is slow over a short axis that lies innermost in memory.
        x = functools.reduce(ufunc, parts) if size <= 16 else ufunc.reduce(parts, 0, x.dtype)
    return x


def _pool_tangent(t: Array, result: Array, x: Array, *, combine: str, **params: Axes) -> Array:
    """Ties share the derivative equally."""
    if combine == "add":
        return pool_p(t, combine=combine, **params)
    pool, wide = Pool(**params), widened(t.dtype)
    inside = range(len(pool.axes))
    # NaN equals nothing, so the padding takes no share even of an infinite result.
    candidates = pool.windows(x, np.nan)
    ties = candidates == views.broadcast(result, candidates.shape, range(len(inside), candidates.ndim))
    count = keel.lax.max(keel.lax.reduce_sum(convert(ties, wide), inside), 1)
    total = keel.lax.reduce_sum(select_p(ties, pool.windows(convert(t, wide), 0), scalar(0, wide)), inside)
    return convert(total / count, t.dtype, weak=t.weak_type)


def _pool_transpose(ct: Array, x: ArrayType, *, combine: str, **params: Axes) -> list[Array]:
    if combine != "add":
        raise TypeError(f"A derivative applies pooling by {combine} to a tangent, but that is not linear.")
    pool = Pool(**params)
    spread = views.broadcast(ct, pool.sizes + ct.shape, range(len(pool.axes), len(pool.axes) + ct.ndim))
    total = overlap_add_p(spread, shape=pool.padded(x.shape), **pool.steps)
    for axis, before in zip(pool.axes, pool.low, strict=True):
        total = views.slice_along(total, axis, before, before + x.shape[axis])
    return [total]


def _pool_batch(p: Primitive, xs: Sequence[Array], at: Sequence[int], *, axes: Axes, **params: Any) -> Any:
    return p(xs[0], axes=skip(axes, at[0]), **params), at[0]


def _pool_lower(site: Site, x: Operand, *, combine: str, **params: Axes) -> Expr:
    pool, nothing = Pool(**params), Const(identity(combine, x.type.dtype), x.type.dtype)
    if not x.type.size:
        return nothing
    offsets = site.loop(pool.sizes)
    position, conditions = source(offsets + site.position, **pool.steps), []
    for axis, (before, after) in enumerate(pool.margins(x.type.ndim)):
        if before or after:
            wanted = position[axis].scaled(1, -before)
            position[axis] = Index([(Clamp(wanted, x.type.shape[axis]), 1)])
            conditions.append(position[axis].op("eq", wanted))
    element = x.at(position)
    for inside in conditions:
        element = inside.select(element, nothing)
    return loops.reduce(combine, loops.axes_of(offsets), element)


pool_p: Primitive = Primitive(
    "pool",
    infer=_pool_type,
    evaluate=in_float32(_pool_value),
    jvp=partials(_pool_tangent),
    transpose=_pool_transpose,
    batch=_pool_batch,
    lower=_pool_lower,
)
