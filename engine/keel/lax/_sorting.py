"""Sorting, and the largest elements. Every sort is stable."""

import operator
from collections.abc import Sequence
from typing import Any

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import as_axis
from keel._primitives import sorting, views
from keel._primitives.elementwise import convert
from keel._primitives.indexing import gather_along

__all__ = ["sort", "sort_key_val", "top_k"]


def sort(
    operand: ArrayLike | Sequence[ArrayLike], dimension: int = -1, is_stable: bool = True, num_keys: int = 1
) -> Any:
    """Sort an array, or a sequence of arrays together: by the first, then the second, up to `num_keys`."""
    if not isinstance(operand, Sequence):
        return sort([operand], dimension, is_stable, num_keys)[0]
    xs = list(map(as_array, operand))
    if len({x.shape for x in xs}) != 1:
        raise TypeError(f"sort needs one or more arrays of one shape, but got {[x.shape for x in xs]}.")
    if not 1 <= num_keys <= len(xs):
        raise ValueError(f"num_keys must be from 1 to {len(xs)}, the number of arrays, but is {num_keys}.")
    axis = as_axis(dimension, xs[0].ndim)
    if len(xs) == 1:
        return (sorting.sort(xs[0], axis),)
    order = sorting.argsort(xs[:num_keys], axis)
    return tuple(gather_along(x, order, axis) for x in xs)


def sort_key_val(
    keys: ArrayLike, values: ArrayLike, dimension: int = -1, is_stable: bool = True
) -> tuple[Array, Array]:
    """The sorted keys, and the values in the same order."""
    sorted_keys, sorted_values = sort((keys, values), dimension, is_stable)
    return sorted_keys, sorted_values


def top_k(operand: ArrayLike, k: int, *, axis: int = -1) -> tuple[Array, Array]:
    """The `k` largest elements along an axis, largest first, and their positions. Of equal ones, the earlier leads."""
    x = as_array(operand)
    along, last = as_axis(axis, x.ndim), x.ndim - 1
    found = views.move_axis(sorting.top_k_p(views.move_axis(x, along, last), k=operator.index(k)), last, along)
    return gather_along(x, found, along), convert(found, dtypes.canonical(found.dtype))
