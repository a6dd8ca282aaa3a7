"""`x[index]`, and the functions that read by index."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, HostArray, as_array
from keel._core.primitive import EAGER, current_trace
from keel._core.types import ArrayType
from keel._primitives import bounds, views
from keel._primitives.bounds import GatherScatterMode, ModeLike
from keel._primitives.indexing import gather, gather_along
from keel._primitives.key_words import moves_keys
from keel._primitives.promotion import broadcast_shapes, cast, stretch
from keel.numpy._arguments import known, no_out, raveled_unless_axis
from keel.numpy._selection import Selection, as_indices, select

__all__ = ["choose", "take", "take_along_axis"]

_BASIC = frozenset({int, slice, type(None), type(Ellipsis)})


def default_mode(selection: Selection) -> GatherScatterMode:
    """Either clips what it reads. As in JAX, only one block without gaps passes a gradient to the clipped position."""
    gapless = not selection.block and all(picked is None or abs(picked.step) == 1 for picked in selection.ranges)
    return bounds.CLIP if gapless else bounds.PROMISE_IN_BOUNDS


def getitem(x: Array, index: Any) -> Array:
    """NumPy's indexing, except that an index out of range is moved to the nearest one in range, as in JAX."""
    is_basic = type(index) in _BASIC or (type(index) is tuple and _BASIC.issuperset(map(type, index)))
    if is_basic and type(x) is HostArray and current_trace() is EAGER:
        try:
            data = np.asarray(x.data[index])
        except (IndexError, OverflowError):
            pass  # The long way clips the index, or explains what is wrong with it.
        else:
            return HostArray(data, ArrayType(data.shape, x.type.dtype, x.type.weak))
    selection = select(x.shape, index)
    return selection.read(x, default_mode(selection))


def _in_mode(indices: Any, size: int, mode: ModeLike, *, from_end: bool) -> tuple[Array, Array | None]:
    """Positions to gather at, and where what they give is kept."""
    given = as_indices(indices)
    given = cast(given, dtypes.INT32) if given.kind == "b" else given
    if mode == "wrap":
        return bounds.modulo(given, size), None
    if mode == "raise":
        raise ValueError("Compiled code cannot raise for an index. Use mode='fill', 'clip' or 'wrap'.")
    chosen, positions = GatherScatterMode.from_any(mode), bounds.positions(given, size, from_end=from_end)
    if chosen is bounds.CLIP:
        return bounds.clipped(positions, size), None
    return positions, None if chosen is bounds.PROMISE_IN_BOUNDS else bounds.inside([positions], [size])


@moves_keys("a")
def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: None = None,
    mode: str | None = None,
    unique_indices: bool = False,
    indices_are_sorted: bool = False,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The slices of `a` at `indices` along an axis. Unless `mode` says otherwise, one out of range gives NaN."""
    no_out(out)
    x, along = raveled_unless_axis(a, axis)
    positions, kept = _in_mode(indices, x.shape[along], mode, from_end=mode != "clip")
    taken, rank = bounds.filled(gather(x, [along], [positions]), kept, fill_value), positions.ndim
    return views.transpose(taken, [*range(rank, rank + along), *range(rank), *range(rank + along, taken.ndim)])


@moves_keys("arr")
def take_along_axis(
    arr: ArrayLike,
    indices: ArrayLike,
    axis: int | None = -1,
    mode: ModeLike = None,
    fill_value: ArrayLike | None = None,
    *,
    wrap_negative_indices: bool | None = None,
) -> Array:
    """For each position on the other axes, the elements at its own `indices` along `axis`."""
    x, along = raveled_unless_axis(arr, axis)
    if wrap_negative_indices is None:
        wrap_negative_indices = mode not in ("promise_in_bounds", bounds.PROMISE_IN_BOUNDS)
    positions, kept = _in_mode(indices, x.shape[along], mode, from_end=wrap_negative_indices)
    if positions.ndim != x.ndim:
        raise ValueError(f"take_along_axis needs indices of the array's rank, but got {positions.shape} for {x.shape}.")
    shape = broadcast_shapes(positions.shape, (*x.shape[:along], 1, *x.shape[along + 1 :]))
    x = stretch(x, (*shape[:along], x.shape[along], *shape[along + 1 :]))
    taken = gather_along(x, stretch(positions, shape), along)
    fill_value = 0 if mode in ("one_hot", bounds.ONE_HOT) else fill_value
    return taken if kept is None else bounds.filled(taken, stretch(kept, shape), fill_value)


def choose(a: ArrayLike, choices: Array | Sequence[ArrayLike], out: None = None, mode: str = "raise") -> Array:
    """result[i] = choices[a[i]][i], with all of them broadcast together."""
    no_out(out)
    which, options = as_array(a), list(map(as_array, choices))
    if which.kind not in "iu":
        raise ValueError(f"choose needs integers to choose by, but got {which.dtype}.")
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}.")
    if mode == "raise":
        values = known(which, "choose cannot check that it is in range. Pass mode='clip' or mode='wrap'.")
        if ((values < 0) | (values >= len(options))).any():
            raise ValueError(f"choose has {len(options)} choices, but got from {values.min()} to {values.max()}.")
    shape = broadcast_shapes(which.shape, *(option.shape for option in options))
    stacked = keel.numpy.stack([stretch(option, shape) for option in options])
    return take_along_axis(
        cast(stacked, stacked.dtype), stretch(which, (1, *shape)), 0, "wrap" if mode == "wrap" else "clip"
    )[0]
