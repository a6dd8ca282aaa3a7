"""Starting values for weights, under the names of `jax.nn.initializers`. Each is called as (key, shape, dtype)."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

from keel import numpy as knp
from keel import random
from keel._core import dtypes
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axes, as_axis
from keel.random import Key

__all__ = [
    "Initializer", "constant", "delta_orthogonal", "glorot_normal", "glorot_uniform", "he_normal", "he_uniform",
    "kaiming_normal", "kaiming_uniform", "lecun_normal", "lecun_uniform", "normal", "ones", "orthogonal",
    "truncated_normal", "uniform", "variance_scaling", "xavier_normal", "xavier_uniform", "zeros",
]  # fmt: skip

# The standard deviation of a standard normal distribution that is cut off at ±2.
_TRUNCATED_STD = math.sqrt(1 - 4 * math.exp(-2) / math.sqrt(2 * math.pi) / math.erf(math.sqrt(2)))
# What JAX divides by for a complex normal distribution that is cut off at a modulus of 2.
_COMPLEX_TRUNCATED_STD = 0.95311164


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


def truncated_normal(
    stddev: float = 0.01, dtype: DTypeLike = None, lower: float = -2.0, upper: float = 2.0
) -> Initializer:
    """A standard normal distribution cut off at `lower` and `upper`, times `stddev`. The cut is not made up for."""
    return lambda key, shape, dtype=dtype: random.truncated_normal(key, lower, upper, shape, dtype) * stddev


def _on_a_disc(key: Key, shape: Sequence[int], dtype: DTypeLike, square: Callable[[Array], Array]) -> Array:
    """Complex numbers of any angle, whose squared modulus is `square` of a uniform number."""
    radius, turn = (random.uniform(each, shape, dtypes.finfo(knp.dtype(dtype)).dtype) for each in random.split(key))
    return knp.sqrt(square(radius)) * knp.exp(2j * math.pi * turn)


def variance_scaling(
    scale: float,
    mode: str,
    distribution: str,
    in_axis: ShapeLike = -2,
    out_axis: ShapeLike = -1,
    batch_axis: ShapeLike = (),
    dtype: DTypeLike = None,
) -> Initializer:
    """Values of variance scale / n, where `mode` says if n counts a unit's inputs, its outputs or a mean of both."""
    if mode not in ("fan_in", "fan_out", "fan_avg", "fan_geo_avg"):
        raise ValueError(f"mode must be 'fan_in', 'fan_out', 'fan_avg' or 'fan_geo_avg', not {mode!r}.")
    if distribution not in ("truncated_normal", "normal", "uniform"):
        raise ValueError(f"distribution must be 'truncated_normal', 'normal' or 'uniform', not {distribution!r}.")

    def initialize(key: Key, shape: Sequence[int], dtype: DTypeLike = dtype) -> Array:
        if 0 in shape:
            return knp.zeros(shape, dtype)
        if len(shape) < 2 and in_axis == -2:
            raise ValueError(f"Weights of shape {tuple(shape)} have no axes of inputs and outputs. Pass in_axis.")
        inputs, outputs, batch = (
            math.prod(shape[axis] for axis in as_axes(axes, len(shape))) for axes in (in_axis, out_axis, batch_axis)
        )
        window = math.prod(shape) / (inputs * outputs * batch)
        means = {"fan_avg": (inputs + outputs) / 2, "fan_geo_avg": math.sqrt(inputs * outputs)}
        std = math.sqrt(scale / ({"fan_in": inputs, "fan_out": outputs, **means}[mode] * window))
        if distribution != "normal" and dtype is not None and knp.issubdtype(dtype, knp.complexfloating):
            if distribution == "uniform":
                return _on_a_disc(key, shape, dtype, lambda u: 2 * u) * std
            cut = _on_a_disc(key, shape, dtype, lambda u: -knp.log1p(u * math.expm1(-4)))
            return cut * (std / _COMPLEX_TRUNCATED_STD)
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


xavier_normal, xavier_uniform, kaiming_normal, kaiming_uniform = glorot_normal, glorot_uniform, he_normal, he_uniform


def orthogonal(scale: float = 1.0, column_axis: int = -1, dtype: DTypeLike = None) -> Initializer:
    """`scale` times a matrix with orthonormal columns, or rows if those are fewer. All other axes make up its rows."""

    def initialize(key: Key, shape: Sequence[int], dtype: DTypeLike = dtype) -> Array:
        if len(shape) < 2:
            raise ValueError(f"Orthogonal weights need at least 2 axes, but the shape is {tuple(shape)}.")
        if 0 in shape:
            return knp.zeros(shape, dtype)
        rows, axis = list(shape), as_axis(column_axis, len(shape))
        columns, wanted = rows.pop(axis), knp.result_type(float if dtype is None else dtype)
        matrix = random.orthogonal(key, math.prod(rows), (), knp.promote_types(wanted, knp.float32), columns)
        return (scale * knp.moveaxis(matrix.reshape(*rows, columns), -1, axis)).astype(wanted)

    return initialize


def delta_orthogonal(scale: float = 1.0, column_axis: int = -1, dtype: DTypeLike = None) -> Initializer:
    """A convolution's kernel (*window, inputs, outputs) that is orthogonal at its centre and 0 elsewhere."""

    def initialize(key: Key, shape: Sequence[int], dtype: DTypeLike = dtype) -> Array:
        if len(shape) not in (3, 4, 5) or shape[-2] > shape[-1]:
            raise ValueError(
                "delta_orthogonal needs a shape (*window, inputs, outputs) with 1 to 3 window axes and no more inputs "
                f"than outputs, but got {tuple(shape)}."
            )
        centre = orthogonal(scale, column_axis)(key, shape[-2:], dtype)
        kernel = knp.zeros(shape, centre.dtype)
        return kernel.at[tuple((size - 1) // 2 for size in shape[:-2])].set(centre) if kernel.size else kernel

    return initialize
