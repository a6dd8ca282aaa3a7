"""Norms and condition numbers."""

import math
from collections.abc import Callable
from typing import TypeAlias

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike
from keel._core.types import ShapeLike, as_axes, other_axes
from keel._primitives import views
from keel._primitives.elementwise import convert
from keel._primitives.widening import widen
from keel.numpy.linalg._decompositions import svdvals
from keel.numpy.linalg._operands import inexact, matrices
from keel.numpy.linalg._solving import inv

__all__ = [
    "cond", "matrix_norm", "norm", "vector_norm",
]  # fmt: skip

Order: TypeAlias = float | str | None


def _of_vectors(x: Array, order: Order, axes: tuple[int, ...]) -> Array:
    if isinstance(order, str):
        raise ValueError(f"The order of a vector norm is a number, such as 2 or keel.numpy.inf, not {order!r}.")
    if order is None or order == 2:
        return keel.numpy.sqrt((x.real * x.real + x.imag * x.imag if x.kind == "c" else x * x).sum(axes))
    if order == 0:
        return convert(x != 0, dtypes.real_of(x.dtype)).sum(axes)
    if math.isinf(order):
        # No magnitude is below 0, which is the norm of nothing.
        return abs(x).min(axes) if order < 0 else abs(x).max(axes) if x.size else abs(x).sum(axes)
    return abs(x).sum(axes) if order == 1 else (abs(x) ** order).sum(axes) ** (1 / order)


def _of_matrices(x: Array, order: Order, axes: tuple[int, ...]) -> Array:
    if order in (None, "fro", "f"):
        return _of_vectors(x, 2, axes)
    x = views.transpose(x, other_axes(x.ndim, axes) + axes)
    if order == "nuc":
        return svdvals(x).sum(-1)
    if not isinstance(order, str) and order is not None and abs(order) in (1, 2, math.inf):
        sizes = svdvals(x) if abs(order) == 2 else abs(x).sum(-2 if abs(order) == 1 else -1)
        return _of_vectors(sizes, math.copysign(math.inf, order), (sizes.ndim - 1,))
    raise ValueError(f'The order of a matrix norm is "fro", "nuc", ±1, ±2 or ±inf, not {order!r}.')


def _measure(rule: Callable[..., Array], x: Array, order: Order, axes: tuple[int, ...], keepdims: bool) -> Array:
    # Squares overflow 16 bits long before their root does.
    wide = widen(x)
    result = convert(rule(wide, order, axes), dtypes.real_of(x.dtype))
    return views.reshape(result, [1 if n in axes else size for n, size in enumerate(x.shape)]) if keepdims else result


def vector_norm(x: ArrayLike, /, *, axis: ShapeLike | None = None, keepdims: bool = False, ord: Order = 2) -> Array:
    """(Σ |x|^ord)^(1 / ord) over the axes. The order 0 counts what is not zero, and ±inf takes an extreme of |x|."""
    (x,) = inexact(x)
    return _measure(_of_vectors, x, ord, as_axes(axis, x.ndim), keepdims)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Order = "fro") -> Array:
    """The largest column sum (1), row sum (inf) or singular value (2), or with a negative order the smallest.

    "fro" is the root of the sum of squares, and "nuc" the sum of the singular values.
    """
    return norm(matrices("matrix_norm", x), ord, (-2, -1), keepdims)


def norm(x: ArrayLike, ord: Order = None, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """`vector_norm` over one axis, or `matrix_norm` over two. With no order and no axis, the 2-norm of all elements."""
    (x,) = inexact(x)
    axes = as_axes(axis, x.ndim)
    if len(axes) not in (1, 2) and (ord is not None or axis is not None):
        raise ValueError(f"norm takes one axis for vectors or two for matrices, but got {axes}. Use vector_norm.")
    return _measure(_of_matrices if len(axes) == 2 else _of_vectors, x, ord, axes, keepdims)


def cond(x: ArrayLike, p: Order = None) -> Array:
    """‖x‖ · ‖x⁻¹‖ in the matrix norm of order `p`, by default 2. It is infinite for a singular matrix."""
    x = matrices("cond", x, square=p not in (None, 2, -2))
    if 0 in x.shape[-2:]:
        raise ValueError(f"An empty matrix has no condition number, but cond got shape {x.shape}.")
    if p in (None, 2, -2):
        s = svdvals(x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        ratio = matrix_norm(x, ord=p) * matrix_norm(inv(x), ord=p)
    return keel.numpy.where((ratio != ratio) & (x == x).all((-2, -1)), math.inf, ratio)
