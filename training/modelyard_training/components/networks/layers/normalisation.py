"""Layers that standardise their input."""

from typing import Annotated

from pydantic import Field

from keel import nn
from keel.random import Key
from modelyard_training.components.networks._signal import (
    Signal,
    need_divisor,
    need_numbers,
)
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import ADVANCED, Params


class NormParams(Params):
    epsilon: Annotated[float, ADVANCED] = Field(
        1e-5, ge=1e-12, le=1, title="Epsilon", description="Added to the variance, so that nothing is divided by zero."
    )


class BatchNormParams(NormParams):
    momentum: float = Field(
        0.9, ge=0, le=0.9999, title="Momentum", description="The share of the running averages that each step keeps."
    )


@layer("Batch norm", "Normalisation", nn.BatchNorm)
def batch_norm(params: BatchNormParams, given: Signal, key: Key) -> nn.Module:
    """Standardises each feature over the batch in training, and by running averages of those in prediction."""
    need_numbers(given)
    return nn.BatchNorm(given.features, momentum=params.momentum, epsilon=params.epsilon)


@layer("Layer norm", "Normalisation", nn.LayerNorm)
def layer_norm(params: NormParams, given: Signal, key: Key) -> nn.Module:
    """Standardises the features of each row, step or pixel."""
    need_numbers(given)
    return nn.LayerNorm(given.features, epsilon=params.epsilon)


@layer("RMS norm", "Normalisation", nn.RMSNorm)
def rms_norm(params: NormParams, given: Signal, key: Key) -> nn.Module:
    """Divides the features of each row, step or pixel by their root mean square."""
    need_numbers(given)
    return nn.RMSNorm(given.features, epsilon=params.epsilon)


class GroupNormParams(NormParams):
    groups: int = Field(4, ge=1, le=4096, title="Groups", description="How many groups the channels form.")


@layer("Group norm", "Normalisation", nn.GroupNorm)
def group_norm(params: GroupNormParams, given: Signal, key: Key) -> nn.Module:
    """Standardises groups of channels over all positions of one row. Unlike batch norm, it suits small batches."""
    need_numbers(given)
    need_divisor(given, params.groups, "groups")
    return nn.GroupNorm(params.groups, given.features, spatial_axes=len(given.shape) - 1, epsilon=params.epsilon)
