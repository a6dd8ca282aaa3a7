"""Convolutions over sequences and images."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from keel import nn
from keel.random import Key
from modelyard_training.components.networks._signal import (
    Signal,
    fitting,
    need_divisor,
    need_image,
    need_sequence,
)
from modelyard_training.components.networks.layers.basic import Bias
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import ADVANCED, Params

Filters = Annotated[int, Field(ge=1, le=4096, title="Filters", description="How many channels the layer gives.")]
Window = Annotated[int, Field(ge=1, le=256, title="Window", description="The window's size along each axis.")]
Stride = Annotated[int, Field(ge=1, le=64, title="Stride", description="How far the window moves each time.")]


class ConvParams(Params):
    filters: Filters = 32
    window: Window = 3
    stride: Stride = 1
    padding: Literal["same", "valid"] = Field(
        "same", title="Padding", description="With same, only the stride changes the size. Valid adds no border."
    )
    dilation: Annotated[int, ADVANCED] = Field(
        1, ge=1, le=1024, title="Dilation", description="How far apart the places in the window are."
    )
    groups: Annotated[int, ADVANCED] = Field(
        1, ge=1, le=4096, title="Groups", description="Each filter sees only its own group of the input's channels."
    )
    bias: Bias = True

    @model_validator(mode="after")
    def _groups_divide_the_filters(self) -> "ConvParams":
        if self.filters % self.groups:
            raise ValueError(f"{self.filters} filters do not divide among {self.groups} groups")
        return self


class Conv1DParams(ConvParams):
    padding: Literal["same", "valid", "causal"] = Field(  # type: ignore[assignment]
        "same",
        title="Padding",
        description="With same, only the stride changes the size. Valid adds no border. Causal sees no later step.",
    )


class TransposedParams(ConvParams):
    stride: int = Field(2, ge=1, le=64, title="Stride", description="How many times larger each axis becomes.")


def _convolution(kind: Any, params: ConvParams, given: Signal, key: Key) -> nn.Module:
    (need_sequence if kind.rank == 1 else need_image)(given)
    need_divisor(given, params.groups, "groups")
    options = params.model_dump(include={"stride", "padding", "dilation", "groups"})
    return fitting(kind(given.features, params.filters, params.window, key=key, use_bias=params.bias, **options), given)


@layer("Conv 2D", "Convolution", nn.Conv2D)
def conv_2d(params: ConvParams, given: Signal, key: Key) -> nn.Module:
    """Slides filters over an image, so that each finds one pattern wherever it is."""
    return _convolution(nn.Conv2D, params, given, key)


@layer("Conv 1D", "Convolution", nn.Conv1D)
def conv_1d(params: Conv1DParams, given: Signal, key: Key) -> nn.Module:
    """Slides filters along a sequence, so that each finds one pattern of neighbouring steps."""
    return _convolution(nn.Conv1D, params, given, key)


@layer("Transposed conv 2D", "Convolution", nn.ConvTranspose2D)
def conv_transpose_2d(params: TransposedParams, given: Signal, key: Key) -> nn.Module:
    """Enlarges an image with learnt filters."""
    return _convolution(nn.ConvTranspose2D, params, given, key)


@layer("Transposed conv 1D", "Convolution", nn.ConvTranspose1D)
def conv_transpose_1d(params: TransposedParams, given: Signal, key: Key) -> nn.Module:
    """Lengthens a sequence with learnt filters."""
    return _convolution(nn.ConvTranspose1D, params, given, key)


class ResNetParams(Params):
    filters: Filters = 32
    stride: Stride = 1


@layer("ResNet block", "Convolution", nn.ResidualBlock)
def resnet_block(params: ResNetParams, given: Signal, key: Key) -> nn.Module:
    """Two 3×3 convolutions with batch norm, added to their input, and then relu (He et al., 2016)."""
    need_image(given)
    return nn.ResidualBlock(given.features, params.filters, key=key, stride=params.stride)
