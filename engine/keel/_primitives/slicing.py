"""Reading and replacing a block whose size is fixed and whose start is data.

There is a scalar start for each of `axes`, and the block covers the other axes in full. A start is moved as far as it
takes for the whole block to lie in the array.
"""

from collections.abc import Sequence

from keel._core import loops
from keel._core.array import Array
from keel._core.dtypes import INT64, NDArray
from keel._core.loops import Clamp, Expr, Index, Kernel, Operand, Position, Site
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape, other_axes
from keel._primitives import bounds, views
from keel._primitives.assembly import store
from keel._primitives.indexing import gather
from keel._primitives.rules import (
    BatchAxes,
    MaybeLinear,
    Tangents,
    batch_size,
    check_axes,
    check_dtypes,
    inserted,
    linear,
    skip,
    type_of_operand,
)
from keel._primitives.scattering import copy_kernel, scatter
from keel._primitives.views import Axes


def ascending(picked: range) -> range:
    """The same positions in rising order. Its start and step are no larger than they need be."""
    if len(picked) <= 1:
        return range(picked[0], picked[0] + 1) if picked else range(0)
    low, high = sorted((picked[0], picked[-1]))
    return range(low, high + 1, abs(picked.step))


def descending_axes(ranges: Sequence[range | None]) -> Axes:
    return tuple(axis for axis, picked in enumerate(ranges) if picked and picked.step < 0 and len(picked) > 1)


def select_ranges(x: Array, ranges: Sequence[range | None]) -> Array:
    """The elements at fixed positions on each axis. None stands for all of them."""
    rising = [range(size) if r is None else ascending(r) for r, size in zip(ranges, x.shape, strict=True)]
    if tuple(map(len, rising)) != x.shape:
        start, stop, step = zip(*[(r.start, r.stop, r.step) for r in rising], strict=True)
        x = views.slice_p(x, start=start, stop=stop, step=step)
    backwards = descending_axes(ranges)
    return views.reverse_p(x, axes=backwards) if backwards else x


def _check_block(name: str, x: ArrayType, block: Shape, starts: Sequence[ArrayType], axes: Axes) -> None:
    check_axes(name, axes, x.ndim)
    if len(starts) != len(axes) or any(start.shape or start.kind != "i" for start in starts):
        raise TypeError(f"{name} needs {len(axes)} signed integer scalars, but got {', '.join(map(str, starts))}.")
    if len(block) != x.ndim or not all(
        0 <= size <= whole if axis in axes else size == whole
        for axis, (size, whole) in enumerate(zip(block, x.shape, strict=True))
    ):
        raise TypeError(f"{name} cannot fit a block of shape {block} along the axes {axes} of shape {x.shape}.")


def _block_slices(x: NDArray, block: Shape, starts: Sequence[NDArray], axes: Axes) -> tuple[slice, ...]:
    slices = [slice(None)] * x.ndim
    for axis, start in zip(axes, starts, strict=True):
        first = min(max(int(start), 0), x.shape[axis] - block[axis])
        slices[axis] = slice(first, first + block[axis])
    return tuple(slices)


def _shifted(position: Position, x: Shape, block: Shape, starts: Sequence[Expr], axes: Axes) -> list[Index]:
    """The position in the array of a position in the block."""
    shifted = list(position)
    for axis, start in zip(axes, starts, strict=True):
        shifted[axis] = Index([(position[axis], 1), (Clamp(start.convert(INT64), x[axis] - block[axis] + 1), 1)])
    return shifted


def _block_indices(x: Shape, block: Shape, starts: Sequence[Array], at: BatchAxes, axes: Axes) -> list[Array]:
    """Where each example has its own start: the example, and the position on each of `axes`, of every element."""
    shape = (batch_size(starts, at), *(block[axis] for axis in axes))
    indices = [views.iota(bounds.index_dtype(shape[0]), shape, 0)]
    for n, (axis, start) in enumerate(zip(axes, starts, strict=True)):
        first = bounds.clipped(bounds.signed(start, x[axis]), x[axis] - block[axis] + 1)
        indices.append(views.broadcast(first, shape, range(first.ndim)) + views.iota(first.dtype, shape, n + 1))
    return indices


def _indexed_first(ndim: int, axes: Axes) -> Axes:
    """The axes of a batch of blocks, in the order that `_block_indices` gives them."""
    return (0, *skip([*axes, *other_axes(ndim, axes)], 0))


# dynamic_slice


def _slice_type(x: ArrayType, *starts: ArrayType, axes: Axes, shape: Shape) -> ArrayType:
    _check_block("dynamic_slice", x, shape, starts, axes)
    return x.with_shape(shape)


def _slice_transpose(ct: Array, x: ArrayType, *starts: Array, axes: Axes, shape: Shape) -> list[Array | None]:
    return [dynamic_update_slice_p(views.full(x, 0), ct, *starts, axes=axes), *[None] * len(starts)]


def _slice_batch(p: Primitive, xs: Sequence[Array], at: BatchAxes, *, axes: Axes, shape: Shape) -> tuple[Array, int]:
    (x, *starts), size = xs, batch_size(xs, at)
    if at[0] is not None and all(axis is None for axis in at[1:]):
        return p(*xs, axes=skip(axes, at[0]), shape=inserted(shape, at[0], size)), at[0]
    if at[0] is None:
        blocks = gather(x, axes, _block_indices(x.shape, shape, starts, at[1:], axes)[1:])
    else:
        x = views.move_axis(x, at[0], 0)
        blocks = gather(x, (0, *skip(axes, 0)), _block_indices(x.shape[1:], shape, starts, at[1:], axes))
    return views.transpose(blocks, views.inverse(_indexed_first(len(shape), axes))), 0


def _slice_lower(site: Site, x: Operand, *starts: Operand, axes: Axes, shape: Shape) -> Expr:
    return x.stored_at(_shifted(site.position, x.type.shape, shape, [start.at(()) for start in starts], axes))


dynamic_slice_p: Primitive = Primitive(
    "dynamic_slice",
    infer=_slice_type,
    evaluate=lambda x, *starts, axes, shape: x[_block_slices(x, shape, starts, axes)],
    jvp=linear,
    transpose=_slice_transpose,
    batch=_slice_batch,
    lower=_slice_lower,
)


# dynamic_update_slice


def _update_type(x: ArrayType, update: ArrayType, *starts: ArrayType, axes: Axes) -> ArrayType:
    check_dtypes("dynamic_update_slice", [x, update])
    _check_block("dynamic_update_slice", x, update.shape, starts, axes)
    return x._replace(weak=x.weak and update.weak)


def _update_value(x: NDArray, update: NDArray, *starts: NDArray, axes: Axes) -> NDArray:
    result = x.copy()
    result[_block_slices(x, update.shape, starts, axes)] = update
    return result


def _update_jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents, *, axes: Axes) -> tuple[Array, Array]:
    moved = [views.full(x.type, 0) if t is None else t for x, t in zip(primals[:2], tangents[:2], strict=True)]
    return p(*primals, axes=axes), p(*moved, *primals[2:], axes=axes)


def _update_transpose(ct: Array, x: MaybeLinear, update: MaybeLinear, *starts: Array, axes: Axes) -> list[Array | None]:
    block = type_of_operand(update)
    return [
        dynamic_update_slice_p(ct, views.full(block, 0), *starts, axes=axes) if isinstance(x, ArrayType) else None,
        dynamic_slice_p(ct, *starts, axes=axes, shape=block.shape) if isinstance(update, ArrayType) else None,
        *[None] * len(starts),
    ]


def _update_batch(p: Primitive, xs: Sequence[Array], at: BatchAxes, *, axes: Axes) -> tuple[Array, int]:
    size, starts = batch_size(xs, at), xs[2:]
    x, update = (views.place_batch(xs[n], at[n], size) for n in range(2))
    if all(axis is None for axis in at[2:]):
        return p(x, update, *starts, axes=skip(axes, 0)), 0
    indices = _block_indices(x.shape[1:], update.shape[1:], starts, at[2:], axes)
    return scatter(x, views.transpose(update, _indexed_first(x.ndim - 1, axes)), (0, *skip(axes, 0)), indices, "set"), 0


def _update_write(site: Site, x: Operand, update: Operand, *starts: Operand, axes: Axes) -> list[Kernel]:
    kernels = [copy_kernel(site, x)]
    if update.type.size:
        position = site.loop(update.type.shape)
        target = _shifted(position, x.type.shape, update.type.shape, [start.stored_at(()) for start in starts], axes)
        kernels.append(Kernel(loops.axes_of(position), (store(site, target, update.stored_at(position)),)))
    return kernels


dynamic_update_slice_p: Primitive = Primitive(
    "dynamic_update_slice",
    infer=_update_type,
    evaluate=_update_value,
    jvp=_update_jvp,
    transpose=_update_transpose,
    batch=_update_batch,
    write=_update_write,
    updates=True,
)
