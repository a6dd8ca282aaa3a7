"""Sorting. Every sort is stable, NaN comes last, and complex numbers go by their real and then their imaginary part."""

from collections.abc import Sequence

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.types import ArrayType, as_axis
from keel._primitives import sorting, views
from keel._primitives.assembly import concatenate_p
from keel._primitives.promotion import cast
from keel.numpy._arguments import raveled_unless_axis

__all__ = ["argpartition", "argsort", "lexsort", "partition", "sort", "sort_complex"]


def _check_options(kind: None, order: None) -> None:
    if kind is not None:
        raise TypeError("Every sort is stable, so there is no `kind` to choose. Leave it out.")
    if order is not None:
        raise TypeError("keel arrays have no fields, so there is no `order` to give. Use lexsort for several keys.")


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    kind: None = None,
    order: None = None,
    stable: bool = True,
    descending: bool = False,
) -> Array:
    _check_options(kind, order)
    x, along = raveled_unless_axis(a, axis)
    result = sorting.sort(x, along)
    return views.reverse_p(result, axes=(along,)) if descending else result


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    kind: None = None,
    order: None = None,
    stable: bool = True,
    descending: bool = False,
    dtype: DTypeLike = None,
) -> Array:
    """The positions that sort `a`. Equal elements keep their order, in a descending sort too."""
    _check_options(kind, order)
    x, along = raveled_unless_axis(a, axis)
    wanted, last = dtypes.canonical(int if dtype is None else dtype), x.shape[along] - 1
    if dtypes.kind(wanted) not in "iu" or last > dtypes.extreme(wanted, highest=True):
        raise ValueError(f"argsort needs an integer dtype that can count to {last}, but got {wanted}.")
    if not descending:
        return cast(sorting.argsort([x], along), wanted)
    backwards = sorting.argsort([views.reverse_p(x, axes=(along,))], along)
    return cast(last - views.reverse_p(backwards, axes=(along,)), wanted)


def lexsort(keys: Array | Sequence[ArrayLike], axis: int = -1) -> Array:
    """The positions that sort by the last key, then by the one before it, and so on."""
    xs = list(map(as_array, keys))
    if not xs:
        raise TypeError("lexsort needs at least one key.")
    if len({x.shape for x in xs}) > 1:
        raise ValueError(f"lexsort needs keys of one shape, but got {[x.shape for x in xs]}.")
    if not xs[0].shape:
        return views.full(ArrayType((), dtypes.default_int()), 0)
    return cast(sorting.argsort(xs[::-1], as_axis(axis, xs[0].ndim)), dtypes.default_int())


def sort_complex(a: ArrayLike) -> Array:
    """`sort`, with a complex result."""
    result = sort(a)
    return cast(result, dtypes.complex_of(result.dtype))


def _partitioned(a: ArrayLike, kth: int, axis: int) -> tuple[Array, int, int]:
    """The array, its axis, and how many elements there are up to and with the k-th."""
    x = as_array(a)
    along = as_axis(axis, x.ndim)
    if not -x.shape[along] <= kth < x.shape[along]:
        raise ValueError(f"kth={kth} is out of bounds for axis {along} of shape {x.shape}.")
    return x, along, int(kth) % x.shape[along] + 1


def partition(a: ArrayLike, kth: int, axis: int = -1) -> Array:
    """The k-th smallest element at `kth`, after none that is larger. As in JAX, the rest follow largest first."""
    x, along, count = _partitioned(a, kth, axis)
    ordered = sorting.sort(x, along)
    rest = views.reverse_p(views.slice_along(ordered, along, count, x.shape[along]), axes=(along,))
    return concatenate_p(views.slice_along(ordered, along, 0, count), rest, axis=along)


def argpartition(a: ArrayLike, kth: int, axis: int = -1) -> Array:
    """Positions that partition `a`: those of the smallest elements in order, and then the rest as they stood."""
    x, along, count = _partitioned(a, kth, axis)
    order = argsort(x, along)
    rest = sorting.sort(views.slice_along(order, along, count, x.shape[along]), along)
    return concatenate_p(views.slice_along(order, along, 0, count), rest, axis=along)
