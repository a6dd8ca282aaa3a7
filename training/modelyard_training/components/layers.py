"""The layers that a network can be built from."""

from typing import Literal

from pydantic import Field

from keel import nn
from keel.random import KeyArray
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import Params

Shape = tuple[int, ...]


class DenseParams(Params):
    units: int = Field(64, ge=1, le=65_536, title="Units", description="How many values the layer gives.")


@layer("Dense")
def dense(params: DenseParams, shape: Shape, key: KeyArray) -> nn.Module:
    """Connects every input to every unit: y = xW + b."""
    return nn.Dense(shape[-1], params.units, key=key)


class ActivationParams(Params):
    function: Literal["relu", "gelu", "tanh", "sigmoid", "silu"] = Field(
        "relu", title="Function", description="The function that is applied to each value."
    )


@layer("Activation")
def activation(params: ActivationParams, shape: Shape, key: KeyArray) -> nn.Module:
    """Bends each value. Without one between them, two Dense layers can learn no more than one."""
    return nn.Activation(params.function)


class DropoutParams(Params):
    rate: float = Field(0.1, ge=0, le=0.95, title="Rate", description="The share of the values to drop.")


@layer("Dropout")
def dropout(params: DropoutParams, shape: Shape, key: KeyArray) -> nn.Module:
    """Zeroes values at random during training, which curbs overfitting. It does nothing in prediction."""
    return nn.Dropout(params.rate)
