"""Blocks of an array. The size of a block is fixed; its start may be traced, and is moved until the block fits.

A negative start counts from the end, unless `allow_negative_indices` is false.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core.array import Array, ArrayLike, HostArray, as_array
from keel._core.types import Shape, as_axis, as_ints
from keel._primitives import bounds, views
from keel._primitives.key_words import moves_keys
from keel._primitives.rules import inserted
from keel._primitives.slicing import dynamic_slice_p, dynamic_update_slice_p, select_ranges
from keel.lax._operands import arrays

__all__ = [
    "dynamic_index_in_dim", "dynamic_slice", "dynamic_slice_in_dim", "dynamic_update_index_in_dim",
    "dynamic_update_slice", "dynamic_update_slice_in_dim",
]  # fmt: skip

Starts = Sequence[ArrayLike] | Array | np.ndarray[Any, Any]


def _starts(name: str, shape: Shape, block: Shape, given: Starts, negative: bool | Sequence[bool]) -> list[int | Array]:
    """A start for each axis. One that is known, or that cannot matter, is a Python integer at which the block fits."""
    if getattr(given, "ndim", 1) != 1 or not hasattr(given, "__len__") or len(given) != len(shape):
        raise ValueError(f"{name} needs a sequence with one start for each axis of shape {shape}, but got {given!r}.")
    if len(block) != len(shape) or not all(0 <= size <= whole for size, whole in zip(block, shape, strict=True)):
        raise TypeError(f"{name} cannot fit a block of shape {block} in shape {shape}.")
    allowed = negative if isinstance(negative, Sequence) else [negative] * len(shape)
    if len(allowed) != len(shape):
        raise ValueError(f"allow_negative_indices needs one flag, or one for each axis of shape {shape}.")
    starts: list[int | Array] = []
    for start, size, whole, from_end in zip(given, block, shape, allowed, strict=True):
        if type(start) is not int and not isinstance(start, np.integer):
            start = as_array(start)
            if start.shape or start.kind not in "iu":
                raise TypeError(f"Each start of {name} must be an integer scalar, but got {start.type}.")
        if size == whole:
            starts.append(0)
        elif isinstance(start, int | np.integer | HostArray):
            first = int(start)
            starts.append(min(max(first + whole * (from_end and first < 0), 0), whole - size))
        else:
            starts.append(bounds.positions(start, whole, from_end=from_end))
    return starts


@moves_keys("operand")
def dynamic_slice(
    operand: ArrayLike,
    start_indices: Starts,
    slice_sizes: Sequence[int],
    *,
    allow_negative_indices: bool | Sequence[bool] = True,
) -> Array:
    """The block of shape `slice_sizes` at `start_indices`."""
    x, shape = as_array(operand), as_ints(slice_sizes)
    starts = _starts("dynamic_slice", x.shape, shape, start_indices, allow_negative_indices)
    fixed = [range(at, at + size) if isinstance(at, int) else None for at, size in zip(starts, shape, strict=True)]
    moving = {axis: start for axis, start in enumerate(starts) if isinstance(start, Array)}
    x = select_ranges(x, fixed)
    return dynamic_slice_p(x, *moving.values(), axes=tuple(moving), shape=shape) if moving else x


@moves_keys("operand", "update")
def dynamic_update_slice(
    operand: ArrayLike,
    update: ArrayLike,
    start_indices: Starts,
    *,
    allow_negative_indices: bool | Sequence[bool] = True,
) -> Array:
    """A copy of `operand` in which `update` replaces the block at `start_indices`."""
    x, block = arrays(operand, update)
    starts = _starts("dynamic_update_slice", x.shape, block.shape, start_indices, allow_negative_indices)
    axes = tuple(axis for axis in range(x.ndim) if block.shape[axis] != x.shape[axis])
    return dynamic_update_slice_p(x, block, *(as_array(starts[axis]) for axis in axes), axes=axes)


def _only_along(x: Array, axis: int, start: ArrayLike) -> tuple[ArrayLike, ...]:
    return inserted([0] * (x.ndim - 1), as_axis(axis, x.ndim), start)


def _without_axis(x: Array, axis: int) -> Array:
    along = as_axis(axis, x.ndim)
    return views.reshape(x, x.shape[:along] + x.shape[along + 1 :])


@moves_keys("operand")
def dynamic_slice_in_dim(
    operand: ArrayLike, start_index: ArrayLike, slice_size: int, axis: int = 0, *, allow_negative_indices: bool = True
) -> Array:
    """`dynamic_slice` along one axis."""
    x = as_array(operand)
    sizes = [slice_size if n == as_axis(axis, x.ndim) else size for n, size in enumerate(x.shape)]
    return dynamic_slice(x, _only_along(x, axis, start_index), sizes, allow_negative_indices=allow_negative_indices)


@moves_keys("operand")
def dynamic_index_in_dim(
    operand: ArrayLike, index: ArrayLike, axis: int = 0, keepdims: bool = True, *, allow_negative_indices: bool = True
) -> Array:
    """The slice at one position of an axis."""
    block = dynamic_slice_in_dim(operand, index, 1, axis, allow_negative_indices=allow_negative_indices)
    return block if keepdims else _without_axis(block, axis)


@moves_keys("operand", "update")
def dynamic_update_slice_in_dim(
    operand: ArrayLike, update: ArrayLike, start_index: ArrayLike, axis: int, *, allow_negative_indices: bool = True
) -> Array:
    """`dynamic_update_slice` along one axis."""
    x = as_array(operand)
    starts = _only_along(x, axis, start_index)
    return dynamic_update_slice(x, update, starts, allow_negative_indices=allow_negative_indices)


@moves_keys("operand", "update")
def dynamic_update_index_in_dim(
    operand: ArrayLike, update: ArrayLike, index: ArrayLike, axis: int, *, allow_negative_indices: bool = True
) -> Array:
    """Replace the slice at one position of an axis. `update` may have that axis or not."""
    x, block = arrays(operand, update)
    if block.ndim == x.ndim - 1:
        block = views.reshape(block, inserted(block.shape, as_axis(axis, x.ndim), 1))
    return dynamic_update_slice_in_dim(x, block, index, axis, allow_negative_indices=allow_negative_indices)
