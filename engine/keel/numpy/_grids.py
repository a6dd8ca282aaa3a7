"""Ranges and grids of coordinates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import index_exp, s_

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_shape
from keel._primitives import views
from keel._primitives.promotion import cast, promote
from keel.numpy._arguments import known, must_be_known
from keel.numpy._creation import arange, asarray, linspace, zeros
from keel.numpy._dtypes import result_type
from keel.numpy._manipulation import broadcast_arrays, concatenate, expand_dims, moveaxis, stack
from keel.numpy._math import where

__all__ = [
    "c_", "fromfunction", "geomspace", "index_exp", "indices", "ix_", "logspace", "meshgrid", "mgrid", "ogrid", "r_",
    "ravel_multi_index", "s_", "unravel_index", "vander",
]  # fmt: skip


def _widened(start: ArrayLike, stop: ArrayLike, dtype: DTypeLike) -> tuple[Array, Array, dtypes.DType]:
    """The ends of a range in at least float32, and the dtype of the range."""
    natural = dtypes.inexact(result_type(start, stop))
    wanted = natural if dtype is None else dtypes.canonical(dtype)
    working = result_type(natural, dtypes.inexact(wanted), dtypes.FLOAT32)
    return cast(start, working), cast(stop, working), wanted


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Array:
    """`base` to the power of each value of `linspace`."""
    first, last, wanted = _widened(start, stop, dtype)
    return cast(keel.numpy.power(base, linspace(first, last, num, endpoint, axis=axis)), wanted)


def geomspace(
    start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True, dtype: DTypeLike = None, axis: int = 0
) -> Array:
    """`num` values from `start` to `stop`, each a constant multiple of the one before."""
    first, last, wanted = _widened(start, stop, dtype)
    sign = keel.numpy.sign(first)
    values = sign * logspace(keel.numpy.log10(first / sign), keel.numpy.log10(last / sign), num, endpoint)
    return cast(moveaxis(values, 0, axis), wanted)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """The Vandermonde matrix: its columns are xᴺ⁻¹, …, x, 1, or the reverse."""
    (base,) = promote(x, numeric=True)
    if base.ndim != 1:
        raise ValueError(f"vander takes a vector, but got shape {base.shape}.")
    (count,) = as_shape(base.size if N is None else N)
    exponents = views.iota(base.dtype, (count,), 0)
    return keel.numpy.power(expand_dims(base, 1), exponents if increasing else exponents[::-1])


def meshgrid(*xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> list[Array]:
    """Each vector laid along its own axis of a grid. With "xy", as in a plot, the first two axes change places."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}.")
    vectors = list(map(as_array, xi))
    if any(x.ndim != 1 for x in vectors):
        raise ValueError(f"A grid is made from vectors, but got the shapes {[x.shape for x in vectors]}.")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = [
        views.reshape(x, [x.size if n == axis else 1 for n in range(len(axes))])
        for x, axis in zip(vectors, axes, strict=True)
    ]
    return lines if sparse else broadcast_arrays(*lines)


def indices(dimensions: Sequence[int], dtype: DTypeLike = None, sparse: bool = False) -> Any:
    """The coordinates of every element of an array of this shape: stacked, or if `sparse`, a tuple that broadcasts."""
    wanted = dtypes.canonical(int if dtype is None else dtype)
    grids = meshgrid(*(arange(size, dtype=wanted) for size in as_shape(dimensions)), sparse=sparse, indexing="ij")
    return tuple(grids) if sparse else stack(grids) if grids else zeros(0, wanted)


def ix_(*args: Any) -> tuple[Array, ...]:
    """An index that picks every combination of these positions. A mask stands for the positions where it holds."""

    def positions(x: Array) -> Array:
        if x.kind == "b" and x.ndim == 1:
            mask = known(x, must_be_known("a mask in ix_", "Pass the integers from nonzero(mask, size=…)."))
            return as_array(np.flatnonzero(mask))
        return x if x.size else cast(x, dtypes.default_int())

    return tuple(meshgrid(*(positions(asarray(arg)) for arg in args), sparse=True, indexing="ij"))


def fromfunction(function: Callable[..., Any], shape: ShapeLike, *, dtype: DTypeLike = float, **kwargs: Any) -> Any:
    """`function(i, j, …)` for every position in `shape`. It is given scalars, and mapped by `vmap`."""
    lines = indices(as_shape(shape), dtype, sparse=True)
    return keel.numpy.vectorize(lambda *position: function(*position, **kwargs))(*lines)


def unravel_index(indices: ArrayLike, shape: ShapeLike) -> tuple[Array, ...]:
    """The coordinates of positions in the flattened array. Negative ones count from the end; others are clipped."""
    flat, sizes = as_array(indices), as_shape(shape)
    if flat.kind not in "iu":
        raise TypeError(f"unravel_index takes integers, but got {flat.dtype}.")
    if 0 in sizes and flat.size:
        raise ValueError(f"An array of shape {sizes} has no positions to unravel.")
    rest = flat if max(sizes, default=0) <= np.iinfo(flat.dtype).max else cast(flat, dtypes.default_int())
    digits: list[Array] = []
    for size in reversed(sizes):
        digits.insert(0, rest % size)
        rest //= size
    # What is left is 0 for a position in range, and -1 for one that counts from the end.
    digits = [where(rest > 0, max(size - 1, 0), digit) for digit, size in zip(digits, sizes, strict=True)]
    return tuple(where(rest < -1, 0, digit) if flat.kind == "i" else digit for digit in digits)


def ravel_multi_index(
    multi_index: Sequence[ArrayLike] | Array,
    dims: Sequence[int],
    mode: str = "raise",
    order: str = "C",
    *,
    dtype: DTypeLike = None,
) -> Array:
    """The positions of coordinates in the flattened array. `mode` is "raise", "clip", "wrap" or "ignore"."""
    coordinates, sizes = list(map(asarray, multi_index)), as_shape(dims)
    if mode not in ("raise", "clip", "wrap", "ignore") or order not in ("C", "F"):
        raise ValueError(
            f"mode must be 'raise', 'clip', 'wrap' or 'ignore', and order 'C' or 'F', but got {mode!r} and {order!r}."
        )
    if len(coordinates) != len(sizes):
        raise ValueError(f"The shape {sizes} needs {len(sizes)} arrays of coordinates, but got {len(coordinates)}.")
    wanted = result_type(int, *coordinates) if dtype is None else dtypes.canonical(dtype)
    if any(x.kind not in "iu" for x in coordinates) or dtypes.kind(wanted) not in "iu":
        raise TypeError(
            f"ravel_multi_index works in integers, but got {[x.dtype.name for x in coordinates]}, {wanted}."
        )
    if math.prod(sizes) - 1 > np.iinfo(wanted).max:
        raise ValueError(f"{wanted} cannot hold every position in shape {sizes}. Pass a wider dtype.")
    position, stride = zeros((), wanted), 1
    for x, size in list(zip(coordinates, sizes, strict=True))[:: -1 if order == "C" else 1]:
        if mode == "raise":
            values = known(x, must_be_known("coordinates that are checked", "Pass mode='clip' or mode='wrap'."))
            if (outside := values[(values < 0) | (values >= size)]).size:
                raise ValueError(f"The coordinate {outside[0]} is out of bounds for size {size} of shape {sizes}.")
        x = cast(x, dtypes.default_int()) if x.itemsize < 4 else x
        x = keel.numpy.clip(x, 0, size - 1) if mode == "clip" else x % size if mode == "wrap" else x
        position, stride = position + cast(x, wanted) * np.array(stride).astype(wanted), stride * size
    return position


def _line(key: slice) -> Array:
    """start:stop:step as `arange`. With an imaginary step, it is that many points, and includes the stop."""
    if not isinstance(key, slice) or key.stop is None:
        raise ValueError(f"A range is written start:stop:step or start:stop:countj, with a stop, but got {key!r}.")
    start = 0 if key.start is None else key.start
    if isinstance(key.step, complex | np.complexfloating):
        points: Array = linspace(start, key.stop, int(abs(complex(key.step))))
        return points
    return arange(start, key.stop, key.step)


@dataclass(frozen=True)
class Grid:
    """`mgrid[0:2, 0:1:5j]` stacks the coordinates of a grid, and `ogrid[…]` lists them in shapes that broadcast."""

    sparse: bool

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if not isinstance(key, tuple):
            return _line(key)
        grids = meshgrid(*promote(*map(_line, key)), sparse=self.sparse, indexing="ij")
        return grids if self.sparse else stack(grids)


@dataclass(frozen=True)
class Joiner:
    """`r_[…]` joins arrays, scalars and ranges along the first axis, and `c_[…]` joins them as columns.

    A leading string "axis,ndmin,place" overrides the fields. "r" or "c" makes a vector a row or a column.
    """

    axis: int = 0
    ndmin: int = 1
    place: int = -1
    """Where the axes of an item that has too few stand among `ndmin`."""

    def __getitem__(self, key: Any) -> Array:
        items = key if isinstance(key, tuple) else (key,)
        if not items or not isinstance(items[0], str):
            return concatenate([self._piece(item) for item in items], self.axis)
        if items[0] in ("r", "c"):
            joined = self[items[1:]]
            return expand_dims(joined, int(items[0] == "c")) if joined.ndim == 1 else joined
        try:
            given = [int(part) for part in items[0].split(",")]
            joiner = Joiner(*given, *(self.axis, self.ndmin, self.place)[len(given) :])
        except (TypeError, ValueError):
            raise ValueError(
                f"A directive is 'r', 'c' or up to three integers, like '0,2', not {items[0]!r}."
            ) from None
        return joiner[items[1:]]

    def _piece(self, item: Any) -> Array:
        x = _line(item) if isinstance(item, slice) else asarray(item)
        missing = max(self.ndmin - x.ndim, 0)
        before = min(max(self.place + (missing + 1) * (self.place < 0), 0), missing)
        return views.reshape(x, (1,) * before + x.shape + (1,) * (missing - before))


mgrid, ogrid = Grid(sparse=False), Grid(sparse=True)
r_, c_ = Joiner(), Joiner(axis=-1, ndmin=2, place=0)
