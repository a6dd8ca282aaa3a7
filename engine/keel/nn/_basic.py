"""The simplest layers. Like all, each is called as `layer(x, key=None, training=False)`, on an example or a batch."""

import math

from keel import numpy as knp
from keel import random
from keel._core.array import Array, ArrayLike, as_array
from keel.nn import _activations, _functions, initializers
from keel.nn._arguments import drawn, drawn_bias, fraction, positive
from keel.nn._module import Module, field
from keel.nn.initializers import Initializer
from keel.random import Key

_ACTIVATIONS = {
    **{name: getattr(_functions, name) for name in ("relu", "gelu", "tanh", "sigmoid", "silu")},
    # glu halves an axis, so it is not element-wise.
    **{name: getattr(_activations, name) for name in _activations.__all__ if name != "glu"},
}


class Dense(Module):
    """x @ weight + bias. Shapes: (..., in_features) → (..., out_features).

    The weight starts uniform with variance 1 / in_features, and the bias at zero.
    """

    weight: Array
    bias: Array | None
    in_features: int = field(static=True)
    out_features: int = field(static=True)

    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        key: Key,
        use_bias: bool = True,
        weight_init: Initializer | None = None,
        bias_init: Initializer | None = None,
    ) -> None:
        self.in_features = positive(self, "in_features", in_features)
        self.out_features = positive(self, "out_features", out_features)
        self.weight = drawn(self, weight_init or initializers.lecun_uniform(), key, (in_features, out_features))
        self.bias = drawn_bias(self, bias_init, key, out_features) if use_bias else None

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        if knp.shape(x)[-1:] != (self.in_features,):
            raise ValueError(
                f"Dense needs {self.in_features} features on the last axis, but got shape {knp.shape(x)}. "
                "Make in_features the size of that axis, or put a Flatten before it."
            )
        product = knp.matmul(x, self.weight)
        return product if self.bias is None else product + self.bias


class Dropout(Module):
    """In training, zeroes each element with probability `rate`, and scales the others to keep the mean."""

    rate: float = field(static=True)

    def __post_init__(self) -> None:
        fraction(self, "rate", self.rate)

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        x = as_array(x)
        if not training or not self.rate:
            return x
        if key is None:
            raise ValueError("Dropout needs a key in training. Call the model as model(x, key=key, training=True).")
        keep = 1 - float(self.rate)
        return knp.where(random.bernoulli(key, keep, x.shape), x / keep, 0)


class Activation(Module):
    """An element-wise function of `keel.nn` by its name, such as "relu", "gelu", "tanh" or "softplus"."""

    name: str = field(static=True)

    def __post_init__(self) -> None:
        if self.name not in _ACTIVATIONS:
            raise ValueError(f"There is no activation {self.name!r}. Choose from {', '.join(_ACTIVATIONS)}.")

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        result: Array = _ACTIVATIONS[self.name](x)
        return result


class Flatten(Module):
    """Joins the last `axes` axes, those of one example, into one: 3 for images, 2 for sequences."""

    axes: int = field(static=True, default=3)

    def __post_init__(self) -> None:
        positive(self, "axes", self.axes)

    def __call__(self, x: ArrayLike, *, key: Key | None = None, training: bool = False) -> Array:
        x = as_array(x)
        if x.ndim < self.axes:
            raise ValueError(
                f"Flatten joins the last {self.axes} axes, but got shape {x.shape}. "
                "Give it the number of axes of one example, such as Flatten(2) for sequences."
            )
        return knp.reshape(x, (*x.shape[: -self.axes], math.prod(x.shape[-self.axes :])))
