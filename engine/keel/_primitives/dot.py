"""The general matrix product. Its result has the batch axes, then the left operand's free axes, then the right's."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from keel._core import loops
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.loops import Const, Kernel, Load, Operand, Product, Site, Step
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape, other_axes
from keel._primitives import views
from keel._primitives.assembly import store
from keel._primitives.rules import (
    BatchAxes,
    check_axes,
    check_dtypes,
    has_complex,
    in_float32,
    one_factor,
    partials,
    skip,
)
from keel._primitives.views import Axes


class Side(NamedTuple):
    """The part that each axis of one operand plays."""

    batch: Axes
    free: Axes
    contract: Axes

    def sizes(self, shape: Shape) -> "Side":
        return Side(*(tuple(shape[axis] for axis in group) for group in self))

    @property
    def order(self) -> Axes:
        return self.batch + self.free + self.contract


def _sides(
    left_ndim: int, right_ndim: int, left_contract: Axes, right_contract: Axes, left_batch: Axes, right_batch: Axes
) -> tuple[Side, Side]:
    return (
        Side(left_batch, other_axes(left_ndim, left_batch + left_contract), left_contract),
        Side(right_batch, other_axes(right_ndim, right_batch + right_contract), right_contract),
    )


def dot(left: Array, right: Array, contract: Sequence[Sequence[int]], batch: Sequence[Sequence[int]]) -> Array:
    (left_contract, right_contract), (left_batch, right_batch) = map(tuple, contract), map(tuple, batch)
    return dot_p(
        left,
        right,
        left_contract=left_contract,
        right_contract=right_contract,
        left_batch=left_batch,
        right_batch=right_batch,
    )


def _dot_type(x: ArrayType, y: ArrayType, **axes: Axes) -> ArrayType:
    check_dtypes("A matrix product", [x, y], "iufc")
    left, right = _sides(x.ndim, y.ndim, **axes)
    check_axes("dot_general", left.order, x.ndim)
    check_axes("dot_general", right.order, y.ndim)
    left, right = left.sizes(x.shape), right.sizes(y.shape)
    for role, ours, theirs in [("contracted", left.contract, right.contract), ("batch", left.batch, right.batch)]:
        if ours != theirs:
            raise TypeError(
                f"Cannot multiply shapes {x.shape} and {y.shape}: "
                f"their {role} axes must have equal sizes, but have {ours} and {theirs}. "
                "Transpose or reshape one of them."
            )
    return ArrayType(left.batch + left.free + right.free, x.dtype, x.weak and y.weak)


_PLAIN = {"left_contract": (1,), "right_contract": (0,), "left_batch": (), "right_batch": ()}


@functools.lru_cache(maxsize=256)
def _as_matrices(x: Shape, y: Shape, **axes: Axes) -> tuple[Axes, Shape, Axes, Shape, Shape]:
    """The order and the shape that make a stack of matrices of each operand, and the shape of the result."""
    left, right = _sides(len(x), len(y), **axes)
    ours, theirs = left.sizes(x), right.sizes(y)
    shapes = tuple(map(math.prod, ours)), tuple(map(math.prod, theirs))
    return left.order, shapes[0], right.order, shapes[1], ours.batch + ours.free + theirs.free


def _dot_value(x: NDArray, y: NDArray, **axes: Axes) -> NDArray:
    if x.ndim == y.ndim == 2 and axes == _PLAIN:
        return x @ y
    x_order, x_shape, y_order, y_shape, shape = _as_matrices(x.shape, y.shape, **axes)
    product: NDArray = x.transpose(x_order).reshape(x_shape) @ y.transpose(y_order).reshape(y_shape).swapaxes(1, 2)
    return product.reshape(shape)


def _dot_transpose(ct: Array, x: Any, y: Any, **axes: Axes) -> list[Array | None]:
    left, right = _sides(x.ndim, y.ndim, **axes)
    batch = range(len(left.batch))
    rows = range(batch.stop, batch.stop + len(left.free))
    columns = range(rows.stop, ct.ndim)

    def paired(mine: Side, other: Side) -> Axes:
        """My contracted axes, in the order in which their partners stand in the other operand."""
        return tuple(mine.contract[n] for n in views.inverse(other.contract))

    # The operands are ordered so that x @ y needs no transposition of either cotangent.
    if isinstance(x, ArrayType):
        share = dot(ct, y, (columns, right.free), (batch, right.batch))
        return [views.transpose(share, views.inverse(left.batch + left.free + paired(left, right))), None]
    share = dot(x, ct, (left.free, rows), (left.batch, batch))
    return [None, views.transpose(share, views.inverse(right.batch + paired(right, left) + right.free))]


def _dot_batch(_: Primitive, operands: Sequence[Array], at: BatchAxes, **axes: Axes) -> tuple[Array, int]:
    (x, y), (x_axis, y_axis) = operands, at
    left, right = _sides(x.ndim - (x_axis is not None), y.ndim - (y_axis is not None), **axes)
    contract = skip(left.contract, x_axis), skip(right.contract, y_axis)
    batch = skip(left.batch, x_axis), skip(right.batch, y_axis)
    if x_axis is not None and y_axis is not None:
        return dot(x, y, contract, ((x_axis, *batch[0]), (y_axis, *batch[1]))), 0
    # Mapped on one side only, the new axis is one more free axis, and the product stays a single large one.
    if x_axis is not None:
        before = sum(axis < x_axis for axis in left.free)
    else:
        assert y_axis is not None
        before = len(left.free) + sum(axis < y_axis for axis in right.free)
    return dot(x, y, contract, batch), len(left.batch) + before


def _dot_write(site: Site, x: Operand, y: Operand, **axes: Axes) -> list[Step]:
    left, right = _sides(x.type.ndim, y.type.ndim, **axes)
    position = site.loop(site.type.shape)
    if not x.type.size:
        return [Kernel(loops.axes_of(position), (store(site, position, Const(0, x.type.dtype)),))]
    first, second = len(left.batch), len(left.batch) + len(left.free)
    batch, rows, columns = position[:first], position[first:second], position[second:]
    inner = site.loop(left.sizes(x.type.shape).contract)
    product = Product(
        loops.axes_of(batch),
        loops.axes_of(rows),
        loops.axes_of(columns),
        loops.axes_of(inner),
        x.stored_at([(batch + rows + inner)[n] for n in views.inverse(left.order)]),
        y.stored_at([(batch + columns + inner)[n] for n in views.inverse(right.order)]),
        Load(site.buffer, loops.flatten(position, site.type.shape)),
    )
    return [product]


dot_p: Primitive = Primitive(
    "dot_general",
    infer=_dot_type,
    evaluate=in_float32(_dot_value),
    jvp=partials(lambda t, _, x, y, **axes: dot_p(t, y, **axes), lambda t, _, x, y, **axes: dot_p(x, t, **axes)),
    transpose=_dot_transpose,
    is_linear=one_factor,
    batch=_dot_batch,
    write=_dot_write,
    on_host=has_complex,
)
