"""Eight booleans to a byte, and back."""

import operator

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, from_numpy
from keel._primitives import views
from keel._primitives.assembly import pad_p
from keel._primitives.promotion import cast
from keel.numpy._manipulation import expand_dims, moveaxis, ravel

__all__ = [
    "packbits", "unpackbits",
]  # fmt: skip


def _places(bitorder: str) -> Array:
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}.")
    places = np.arange(8, dtype=dtypes.UINT8)
    return from_numpy(7 - places if bitorder == "big" else places)


def _with_length(x: Array, length: int) -> Array:
    """`x` with its last axis cut, or filled up with zeros."""
    if length <= x.shape[-1]:
        return views.slice_along(x, x.ndim - 1, 0, length)
    nothing = (0,) * x.ndim
    return pad_p(x, low=nothing, high=(*nothing[1:], length - x.shape[-1]), interior=nothing)


def packbits(a: ArrayLike, axis: int | None = None, bitorder: str = "big") -> Array:
    """A uint8 for every eight elements along an axis, with a bit set for each that is not zero."""
    x = as_array(a)
    if x.kind not in "biu":
        raise TypeError(f"packbits takes booleans or integers, but got {x.dtype}. Compare first, as in x > 0.")
    x = ravel(x) if axis is None else moveaxis(x, axis, -1)
    count = -(-x.shape[-1] // 8)
    bits = _with_length(cast(cast(x, dtypes.BOOL), dtypes.UINT8), 8 * count)
    packed = keel.lax.reduce_sum(views.reshape(bits, (*x.shape[:-1], count, 8)) << _places(bitorder), (x.ndim,))
    return moveaxis(packed, -1, axis or 0)


def unpackbits(a: ArrayLike, axis: int | None = None, count: int | None = None, bitorder: str = "big") -> Array:
    """Each byte as eight zeros and ones. `count` is how many to keep along the axis, or if negative, to drop."""
    x = as_array(a)
    if x.dtype != dtypes.UINT8:
        raise TypeError(f"unpackbits takes uint8, but got {x.dtype}. Convert it with .astype or .view.")
    x = ravel(x) if axis is None else moveaxis(x, axis, -1)
    total = 8 * x.shape[-1]
    bits = views.reshape((expand_dims(x, -1) >> _places(bitorder)) & 1, (*x.shape[:-1], total))
    length = total if count is None else operator.index(count)
    return moveaxis(_with_length(bits, length if length >= 0 else max(total + length, 0)), -1, axis or 0)
