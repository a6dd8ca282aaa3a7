"""Reading and accumulating at positions that are data.

Both primitives take k integer arrays of one shape, which index the first k axes of the operand. An index that is out
of range is moved to the nearest one in range, so neither can touch memory outside the array.
"""

from collections.abc import Sequence

import numpy as np

from keel._core import loops
from keel._core.array import Array
from keel._core.dtypes import INT32, INT64, NDArray
from keel._core.loops import Clamp, Expr, Index, Kernel, Operand, Position, Site
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.assembly import store
from keel._primitives.rules import BatchAxes, MaybeLinear, batch_size, check_dtypes, linear, partials


def _gather_type(x: ArrayType, *indices: ArrayType) -> ArrayType:
    if not 0 < len(indices) <= x.ndim:
        raise IndexError(f"Cannot index shape {x.shape} with {len(indices)} arrays of indices.")
    if any(index.kind != "i" or index.shape != indices[0].shape for index in indices):
        raise TypeError(f"Indices must be signed integers of one shape, but got {', '.join(map(str, indices))}.")
    if 0 in x.shape[: len(indices)] and indices[0].size:
        raise IndexError(f"Cannot take elements from an empty axis of shape {x.shape}.")
    return x.with_shape(indices[0].shape + x.shape[len(indices) :])


def _clamped(x: NDArray, indices: Sequence[NDArray]) -> tuple[NDArray, ...]:
    return tuple(np.clip(index.astype(INT64), 0, size - 1) for index, size in zip(indices, x.shape, strict=False))


def _indexed(x: ArrayType, indices: Sequence[Operand], position: Position) -> list[Index]:
    """The position in the operand for a position among the gathered elements."""
    rank = indices[0].type.ndim
    chosen = [
        Index([(Clamp(index.at(position[:rank]).convert(INT64), size), 1)])
        for index, size in zip(indices, x.shape, strict=False)
    ]
    return [*chosen, *position[rank:]]


def _batched_indices(indices: Sequence[Array], at: BatchAxes, size: int) -> list[Array]:
    """Indices with a leading batch axis, after one more that picks each example's own operand."""
    batched = [views.place_batch(index, axis, size) for index, axis in zip(indices, at, strict=True)]
    return [views.iota(INT32, batched[0].shape, 0), *batched]


def _gather_batch(p: Primitive, operands: Sequence[Array], at: BatchAxes) -> tuple[Array, int]:
    (x, *indices), size = operands, batch_size(operands, at)
    if at[0] is None:
        return p(x, *(views.place_batch(index, axis, size) for index, axis in zip(indices, at[1:], strict=True))), 0
    if all(axis is None for axis in at[1:]):
        return p(views.move_axis(x, at[0], len(indices)), *indices), indices[0].ndim
    return p(views.move_axis(x, at[0], 0), *_batched_indices(indices, at[1:], size)), 0


def _gather_lower(site: Site, x: Operand, *indices: Operand) -> Expr:
    return x.stored_at(_indexed(x.type, indices, site.position))


gather_p = Primitive(
    "gather",
    infer=_gather_type,
    evaluate=lambda x, *indices: x[_clamped(x, indices)],
    jvp=linear,
    transpose=lambda ct, x, *indices: [scatter_add_p(views.full(x, 0), ct, *indices), *[None] * len(indices)],
    batch=_gather_batch,
    lower=_gather_lower,
)


def _scatter_add_type(x: ArrayType, updates: ArrayType, *indices: ArrayType) -> ArrayType:
    check_dtypes("scatter_add", [x, updates], "iuf")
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
        gather_p(ct, *indices) if isinstance(updates, ArrayType) else None,
        *[None] * len(indices),
    ]


def _scatter_add_batch(p: Primitive, operands: Sequence[Array], at: BatchAxes) -> tuple[Array, int]:
    size = batch_size(operands, at)
    x, updates = (views.place_batch(operands[n], at[n], size) for n in range(2))
    return p(x, updates, *_batched_indices(operands[2:], at[2:], size)), 0


def _scatter_add_write(site: Site, x: Operand, updates: Operand, *indices: Operand) -> list[Kernel]:
    everywhere = site.loop(x.type.shape)
    kernels = [Kernel(loops.axes_of(everywhere), (store(site, everywhere, x.at(everywhere)),))]
    if updates.type.size:
        position = site.loop(updates.type.shape)
        update = store(site, _indexed(x.type, indices, position), updates.at(position))._replace(combine="add")
        kernels.append(Kernel(loops.axes_of(position), (update,)))
    return kernels


scatter_add_p: Primitive = Primitive(
    "scatter_add",
    infer=_scatter_add_type,
    evaluate=_scatter_add_value,
    jvp=_scatter_add_jvp,
    transpose=_scatter_add_transpose,
    batch=_scatter_add_batch,
    write=_scatter_add_write,
)
