"""The derivatives of `scatter`. They hold where several updates meet at one element, too."""

from collections.abc import Sequence
from typing import NamedTuple

from keel._core.array import Array
from keel._core.primitive import Primitive
from keel._core.types import ArrayType, Shape
from keel._primitives import bounds, views
from keel._primitives.assembly import concatenate_p
from keel._primitives.elementwise import convert
from keel._primitives.indexing import gather, gather_p
from keel._primitives.rules import MaybeLinear, Tangents, type_of_operand
from keel._primitives.scattering import may_repeat, scatter, window_slices
from keel._primitives.slicing import select_ranges
from keel._primitives.sorting import argsort
from keel._primitives.views import Axes
from keel._primitives.widening import widened


class _Places(NamedTuple):
    """Where the updates of one scatter go. They have this shape."""

    shape: Shape
    indices: Sequence[Array]
    axes: Axes
    start: Axes
    step: Axes

    def write(self, x: Array, updates: Array, combine: str) -> Array:
        return scatter(x, updates, self.axes, self.indices, combine, start=self.start, step=self.step)

    def read(self, x: Array) -> Array:
        """The element that each update meets, or zero for one that is dropped."""
        sizes = [x.shape[axis] for axis in self.axes]
        if 0 in sizes:
            return views.full(x.type.with_shape(self.shape), 0)
        part = select_ranges(x, window_slices(x.ndim, self.shape, self.axes, self.start, self.step))
        return bounds.filled(gather(part, self.axes, self.indices), bounds.inside(self.indices, sizes), 0)

    def winners(self, shape: Shape) -> Array | None:
        """For each index, whether no later one equals it. None if there is only one."""
        sizes, block = tuple(shape[axis] for axis in self.axes), self.indices[0].type if self.indices else None
        if block is None or block.size <= 1 or 0 in sizes:
            return None
        turns = views.reshape(views.iota(bounds.index_dtype(block.size), (block.size,), 0), block.shape)
        last = scatter(views.full(turns.type.with_shape(sizes), 0), turns, range(len(sizes)), self.indices, "max")
        return gather_p(last, *self.indices) == turns


def _earlier_product(factors: Array, keys: Sequence[Array]) -> Array:
    """For each row, the product of the earlier ones with the same keys. Rows with equal keys are neighbours."""
    count = factors.shape[0]

    def from_above(x: Array, distance: int) -> Array:
        same = None
        for key in keys:
            equal = views.slice_along(key, 0, distance, count) == views.slice_along(key, 0, 0, count - distance)
            same = equal if same is None else same & equal
        ones = views.full(x.type.with_shape((distance, *x.shape[1:])), 1)
        return concatenate_p(ones, bounds.filled(views.slice_along(x, 0, 0, count - distance), same, 1), axis=0)

    product = from_above(factors, 1)
    for level in range((count - 2).bit_length()):
        product = product * from_above(product, 1 << level)
    return product


def _other_factors(updates: Array, indices: Sequence[Array]) -> Array:
    """For each update, the product of the others that share its index. Dividing by its own would fail at zeros."""
    keys = [views.reshape(index, (index.size,)) for index in indices]
    order = argsort(keys, 0)
    rows = gather_p(views.reshape(updates, (order.size, *updates.shape[indices[0].ndim :])), order)
    keys = [gather_p(key, order) for key in keys]
    later = _earlier_product(rows[::-1], [key[::-1] for key in keys])[::-1]
    others = scatter(views.full(rows.type, 0), _earlier_product(rows, keys) * later, [0], [order], "set")
    return views.reshape(others, updates.shape)


def _product_tangent(places: _Places, x: Array, updates: Array, tx: Array | None, tu: Array | None) -> Array:
    tangent = views.full(x.type, 0) if tx is None else places.write(tx, updates, "mul")
    if tu is None:
        return tangent
    slope = places.read(x) * _other_factors(updates, places.indices) if may_repeat(places.indices) else places.read(x)
    return places.write(tangent, tu * slope, "add")


def _extreme_tangent(places: _Places, result: Array, primals: Sequence[Array], tangents: Sequence[Array]) -> Array:
    """Ties share the derivative equally. A NaN is the extreme wherever it takes part."""
    dtype = widened(result.dtype)
    ties = [(x == best) | (x != x) for x, best in zip(primals, (result, places.read(result)), strict=True)]
    old, new = (bounds.filled(convert(t, dtype), tie, 0) for t, tie in zip(tangents, ties, strict=True))
    count = places.write(convert(ties[0], dtype), convert(ties[1], dtype), "add")
    return convert(places.write(old, new, "add") / count, result.dtype, weak=result.weak_type)


def jvp(
    p: Primitive, primals: Sequence[Array], tangents: Tangents, *, combine: str, **where: Axes
) -> tuple[Array, Array | None]:
    (x, updates, *indices), (tx, tu) = primals, tangents[:2]
    result, places = p(*primals, combine=combine, **where), _Places(updates.shape, indices, **where)
    if combine == "add" and tu is None:
        return result, tx
    if combine == "mul":
        return result, _product_tangent(places, x, updates, tx, tu)
    tx, tu = (views.full(primal.type, 0) if t is None else t for primal, t in ((x, tx), (updates, tu)))
    if combine in ("set", "add"):
        return result, places.write(tx, tu, combine)
    return result, _extreme_tangent(places, result, (x, updates), (tx, tu))


def transpose(
    ct: Array, x: MaybeLinear, updates: MaybeLinear, *indices: Array, combine: str, **where: Axes
) -> list[Array | None]:
    places = _Places(type_of_operand(updates).shape, indices, **where)
    shares: list[Array | None] = [None] * (2 + len(indices))
    if combine == "mul" and isinstance(updates, Array):
        shares[0] = places.write(ct, updates, "mul")
        return shares
    if combine not in ("set", "add"):
        raise TypeError(f"A derivative applies an update by {combine} to a tangent, but that is not linear.")
    if isinstance(x, ArrayType):
        shares[0] = ct if combine == "add" else places.write(ct, views.full(ct.type.with_shape(places.shape), 0), "set")
    if isinstance(updates, ArrayType):
        shares[1] = bounds.filled(places.read(ct), places.winners(ct.shape) if combine == "set" else None, 0)
    return shares
