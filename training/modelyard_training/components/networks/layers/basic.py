"""Dense layers, activations and dropout."""

from typing import Annotated, Literal

from pydantic import Field

from keel import nn
from keel.random import Key
from modelyard_training.components.networks._signal import (
    MAX_UNITS,
    Mismatch,
    Signal,
    need_flat,
    need_numbers,
)
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import ADVANCED, Params

Bias = Annotated[bool, Field(title="Bias", description="Add a learnt constant to each output."), ADVANCED]
Function = Literal[
    "relu", "gelu", "tanh", "sigmoid", "silu", "leaky_relu", "elu", "selu", "celu", "mish", "relu6", "softplus",
    "soft_sign", "squareplus", "hard_sigmoid", "hard_silu", "hard_tanh", "log_sigmoid", "sparse_plus", "sparse_sigmoid",
]  # fmt: skip


class DenseParams(Params):
    units: int = Field(64, ge=1, le=MAX_UNITS, title="Units", description="How many values the layer gives.")
    each_position: bool = Field(
        False, title="At each position", description="Apply the same weights to each step or pixel, and keep those."
    )
    bias: Bias = True


@layer("Dense", "Basic", nn.Dense)
def dense(params: DenseParams, given: Signal, key: Key) -> nn.Module:
    """Connects every input to every unit: y = xW + b."""
    (need_numbers if params.each_position else need_flat)(given)
    return nn.Dense(given.features, params.units, key=key, use_bias=params.bias)


class ActivationParams(Params):
    function: Function = Field("relu", title="Function", description="The function that is applied to each value.")


@layer("Activation", "Basic", nn.Activation)
def activation(params: ActivationParams, given: Signal, key: Key) -> nn.Module:
    """Bends each value. Without one between them, two Dense layers can learn no more than one."""
    need_numbers(given)
    return nn.Activation(params.function)


class DropoutParams(Params):
    rate: float = Field(0.1, ge=0, le=0.95, title="Rate", description="The share of the values to drop.")


@layer("Dropout", "Basic", nn.Dropout)
def dropout(params: DropoutParams, given: Signal, key: Key) -> nn.Module:
    """Zeroes values at random during training, which curbs overfitting. It does nothing in prediction."""
    need_numbers(given)
    return nn.Dropout(params.rate)


class EmbeddingParams(Params):
    features: int = Field(16, ge=1, le=4096, title="Features", description="The length of each vector.")


@layer("Embedding", "Basic", nn.Embedding)
def embedding(params: EmbeddingParams, given: Signal, key: Key) -> nn.Module:
    """Learns a vector for each token or category. Later layers ignore the padding of a text."""
    if not given.vocabulary:
        raise Mismatch("tokens or codes", "Wire it straight to a Tokens or a Categories input.")
    return nn.Embedding(given.vocabulary, params.features, key=key, padding_id=0 if given.padded else None)
