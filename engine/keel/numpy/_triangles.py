"""Diagonals and triangles of matrices. Diagonal 0 is the main one, and those above it are positive."""

import operator
from collections.abc import Callable

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, scalar
from keel._core.dtypes import DTypeLike
from keel._core.types import as_axes, as_shape, other_axes
from keel._primitives import views
from keel._primitives.assembly import pad_p
from keel._primitives.promotion import cast
from keel.numpy._arguments import no_out
from keel.numpy._creation import arange, check_offset, diagonal_offsets, ones
from keel.numpy._manipulation import ravel, shape
from keel.numpy._math import where

__all__ = [
    "diag", "diag_indices", "diag_indices_from", "diagflat", "diagonal", "fill_diagonal", "mask_indices", "trace",
    "tri", "tril", "tril_indices", "tril_indices_from", "triu", "triu_indices", "triu_indices_from",
]  # fmt: skip


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """The elements a[i, i + offset] of the matrices that two axes span, along a new last axis."""
    x, k = as_array(a), operator.index(offset)
    if x.ndim < 2:
        raise ValueError(f"A diagonal needs an array of at least two axes, but got shape {x.shape}.")
    plane = as_axes((axis1, axis2), x.ndim)
    x = views.transpose(x, (*other_axes(x.ndim, plane), *plane))
    *rest, rows, columns = x.shape
    count = min(rows + min(k, 0), columns - max(k, 0))
    # In the flattened matrix, a diagonal is a slice whose step is one more than a row.
    start, step = max(k, -k * columns), columns + 1
    bounds = (start, start + (count - 1) * step + 1) if count > 0 else (0, 0)
    return views.slice_along(views.reshape(x, (*rest, rows * columns)), len(rest), *bounds, step)


def trace(
    a: ArrayLike, offset: ArrayLike = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None, out: None = None
) -> Array:
    """The sum of a diagonal. `offset` may be traced."""
    no_out(out)
    if isinstance(offset, int | np.integer):
        return keel.numpy.sum(diagonal(a, int(offset), axis1, axis2), -1, dtype)
    check_offset(offset)
    x = keel.numpy.moveaxis(a, (axis1, axis2), (-2, -1))
    return keel.numpy.sum(_kept(x, diagonal_offsets(*x.shape[-2:]) == offset), (-2, -1), dtype)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """A square matrix of zeros with all the elements of `v` on diagonal `k`."""
    x, k = ravel(v), operator.index(k)
    side = x.size + abs(k)
    if not x.size:
        return views.full(x.type.with_shape((side, side)), 0)
    before = max(k, -k * side)
    after = side * side - before - (x.size - 1) * (side + 1) - 1
    return views.reshape(pad_p(x, low=(before,), high=(after,), interior=(side,)), (side, side))


def diag(v: ArrayLike, k: int = 0) -> Array:
    """Diagonal `k` of a matrix, or the matrix that has a vector as its diagonal `k`."""
    x = as_array(v)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag takes a vector or a matrix, but got shape {x.shape}. For a stack, use diagonal.")
    return diagflat(x, k) if x.ndim == 1 else diagonal(x, k)


def tri(N: int, M: int | None = None, k: ArrayLike = 0, dtype: DTypeLike = None) -> Array:
    """An N × M matrix with ones on and below diagonal `k`."""
    check_offset(k)
    return cast(diagonal_offsets(N, M) <= k, dtypes.canonical(float if dtype is None else dtype))


def _kept(x: Array, mask: Array) -> Array:
    return where(mask, x, scalar(0, x.dtype, weak=x.weak_type))


def _offsets_in(name: str, x: Array, k: ArrayLike) -> Array:
    check_offset(k)
    if x.ndim < 2:
        raise ValueError(f"{name} needs a matrix or a stack of them, but got shape {x.shape}.")
    return diagonal_offsets(*x.shape[-2:])


def tril(m: ArrayLike, k: ArrayLike = 0) -> Array:
    """Each matrix with zeros above diagonal `k`."""
    x = as_array(m)
    return _kept(x, _offsets_in("tril", x, k) <= k)


def triu(m: ArrayLike, k: ArrayLike = 0) -> Array:
    """Each matrix with zeros below diagonal `k`."""
    x = as_array(m)
    return _kept(x, _offsets_in("triu", x, k) >= k)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, Array]:
    """The rows and columns, in an n × m matrix, of the elements on and below diagonal `k`."""
    n, m = as_shape((n, n if m is None else m))
    rows, columns = np.tril_indices(n, operator.index(k), m)
    return as_array(rows), as_array(columns)


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, Array]:
    """The rows and columns, in an n × m matrix, of the elements on and above diagonal `k`."""
    n, m = as_shape((n, n if m is None else m))
    rows, columns = np.triu_indices(n, operator.index(k), m)
    return as_array(rows), as_array(columns)


def _matrix_shape(arr: ArrayLike) -> tuple[int, ...]:
    if len(shape(arr)) != 2:
        raise ValueError(f"The indices of a triangle need a matrix, but got shape {shape(arr)}.")
    return shape(arr)


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, Array]:
    rows, columns = _matrix_shape(arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, Array]:
    rows, columns = _matrix_shape(arr)
    return triu_indices(rows, k, columns)


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The index of the main diagonal of an array with `ndim` axes of size `n`."""
    size, rank = as_shape((n, ndim))
    return (arange(size),) * rank


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    sizes = shape(arr)
    if len(sizes) < 2 or len(set(sizes)) > 1:
        raise ValueError(f"A main diagonal needs two or more axes of one size, but got shape {sizes}.")
    return diag_indices(sizes[0], len(sizes))


def mask_indices(
    n: int, mask_func: Callable[[Array, int], Array], k: int = 0, *, size: int | None = None
) -> tuple[Array, ...]:
    """The rows and columns at which `mask_func`, such as `triu`, keeps the elements of an n × n matrix."""
    return tuple(keel.numpy.nonzero(mask_func(ones((n, n)), k), size=size))


def fill_diagonal(a: ArrayLike, val: ArrayLike, wrap: bool = False, *, inplace: bool = True) -> Array:
    """A copy of `a` with `val`, repeated or cut to fit, on its main diagonal. It needs `inplace=False`.

    With `wrap`, the diagonal of a tall matrix starts again after a gap of one row.
    """
    if inplace:
        raise NotImplementedError("Arrays are immutable. Write x = fill_diagonal(x, val, inplace=False).")
    x, values = as_array(a), ravel(val)
    if x.ndim == 2:
        columns = x.shape[1]
        flat = np.arange(0, x.size if wrap else min(x.size, columns * columns), columns + 1)
        index = tuple(map(as_array, np.divmod(flat, max(columns, 1))))
    else:
        index = diag_indices_from(x)
    if not values.size:
        return x
    filled: Array = x.at[index].set(cast(keel.numpy.resize(values, index[0].shape), x.dtype, weak=x.weak_type))
    return filled
