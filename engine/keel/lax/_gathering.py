"""XLA's general gather and scatter: windows of an array, at starts that are data.

The last axis of the indices holds one start, and their other axes are the batch. A start is out of range if any part
of its window is.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import Shape, as_axes, as_ints, other_axes
from keel._primitives import bounds, indexing, scattering, views
from keel._primitives.bounds import GatherScatterMode, ModeLike
from keel._primitives.promotion import broadcast_shapes, stretch
from keel._primitives.rules import check_axes
from keel._primitives.slicing import select_ranges
from keel._primitives.views import Axes
from keel.lax._operands import arrays

__all__ = [
    "GatherDimensionNumbers", "GatherScatterMode", "ScatterDimensionNumbers", "gather", "index_take", "scatter",
    "scatter_add", "scatter_max", "scatter_min", "scatter_mul", "scatter_sub",
]  # fmt: skip


class GatherDimensionNumbers(NamedTuple):
    offset_dims: Axes
    """The axes of the result that run over a window. The others run over the batch."""
    collapsed_slice_dims: Axes
    """The axes of the operand on which a window has size 1, and which the result leaves out."""
    start_index_map: Axes
    """The axis of the operand for each component of a start. Windows start at 0 on the others."""
    operand_batching_dims: Axes = ()
    """Axes of the operand that run along with `start_indices_batching_dims` of the indices."""
    start_indices_batching_dims: Axes = ()


class ScatterDimensionNumbers(NamedTuple):
    """As `GatherDimensionNumbers`, field for field, with the updates in place of the result."""

    update_window_dims: Axes
    inserted_window_dims: Axes
    scatter_dims_to_operand_dims: Axes
    operand_batching_dims: Axes = ()
    scatter_indices_batching_dims: Axes = ()


class _Windows(NamedTuple):
    """The windows as the primitives take them, with a position for each element on the axes where starts differ."""

    axes: Axes
    indices: list[Array]
    inside: Array | None
    """For each start, whether its window is in range. The indices are, in any case."""
    order: Axes
    """How the batch axes, followed by all of the operand's, are ordered for the primitives."""
    shape: Shape
    """The batch and then the windows, without the axes that they leave out."""
    layout: Axes
    """The axis of the result, or of the updates, for each of `shape`."""


def _windows(name: str, x: Shape, starts: Array, numbers: Sequence[Sequence[int]], sizes: Shape) -> _Windows:
    window_axes, collapsed, mapped, paired, paired_starts = map(as_ints, numbers)
    if not starts.shape or starts.shape[-1] != len(mapped):
        raise TypeError(f"{name} needs indices whose last axis has size {len(mapped)}, but got shape {starts.shape}.")
    batch, dropped = starts.shape[:-1], (*collapsed, *paired)
    for axes, rank in ((dropped, len(x)), ((*mapped, *paired), len(x)), (paired_starts, len(batch))):
        check_axes(name, axes, rank)
    if len(sizes) != len(x) or not all(0 <= size <= whole for size, whole in zip(sizes, x, strict=True)):
        raise TypeError(f"{name} cannot fit a window of shape {sizes} in shape {x}.")
    if any(sizes[axis] != 1 for axis in dropped) or len(window_axes) + len(dropped) != len(x):
        raise TypeError(f"{name} needs each axis of shape {x} to be in a window, or left out and of size 1 in {sizes}.")
    if [x[axis] for axis in paired] != [batch[axis] for axis in paired_starts]:
        raise TypeError(f"{name} pairs axes {paired} of shape {x} with axes {paired_starts} of other sizes in {batch}.")
    shape = (*batch, *(sizes[axis] for axis in other_axes(len(x), dropped)))
    check_axes(name, window_axes, len(shape))

    axes = (*mapped, *paired)
    block = (*batch, *(sizes[axis] for axis in axes))
    given = [bounds.signed(starts[..., n], x[axis]) for n, axis in enumerate(mapped)]
    limits = [x[axis] - sizes[axis] + 1 for axis in mapped]
    indices = [
        views.broadcast(start, block, range(len(batch))) + views.iota(start.dtype, block, len(batch) + n)
        for n, start in enumerate(map(bounds.clipped, given, limits))
    ]
    indices += [views.iota(bounds.index_dtype(batch[axis]), block, axis) for axis in paired_starts]
    order = (*range(len(batch)), *(len(batch) + axis for axis in (*axes, *other_axes(len(x), axes))))
    layout = (*other_axes(len(shape), window_axes), *window_axes)
    return _Windows(axes, indices, bounds.inside(given, limits), order, shape, layout)


def gather(
    operand: ArrayLike,
    start_indices: ArrayLike,
    dimension_numbers: GatherDimensionNumbers,
    slice_sizes: Sequence[int],
    *,
    unique_indices: bool = False,
    indices_are_sorted: bool = False,
    mode: ModeLike = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """The window of shape `slice_sizes` at each start. One out of range is moved to fit, unless `mode` is "fill"."""
    x, starts, sizes = as_array(operand), as_array(start_indices), as_ints(slice_sizes)
    chosen = bounds.PROMISE_IN_BOUNDS if mode is None else GatherScatterMode.from_any(mode)
    windows = _windows("gather", x.shape, starts, dimension_numbers, sizes)
    x = select_ranges(x, [None if axis in windows.axes else range(size) for axis, size in enumerate(sizes)])
    if windows.axes:
        taken = indexing.gather(x, windows.axes, windows.indices)
    else:
        taken = stretch(x, starts.shape[:-1] + x.shape)
    taken = views.reshape(views.transpose(taken, views.inverse(windows.order)), windows.shape)
    if chosen in (bounds.FILL_OR_DROP, bounds.ONE_HOT):
        taken = bounds.filled(taken, windows.inside, 0 if chosen is bounds.ONE_HOT else fill_value)
    return views.transpose(taken, views.inverse(windows.layout))


def _scatter(name: str, combine: str, negate: bool = False) -> Callable[..., Array]:
    def function(
        operand: ArrayLike,
        scatter_indices: ArrayLike,
        updates: ArrayLike,
        dimension_numbers: ScatterDimensionNumbers,
        *,
        indices_are_sorted: bool = False,
        unique_indices: bool = False,
        mode: ModeLike = None,
    ) -> Array:
        (x, values), starts = arrays(operand, updates), as_array(scatter_indices)
        window_axes, collapsed, _, paired, _ = dimension_numbers
        check_axes(name, window_axes, values.ndim)
        spans = dict(zip(other_axes(x.ndim, (*collapsed, *paired)), window_axes, strict=False))
        sizes = tuple(values.shape[spans[axis]] if axis in spans else 1 for axis in range(x.ndim))
        windows = _windows(name, x.shape, starts, dimension_numbers, sizes)
        expected = tuple(windows.shape[axis] for axis in views.inverse(windows.layout))
        if values.shape != expected:
            raise TypeError(f"{name} needs updates of shape {expected} for these indices, but got {values.shape}.")
        values = views.reshape(views.transpose(values, windows.layout), starts.shape[:-1] + sizes)
        values, axes, indices = (
            views.transpose(-values if negate else values, windows.order),
            windows.axes,
            windows.indices,
        )
        if GatherScatterMode.from_any(mode) is not bounds.CLIP and indices:
            indices = [bounds.filled(indices[0], windows.inside, -1), *indices[1:]]
        if indices:
            return scattering.scatter(x, values, axes, indices, combine)
        # Every window starts at the origin. An axis of size 1 gives the batch something to index.
        origin = views.full(as_array(0).type.with_shape(starts.shape[:-1]), 0)
        return views.reshape(scattering.scatter(x[None], values, [0], [origin], combine), x.shape)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = (
        "A copy of `operand` with a window updated at each start. By default one out of range is dropped."
    )
    return function


scatter = _scatter("scatter", "set")
scatter_add, scatter_sub = _scatter("scatter_add", "add"), _scatter("scatter_sub", "add", negate=True)
scatter_mul, scatter_min, scatter_max = (_scatter(f"scatter_{combine}", combine) for combine in ("mul", "min", "max"))


def index_take(src: ArrayLike, idxs: Sequence[ArrayLike], axes: Sequence[int]) -> Array:
    """Index `axes` with one array each, modulo their sizes. The shape of the indices comes first in the result."""
    x, given = as_array(src), list(map(as_array, idxs))
    chosen, shape = as_axes(axes, x.ndim), broadcast_shapes(*(index.shape for index in given))
    if len(given) != len(chosen):
        raise ValueError(f"index_take needs an array of indices for each of the axes {chosen}, but got {len(given)}.")
    pairs = zip(given, chosen, strict=True)
    return indexing.gather(x, chosen, [stretch(bounds.modulo(index, x.shape[axis]), shape) for index, axis in pairs])
