"""Sorting along the last axis. NumPy does the work, in compiled code too.

`argsort` gives the stable permutation, and every derivative comes from gathering with it. `sort` and `top_k` are
quicker ways to what it could give. Sorting puts NaN last and takes -0.0 for 0.0; `top_k` goes by the sign bit in both.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import FLOAT32, HALVES, NDArray
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.bounds import index_dtype
from keel._primitives.complexes import imag_p, real_p
from keel._primitives.indexing import gather_along
from keel._primitives.rules import BatchAxes, Tangents, batch_size, check_dtypes, in_float32, no_derivative

_PACKED_FROM = 512
"""From this many elements on, the passes that pack keys cost less than they save."""


def argsort(keys: Sequence[Array], axis: int) -> Array:
    """The stable order by the first key, then the second, and so on. A complex one counts as its two parts."""
    parts = [part for key in keys for part in ((real_p(key), imag_p(key)) if key.kind == "c" else (key,))]
    last = keys[0].ndim - 1
    return views.move_axis(argsort_p(*(views.move_axis(part, axis, last) for part in parts)), last, axis)


def sort(x: Array, axis: int) -> Array:
    if x.kind == "c":
        return gather_along(x, argsort([x], axis), axis)
    return views.move_axis(sort_p(views.move_axis(x, axis, x.ndim - 1)), x.ndim - 1, axis)


def _check_keys(name: str, *keys: ArrayType) -> None:
    if len({key.shape for key in keys}) != 1 or not keys[0].shape:
        raise TypeError(f"{name} needs arrays of one shape, with an axis, but got {', '.join(map(str, keys))}.")
    for key in keys:
        check_dtypes(name, [key], "biuf")


def _batch(p: Primitive, xs: Sequence[Array], at: BatchAxes, **params: Any) -> tuple[Array, int]:
    size = batch_size(xs, at)
    return p(*(views.place_batch(x, axis, size) for x, axis in zip(xs, at, strict=True)), **params), 0


def _as_integers(x: NDArray) -> NDArray:
    """Integers in the order of `x`. For floats that is -NaN < -inf < -0.0 < 0.0 < inf < NaN."""
    if dtypes.kind(x.dtype) != "f":
        return x
    bits = x.view(f"i{x.itemsize}")
    flips: NDArray = bits >> (8 * x.itemsize - 1)
    flips &= np.iinfo(bits.dtype).max
    flips ^= bits
    return flips


# argsort


def _argsort_type(*keys: ArrayType) -> ArrayType:
    _check_keys("argsort", *keys)
    return ArrayType(keys[0].shape, index_dtype(keys[0].shape[-1]))


def _packed_order(key: NDArray) -> NDArray:
    """NumPy's vectorised sort is not stable, but it finds no ties once each 32-bit key has its position appended."""
    if key.dtype == FLOAT32:
        key = _as_integers(np.where(key != key, FLOAT32.type(np.nan), key + 0))
    packed = key.astype("i8" if key.dtype.kind == "i" else "u8", order="C")
    packed <<= 32
    packed |= np.arange(key.shape[-1], dtype=packed.dtype)
    packed.sort()
    return packed.astype(dtypes.INT32)


def _argsort_value(*given: NDArray) -> NDArray:
    keys, dtype = (
        [key.astype(FLOAT32) if key.dtype in HALVES else key for key in given],
        index_dtype(given[0].shape[-1]),
    )
    if len(keys) > 1:
        return np.lexsort(keys[::-1]).astype(dtype)
    if keys[0].itemsize == dtype.itemsize == 4 and keys[0].size >= _PACKED_FROM:
        return _packed_order(keys[0])
    return keys[0].argsort(kind="stable").astype(dtype)


argsort_p = Primitive("argsort", infer=_argsort_type, evaluate=_argsort_value, jvp=no_derivative, batch=_batch)


# sort


def _sort_type(x: ArrayType) -> ArrayType:
    _check_keys("sort", x)
    return x


def _sort_value(x: NDArray) -> NDArray:
    result = x.copy()
    result.sort()
    if x.dtype.kind == "f" and (zeros := x == 0).any():
        result[result == 0] = x[zeros]  # Equal numbers differ only here, so this makes the sort a stable one.
    return result


def _sort_jvp(_: Primitive, primals: Sequence[Array], tangents: Tangents) -> tuple[Array, Array]:
    (x,), (tangent,) = primals, tangents
    assert tangent is not None
    order = argsort_p(x)
    return gather_along(x, order, x.ndim - 1), gather_along(tangent, order, x.ndim - 1)


sort_p = Primitive("sort", infer=_sort_type, evaluate=in_float32(_sort_value), jvp=_sort_jvp, batch=_batch)


# top_k: the positions of the k largest elements, largest first, and the earlier first among equal ones


def _top_k_type(x: ArrayType, *, k: int) -> ArrayType:
    _check_keys("top_k", x)
    if not 0 <= k <= x.shape[-1]:
        raise ValueError(f"top_k needs a k from 0 to {x.shape[-1]}, the size of the axis, but got {k}.")
    return ArrayType((*x.shape[:-1], k), index_dtype(x.shape[-1]))


def _top_k_value(x: NDArray, *, k: int) -> NDArray:
    keys, size = ~_as_integers(x), x.shape[-1]
    if not k or x.size < _PACKED_FROM or 8 * k > size:
        return _argsort_value(keys)[..., :k]
    # Only the elements that reach their row's k-th largest are sorted.
    keys = keys.reshape(-1, size)
    rows, columns = np.divmod(np.flatnonzero(keys <= np.partition(keys, k - 1)[:, k - 1 : k]), size)
    ranked = columns[np.lexsort((keys[rows, columns], rows))]
    best: NDArray = ranked[np.searchsorted(rows, np.arange(len(keys)))[:, None] + np.arange(k)]
    return best.astype(index_dtype(size)).reshape(*x.shape[:-1], k)


top_k_p = Primitive("top_k", infer=_top_k_type, evaluate=_top_k_value, jvp=no_derivative, batch=_batch)
