"""`scatter`: a copy of an array in which some elements are set, added to, multiplied, raised or lowered.

The operands are the array, the updates, and an integer array for each of `axes`, all of one shape. On each other axis
the updates cover a fixed window, from `start` in steps of `step`. So their shape is that of the indices followed by
the sizes of the windows, and with no indices at all they replace a slice. An update whose index is out of range is
dropped. Of several that set one element, the last in row-major order wins.
"""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from keel._core import loops
from keel._core.array import Array
from keel._core.dtypes import FLOAT32, HALVES, INT64, NDArray
from keel._core.loops import Clamp, Index, Kernel, Operand, Site
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape, other_axes
from keel._primitives import bounds, views
from keel._primitives.assembly import store
from keel._primitives.elementwise import convert
from keel._primitives.rules import BatchAxes, batch_size, check_axes, check_dtypes, in_float32, skip
from keel._primitives.views import Axes

_UFUNCS: dict[str, np.ufunc] = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def scatter(
    x: Array,
    updates: Array,
    axes: Sequence[int],
    indices: Sequence[Array],
    combine: str,
    *,
    start: Sequence[int] | None = None,
    step: Sequence[int] | None = None,
) -> Array:
    """By default each window starts at 0 and has no gaps."""
    count = x.ndim - len(axes)
    window = {"start": tuple(start or [0] * count), "step": tuple(step or [1] * count)}
    if x.dtype in HALVES and combine in ("add", "mul") and may_repeat(indices):
        # Memory holds 16 bits, so a total that builds up there would be rounded once for each update.
        wide = scatter(convert(x, FLOAT32), convert(updates, FLOAT32), axes, indices, combine, **window)
        return convert(wide, x.dtype, weak=x.weak_type)
    return scatter_p(x, updates, *indices, axes=tuple(axes), combine=combine, **window)


def may_repeat(indices: Sequence[Array]) -> bool:
    return bool(indices) and indices[0].size > 1


def index_shape(indices: Sequence[ArrayType]) -> Shape:
    if any(index.kind != "i" or index.shape != indices[0].shape for index in indices):
        raise TypeError(f"Indices must be signed integers of one shape, but got {', '.join(map(str, indices))}.")
    return indices[0].shape if indices else ()


def batched_indices(indices: Sequence[Array], at: BatchAxes, size: int) -> list[Array]:
    """Indices with a leading batch axis, after one more that picks each example's own operand."""
    batched = [views.place_batch(index, axis, size) for index, axis in zip(indices, at, strict=True)]
    return [views.iota(bounds.index_dtype(size), batched[0].shape, 0), *batched]


def copy_kernel(site: Site, x: Operand) -> Kernel:
    """The first step of a primitive that `updates`. The compiler drops it where it can work in place."""
    everywhere = site.loop(x.type.shape)
    return Kernel(loops.axes_of(everywhere), (store(site, everywhere, x.at(everywhere)),))


def window_slices(ndim: int, updates: Shape, axes: Axes, start: Axes, step: Axes) -> list[range | None]:
    """What the updates cover on each axis, or None for an axis that is indexed."""
    sizes = updates[len(updates) - len(start) :]
    windows = (range(first, first + size * gap, gap) for first, size, gap in zip(start, sizes, step, strict=True))
    return [None if axis in axes else next(windows) for axis in range(ndim)]


def _type(
    x: ArrayType, updates: ArrayType, *indices: ArrayType, axes: Axes, start: Axes, step: Axes, combine: str
) -> ArrayType:
    if combine != "set" and combine not in _UFUNCS:
        raise ValueError(f"scatter combines by set, add, mul, max or min, not by {combine!r}.")
    check_dtypes(f"An update by {combine}", [x, updates], "iufc" if combine in ("add", "mul") else "biufc")
    check_axes("scatter", axes, x.ndim)
    if len(indices) != len(axes) or not len(start) == len(step) == x.ndim - len(axes):
        raise TypeError(f"scatter needs indices for the axes {axes} of shape {x.shape}, and a window on each other.")
    block = index_shape(indices)
    if updates.shape[: len(block)] != block or updates.ndim != len(block) + len(start):
        raise TypeError(f"scatter needs updates of shape {block} and {len(start)} more axes, but got {updates.shape}.")
    sizes = [x.shape[axis] for axis in other_axes(x.ndim, axes)]
    for size, first, gap, count in zip(sizes, start, step, updates.shape[len(block) :], strict=True):
        if not (0 <= first <= size and 0 < gap <= max(size, 1) and first + (count - 1) * gap < size):
            raise TypeError(f"Updates {updates.shape} from {start} in steps of {step} do not fit shape {x.shape}.")
    return x


def _value(
    x: NDArray, updates: NDArray, *indices: NDArray, axes: Axes, start: Axes, step: Axes, combine: str
) -> NDArray:
    result = x.copy()
    if not x.size or not updates.size:
        return result
    windows = window_slices(x.ndim, updates.shape, axes, start, step)
    part: Any = result[*(slice(None) if w is None else slice(w.start, w.stop, w.step) for w in windows), ...]
    part = part.transpose(*axes, *other_axes(x.ndim, axes))
    if not indices or not indices[0].ndim:
        if all(0 <= int(index) < size for index, size in zip(indices, part.shape, strict=False)):
            part = part[*map(int, indices), ...]
            part[...] = updates if combine == "set" else _UFUNCS[combine](part, updates)
        return result
    chosen = [index.astype(INT64).ravel() for index in indices]
    updates = updates.reshape(-1, *part.shape[len(axes) :])
    kept = np.logical_and.reduce([index.view("u8") < size for index, size in zip(chosen, part.shape, strict=False)])
    if not kept.all():
        chosen, updates = [index[kept] for index in chosen], updates[kept]
    if combine == "set":
        part[tuple(chosen)] = updates
        return result
    # NumPy's `at` has a fast loop for one axis only, so each update gets its offset in the flat array.
    strides = [math.prod(x.shape[axis + 1 :]) for axis in range(x.ndim)]
    offsets = sum(index * strides[axis] for index, axis in zip(chosen, axes, strict=True))
    for window, stride in zip(windows, strides, strict=True):
        if window is not None:
            offsets = np.add.outer(offsets, np.arange(window.start, window.stop, window.step) * stride)
    _UFUNCS[combine].at(result.reshape(-1), np.ravel(offsets), updates.ravel())
    return result


def _batch(
    _: Primitive, operands: Sequence[Array], at: BatchAxes, *, axes: Axes, start: Axes, step: Axes, combine: str
) -> tuple[Array, int]:
    size, indices = batch_size(operands, at), operands[2:]
    x = views.place_batch(operands[0], at[0], size)
    if all(axis is None for axis in at[2:]):
        updates = views.place_batch(operands[1], at[1], size, indices[0].ndim if indices else 0)
        return scatter(x, updates, skip(axes, 0), indices, combine, start=(0, *start), step=(1, *step)), 0
    updates, indices = views.place_batch(operands[1], at[1], size), batched_indices(indices, at[2:], size)
    return scatter(x, updates, (0, *skip(axes, 0)), indices, combine, start=start, step=step), 0


def _write(
    site: Site, x: Operand, updates: Operand, *indices: Operand, axes: Axes, start: Axes, step: Axes, combine: str
) -> list[Kernel]:
    kernels = [copy_kernel(site, x)]
    if not updates.type.size:
        return kernels
    position, rank = site.loop(updates.type.shape), updates.type.ndim - len(start)
    block, window = position[:rank], position[rank:]
    target = dict(zip(other_axes(x.type.ndim, axes), map(Index.scaled, window, step, start), strict=True))
    guard: loops.Expr = loops.ALWAYS
    for axis, index in zip(axes, indices, strict=True):
        wanted = index.stored_at(block).convert(INT64)
        nearest = Clamp(wanted, x.type.shape[axis])
        target[axis], in_range = Index([(nearest, 1)]), wanted.op("eq", nearest)
        guard = in_range if guard is loops.ALWAYS else guard.op("and", in_range)
    update = store(site, [target[axis] for axis in range(x.type.ndim)], updates.stored_at(position))
    if indices or combine != "set":
        update = update._replace(combine=combine, guard=guard)
    # The loops follow the layout of the result, so that the innermost one stays within a row.
    outer = min(axes, default=0)
    return [*kernels, Kernel(loops.axes_of([*window[:outer], *block, *window[outer:]]), (update,))]


def _on_host(x: ArrayType, *_: ArrayType, combine: str, **__: Any) -> bool:
    return x.kind == "c" and combine not in ("set", "add")


def _derivatives() -> ModuleType:
    """These rules are built on `gather` and on sorting, which are built on this module."""
    from keel._primitives import scatter_derivatives

    return scatter_derivatives


scatter_p: Primitive = Primitive(
    "scatter",
    infer=_type,
    evaluate=in_float32(_value),
    jvp=lambda *args, **params: _derivatives().jvp(*args, **params),
    transpose=lambda *args, **params: _derivatives().transpose(*args, **params),
    batch=_batch,
    write=_write,
    on_host=_on_host,
    updates=True,
)
