"""Checks of the layers' arguments and inputs. Each error names the layer."""

import operator
from collections.abc import Sequence
from typing import Any

from keel import numpy as knp
from keel import random
from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import Shape
from keel._primitives.promotion import promote
from keel.nn.initializers import Initializer
from keel.random import Key


def name_of(layer: object) -> str:
    return type(layer).__name__


def positive(layer: object, name: str, value: Any) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name_of(layer)} needs a whole number as {name}, but got {value!r}.")
    if operator.index(value) < 1:
        raise ValueError(f"{name_of(layer)} needs {name} of at least 1, but got {value}.")
    return operator.index(value)


def per_axis(layer: object, name: str, value: int | Sequence[int], rank: int) -> Shape:
    values = value if isinstance(value, Sequence) else [value] * rank
    if len(values) != rank:
        raise ValueError(f"{name_of(layer)} needs one number, or {rank} in a tuple, as {name}, but got {value!r}.")
    return tuple(positive(layer, name, each) for each in values)


def fraction(layer: object, name: str, value: float) -> float:
    if not 0 <= value < 1:
        raise ValueError(f"{name_of(layer)} needs a {name} of at least 0 and below 1, but got {value}.")
    return float(value)


def drawn(layer: object, initializer: Initializer, key: Key, shape: Shape) -> Array:
    if not callable(initializer):
        raise TypeError(
            f"{name_of(layer)} needs an initialiser such as nn.initializers.he_normal(), but got {initializer!r}."
        )
    weights = initializer(key, shape)
    if getattr(weights, "shape", None) != shape:
        raise ValueError(
            f"{name_of(layer)} needs an initialiser that takes (key, shape) and gives an array of shape {shape}, such "
            f"as nn.initializers.he_normal(), but this one gave {getattr(weights, 'shape', type(weights).__name__)}."
        )
    return as_array(weights)


def drawn_bias(layer: object, initializer: Initializer | None, key: Key, size: int) -> Array:
    """Zeros by default. `key` is that of the weight."""
    return knp.zeros(size) if initializer is None else drawn(layer, initializer, random.fold_in(key, 1), (size,))


def checked_input(layer: object, x: ArrayLike, axes: Sequence[str], features: int | None, role: str = "input") -> Array:
    """`x` as floats of shape (..., *axes, features). None stands for any number of features."""
    (values,) = promote(x, inexact=True)
    if values.ndim <= len(axes) or features not in (None, values.shape[-1]):
        wanted = ", ".join(["...", *axes, "features" if features is None else str(features)])
        remedy = (
            "If there is one feature, add its axis with x[..., None]."
            if values.ndim <= len(axes) or features == 1
            else f"Put the features last, or build the layer for {values.shape[-1]} of them."
        )
        raise ValueError(f"{name_of(layer)} needs its {role} in shape ({wanted}), but got {values.shape}. {remedy}")
    return values


def checked_mask(layer: object, mask: ArrayLike, shape: Shape) -> Array:
    """A padding mask as booleans."""
    given = as_array(mask)
    if given.shape != shape:
        raise ValueError(
            f"{name_of(layer)} needs a mask of shape {shape}, true at real steps, but got {given.shape}. If an "
            "earlier layer of yours changes the steps, give it a method output_mask(x, mask)."
        )
    return given if given.kind == "b" else given != 0
