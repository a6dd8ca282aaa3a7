"""Products of vectors, matrices and stacks of them."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DType, DTypeLike
from keel._core.types import as_axes
from keel._primitives import views
from keel._primitives.complexes import conjugate
from keel._primitives.promotion import broadcast_shapes, cast, promote, stretch
from keel.lax._products import PrecisionLike, contract, factors
from keel.numpy._arguments import no_out
from keel.numpy._manipulation import expand_dims, moveaxis, ravel, stack

__all__ = [
    "cross", "dot", "inner", "kron", "matmul", "matvec", "outer", "tensordot", "vdot", "vecdot", "vecmat",
]  # fmt: skip


def _summed_or_scaled(a: Array, b: Array, axis: int, dtype: DType | None) -> Array:
    """The sum over the last axis of `a` and `axis` of `b`. A scalar just multiplies."""
    if a.ndim and b.ndim:
        return contract(a, b, ([a.ndim - 1], [axis]), dtype=dtype)
    return a * b if dtype is None else cast(a * b, dtype)


def _stacked(name: str, a: Array, b: Array, ranks: tuple[int, int], dtype: DType | None = None) -> Array:
    """The products of two stacks, which are broadcast, of vectors (rank 1) or matrices (rank 2)."""
    if a.ndim < ranks[0] or b.ndim < ranks[1]:
        raise ValueError(f"{name} needs at least {ranks[0]} and {ranks[1]} axes, but got {a.shape} and {b.shape}.")
    if b.ndim == ranks[1]:
        return _summed_or_scaled(a, b, 0, dtype)
    shared = broadcast_shapes(a.shape[: -ranks[0]], b.shape[: -ranks[1]])
    a, b = stretch(a, shared + a.shape[-ranks[0] :]), stretch(b, shared + b.shape[-ranks[1] :])
    batch = range(len(shared))
    return contract(a, b, ([a.ndim - 1], [len(shared)]), (batch, batch), dtype)


def dot(
    a: ArrayLike, b: ArrayLike, *, precision: PrecisionLike = None, preferred_element_type: DTypeLike = None
) -> Array:
    """The sum over the last axis of `a` and the second last (or only) axis of `b`."""
    (a, b), dtype = factors((a, b), precision, preferred_element_type)
    return _summed_or_scaled(a, b, max(b.ndim - 2, 0), dtype)


def inner(
    a: ArrayLike, b: ArrayLike, *, precision: PrecisionLike = None, preferred_element_type: DTypeLike = None
) -> Array:
    """The sum over the last axis of each."""
    (a, b), dtype = factors((a, b), precision, preferred_element_type)
    return _summed_or_scaled(a, b, b.ndim - 1, dtype)


def vdot(
    a: ArrayLike, b: ArrayLike, *, precision: PrecisionLike = None, preferred_element_type: DTypeLike = None
) -> Array:
    """Σ conj(aᵢ) bᵢ over all elements."""
    (a, b), dtype = factors((a, b), precision, preferred_element_type)
    return _summed_or_scaled(conjugate(ravel(a)), ravel(b), 0, dtype)


def matmul(
    a: ArrayLike, b: ArrayLike, *, precision: PrecisionLike = None, preferred_element_type: DTypeLike = None
) -> Array:
    """`a @ b`. Axes before the last two are a stack of matrices, and are broadcast."""
    (a, b), dtype = factors((a, b), precision, preferred_element_type)
    if not a.ndim or not b.ndim:
        raise ValueError(f"matmul cannot take a scalar, but got shapes {a.shape} and {b.shape}. Use * to scale.")
    if a.ndim == 1 or b.ndim <= 2:
        return _summed_or_scaled(a, b, max(b.ndim - 2, 0), dtype)
    return _stacked("matmul", a, b, (2, 2), dtype)


def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    *,
    axis: int = -1,
    precision: PrecisionLike = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """Σ conj(x1ᵢ) x2ᵢ along `axis`. The other axes are broadcast."""
    (a, b), dtype = factors((x1, x2), precision, preferred_element_type)
    return _stacked("vecdot", conjugate(moveaxis(a, axis, -1)), moveaxis(b, axis, -1), (1, 1), dtype)


def matvec(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Matrices (..., m, n) times vectors (..., n)."""
    a, b = promote(x1, x2)
    if a.ndim == 2 and b.ndim:
        return _summed_or_scaled(b, a, 1, None)
    return _stacked("matvec", a, b, (2, 1))


def vecmat(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The conjugates of vectors (..., m) times matrices (..., m, n)."""
    a, b = promote(x1, x2)
    return _stacked("vecmat", conjugate(a), b, (1, 2))


def tensordot(
    a: ArrayLike,
    b: ArrayLike,
    axes: int | Sequence[Any] = 2,
    *,
    precision: PrecisionLike = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The sum over the last `axes` axes of `a` and the first of `b`, or over a pair of lists of axes."""
    (a, b), dtype = factors((a, b), precision, preferred_element_type)
    if isinstance(axes, int | np.integer):
        if not 0 <= axes <= min(a.ndim, b.ndim):
            raise TypeError(f"tensordot cannot sum over {axes} axes of shapes {a.shape} and {b.shape}.")
        axes = range(-axes, 0), range(axes)
    if len(axes) != 2:
        raise TypeError(f"tensordot takes a number of axes or a pair of lists of them, but got {axes}.")
    return contract(a, b, (as_axes(axes[0], a.ndim), as_axes(axes[1], b.ndim)), dtype=dtype)


def outer(a: ArrayLike, b: ArrayLike, out: None = None) -> Array:
    no_out(out)
    return expand_dims(ravel(a), 1) * ravel(b)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block aᵢⱼ · b in the place of each element of `a`."""
    a, b = promote(a, b)
    rank = max(a.ndim, b.ndim)
    blocks, within = ((1,) * (rank - x.ndim) + x.shape for x in (a, b))
    a = views.reshape(a, [n for size in blocks for n in (size, 1)])
    b = views.reshape(b, [n for size in within for n in (1, size)])
    return views.reshape(a * b, list(map(operator.mul, blocks, within)))


def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross product. A vector of two components has z = 0, and the product of two such is its z alone."""
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = promote(moveaxis(as_array(a), axisa, -1), moveaxis(as_array(b), axisb, -1))
    if not {a.shape[-1], b.shape[-1]} <= {2, 3}:
        raise ValueError(f"cross needs vectors of 2 or 3 components, but got {a.shape[-1]} and {b.shape[-1]}.")
    u, v = ([x[..., n] if n < x.shape[-1] else cast(0, x.dtype, weak=x.weak_type) for n in range(3)] for x in (a, b))

    def component(i: int, j: int) -> Array:
        return u[i] * v[j] - u[j] * v[i]

    if a.shape[-1] == b.shape[-1] == 2:
        return component(0, 1)
    return stack([component(1, 2), component(2, 0), component(0, 1)], axisc)
