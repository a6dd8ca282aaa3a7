"""Running totals along an axis. With `reverse`, they run from its end."""

from collections.abc import Callable
from typing import Any

import keel
from keel._core.array import Array, ArrayLike, as_array
from keel._core.primitive import Primitive
from keel._core.pytree import tree_flatten
from keel._core.types import as_axis
from keel._primitives import cumulative, views

__all__ = ["associative_scan", "cumlogsumexp", "cummax", "cummin", "cumprod", "cumsum"]


def _flipped(x: Array, axis: int, reverse: bool) -> Array:
    return views.reverse_p(x, axes=(axis,)) if reverse else x


def _running(primitive: Primitive, operand: ArrayLike, axis: int, reverse: bool, on_complex: str = "") -> Array:
    """`on_complex` names the function of `keel.numpy` to run with, if the primitive takes real numbers only."""
    x = as_array(operand)
    if on_complex and x.kind == "c":
        totals: Array = associative_scan(getattr(keel.numpy, on_complex), x, reverse, axis)
        return totals
    along = as_axis(axis, x.ndim)
    return _flipped(primitive(_flipped(x, along, reverse), axis=along), along, reverse)


def cumsum(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    return _running(cumulative.cumsum_p, operand, axis, reverse)


def cumprod(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    return _running(cumulative.cumprod_p, operand, axis, reverse)


def cummax(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    return _running(cumulative.cummax_p, operand, axis, reverse, "maximum")


def cummin(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    return _running(cumulative.cummin_p, operand, axis, reverse, "minimum")


def cumlogsumexp(operand: ArrayLike, axis: int = 0, reverse: bool = False) -> Array:
    """log(cumsum(exp(operand))), without overflow."""
    return _running(cumulative.cumlogsumexp_p, operand, axis, reverse, "logaddexp")


def associative_scan(fn: Callable[[Any, Any], Any], elems: Any, reverse: bool = False, axis: int = 0) -> Any:
    """[e₀, fn(e₀, e₁), fn(fn(e₀, e₁), e₂), …] along an axis of each array in a pytree.

    `fn` must be associative. It is called O(log n) times, on many elements at once, which lie along `axis`.
    """
    if not callable(fn):
        raise TypeError(f"associative_scan needs a function, but got a {type(fn).__name__}.")
    leaves, tree = tree_flatten(elems)
    if not leaves:
        return elems
    xs = list(map(as_array, leaves))
    along = as_axis(axis, xs[0].ndim)
    if len({x.shape[along : along + 1] for x in xs}) > 1:
        shapes = ", ".join(str(x.shape) for x in xs)
        raise ValueError(f"associative_scan needs arrays of one size along axis {along}, but got {shapes}.")

    def combine(earlier: list[Array], later: list[Array]) -> list[Array]:
        results, found = tree_flatten(fn(tree.unflatten(earlier), tree.unflatten(later)))
        combined = list(map(as_array, results))
        if found != tree or not all(y.type.matches(x.type) for x, y in zip(later, combined, strict=True)):
            given, got = (", ".join(str(x.type) for x in arrays) for arrays in (later, combined))
            raise TypeError(
                f"associative_scan's function must return what it takes: {tree} of {given}, not {found} of {got}."
            )
        return combined

    scanned = cumulative.prefixes(combine, [_flipped(x, along, reverse) for x in xs], along)
    return tree.unflatten(_flipped(x, along, reverse) for x in scanned)
