"""Maxima and means over windows, or over all of space. Padding never counts, and nothing but padding gives 0."""

import math
from collections.abc import Callable
from typing import Any

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._primitives.widening import narrow, widen
from keel.nn._arguments import checked_input, checked_mask, name_of
from keel.nn._module import Module
from keel.nn._windows import SPACE, Padding, Sizes, Windowed
from keel.random import Key


class _Pool(Windowed):
    def __init__(self, kernel_size: Sizes = 2, *, stride: Sizes | None = None, padding: Padding = "valid") -> None:
        """The stride is `kernel_size` unless it is given."""
        super().__init__(kernel_size, kernel_size if stride is None else stride, padding)
        pairs = () if isinstance(self.padding, str) else self.padding
        if any(max(pair) >= size for pair, size in zip(pairs, self.kernel_size, strict=False)):
            raise ValueError(
                f"{name_of(self)} needs less padding than its window {self.kernel_size}, but got {padding}."
            )

    def _reduce(self, batch: Array, start: float, combine: Callable[..., Any]) -> Array:
        margins = [(0, 0), *self._margins(batch.shape[1:-1]), (0, 0)]
        y: Array = lax.reduce_window(batch, start, combine, (1, *self.kernel_size, 1), (1, *self.stride, 1), margins)
        return y

    def _real_places(self, batch: Array, mask: ArrayLike | None) -> Array:
        """How many real places each window has."""
        if mask is None:
            return self._reduce(knp.ones((1, *batch.shape[1:-1], 1), "float32"), 0, lax.add)
        real = knp.reshape(knp.not_equal(mask, 0), (*batch.shape[:-1], 1))
        return self._reduce(real.astype("float32"), 0, lax.add)

    def _max(self, x: ArrayLike, mask: ArrayLike | None) -> Array:
        batch, leading = self._batch(x, None, mask, -math.inf)
        y = self._reduce(batch, -math.inf, lax.max)
        y = y if mask is None else knp.where(self._real_places(batch, mask) > 0, y, 0)
        return knp.reshape(y, (*leading, *y.shape[1:]))

    def _mean(self, x: ArrayLike, mask: ArrayLike | None) -> Array:
        batch, leading = self._batch(x, None, mask, 0)
        whole = mask is None and not any(map(any, self._margins(batch.shape[1:-1])))
        count = math.prod(self.kernel_size) if whole else knp.maximum(self._real_places(batch, mask), 1)
        y = narrow(self._reduce(widen(batch), 0, lax.add) / count, batch)
        return knp.reshape(y, (*leading, *y.shape[1:]))


class MaxPool1D(_Pool, init=False):
    """The maximum of each window. (..., steps, features) → (..., steps', features)."""

    rank = 1

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        return self._max(x, mask)


class MaxPool2D(_Pool, init=False):
    """The maximum of each window. (..., height, width, features) → (..., height', width', features)."""

    rank = 2

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        return self._max(x, None)


class AvgPool1D(_Pool, init=False):
    """The mean of each window. (..., steps, features) → (..., steps', features)."""

    rank = 1

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        return self._mean(x, mask)


class AvgPool2D(_Pool, init=False):
    """The mean of each window. (..., height, width, features) → (..., height', width', features)."""

    rank = 2

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        return self._mean(x, None)


class GlobalAvgPool1D(Module):
    """The mean over the real steps. (..., steps, features) → (..., features)."""

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        x = checked_input(self, x, SPACE[1], None)
        if mask is None:
            return knp.mean(x, -2)
        real = checked_mask(self, mask, x.shape[:-1])[..., None]
        return narrow(knp.sum(knp.where(real, widen(x), 0), -2) / knp.maximum(knp.sum(real, -2), 1), x)


class GlobalMaxPool1D(Module):
    """The maximum over the real steps. (..., steps, features) → (..., features)."""

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        x = checked_input(self, x, SPACE[1], None)
        if mask is None:
            return knp.max(x, -2)
        real = checked_mask(self, mask, x.shape[:-1])[..., None]
        return knp.where(knp.any(real, -2), knp.max(knp.where(real, x, -math.inf), -2), 0)


class GlobalAvgPool2D(Module):
    """The mean over the image. (..., height, width, features) → (..., features)."""

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        return knp.mean(checked_input(self, x, SPACE[2], None), (-3, -2))


class GlobalMaxPool2D(Module):
    """The maximum over the image. (..., height, width, features) → (..., features)."""

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        return knp.max(checked_input(self, x, SPACE[2], None), (-3, -2))
