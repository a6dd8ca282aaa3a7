"""Making arrays."""

import math
import operator
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import ARRAY_LIKE, Array, ArrayLike, as_array, from_numpy, type_of
from keel._core.dtypes import DTypeLike
from keel._core.pytree import tree_leaves
from keel._core.types import ShapeLike, as_shape
from keel._primitives import views
from keel._primitives.promotion import cast, promote, stretch
from keel.numpy._dtypes import result_type
from keel.numpy._manipulation import stack
from keel.numpy._math import where

__all__ = [
    "arange", "array", "asarray", "eye", "full", "full_like", "linspace", "ones", "ones_like", "zeros", "zeros_like",
]  # fmt: skip


def asarray(a: Any, dtype: DTypeLike = None) -> Array:
    """An array of the values in `a`: an array, a scalar, nested sequences of those, or anything that NumPy can read."""
    wanted = None if dtype is None else dtypes.canonical(dtype)
    if isinstance(a, Array) or type(a) in (bool, int, float):
        return as_array(a) if wanted is None else cast(a, wanted)
    if isinstance(a, list | tuple):
        leaves = tree_leaves(a)
        kinds = set(map(type, leaves))
        if wanted is None and not kinds <= {bool, int, float} and all(issubclass(kind, ARRAY_LIKE) for kind in kinds):
            wanted = result_type(*leaves)
        if any(issubclass(kind, Array) for kind in kinds):
            return stack([asarray(item, wanted) for item in a])
    if a is None:
        raise TypeError("Cannot make an array of None. Use keel.numpy.nan for a missing value.")
    if wanted is None:
        wanted = dtypes.canonical(np.asarray(a).dtype)
    return from_numpy(np.array(a, wanted, order="C"))


def array(object: Any, dtype: DTypeLike = None, *, ndmin: int = 0) -> Array:
    """`asarray`, with leading axes of size 1 added until there are `ndmin`."""
    result = asarray(object, dtype)
    return views.reshape(result, (1,) * (ndmin - result.ndim) + result.shape)


def full(shape: ShapeLike, fill_value: ArrayLike, dtype: DTypeLike = None) -> Array:
    return stretch(asarray(fill_value, dtype), as_shape(shape))


def zeros(shape: ShapeLike, dtype: DTypeLike = None) -> Array:
    return full(shape, 0, float if dtype is None else dtype)


def ones(shape: ShapeLike, dtype: DTypeLike = None) -> Array:
    return full(shape, 1, float if dtype is None else dtype)


def full_like(a: Any, fill_value: ArrayLike, dtype: DTypeLike = None, shape: ShapeLike | None = None) -> Array:
    like = type_of(a)
    value = cast(fill_value, like.dtype, weak=like.weak) if dtype is None else cast(fill_value, dtypes.canonical(dtype))
    return stretch(value, like.shape if shape is None else as_shape(shape))


def zeros_like(a: Any, dtype: DTypeLike = None, shape: ShapeLike | None = None) -> Array:
    return full_like(a, 0, dtype, shape)


def ones_like(a: Any, dtype: DTypeLike = None, shape: ShapeLike | None = None) -> Array:
    return full_like(a, 1, dtype, shape)


def arange(
    start: ArrayLike, stop: ArrayLike | None = None, step: ArrayLike | None = None, dtype: DTypeLike = None
) -> Array:
    """Evenly spaced values. They decide the shape, so they cannot be traced."""
    given = (0, start, step) if stop is None else (start, stop, step)
    first, last, stride = (1 if x is None else (x if isinstance(x, Array) else np.asarray(x)).item() for x in given)
    if stride == 0:
        raise ValueError("arange needs a step that is not zero.")
    natural = dtypes.promote(*[(t.dtype, t.weak) for t in (type_of(x) for x in given if x is not None)])[0]
    wanted = natural if dtype is None else dtypes.canonical(dtype)
    if first == 0 and stride == 1:
        return views.iota(wanted, (max(math.ceil(last), 0),), 0)
    # Floats are spaced in 64 bits and rounded once. For integers, NumPy rounds the step itself.
    return from_numpy(
        np.arange(first, last, stride, dtype=None if dtypes.kind(wanted) == "f" else wanted).astype(wanted)
    )


def linspace(
    start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True, *, dtype: DTypeLike = None
) -> Array:
    """`num` evenly spaced values from `start` to `stop`, along a new first axis."""
    first, last = promote(start, stop, inexact=True)
    (count,) = as_shape(num)
    steps = views.iota(first.dtype, (count, *[1] * max(first.ndim, last.ndim)), 0)
    intervals = max(count - endpoint, 1)
    values = where(steps == intervals, last, first + steps * ((last - first) / intervals))
    if dtype is None:
        return values
    return cast(values if dtypes.kind(np.dtype(dtype)) == "f" else values // 1, dtypes.canonical(dtype))


def eye(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = None) -> Array:
    shape = as_shape((N, N if M is None else M))
    rows, columns = (views.iota(dtypes.INT32, shape, axis) for axis in range(2))
    return cast(rows + operator.index(k) == columns, dtypes.canonical(float if dtype is None else dtype))
