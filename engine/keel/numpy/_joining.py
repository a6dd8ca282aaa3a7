"""Joining and splitting along conventional axes."""

import itertools
from collections.abc import Sequence
from typing import Any, TypeAlias

from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axis, as_ints
from keel._primitives import views
from keel._primitives.key_words import moves_keys
from keel.numpy._manipulation import atleast_1d, atleast_2d, atleast_3d, concatenate, moveaxis, ndim, split

__all__ = [
    "append", "array_split", "block", "column_stack", "concat", "dsplit", "dstack", "hsplit", "hstack", "unstack",
    "vsplit", "vstack",
]  # fmt: skip

Arrays: TypeAlias = Sequence[ArrayLike] | Array


def concat(arrays: Arrays, /, *, axis: int | None = 0) -> Array:
    return concatenate(arrays, axis)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """`values` after `arr`. Without an axis, both are flattened."""
    return concatenate([arr, values], axis)


def hstack(tup: Arrays, dtype: DTypeLike = None) -> Array:
    """Join vectors end to end, and anything else along axis 1."""
    pieces = [atleast_1d(x) for x in tup]
    return concatenate(pieces, int(any(x.ndim > 1 for x in pieces)), dtype)


def vstack(tup: Arrays, dtype: DTypeLike = None) -> Array:
    """Join along axis 0. A vector is a row."""
    return concatenate([atleast_2d(x) for x in tup], 0, dtype)


def dstack(tup: Arrays, dtype: DTypeLike = None) -> Array:
    """Join along axis 2, after `atleast_3d`."""
    return concatenate([atleast_3d(x) for x in tup], 2, dtype)


@moves_keys("tup")
def column_stack(tup: Arrays) -> Array:
    """Join along axis 1. A vector is a column."""
    return concatenate([views.reshape(x, (x.size, 1)) if x.ndim < 2 else x for x in map(as_array, tup)], 1)


def block(arrays: Any) -> Array:
    """Join nested lists of blocks: the innermost along the last axis, the next along the one before, and so on."""
    return _joined(arrays)[0]


def _joined(blocks: Any) -> tuple[Array, int]:
    """The array, and how deep its lists are nested."""
    if isinstance(blocks, tuple):
        raise ValueError("block takes nested lists, but got a tuple. Use lists, and keel.numpy.array for data.")
    if not isinstance(blocks, list):
        return as_array(blocks), 0
    if not blocks:
        raise ValueError("block cannot take an empty list.")
    pieces, depths = zip(*map(_joined, blocks), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"block needs lists that are nested equally deep, but one holds the depths {depths}.")
    depth = depths[0] + 1
    rank = max(depth, *(x.ndim for x in pieces))
    return concatenate([views.reshape(x, (1,) * (rank - x.ndim) + x.shape) for x in pieces], -depth), depth


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices along an axis, without it. This undoes `stack`."""
    return tuple(moveaxis(x, axis, 0))


@moves_keys("ary")
def array_split(ary: ArrayLike, indices_or_sections: ShapeLike | ArrayLike, axis: int = 0) -> list[Array]:
    """`split`, except that where the parts cannot be equal, the first ones are longer by one."""
    if ndim(indices_or_sections):
        return split(ary, indices_or_sections, axis)
    x, (count,) = as_array(ary), as_ints(indices_or_sections)
    if count <= 0:
        raise ValueError(f"array_split needs at least one part, but got {count}.")
    size, extra = divmod(x.shape[as_axis(axis, x.ndim)], count)
    return split(x, list(itertools.accumulate(size + (n < extra) for n in range(count - 1))), axis)


def hsplit(ary: ArrayLike, indices_or_sections: ShapeLike | ArrayLike) -> list[Array]:
    return split(ary, indices_or_sections, int(ndim(ary) > 1))


def vsplit(ary: ArrayLike, indices_or_sections: ShapeLike | ArrayLike) -> list[Array]:
    return split(ary, indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: ShapeLike | ArrayLike) -> list[Array]:
    return split(ary, indices_or_sections, 2)
