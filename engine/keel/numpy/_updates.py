"""`x.at[index]`, and functions that return a changed copy."""

import warnings
from collections.abc import Callable
from typing import Any, TypedDict, Unpack

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.primitive import user_line
from keel._core.types import ArrayType
from keel._primitives import bounds, views
from keel._primitives.bounds import GatherScatterMode, ModeLike
from keel._primitives.indexing import indices_along
from keel._primitives.promotion import broadcast_shapes, cast, promote, stretch
from keel._primitives.scattering import may_repeat
from keel.numpy._arguments import raveled, raveled_unless_axis
from keel.numpy._indexing import default_mode
from keel.numpy._repetition import repeated
from keel.numpy._selection import Selection, as_indices, select

__all__ = ["place", "put", "put_along_axis"]


class Options(TypedDict, total=False):
    """The keywords of every update. The two hints are accepted and not relied on."""

    indices_are_sorted: bool
    unique_indices: bool
    mode: ModeLike
    """By default an update out of range is dropped. With "clip" it goes to the nearest element."""
    wrap_negative_indices: bool
    """If false, a negative index is out of range and does not count from the end."""


def _operand(values: Any) -> ArrayLike:
    found: ArrayLike = keel.numpy.asarray(values) if isinstance(values, list | tuple) else values
    return found


def _update(x: Array, selection: Selection, mode: GatherScatterMode, values: Any, combine: str) -> Array:
    """The result has the type of `x`, whatever that of the values."""
    values = _operand(values)
    given = type_of(values)
    dtype = dtypes.promote((x.dtype, False), (given.dtype, given.weak))[0]
    if dtype != x.dtype:
        warnings.warn(
            f"{user_line()}: an array of {x.dtype} cannot hold every value of {given.dtype}, so this update may lose "
            "digits. Convert the array or the values with .astype.",
            FutureWarning,
            stacklevel=4,
        )
    if dtype == x.dtype or combine == "set":
        if x.kind == "b":
            combine = {"add": "max", "mul": "min"}.get(combine, combine)
        updates = values if isinstance(values, Array) and values.dtype == x.dtype else cast(values, x.dtype)
        return selection.write(x, updates, combine, mode)
    return cast(selection.write(cast(x, dtype), cast(values, dtype), combine, mode), x.dtype, weak=x.weak_type)


class Indexer:
    """`x.at`. Indexing it gives the elements whose methods read them, or return a copy of `x` with them changed."""

    __slots__ = ("_array",)

    def __init__(self, array: Array) -> None:
        self._array = array

    def __getitem__(self, index: Any) -> "Elements":
        return Elements(self._array, index)

    def __repr__(self) -> str:
        return f"{self._array!r}.at"


class Elements:
    """`x.at[index]`. Where an index repeats, every update of it applies, and of those that set it the last wins."""

    __slots__ = ("_array", "_index")

    def __init__(self, array: Array, index: Any) -> None:
        self._array, self._index = array, index

    def __repr__(self) -> str:
        return f"{self._array!r}.at[{self._index!r}]"

    def _selected(
        self,
        *,
        indices_are_sorted: bool = False,
        unique_indices: bool = False,
        mode: ModeLike = None,
        wrap_negative_indices: bool = True,
    ) -> tuple[Selection, GatherScatterMode]:
        return select(self._array.shape, self._index, from_end=wrap_negative_indices), GatherScatterMode.from_any(mode)

    def _combined(self, values: Any, combine: str, options: Options) -> Array:
        return _update(self._array, *self._selected(**options), values, combine)

    def get(self, *, fill_value: ArrayLike | None = None, **options: Unpack[Options]) -> Array:
        """`x[index]`. With mode="fill", an index out of range gives `fill_value`, by default NaN."""
        selection, mode = self._selected(**options)
        clips = options.get("mode") is None or mode is bounds.PROMISE_IN_BOUNDS
        return selection.read(self._array, default_mode(selection) if clips else mode, fill_value)

    def set(self, values: ArrayLike, **options: Unpack[Options]) -> Array:
        return self._combined(values, "set", options)

    def add(self, values: ArrayLike, **options: Unpack[Options]) -> Array:
        return self._combined(values, "add", options)

    def subtract(self, values: ArrayLike, **options: Unpack[Options]) -> Array:
        # In the common dtype, since negating an unsigned integer wraps round at its own width.
        found = type_of(values := _operand(values))
        dtype = dtypes.promote((self._array.dtype, False), (found.dtype, found.weak))[0]
        return self._combined(-cast(values, dtype), "add", options)

    def multiply(self, values: ArrayLike, **options: Unpack[Options]) -> Array:
        return self._combined(values, "mul", options)

    mul = multiply

    def min(self, values: ArrayLike, **options: Unpack[Options]) -> Array:
        return self._combined(values, "min", options)

    def max(self, values: ArrayLike, **options: Unpack[Options]) -> Array:
        return self._combined(values, "max", options)

    def _by_product(self, function: Callable[[Array, Array], Array], x: Array, values: Any, options: Options) -> Array:
        """Dividing by several values in turn, or raising to them, is doing so once with their product."""
        selection, mode = self._selected(**options)
        factors = _update(views.full(x.type, 1), selection, mode, values, "mul")
        if not x.size:
            return x
        # What is dropped reads as 1, so that it puts no NaN into a derivative.
        old, products = (
            selection.read(y, mode if mode is bounds.CLIP else bounds.FILL_OR_DROP, 1) for y in (x, factors)
        )
        return selection.write(x, cast(function(old, products), x.dtype), "set", mode)

    def divide(self, values: ArrayLike, **options: Unpack[Options]) -> Array:
        """As with `/`, an array of integers becomes one of floats."""
        return self._by_product(keel.numpy.divide, promote(self._array, inexact=True)[0], values, options)

    def power(self, values: ArrayLike, **options: Unpack[Options]) -> Array:
        return self._by_product(keel.numpy.power, self._array, values, options)

    def apply(self, func: Callable[[Array], ArrayLike], **options: Unpack[Options]) -> Array:
        """Pass each element through a function of one scalar, as often as its index occurs."""
        x, (selection, mode) = self._array, self._selected(**options)
        if not x.size or 0 in selection.shape:
            return x

        def applied(values: Array) -> Array:
            return views.reshape(cast(keel.vmap(func)(raveled(values)), x.dtype), values.shape)

        values = cast(selection.read(x, bounds.CLIP), x.dtype)
        if not may_repeat(selection.indices):
            return selection.write(x, applied(values), "set", mode)
        zeros = views.full(ArrayType(x.shape, dtypes.INT32), 0)
        counts = selection.read(selection.write(zeros, cast(1, dtypes.INT32), "add", mode), bounds.CLIP)
        return selection.write(x, repeated(applied, values, counts), "set", mode)


def _not_in_place(name: str, inplace: bool) -> None:
    if inplace:
        raise ValueError(f"keel arrays are immutable, so {name} needs inplace=False. It then returns a changed copy.")


def _cycled(values: Array, positions: Array) -> Array:
    return values[positions % values.size]


def put(a: ArrayLike, ind: ArrayLike, v: ArrayLike, mode: str | None = None, *, inplace: bool = True) -> Array:
    """A copy of `a` with `v`, repeated as needed, at the flat positions `ind`. They are clipped, or wrapped."""
    _not_in_place("put", inplace)
    if mode not in (None, "clip", "wrap"):
        raise ValueError(f"mode must be None, 'clip' or 'wrap', not {mode!r}.")
    x, indices, values = as_array(a), raveled(as_indices(ind)), raveled(v)
    if not (x.size and indices.size and values.size):
        return x
    indices = (bounds.modulo if mode == "wrap" else bounds.clipped)(indices, x.size)
    values = _cycled(values, keel.numpy.arange(indices.size))
    return views.reshape(raveled(x).at[indices].set(values), x.shape)


def put_along_axis(
    arr: ArrayLike,
    indices: ArrayLike,
    values: ArrayLike,
    axis: int | None,
    inplace: bool = True,
    *,
    mode: ModeLike = None,
) -> Array:
    """A copy of `arr` with `values` where `take_along_axis` would read."""
    _not_in_place("put_along_axis", inplace)
    (x, along), given = raveled_unless_axis(arr, axis), as_indices(indices)
    if given.ndim != x.ndim:
        raise ValueError(f"put_along_axis needs indices of the array's rank, but got {given.shape} for {x.shape}.")
    shape = broadcast_shapes(given.shape, (*x.shape[:along], 1, *x.shape[along + 1 :]))
    index = [
        at if n == along or x.shape[n] != 1 else 0 for n, at in enumerate(indices_along(stretch(given, shape), along))
    ]
    return views.reshape(x.at[tuple(index)].set(values, mode=mode), type_of(arr).shape)


def place(arr: ArrayLike, mask: ArrayLike, vals: ArrayLike, *, inplace: bool = True) -> Array:
    """A copy of `arr` with `vals`, in order and repeated as needed, where the mask holds."""
    _not_in_place("place", inplace)
    x, chosen, values = as_array(arr), raveled(cast(mask, dtypes.BOOL)), raveled(vals)
    if chosen.size != x.size:
        raise ValueError(f"place needs a mask with the array's {x.size} elements, but got {chosen.size}.")
    if not values.size:
        raise ValueError("place needs at least one value to place.")
    placed = cast(_cycled(values, chosen.cumsum() - 1), x.dtype, weak=x.weak_type)
    return views.reshape(keel.numpy.where(chosen, placed, raveled(x)), x.shape)
