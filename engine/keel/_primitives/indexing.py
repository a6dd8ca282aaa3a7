"""Reading and accumulating at positions that are data.

Both primitives take k integer arrays of one shape, which index the first k axes of the operand. An index that is out
of range is moved to the nearest one in range, so neither can touch memory outside the array. As in JAX, `gather`
passes no gradient back through such an index: clip it first if the nearest element is to get one.
"""

from collections.abc import Sequence

import numpy as np

from keel._core import loops
from keel._core.array import Array
from keel._core.dtypes import INT64, NDArray
from keel._core.loops import Clamp, Expr, Index, Kernel, Operand, Position, Site
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, other_axes
from keel._primitives import bounds, scattering, views
from keel._primitives.assembly import store
from keel._primitives.rules import BatchAxes, MaybeLinear, batch_size, check_dtypes, in_float32, linear, partials


def gather(x: Array, axes: Sequence[int], indices: Sequence[Array]) -> Array:
    """Index `axes` with arrays of one shape. That shape comes first in the result, and the other axes follow."""
    return gather_p(views.transpose(x, [*axes, *other_axes(x.ndim, axes)]), *indices) if axes else x


def indices_along(indices: Array, axis: int) -> list[Array]:
    """An index for every axis: `indices` for one, and each element's own position for the others."""
    shape = indices.shape
    return [indices if n == axis else views.iota(bounds.index_dtype(size), shape, n) for n, size in enumerate(shape)]


def gather_along(x: Array, indices: Array, axis: int) -> Array:
    """For each position on the other axes, which the two have in common, the elements at its `indices`."""
    return gather_p(x, *indices_along(indices, axis))


def _gather_type(x: ArrayType, *indices: ArrayType) -> ArrayType:
    if not 0 < len(indices) <= x.ndim:
        raise IndexError(f"Cannot index shape {x.shape} with {len(indices)} arrays of indices.")
    shape = scattering.index_shape(indices)
    if 0 in x.shape[: len(indices)] and indices[0].size:
        raise IndexError(f"Cannot take elements from an empty axis of shape {x.shape}.")
    return x.with_shape(shape + x.shape[len(indices) :])


def _clamped(x: NDArray, indices: Sequence[NDArray]) -> tuple[NDArray, ...]:
    pairs = zip(indices, x.shape, strict=False)
    return tuple(np.minimum(np.maximum(index, 0, dtype=INT64), size - 1) for index, size in pairs)


def _gather_value(x: NDArray, *indices: NDArray) -> NDArray:
    if len(indices) == 1 and x.flags.c_contiguous and x.size:  # `take` would copy an array of any other layout.
        return x.take(indices[0], 0, mode="clip")
    return x[_clamped(x, indices)]


def _indexed(x: ArrayType, chosen: Sequence[Expr], rest: Position) -> list[Index]:
    """The position in the operand that starts with these integers."""
    clamps = [Clamp(index.convert(INT64), size) for index, size in zip(chosen, x.shape, strict=False)]
    return [*(Index([(clamp, 1)]) for clamp in clamps), *rest]


def _gather_transpose(ct: Array, x: ArrayType, *indices: Array) -> list[Array | None]:
    return [scattering.scatter(views.full(x, 0), ct, range(len(indices)), indices, "add"), *[None] * len(indices)]


def _gather_batch(p: Primitive, operands: Sequence[Array], at: BatchAxes) -> tuple[Array, int]:
    (x, *indices), size = operands, batch_size(operands, at)
    if at[0] is None:
        return p(x, *(views.place_batch(index, axis, size) for index, axis in zip(indices, at[1:], strict=True))), 0
    if all(axis is None for axis in at[1:]):
        return p(views.move_axis(x, at[0], len(indices)), *indices), indices[0].ndim
    return p(views.move_axis(x, at[0], 0), *scattering.batched_indices(indices, at[1:], size)), 0


def _gather_lower(site: Site, x: Operand, *indices: Operand) -> Expr:
    rank = indices[0].type.ndim
    return x.stored_at(_indexed(x.type, [index.at(site.position[:rank]) for index in indices], site.position[rank:]))


gather_p = Primitive(
    "gather",
    infer=_gather_type,
    evaluate=_gather_value,
    jvp=linear,
    transpose=_gather_transpose,
    batch=_gather_batch,
    lower=_gather_lower,
)


def _scatter_add_type(x: ArrayType, updates: ArrayType, *indices: ArrayType) -> ArrayType:
    check_dtypes("scatter_add", [x, updates], "iufc")
    expected = _gather_type(x, *indices).shape
    if updates.shape != expected:
        raise TypeError(f"scatter_add needs updates of shape {expected} for these indices, but got {updates.shape}.")
    return ArrayType(x.shape, x.dtype, x.weak and updates.weak)


def _scatter_add_value(x: NDArray, updates: NDArray, *indices: NDArray) -> NDArray:
    result = x.copy()
    np.add.at(result, _clamped(x, indices), updates)
    return result


def _scatter_add_jvp(p: Primitive, primals: Sequence[Array], tangents: Sequence[Array | None]) -> tuple[Array, Array]:
    rule = partials(
        lambda t, *_: t,
        lambda t, _, x, updates, *indices: p(views.full(x.type, 0), t, *indices),
        *[None] * (len(primals) - 2),
    )
    result, tangent = rule(p, primals, tangents)
    return result, tangent


def _scatter_add_transpose(ct: Array, x: MaybeLinear, updates: MaybeLinear, *indices: Array) -> list[Array | None]:
    return [
        ct if isinstance(x, ArrayType) else None,
        gather_p(ct, *map(bounds.clipped, indices, ct.shape)) if isinstance(updates, ArrayType) else None,
        *[None] * len(indices),
    ]


def _scatter_add_batch(p: Primitive, operands: Sequence[Array], at: BatchAxes) -> tuple[Array, int]:
    size = batch_size(operands, at)
    x, updates = (views.place_batch(operands[n], at[n], size) for n in range(2))
    return p(x, updates, *scattering.batched_indices(operands[2:], at[2:], size)), 0


def _scatter_add_write(site: Site, x: Operand, updates: Operand, *indices: Operand) -> list[Kernel]:
    kernels = [scattering.copy_kernel(site, x)]
    if updates.type.size:
        position, rank = site.loop(updates.type.shape), indices[0].type.ndim
        target = _indexed(x.type, [index.stored_at(position[:rank]) for index in indices], position[rank:])
        update = store(site, target, updates.stored_at(position))._replace(combine="add")
        kernels.append(Kernel(loops.axes_of(position), (update,)))
    return kernels


scatter_add_p: Primitive = Primitive(
    "scatter_add",
    infer=_scatter_add_type,
    evaluate=in_float32(_scatter_add_value),
    jvp=_scatter_add_jvp,
    transpose=_scatter_add_transpose,
    batch=_scatter_add_batch,
    write=_scatter_add_write,
    updates=True,
)
