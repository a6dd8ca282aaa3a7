"""Making arrays."""

import math
import typing
from typing import Any

import numpy as np

from keel._core import dlpack, dtypes
from keel._core.array import ARRAY_LIKE, Array, ArrayLike, as_array, from_numpy, type_of
from keel._core.blocks import aligned_copy
from keel._core.dtypes import DType, DTypeLike, NDArray
from keel._core.keys import KeyArray
from keel._core.places import duplicate
from keel._core.primitive import Tracer
from keel._core.pytree import tree_leaves
from keel._core.types import ShapeLike, as_shape
from keel._primitives import views
from keel._primitives.key_words import moves_keys
from keel._primitives.promotion import broadcast_shapes, cast, stretch
from keel.numpy._arguments import known, must_be_known
from keel.numpy._dtypes import on_device, result_type
from keel.numpy._exchange import from_gpu
from keel.numpy._manipulation import moveaxis, stack
from keel.numpy._math import where

__all__ = [
    "arange", "array", "asarray", "copy", "empty", "empty_like", "eye", "full", "full_like", "identity", "linspace",
    "ones", "ones_like", "zeros", "zeros_like",
]  # fmt: skip

_PYTHON_SCALARS = frozenset({bool, int, float, complex})


def asarray(
    a: Any, dtype: DTypeLike = None, order: str | None = None, *, copy: bool | None = None, device: Any = None
) -> Array:
    """An array of the values in `a`: an array, a scalar, nested sequences of those, or anything that NumPy can read.

    The memory of a NumPy array or a buffer is copied. With `copy=False` it is shared instead, and its owner must not
    write to it afterwards. So it is with a GPU array of CuPy's or PyTorch's, which stays on its GPU. `order` has no
    effect: an array's layout in memory cannot be observed.
    """
    if order not in (None, "K", "A", "C", "F"):
        raise ValueError(f"order must be 'K', 'A', 'C' or 'F', not {order!r}.")
    wanted = None if dtype is None else dtypes.canonical(dtype)
    if isinstance(a, KeyArray) and wanted is None:
        result: Array = typing.cast(Array, a)
    elif isinstance(a, Array) or type(a) in _PYTHON_SCALARS:
        result = as_array(a) if wanted is None else cast(a, wanted)
        if copy and not isinstance(result, Tracer) and isinstance(a, Array) and result.dtype == a.dtype:
            result = duplicate(result)
    elif isinstance(a, list | tuple):
        result = _from_nested(a, wanted)
    elif a is None:
        raise TypeError("Cannot make an array of None. Use keel.numpy.nan for a missing value.")
    elif type(a) is not np.ndarray and dlpack.is_on_a_gpu(a):
        result = from_gpu(a, wanted, copy is None or copy)
    else:
        data = np.asarray(a)
        wanted = dtypes.canonical(data.dtype) if wanted is None else wanted
        shares = copy is not None and not copy and not isinstance(a, np.generic | range)
        result = _shared(data, wanted) if shares else from_numpy(aligned_copy(data, wanted))
    return on_device(result, device)


def _from_nested(items: list[Any] | tuple[Any, ...], dtype: DType | None) -> Array:
    leaves = tree_leaves(items, lambda node: isinstance(node, KeyArray))
    kinds = set(map(type, leaves))
    if dtype is None and not kinds <= _PYTHON_SCALARS and all(issubclass(kind, ARRAY_LIKE) for kind in kinds):
        dtype = result_type(*leaves)
    if any(issubclass(kind, Array | KeyArray) for kind in kinds):
        return stack([asarray(item, dtype) for item in items])
    return from_numpy(np.array(items, dtypes.canonical(np.asarray(items).dtype) if dtype is None else dtype, order="C"))


def _shared(data: NDArray, dtype: DType) -> Array:
    if data.dtype != dtype or not data.flags.aligned:
        cause = f"its {data.dtype} must become {dtype}" if data.dtype != dtype else "its elements are not aligned"
        raise ValueError(f"With copy=False the array's memory must be shared, but {cause}. Leave out copy=False.")
    return from_numpy(data.view())  # A view keeps its shape when the owner assigns to the original's.


def array(
    object: Any,
    dtype: DTypeLike = None,
    copy: bool | None = True,
    order: str | None = "K",
    ndmin: int = 0,
    *,
    device: Any = None,
) -> Array:
    """`asarray` that copies by default, with leading axes of size 1 added until there are `ndmin`."""
    result = asarray(object, dtype, order, copy=copy, device=device)
    return views.reshape(result, (1,) * (ndmin - result.ndim) + result.shape)


def copy(a: ArrayLike, order: str | None = None) -> Array:
    """The same values in memory of their own."""
    return asarray(a, order=order, copy=True)


@moves_keys("fill_value")
def full(shape: ShapeLike, fill_value: ArrayLike, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    return on_device(stretch(asarray(fill_value, dtype), as_shape(shape)), device)


def zeros(shape: ShapeLike, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    return full(shape, 0, float if dtype is None else dtype, device=device)


def ones(shape: ShapeLike, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    return full(shape, 1, float if dtype is None else dtype, device=device)


def empty(shape: ShapeLike, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    """Zeros: an immutable array has no use for memory that is not initialised."""
    return zeros(shape, dtype, device=device)


@moves_keys("a", "fill_value")
def full_like(
    a: Any, fill_value: ArrayLike, dtype: DTypeLike = None, shape: ShapeLike | None = None, *, device: Any = None
) -> Array:
    like = type_of(a)
    value = cast(fill_value, like.dtype, weak=like.weak) if dtype is None else cast(fill_value, dtypes.canonical(dtype))
    return on_device(stretch(value, like.shape if shape is None else as_shape(shape)), device)


@moves_keys("a")
def zeros_like(a: Any, dtype: DTypeLike = None, shape: ShapeLike | None = None, *, device: Any = None) -> Array:
    return full_like(a, 0, dtype, shape, device=device)


def ones_like(a: Any, dtype: DTypeLike = None, shape: ShapeLike | None = None, *, device: Any = None) -> Array:
    return full_like(a, 1, dtype, shape, device=device)


def empty_like(prototype: Any, dtype: DTypeLike = None, shape: ShapeLike | None = None, *, device: Any = None) -> Array:
    return zeros_like(prototype, dtype, shape, device=device)


def arange(
    start: ArrayLike,
    stop: ArrayLike | None = None,
    step: ArrayLike | None = None,
    dtype: DTypeLike = None,
    *,
    device: Any = None,
) -> Array:
    """Evenly spaced values. They decide the shape, so they cannot be traced."""
    given = (0, start, step) if stop is None else (start, stop, step)
    first, last, stride = (1 if x is None else _bound(x) for x in given)
    if stride == 0:
        raise ValueError("arange needs a step that is not zero.")
    wanted = result_type(*(x for x in given if x is not None)) if dtype is None else dtypes.canonical(dtype)
    if first == 0 and stride == 1:
        return on_device(views.iota(wanted, (max(math.ceil(last), 0),), 0), device)
    # Floats are spaced in 64 bits and rounded once. For integers, NumPy rounds the step itself.
    values = np.arange(first, last, stride, dtype=None if dtypes.kind(wanted) == "f" else wanted)
    return on_device(from_numpy(values.astype(wanted)), device)


def _bound(x: ArrayLike) -> Any:
    remedy = "Use Python numbers, or write start + step * arange(count)."
    value = known(x, must_be_known("the bounds and step of arange", remedy))
    if value.size != 1 or dtypes.kind(value.dtype) == "c":
        raise ValueError(f"arange takes single real numbers, but got {type_of(x)}. For others, use linspace.")
    return value.item()


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    """`num` evenly spaced values from `start` to `stop` along a new axis, and with `retstep` their spacing too."""
    (count,) = as_shape(num)
    natural = dtypes.inexact(result_type(start, stop))
    wanted = natural if dtype is None else dtypes.canonical(dtype)
    working = result_type(natural, dtypes.inexact(wanted), dtypes.FLOAT32)
    first, last = cast(start, working), cast(stop, working)
    ends = broadcast_shapes(first.shape, last.shape)
    intervals = count - bool(endpoint)
    step = (last - first) / max(intervals, 1)
    steps = views.iota(dtypes.real_of(working), (count, *[1] * len(ends)), 0)
    values = first + steps * step if count != 1 else stretch(first, (1, *ends))
    if endpoint and count > 1:
        values = where(steps == intervals, last, values)
    values = on_device(moveaxis(cast(values // 1 if dtypes.kind(wanted) in "iu" else values, wanted), 0, axis), device)
    if not retstep:
        return values
    return values, on_device(cast(step if intervals > 0 else step * math.nan, dtypes.inexact(wanted)), device)


def diagonal_offsets(rows: int, columns: int | None) -> Array:
    """For each element of a matrix, the number of its diagonal: 0 on the main one, and positive above it."""
    shape = as_shape((rows, rows if columns is None else columns))
    return views.iota(dtypes.INT32, shape, 1) - views.iota(dtypes.INT32, shape, 0)


def check_offset(k: ArrayLike) -> None:
    found = type_of(k)
    if found.shape or found.kind not in "iu":
        raise TypeError(f"The number of a diagonal must be one integer, but got {found}.")


def eye(N: int, M: int | None = None, k: ArrayLike = 0, dtype: DTypeLike = None, *, device: Any = None) -> Array:
    """An N × M matrix with ones on diagonal `k`, which may be traced."""
    check_offset(k)
    return on_device(cast(diagonal_offsets(N, M) == k, dtypes.canonical(float if dtype is None else dtype)), device)


def identity(n: int, dtype: DTypeLike = None) -> Array:
    return eye(n, dtype=dtype)
