"""Layers that standardise their input. They compute in at least float32, and return the dtype of input and weights."""

import math
from collections.abc import Hashable

from keel import lax
from keel import numpy as knp
from keel._core.array import Array, ArrayLike
from keel._parallel import portions
from keel._primitives.widening import widen
from keel.nn._arguments import checked_input, checked_mask, fraction, name_of, positive
from keel.nn._module import Module, field
from keel.nn._parts import is_frozen
from keel.nn._state import update_state
from keel.random import Key


class _Norm(Module):
    """The scale starts at one and the bias at zero."""

    scale: Array | None
    bias: Array | None
    features: int = field(static=True)
    epsilon: float = field(static=True)

    def __init__(self, features: int, *, epsilon: float = 1e-5, use_scale: bool = True, use_bias: bool = True) -> None:
        if not epsilon > 0:
            raise ValueError(f"{name_of(self)} needs an epsilon above 0, such as 1e-5, but got {epsilon}.")
        self.features, self.epsilon = positive(self, "features", features), float(epsilon)
        self.scale = knp.ones(features) if use_scale else None
        self.bias = knp.zeros(features) if use_bias else None

    def _standardized(self, x: Array, axes: tuple[int, ...]) -> Array:
        centred = x - knp.mean(x, axes, keepdims=True)
        return centred * lax.rsqrt(knp.mean(centred * centred, axes, keepdims=True) + self.epsilon)

    def _scaled(self, y: Array, x: Array) -> Array:
        """y · scale + bias, rounded once."""
        scale, bias = self.scale, self.bias
        y = y if scale is None else y * scale
        y = y if bias is None else y + bias
        return y.astype(knp.result_type(x, *(weight for weight in (scale, bias) if weight is not None)))


class LayerNorm(_Norm, init=False):
    """(x − mean) / √(variance + ε) · scale + bias, over the last axis. Shapes: (..., features) → the same."""

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        x = checked_input(self, x, (), self.features)
        return self._scaled(self._standardized(widen(x), (-1,)), x)


class RMSNorm(_Norm):
    """x / √(mean(x²) + ε) · scale, over the last axis. Shapes: (..., features) → the same."""

    def __init__(self, features: int, *, epsilon: float = 1e-5, use_scale: bool = True, use_bias: bool = False) -> None:
        super().__init__(features, epsilon=epsilon, use_scale=use_scale, use_bias=use_bias)

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        x = checked_input(self, x, (), self.features)
        wide = widen(x)
        return self._scaled(wide * lax.rsqrt(knp.mean(wide * wide, -1, keepdims=True) + self.epsilon), x)


class GroupNorm(_Norm):
    """Standardises each group of neighbouring features over all places of one example.

    Shapes: (..., *space, features) → the same. `spatial_axes` counts the axes of space: 2 for images, 1 for sequences.
    """

    groups: int = field(static=True)
    spatial_axes: int = field(static=True)

    def __init__(
        self,
        groups: int,
        features: int,
        *,
        spatial_axes: int = 2,
        epsilon: float = 1e-5,
        use_scale: bool = True,
        use_bias: bool = True,
    ) -> None:
        super().__init__(features, epsilon=epsilon, use_scale=use_scale, use_bias=use_bias)
        self.groups, self.spatial_axes = positive(self, "groups", groups), spatial_axes
        if features % groups:
            raise ValueError(f"GroupNorm cannot divide {features} features into {groups} groups. Choose a divisor.")
        if spatial_axes < 0:
            raise ValueError(f"GroupNorm needs spatial_axes of at least 0, but got {spatial_axes}.")

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        x = checked_input(self, x, ["space"] * self.spatial_axes, self.features)
        grouped = widen(x).reshape(*x.shape[:-1], self.groups, self.features // self.groups)
        axes = (*range(-2 - self.spatial_axes, -2), -1)
        return self._scaled(self._standardized(grouped, axes).reshape(x.shape), x)


class BatchNorm(_Norm):
    """(x − mean) / √(variance + ε) · scale + bias, for each feature. Shapes: (..., features) → the same.

    Training uses the statistics of the batch, over all other axes and over the mapped axis `axis_name`. Under
    `nn.apply`, it also moves the running ones, which inference uses: running = momentum · running + (1 − momentum) ·
    batch. The variance is the biased one. Places where `mask`, of shape x.shape[:k], is false do not count. When
    `fit` shares a batch among devices, the statistics are those of the whole batch.
    """

    mean: Array = field(trainable=False)
    variance: Array = field(trainable=False)
    momentum: float = field(static=True)
    axis_name: Hashable = field(static=True)

    def __init__(
        self,
        features: int,
        *,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        use_scale: bool = True,
        use_bias: bool = True,
        axis_name: Hashable = None,
    ) -> None:
        super().__init__(features, epsilon=epsilon, use_scale=use_scale, use_bias=use_bias)
        self.momentum, self.axis_name = fraction(self, "momentum", momentum), axis_name
        self.mean, self.variance = knp.zeros(features), knp.ones(features)

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        x = checked_input(self, x, (), self.features)
        wide = widen(x)
        learns = training and not is_frozen(self) and not portions.is_examined()
        mean, variance = self._learn(wide, mask) if learns else (self.mean, self.variance)
        return self._scaled((wide - mean) * lax.rsqrt(variance + self.epsilon), x)

    def _learn(self, x: Array, mask: ArrayLike | None) -> tuple[Array, Array]:
        if x.ndim == 1 and self.axis_name is None:
            raise ValueError(
                f"BatchNorm needs a batch in training, but got one example of shape {x.shape}. Call the model on the "
                "whole batch, or give this layer the axis_name of your vmap."
            )
        real = None
        if mask is not None:
            rank = min(knp.ndim(mask), x.ndim - 1)
            real = knp.expand_dims(checked_mask(self, mask, x.shape[:rank]), tuple(range(rank, x.ndim)))
        mapped = () if self.axis_name is None else (lax.axis_size(self.axis_name),)
        spot = portions.locate((*mapped, *x.shape))
        if spot is not None and (unpadded := spot.real()) is not None:
            if mapped:
                unpadded = unpadded[lax.axis_index(self.axis_name) if spot.axis == 0 else 0]
            real = unpadded if real is None else real & unpadded

        def across(values: Array) -> Array:
            return values if self.axis_name is None else lax.psum(values, self.axis_name)

        def total(values: Array) -> Array:
            return across(knp.sum(values if real is None else knp.where(real, values, 0), tuple(range(x.ndim - 1))))

        places = knp.asarray(math.prod(x.shape[:-1]), x.dtype)
        count = across(places) if real is None else total(knp.ones((*x.shape[:-1], 1), x.dtype))
        mean = total(x) / knp.maximum(count, 1)
        variance = total(knp.square(x - mean)) / knp.maximum(count, 1)
        if spot is not None:
            count, mean, variance = _pooled(count, mean, variance, spot.portion.axis_name)
        rate = knp.where(count > 0, 1 - self.momentum, 0)
        update_state(
            self,
            lambda old: old.replace(
                mean=old.mean + rate * (mean - old.mean), variance=old.variance + rate * (variance - old.variance)
            ),
        )
        return mean, variance


def _pooled(count: Array, mean: Array, variance: Array, axis_name: Hashable) -> tuple[Array, Array, Array]:
    """The statistics of all devices' rows. It takes one collective, and unlike sums of squares cancels no digits."""
    counts, means, variances = lax.all_gather(
        knp.stack([knp.broadcast_to(count, mean.shape), mean, variance]), axis_name, axis=1
    )
    count = counts.sum(0)
    shares = counts / knp.maximum(count, 1)
    mean = (shares * means).sum(0)
    return count, mean, (shares * (variances + knp.square(means - mean))).sum(0)
