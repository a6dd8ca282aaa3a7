"""Distinct values, and arrays as sets.

Under `jit` and `vmap` these need `size`. The result is then cut to that length, or padded to it with `fill_value`,
which is by default its smallest value.
"""

import math
from typing import Any, NamedTuple

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import ArrayType
from keel._primitives import sorting, views
from keel._primitives.assembly import concatenate_p
from keel._primitives.bounds import filled
from keel._primitives.indexing import gather_p
from keel._primitives.promotion import cast, promote
from keel._primitives.scattering import scatter
from keel._primitives.searching import searchsorted_p
from keel.numpy._arguments import raveled, raveled_unless_axis
from keel.numpy._searching import rows_at, true_positions

__all__ = [
    "intersect1d", "isin", "setdiff1d", "setxor1d", "union1d", "unique", "unique_all", "unique_counts",
    "unique_inverse", "unique_values",
]  # fmt: skip

_COMPARED_UP_TO = 16
"""To so few elements, comparing each is quicker than a search."""


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _nan_last(x: Array) -> Array:
    """Complex numbers with any NaN in them become one value, so that they sort together."""
    return filled(x, x == x, complex(math.nan, 0)) if x.kind == "c" else x


def _firsts(rows: Array, *, equal_nan: bool = True) -> Array:
    """Which of these sorted rows differ from the one before."""
    later, earlier = rows[1:], rows[:-1]
    differs = later != earlier
    if equal_nan and rows.kind in "fc":
        differs &= (later == later) | (earlier == earlier)
    first = views.full(ArrayType((min(len(rows), 1),), dtypes.BOOL), True)
    return concatenate_p(first, differs.any(range(1, rows.ndim)) if rows.ndim > 1 else differs, axis=0)


def _kept(rows: Array, positions: Array, real: Array | None, fill_value: ArrayLike | None) -> Array:
    if fill_value is not None:
        return filled(rows_at(rows, positions), real, fill_value)
    return rows_at(rows, positions if real is None else filled(positions, real, positions[:1]))


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
    sorted: bool = True,
) -> Any:
    """The distinct values, or slices along an axis, in order.

    On request they are followed by where each first occurs, which of them each element is, and how often each occurs.
    """
    given, whole = as_array(ar), dtypes.default_int()
    x, along = raveled_unless_axis(given, axis)
    rows = views.move_axis(_nan_last(x), along, 0)
    if size and not len(rows) and fill_value is None:
        raise ValueError("unique has no smallest value to pad an empty array with. Pass `fill_value`.")
    order = turns = views.iota(whole, (len(rows),), 0)
    if rows.ndim == 1 and not (return_index or return_inverse):
        rows = sorting.sort(rows, 0)
    elif rows.size:
        order = cast(sorting.argsort(list(rows.reshape(len(rows), -1).T), 0), whole)
        rows = gather_p(rows, order)
    firsts = _firsts(rows, equal_nan=equal_nan)
    positions, real = true_positions("unique", firsts, size)
    results = [views.move_axis(_kept(rows, positions, real, fill_value), 0, along)]
    if return_index:
        results.append(rows_at(order, positions))
    if return_inverse or return_counts:
        groups = firsts.cumsum() - 1
    if return_inverse:
        inverse = scatter(turns, groups, [0], [order], "set")
        results.append(views.reshape(inverse, given.shape) if axis is None else inverse)
    if return_counts:
        results.append(scatter(views.full(positions.type, 0), views.full(groups.type, 1), [0], [groups], "add"))
    return tuple(results) if len(results) > 1 else results[0]


def unique_all(x: ArrayLike, /, *, size: int | None = None, fill_value: ArrayLike | None = None) -> UniqueAllResult:
    """All that `unique` gives. In this and the array API's three other forms, each NaN is distinct."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False, size=size, fill_value=fill_value))


def unique_counts(
    x: ArrayLike, /, *, size: int | None = None, fill_value: ArrayLike | None = None
) -> UniqueCountsResult:
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False, size=size, fill_value=fill_value))


def unique_inverse(
    x: ArrayLike, /, *, size: int | None = None, fill_value: ArrayLike | None = None
) -> UniqueInverseResult:
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False, size=size, fill_value=fill_value))


def unique_values(x: ArrayLike, /, *, size: int | None = None, fill_value: ArrayLike | None = None) -> Array:
    values: Array = unique(x, equal_nan=False, size=size, fill_value=fill_value)
    return values


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    method: str = "auto",
) -> Array:
    """Whether each element equals any of `test_elements`."""
    if method not in ("auto", "compare_all", "binary_search", "sort"):
        raise ValueError(f"method must be 'auto', 'compare_all', 'binary_search' or 'sort', not {method!r}.")
    x, members = promote(element, raveled(test_elements))
    if members.size <= _COMPARED_UP_TO:
        found = (x[..., None] == members).any(-1)
    else:
        members = sorting.sort(_nan_last(members), 0)
        found = gather_p(members, searchsorted_p(members, x, right=False)) == x
    return ~found if invert else found


def union1d(ar1: ArrayLike, ar2: ArrayLike, *, size: int | None = None, fill_value: ArrayLike | None = None) -> Array:
    """The distinct values that are in either array, in order."""
    both = sorting.sort(_nan_last(concatenate_p(*promote(raveled(ar1), raveled(ar2)), axis=0)), 0)
    return _kept(both, *true_positions("union1d", _firsts(both), size), fill_value)


def intersect1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    return_indices: bool = False,
    *,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
) -> Any:
    """The distinct values that are in both arrays, in order.

    `return_indices` adds where each first occurs in either. Those are padded with the size of that array.
    """
    first, second = promote(raveled(ar1), raveled(ar2))
    ordered = sorting.sort(first, 0)
    positions, real = true_positions("intersect1d", _firsts(ordered) & isin(ordered, second), size)
    values = _kept(ordered, positions, real, fill_value)
    if not return_indices:
        return values

    def first_occurrences(x: Array) -> Array:
        order = cast(sorting.argsort([x], 0), dtypes.default_int())
        return filled(rows_at(order, searchsorted_p(gather_p(x, order), values, right=False)), real, len(x))

    return values, first_occurrences(_nan_last(first)), first_occurrences(_nan_last(second))


def _only_in(x: Array, other: Array, assume_unique: bool) -> tuple[Array, Array]:
    """The elements of `x`, and a mask that holds once for each value that is not in `other`."""
    if assume_unique:
        return x, isin(x, other, invert=True)
    x = sorting.sort(_nan_last(x), 0)
    return x, _firsts(x) & isin(x, other, invert=True)


def setdiff1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    *,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The distinct values of `ar1` that are not in `ar2`, sorted unless `assume_unique`. The default padding is 0."""
    x, mask = _only_in(raveled(ar1), raveled(ar2), assume_unique)
    return _kept(x, *true_positions("setdiff1d", mask, size), 0 if fill_value is None else fill_value)


def setxor1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    *,
    size: int | None = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The distinct values that are in one array alone, in order."""
    first, second = promote(raveled(ar1), raveled(ar2))
    halves = _only_in(first, second, assume_unique), _only_in(second, first, assume_unique)
    both, mask = keel.lax.sort([concatenate_p(*pair, axis=0) for pair in zip(*halves, strict=True)])
    return _kept(both, *true_positions("setxor1d", mask, size), fill_value)
