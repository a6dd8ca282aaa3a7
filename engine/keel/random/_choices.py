"""Shuffling, and choosing from a finite set."""

import math
import operator
from typing import Any

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import UINT32
from keel._core.keys import KeyArray
from keel._core.types import ShapeLike, as_axis, as_shape
from keel._primitives.promotion import promote
from keel.random._arguments import result_shape
from keel.random._keys import Key, split
from keel.random._quantiles import gumbel
from keel.random._uniform import bits, randint, unit_uniform

__all__ = ["categorical", "choice", "permutation"]


def _population(name: str, x: ArrayLike | KeyArray, axis: int) -> tuple[Array | KeyArray | None, int, int]:
    """The array to draw from (None for a range), the axis counted from the start, and its size."""
    items = x if isinstance(x, KeyArray) else as_array(x)
    if items.ndim:
        along = as_axis(axis, items.ndim)
        return items, along, items.shape[along]
    if isinstance(items, KeyArray) or items.kind not in "iu":
        raise TypeError(f"{name} takes an integer, or an array with an axis, but got one {items.dtype}.")
    return None, 0, max(operator.index(items), 0)


def _pick(items: Array | KeyArray | None, positions: Array, axis: int) -> Any:
    return positions if items is None else items[(*[slice(None)] * axis, positions)]


def _shuffled(key: Key, x: Array, axis: int) -> Array:
    """Sorts by random words, often enough that any two of n elements tie every time with a chance below 1 / n³."""
    for _ in range(math.ceil(3 * math.log(max(1, x.size)) / math.log(2**32 - 1))):
        key, part = split(key)
        x = knp.take_along_axis(x, knp.argsort(bits(part, x.shape, UINT32), axis, stable=True), axis)
    return x


def permutation(key: Key, x: ArrayLike, axis: int = 0, independent: bool = False) -> Array:
    """`x` shuffled along `axis`, or `arange(x)` for an integer. With `independent`, each row has its own order."""
    items, along, size = _population("permutation", x, axis)
    if independent and items is not None:
        return _shuffled(key, as_array(items), along)
    shuffled: Array = _pick(items, _shuffled(key, knp.arange(size), 0), along)
    return shuffled


def _check_enough(name: str, count: int, size: int) -> None:
    if count > size:
        raise ValueError(f"{name} cannot draw {count} of {size} items without replacement. Pass replace=True.")


def choice(
    key: Key,
    a: ArrayLike,
    shape: ShapeLike = (),
    replace: bool = True,
    p: ArrayLike | None = None,
    axis: int = 0,
    mode: str | None = None,
) -> Array:
    """Items of `a` along `axis`, which `shape` replaces, or of `arange(a)` for an integer. `p` gives them weights."""
    items, along, size = _population("choice", a, axis)
    shape = as_shape(shape)
    count = math.prod(shape)
    if count and not size:
        raise ValueError("choice has nothing to choose from. `a` must be a positive integer, or an array with items.")
    if not replace:
        _check_enough("choice", count, size)
    if not count:
        positions = knp.zeros(shape, int)
    elif p is None:
        positions = randint(key, shape, 0, size) if replace else permutation(key, size)[:count]
    else:
        (weights,) = promote(p, inexact=True)
        if weights.shape != (size,):
            raise ValueError(f"choice needs a weight for each of {size} items, but p has shape {weights.shape}.")
        if replace:
            totals = knp.cumsum(weights)
            positions = knp.searchsorted(totals, totals[-1] * (1 - unit_uniform(key, shape, totals.dtype)))
        else:
            positions = categorical(key, knp.log(weights), shape=(count,), replace=False, mode=mode)
    chosen: Array = _pick(items, positions.astype(int).reshape(shape), along)
    return chosen


def categorical(
    key: Key,
    logits: ArrayLike,
    axis: int = -1,
    shape: ShapeLike | None = None,
    replace: bool = True,
    mode: str | None = None,
) -> Array:
    """Positions along `axis`, with the chances softmax(logits): those of the largest logits after Gumbel noise.

    `shape` ends with the other axes of `logits`. Any axes before those hold further draws.
    """
    scores = as_array(logits)
    if scores.kind != "f":
        raise ValueError(f"categorical takes float logits, but got {scores.dtype}. Convert them with .astype.")
    along = as_axis(axis, scores.ndim)
    size, batch = scores.shape[along], scores.shape[:along] + scores.shape[along + 1 :]
    shape = result_shape("categorical", shape, batch)
    extra = len(shape) - len(batch)
    full = (*shape[: extra + along], size, *shape[extra + along :])
    if replace:
        return knp.argmax(gumbel(key, full, scores.dtype, mode) + scores, extra + along)
    count = math.prod(shape[:extra])
    _check_enough("categorical", count, size)
    noisy = gumbel(key, full[extra:], scores.dtype, mode) + scores
    return knp.moveaxis(lax.top_k(knp.moveaxis(noisy, along, -1), count)[1], -1, 0).reshape(shape)
