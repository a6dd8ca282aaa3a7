"""Products of many matrices, and the array API's forms of functions that `keel.numpy` has too."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

import keel
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axis
from keel._primitives.linalg.matrices import identity_like
from keel.numpy.linalg._solving import inv

__all__ = [
    "cross", "diagonal", "matmul", "matrix_power", "matrix_transpose", "multi_dot", "outer", "tensordot", "trace",
    "vecdot",
]  # fmt: skip


def matrix_power(a: ArrayLike, n: int) -> Array:
    """a @ a @ … n times, by repeated squaring. A negative `n` takes the inverse."""
    x, power = as_array(a), operator.index(n)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise TypeError(f"matrix_power needs square matrices, of shape [..., n, n], but got shape {x.shape}.")
    if not power:
        return identity_like(x, x.shape[-1])
    result = x = inv(x) if power < 0 else x
    for bit in f"{abs(power):b}"[1:]:
        result = result @ result @ x if bit == "1" else result @ result
    return result


def multi_dot(arrays: Sequence[ArrayLike], *, precision: Any = None) -> Array:
    """The product of matrices, in the order that takes the fewest multiplications. The ends may be vectors."""
    xs = list(map(as_array, arrays))
    ranks_fit = len(xs) > 1 and all(x.ndim == 2 for x in xs[1:-1]) and {xs[0].ndim, xs[-1].ndim} <= {1, 2}
    if not ranks_fit or any(x.shape[-1] != y.shape[0] for x, y in itertools.pairwise(xs)):
        shapes = ", ".join(str(x.shape) for x in xs)
        raise ValueError(f"multi_dot needs two or more matrices, each as wide as the next is tall, but got {shapes}.")
    first, last = xs[0].shape[0] if xs[0].ndim == 2 else 1, xs[-1].shape[1] if xs[-1].ndim == 2 else 1
    sizes = [first, *(x.shape[0] for x in xs[1:]), last]

    @functools.cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The least cost of xs[start:stop], and where its last product divides it."""
        options = [
            (cheapest(start, cut)[0] + cheapest(cut, stop)[0] + sizes[start] * sizes[cut] * sizes[stop], cut)
            for cut in range(start + 1, stop)
        ]
        return min(options, default=(0, start))

    def product(start: int, stop: int) -> Array:
        _, cut = cheapest(start, stop)
        return xs[start] if cut == start else product(start, cut) @ product(cut, stop)

    return product(0, len(xs))


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    x1, x2 = as_array(x1), as_array(x2)
    if any(x.shape[as_axis(axis, x.ndim)] != 3 for x in (x1, x2)):
        raise ValueError(f"linalg.cross needs 3 elements along axis {axis}, but got shapes {x1.shape} and {x2.shape}.")
    return keel.numpy.cross(x1, x2, axis=axis)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    x1, x2 = as_array(x1), as_array(x2)
    if (x1.ndim, x2.ndim) != (1, 1):
        raise ValueError(f"linalg.outer needs two vectors, but got shapes {x1.shape} and {x2.shape}. Use .ravel().")
    return keel.numpy.outer(x1, x2)


def matmul(
    x1: ArrayLike, x2: ArrayLike, /, *, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    return keel.numpy.matmul(x1, x2, preferred_element_type=preferred_element_type)


def tensordot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    *,
    axes: int | Sequence[ShapeLike] = 2,
    precision: Any = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    return keel.numpy.tensordot(x1, x2, axes, preferred_element_type=preferred_element_type)


def vecdot(
    x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1, precision: Any = None, preferred_element_type: DTypeLike = None
) -> Array:
    return keel.numpy.vecdot(x1, x2, axis=axis, preferred_element_type=preferred_element_type)


def matrix_transpose(x: ArrayLike, /) -> Array:
    return as_array(x).mT


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """Of the last two axes, where `keel.numpy.diagonal` takes the first two. So does `trace`."""
    return keel.numpy.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> Array:
    return keel.numpy.trace(x, offset, -2, -1, dtype)
