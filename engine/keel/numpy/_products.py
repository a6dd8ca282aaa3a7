"""Products of vectors, matrices and stacks of them."""

from collections.abc import Sequence

from keel._core import dtypes
from keel._core.array import Array, ArrayLike
from keel._core.types import ShapeLike, as_axes
from keel._primitives import dot as general
from keel._primitives.promotion import broadcast_shapes, cast, promote, stretch
from keel.numpy._manipulation import ravel

__all__ = [
    "dot", "matmul", "outer", "tensordot",
]  # fmt: skip


def _contract(a: Array, b: Array, left: Sequence[int], right: Sequence[int], batch: Sequence[int] = ()) -> Array:
    if a.kind == "b":
        return _contract(cast(a, dtypes.INT32), cast(b, dtypes.INT32), left, right, batch) > 0
    return general.dot(a, b, (left, right), (batch, batch))


def dot(a: ArrayLike, b: ArrayLike) -> Array:
    """The sum over the last axis of `a` and the second last (or only) axis of `b`."""
    a, b = promote(a, b)
    return _contract(a, b, [a.ndim - 1], [max(b.ndim - 2, 0)]) if a.ndim and b.ndim else a * b


def matmul(a: ArrayLike, b: ArrayLike) -> Array:
    """`a @ b`. Axes before the last two are a stack of matrices, and are broadcast."""
    a, b = promote(a, b)
    if not a.ndim or not b.ndim:
        raise ValueError(f"matmul cannot take a scalar, but got shapes {a.shape} and {b.shape}. Use * to scale.")
    if a.ndim == 1 or b.ndim <= 2:
        return dot(a, b)
    stack = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = stretch(a, stack + a.shape[-2:]), stretch(b, stack + b.shape[-2:])
    return _contract(a, b, [len(stack) + 1], [len(stack)], range(len(stack)))


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[ShapeLike] = 2) -> Array:
    """The sum over the last `axes` axes of `a` and the first of `b`, or over a pair of lists of axes."""
    a, b = promote(a, b)
    left, right = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    return _contract(a, b, as_axes(left, a.ndim), as_axes(right, b.ndim))


def outer(a: ArrayLike, b: ArrayLike) -> Array:
    return ravel(a)[:, None] * ravel(b)
