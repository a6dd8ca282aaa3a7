"""Starting values for weights, under the names of `jax.nn.initializers`. Each is called as (key, shape, dtype)."""

import math
from collections.abc import Sequence
from typing import Protocol

from keel import numpy as knp
from keel import random
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axes
from keel.random import Key

__all__ = [
    "Initializer", "constant", "glorot_normal", "glorot_uniform", "he_normal", "he_uniform", "lecun_normal",
    "lecun_uniform", "normal", "ones", "uniform", "variance_scaling", "zeros",
]  # fmt: skip

# The standard deviation of a standard normal distribution that is cut off at ±2.
_TRUNCATED_STD = math.sqrt(1 - 4 * math.exp(-2) / math.sqrt(2 * math.pi) / math.erf(math.sqrt(2)))


class Initializer(Protocol):
    def __call__(self, key: Key, shape: Sequence[int], dtype: DTypeLike = None) -> Array: ...


def zeros(key: Key, shape: Sequence[int], dtype: DTypeLike = None) -> Array:
    return knp.zeros(shape, dtype)


def ones(key: Key, shape: Sequence[int], dtype: DTypeLike = None) -> Array:
    return knp.ones(shape, dtype)


def constant(value: ArrayLike, dtype: DTypeLike = None) -> Initializer:
    return lambda key, shape, dtype=dtype: knp.full(shape, value, float if dtype is None else dtype)


def uniform(scale: float = 0.01, dtype: DTypeLike = None) -> Initializer:
    """Spread evenly over [0, scale)."""
    return lambda key, shape, dtype=dtype: random.uniform(key, shape, dtype) * scale


def normal(stddev: float = 0.01, dtype: DTypeLike = None) -> Initializer:
    return lambda key, shape, dtype=dtype: random.normal(key, shape, dtype) * stddev


def variance_scaling(
    scale: float,
    mode: str,
    distribution: str,
    in_axis: ShapeLike = -2,
    out_axis: ShapeLike = -1,
    batch_axis: ShapeLike = (),
    dtype: DTypeLike = None,
) -> Initializer:
    """Values of variance scale / n, where n counts a unit's inputs, its outputs or their mean, as `mode` says."""
    if mode not in ("fan_in", "fan_out", "fan_avg"):
        raise ValueError(f"mode must be 'fan_in', 'fan_out' or 'fan_avg', not {mode!r}.")
    if distribution not in ("truncated_normal", "normal", "uniform"):
        raise ValueError(f"distribution must be 'truncated_normal', 'normal' or 'uniform', not {distribution!r}.")

    def initialize(key: Key, shape: Sequence[int], dtype: DTypeLike = dtype) -> Array:
        if 0 in shape:
            return knp.zeros(shape, dtype)
        inputs, outputs, batch = (
            math.prod(shape[axis] for axis in as_axes(axes, len(shape))) for axes in (in_axis, out_axis, batch_axis)
        )
        window = math.prod(shape) / (inputs * outputs * batch)
        fan = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}[mode] * window
        std = math.sqrt(scale / fan)
        if distribution == "uniform":
            return random.uniform(key, shape, dtype, -1.0, 1.0) * (std * math.sqrt(3))
        if distribution == "normal":
            return random.normal(key, shape, dtype) * std
        return random.truncated_normal(key, -2, 2, shape, dtype) * (std / _TRUNCATED_STD)

    return initialize


def lecun_normal(
    in_axis: ShapeLike = -2, out_axis: ShapeLike = -1, batch_axis: ShapeLike = (), dtype: DTypeLike = None
) -> Initializer:
    return variance_scaling(1.0, "fan_in", "truncated_normal", in_axis, out_axis, batch_axis, dtype)


def lecun_uniform(
    in_axis: ShapeLike = -2, out_axis: ShapeLike = -1, batch_axis: ShapeLike = (), dtype: DTypeLike = None
) -> Initializer:
    return variance_scaling(1.0, "fan_in", "uniform", in_axis, out_axis, batch_axis, dtype)


def glorot_normal(
    in_axis: ShapeLike = -2, out_axis: ShapeLike = -1, batch_axis: ShapeLike = (), dtype: DTypeLike = None
) -> Initializer:
    return variance_scaling(1.0, "fan_avg", "truncated_normal", in_axis, out_axis, batch_axis, dtype)


def glorot_uniform(
    in_axis: ShapeLike = -2, out_axis: ShapeLike = -1, batch_axis: ShapeLike = (), dtype: DTypeLike = None
) -> Initializer:
    return variance_scaling(1.0, "fan_avg", "uniform", in_axis, out_axis, batch_axis, dtype)


def he_normal(
    in_axis: ShapeLike = -2, out_axis: ShapeLike = -1, batch_axis: ShapeLike = (), dtype: DTypeLike = None
) -> Initializer:
    return variance_scaling(2.0, "fan_in", "truncated_normal", in_axis, out_axis, batch_axis, dtype)


def he_uniform(
    in_axis: ShapeLike = -2, out_axis: ShapeLike = -1, batch_axis: ShapeLike = (), dtype: DTypeLike = None
) -> Initializer:
    return variance_scaling(2.0, "fan_in", "uniform", in_axis, out_axis, batch_axis, dtype)
