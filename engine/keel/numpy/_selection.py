"""What the index in `x[index]` or `x.at[index]` selects, and how to read and write there."""

import operator
from typing import Any, NamedTuple

import numpy as np

import keel
from keel import errors
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, from_numpy, scalar
from keel._core.primitive import Tracer, user_line
from keel._core.types import ArrayType, Shape
from keel._primitives import bounds, views
from keel._primitives.bounds import GatherScatterMode
from keel._primitives.indexing import gather, scatter_add_p
from keel._primitives.promotion import broadcast_shapes, stretch
from keel._primitives.scattering import scatter
from keel._primitives.slicing import ascending, descending_axes, select_ranges
from keel._primitives.views import Axes

_FLAG = ArrayType((), dtypes.BOOL)


class Selection(NamedTuple):
    source: Shape
    """The shape of the array, with an axis of size 1 for each scalar boolean in the index."""
    ranges: list[range | None]
    """The fixed positions on each of those axes, or None where `indices` give them."""
    axes: Axes
    indices: list[Array]
    """Signed integers of one shape, the block, for each of `axes`. They may be out of range."""
    rest: Shape
    """The shape of what is selected, without the block."""
    place: int
    """Where the block stands in that."""

    @property
    def block(self) -> Shape:
        return self.indices[0].shape if self.indices else ()

    @property
    def shape(self) -> Shape:
        return (*self.rest[: self.place], *self.block, *self.rest[self.place :])

    @property
    def sizes(self) -> list[int]:
        return [self.source[axis] for axis in self.axes]

    def _order(self) -> Axes:
        """For each axis of what is selected, where it stands when the block comes first."""
        rank = len(self.block)
        return (*range(rank, rank + self.place), *range(rank), *range(rank + self.place, rank + len(self.rest)))

    def _clipped(self) -> list[Array]:
        return list(map(bounds.clipped, self.indices, self.sizes))

    def read(self, x: Array, mode: GatherScatterMode, fill_value: ArrayLike | None = None) -> Array:
        x = select_ranges(views.reshape(x, self.source), self.ranges)
        if not self.axes:
            return views.reshape(x, self.rest)
        taken = gather(x, self.axes, self._clipped() if mode is bounds.CLIP else self.indices)
        if mode in (bounds.FILL_OR_DROP, bounds.ONE_HOT):
            inside = bounds.inside(self.indices, self.sizes)
            taken = bounds.filled(taken, inside, 0 if mode is bounds.ONE_HOT else fill_value)
        return views.transpose(views.reshape(taken, self.block + self.rest), self._order())

    def write(self, x: Array, values: Array, combine: str, mode: GatherScatterMode) -> Array:
        """`values` have the dtype of `x`, and broadcast to the shape of what is selected."""
        fixed = [picked for picked in self.ranges if picked is not None]
        shape = (*self.block, *map(len, fixed))
        if values.shape:
            updates = views.reshape(views.transpose(self.spread(values), views.inverse(self._order())), shape)
            if backwards := descending_axes([None] * len(self.block) + fixed):
                updates = views.reverse_p(updates, axes=backwards)
        else:
            updates = views.broadcast(values, shape, ())
        target, rising = views.reshape(x, self.source), list(map(ascending, fixed))
        if mode is bounds.CLIP and combine == "add" and self._takes_whole_rows(x):
            return views.reshape(scatter_add_p(target, updates, *self.indices), x.shape)
        indices = self._clipped() if mode is bounds.CLIP else self.indices
        start, step = [picked.start for picked in rising], [picked.step for picked in rising]
        return views.reshape(scatter(target, updates, self.axes, indices, combine, start=start, step=step), x.shape)

    def _takes_whole_rows(self, x: Array) -> bool:
        """Whether `scatter_add`, which clips by itself, can do the work."""
        rows = [None] * len(self.axes) + list(map(range, self.source[len(self.axes) :]))
        return bool(self.axes and x.size) and self.ranges == rows and not x.weak_type and x.dtype not in dtypes.HALVES

    def spread(self, values: Array) -> Array:
        try:
            return stretch(values, self.shape)
        except ValueError:
            raise ValueError(
                f"{user_line()}: the index selects shape {self.shape}, to which values of shape {values.shape} cannot "
                "be broadcast. Reshape the values, or change the index."
            ) from None


def as_indices(given: Any) -> Array:
    """An array of indices or a mask. A number too large for 32 bits stays out of range, and does not wrap round."""
    if isinstance(given, Array):
        return given
    if isinstance(given, list | tuple) and any(isinstance(leaf, Array) for leaf in keel.tree.leaves(given)):
        return keel.numpy.asarray(given)
    data = np.asarray(given)
    if isinstance(given, list | tuple | range) and not data.size:
        data = data.astype(int)
    if data.dtype.kind not in "biu":
        raise TypeError(
            f"Indices must be integers, booleans, slices, None or `...`, but got {type(given).__name__} of "
            f"{data.dtype}. Convert numbers with .astype(int)."
        )
    dtype = dtypes.canonical(data.dtype)
    if dtype.itemsize < data.itemsize:
        data = np.asarray(np.maximum(np.minimum(data, np.iinfo(dtype).max), np.iinfo(dtype).min))
    return from_numpy(data.astype(dtype, order="C"))


def _item(item: Any) -> Any:
    """None, `...`, a slice, a Python integer or an Array."""
    if item is None or item is Ellipsis or type(item) in (int, slice) or isinstance(item, Array):
        return item
    if not isinstance(item, bool | np.bool_ | np.ndarray) and hasattr(item, "__index__") and not np.ndim(item):
        return operator.index(item)
    return as_indices(item)


def _is_mask(item: Any) -> bool:
    return isinstance(item, Array) and item.dtype == dtypes.BOOL


def _mask_positions(mask: Array, shape: Shape, axis: int) -> list[Array]:
    if isinstance(mask, Tracer):
        mask.check_alive()
        raise errors.NonConcreteBooleanIndexError(
            f"{user_line()}: a traced mask cannot be an index, because the number of elements that it selects would "
            "depend on data. Use keel.numpy.where(mask, new, old), or the `where` argument of a reduction."
        )
    sizes = shape[axis : axis + mask.ndim]
    if any(size not in (0, whole) for size, whole in zip(mask.shape, sizes, strict=True)):
        raise IndexError(f"A mask of shape {mask.shape} does not fit axis {axis} of shape {shape}.")
    found = np.nonzero(np.atleast_1d(mask.concrete("array")))
    return [from_numpy(positions.astype(bounds.index_dtype(mask.size))) for positions in found]


def _slice_range(item: slice, size: int) -> range:
    for end in (item.start, item.stop, item.step):
        if isinstance(end, Tracer):
            end.check_alive()
            raise errors.TracerIntegerConversionError(
                f"{user_line()}: the ends of a slice cannot be traced, because they decide a shape. For a fixed size "
                "at a traced start, use keel.lax.dynamic_slice or keel.lax.dynamic_update_slice."
            )
    return range(size)[item]


def _position(item: int, size: int, from_end: bool) -> range | Array:
    """One position. It is fixed if it is in range, and otherwise left to the mode, as an array of indices is."""
    if not size:
        raise IndexError(f"Index {item} is out of bounds for an axis of size 0.")
    position = item + size * (from_end and item < 0)
    if 0 <= position < size:
        return range(position, position + 1)
    return scalar(-1 if position < 0 else size, bounds.index_dtype(size))


def select(shape: Shape, index: Any, *, from_end: bool = True) -> Selection:
    """Interpret an index by NumPy's rules."""
    items = [_item(item) for item in (index if isinstance(index, tuple) else (index,))]
    used = sum(0 if item is None or item is Ellipsis else item.ndim if _is_mask(item) else 1 for item in items)
    ellipses = sum(item is Ellipsis for item in items)
    if ellipses > 1 or used > len(shape):
        problem = "more than one `...`" if ellipses > 1 else f"{used} indices"
        raise IndexError(f"An array of shape {shape} cannot take {problem}.")
    source: list[int] = []
    picks: list[range | Array] = []
    rest: list[int] = []
    advanced: dict[int, int] = {}  # For each item that is a number or an array, how many axes of `rest` precede it.
    axis = 0
    for n, item in enumerate(items if ellipses else [*items, Ellipsis]):
        found: list[Any]
        if item is None:
            rest.append(1)
            continue
        if item is Ellipsis or isinstance(item, slice):
            whole = shape[axis : axis + len(shape) - used]
            found = list(map(range, whole)) if item is Ellipsis else [_slice_range(item, shape[axis])]
            rest += map(len, found)
        else:
            advanced[n] = len(rest)
            if _is_mask(item):
                found = _mask_positions(item, shape, axis)
            elif isinstance(item, int):
                found = [_position(item, shape[axis], from_end)]
            else:
                found = [bounds.positions(item, shape[axis], from_end=from_end)]
        picks += found
        if isinstance(item, Array) and item.type.matches(_FLAG):
            source.append(1)
        else:
            source += shape[axis : axis + len(found)]
            axis += len(found)
    arrays = {axis: pick for axis, pick in enumerate(picks) if isinstance(pick, Array)}
    # The block stays in place if nothing stands between the items that make it, and otherwise goes first.
    together = bool(arrays) and max(advanced) - min(advanced) < len(advanced)
    ranges = [pick if isinstance(pick, range) else None for pick in picks]
    place = advanced[min(advanced)] if together else 0
    return Selection(tuple(source), ranges, tuple(arrays), _broadcast(list(arrays.values())), tuple(rest), place)


def _broadcast(indices: list[Array]) -> list[Array]:
    if len(indices) < 2:
        return indices
    block = broadcast_shapes(*(index.shape for index in indices))
    return [stretch(index, block) for index in indices]
