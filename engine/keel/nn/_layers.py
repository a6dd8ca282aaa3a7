"""Layers. Each is called as `layer(x, key=None, training=False)`, on one example or on a batch."""

from collections.abc import Callable

from keel import numpy as knp
from keel import random
from keel._core.array import Array, ArrayLike, as_array
from keel.nn import _functions, initializers
from keel.nn._module import Module, field
from keel.random import Key

_ACTIVATIONS: dict[str, Callable[[ArrayLike], Array]] = {
    "relu": _functions.relu,
    "gelu": _functions.gelu,
    "tanh": _functions.tanh,
    "sigmoid": _functions.sigmoid,
    "silu": _functions.silu,
}


class Dense(Module):
    """x @ weight + bias. Shapes: (..., in_features) → (..., out_features).

    The weight starts uniform with variance 1 / in_features, and the bias at zero.
    """

    weight: Array
    bias: Array | None
    in_features: int = field(static=True)
    out_features: int = field(static=True)

    def __init__(self, in_features: int, out_features: int, *, key: Key, use_bias: bool = True) -> None:
        if in_features < 1 or out_features < 1:
            raise ValueError(
                f"Dense needs at least one input and one output, but got {in_features} and {out_features}."
            )
        self.in_features, self.out_features = in_features, out_features
        self.weight = initializers.lecun_uniform()(key, (in_features, out_features))
        self.bias = knp.zeros(out_features) if use_bias else None

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        if knp.shape(x)[-1:] != (self.in_features,):
            raise ValueError(f"Dense needs {self.in_features} features on the last axis, but got shape {knp.shape(x)}.")
        product = knp.matmul(x, self.weight)
        return product if self.bias is None else product + self.bias


class Dropout(Module):
    """In training, zeroes each element with probability `rate`, and scales the others to keep the mean."""

    rate: float = field(static=True)

    def __post_init__(self) -> None:
        if not 0 <= self.rate < 1:
            raise ValueError(f"Dropout needs a rate of at least 0 and below 1, but got {self.rate}.")

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        x = as_array(x)
        if not training or not self.rate:
            return x
        if key is None:
            raise ValueError("Dropout needs a key in training. Call the model as model(x, key=key, training=True).")
        keep = 1 - float(self.rate)
        return knp.where(random.bernoulli(key, keep, x.shape), x / keep, 0)


class Activation(Module):
    """An element-wise function by name: "relu", "gelu", "tanh", "sigmoid" or "silu"."""

    name: str = field(static=True)

    def __post_init__(self) -> None:
        if self.name not in _ACTIVATIONS:
            raise ValueError(f"There is no activation {self.name!r}. Choose from {', '.join(_ACTIVATIONS)}.")

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        return _ACTIVATIONS[self.name](x)
