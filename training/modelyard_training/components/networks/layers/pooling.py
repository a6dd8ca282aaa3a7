"""Maxima and means over windows, or over all positions."""

from typing import Any, Literal

from pydantic import Field

from keel import nn
from keel.random import Key
from modelyard_training.components.networks._signal import (
    Signal,
    fitting,
    need_image,
    need_sequence,
)
from modelyard_training.components.networks.layers.convolution import Window
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import Params


class PoolParams(Params):
    window: Window = 2
    stride: int | None = Field(
        None, ge=1, le=256, title="Stride", description="How far the window moves. Leave it empty for its own size."
    )
    padding: Literal["valid", "same"] = Field(
        "valid", title="Padding", description="Valid drops what is left over at the edge, and same keeps it."
    )


def _pool(kind: Any, params: PoolParams, given: Signal) -> nn.Module:
    (need_sequence if kind.rank == 1 else need_image)(given)
    return fitting(kind(params.window, stride=params.stride, padding=params.padding), given)


@layer("Max pool 2D", "Pooling", nn.MaxPool2D)
def max_pool_2d(params: PoolParams, given: Signal, key: Key) -> nn.Module:
    """Shrinks an image to the largest value of each window."""
    return _pool(nn.MaxPool2D, params, given)


@layer("Average pool 2D", "Pooling", nn.AvgPool2D)
def avg_pool_2d(params: PoolParams, given: Signal, key: Key) -> nn.Module:
    """Shrinks an image to the mean of each window."""
    return _pool(nn.AvgPool2D, params, given)


@layer("Max pool 1D", "Pooling", nn.MaxPool1D)
def max_pool_1d(params: PoolParams, given: Signal, key: Key) -> nn.Module:
    """Shrinks a sequence to the largest value of each window."""
    return _pool(nn.MaxPool1D, params, given)


@layer("Average pool 1D", "Pooling", nn.AvgPool1D)
def avg_pool_1d(params: PoolParams, given: Signal, key: Key) -> nn.Module:
    """Shrinks a sequence to the mean of each window."""
    return _pool(nn.AvgPool1D, params, given)


@layer("Global max pool 2D", "Pooling", nn.GlobalMaxPool2D)
def global_max_pool_2d(params: Params, given: Signal, key: Key) -> nn.Module:
    """The largest value of each channel over the whole image, as a flat vector."""
    need_image(given)
    return nn.GlobalMaxPool2D()


@layer("Global average pool 2D", "Pooling", nn.GlobalAvgPool2D)
def global_avg_pool_2d(params: Params, given: Signal, key: Key) -> nn.Module:
    """The mean of each channel over the whole image, as a flat vector."""
    need_image(given)
    return nn.GlobalAvgPool2D()


@layer("Global max pool 1D", "Pooling", nn.GlobalMaxPool1D)
def global_max_pool_1d(params: Params, given: Signal, key: Key) -> nn.Module:
    """The largest value of each feature over a sequence's real steps, as a flat vector."""
    need_sequence(given)
    return nn.GlobalMaxPool1D()


@layer("Global average pool 1D", "Pooling", nn.GlobalAvgPool1D)
def global_avg_pool_1d(params: Params, given: Signal, key: Key) -> nn.Module:
    """The mean of each feature over a sequence's real steps, as a flat vector."""
    need_sequence(given)
    return nn.GlobalAvgPool1D()
