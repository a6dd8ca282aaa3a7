"""Layers that rearrange values, or join several inputs."""

import math
import re
from typing import Literal

from pydantic import Field, field_validator

from keel import nn
from keel.random import Key
from modelyard_training.components.networks._modules import Concatenate, Elementwise, Reshape
from modelyard_training.components.networks._signal import (
    Mismatch,
    Signal,
    need_numbers,
    need_sequence,
)
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import Params

_SEVERAL = (2, 32)


@layer("Flatten", "Shapes", nn.Flatten)
def flatten(params: Params, given: Signal, key: Key) -> nn.Module:
    """Lays all values out in one flat vector."""
    need_numbers(given)
    return nn.Flatten(len(given.shape))


class ReshapeParams(Params):
    shape: str = Field(
        "-1, 1", title="Shape", description="Up to three sizes, such as 8, 8, 1. One may be -1, for whatever is left."
    )

    @field_validator("shape")
    @classmethod
    def _is_a_shape(cls, text: str) -> str:
        sizes = _sizes(text)
        if not 1 <= len(sizes) <= 3 or sizes.count(-1) > 1 or 0 in sizes:
            raise ValueError("should be one to three sizes, such as 8, 8, 1, of which at most one is -1")
        return text


def _sizes(text: str) -> tuple[int, ...]:
    """0 stands for a part that is no size."""
    parts = re.findall(r"[^\s,，x×]+", text)
    return tuple(int(part) if re.fullmatch(r"-1|[0-9]{1,9}", part) else 0 for part in parts)


@layer("Reshape", "Shapes")
def reshape(params: ReshapeParams, given: Signal, key: Key) -> nn.Module:
    """Gives the same values another shape: a sequence has two sizes, and an image three."""
    need_numbers(given)
    sizes = _sizes(params.shape)
    known = abs(math.prod(sizes))
    if given.size % known or (-1 not in sizes and given.size != known):
        needs = f"a multiple of {known:,} values" if -1 in sizes else f"{known:,} values"
        raise Mismatch(needs, f"Give it sizes that multiply to {given.size:,}.")
    return Reshape(len(given.shape), sizes)


def _need_numbers(given: tuple[Signal, ...]) -> None:
    for place, signal in enumerate(given):
        need_numbers(signal, place)


def _elementwise(given: tuple[Signal, ...], *, product: bool) -> nn.Module:
    _need_numbers(given)
    first = given[0]
    if other := next((signal for signal in given if signal.shape != first.shape), None):
        if len(other.shape) != len(first.shape):
            remedy = "Flatten or pool them first, and give them the same number of values."
        elif other.shape[:-1] != first.shape[:-1]:
            remedy = 'Use "same" padding, and the same strides and pooling, on every branch.'
        elif len(first.shape) == 1:
            remedy = "Give both branches the same number of units, or use a Concatenate."
        else:
            remedy = "Give both branches the same number of filters, or put a convolution with a window of 1 on one."
        raise Mismatch("inputs of one shape", remedy)
    return Elementwise(product)


@layer("Add", "Shapes", inputs=_SEVERAL)
def add(params: Params, given: tuple[Signal, ...], key: Key) -> nn.Module:
    """Adds inputs of one shape. With an earlier layer as one of them, it makes a skip connection."""
    return _elementwise(given, product=False)


@layer("Multiply", "Shapes", inputs=_SEVERAL)
def multiply(params: Params, given: tuple[Signal, ...], key: Key) -> nn.Module:
    """Multiplies inputs of one shape, value by value, so that one can gate another."""
    return _elementwise(given, product=True)


class ConcatenateParams(Params):
    along: Literal["features", "steps"] = Field(
        "features", title="Along", description="Join the features or channels, or put sequences end to end."
    )


@layer("Concatenate", "Shapes", inputs=_SEVERAL)
def concatenate(params: ConcatenateParams, given: tuple[Signal, ...], key: Key) -> nn.Module:
    """Puts its inputs side by side, in the order of their wires."""
    _need_numbers(given)
    if params.along == "steps":
        for place, signal in enumerate(given):
            need_sequence(signal, place)
        if len({signal.features for signal in given}) > 1:
            raise Mismatch("sequences with the same features", f"Give each of them {given[0].features} features.")
        return Concatenate(-2)
    ranks = [len(signal.shape) for signal in given]
    if min(ranks) == 1 < max(ranks):
        remedy = "Put a Flatten after each that is not flat."
        raise Mismatch("inputs of one kind", remedy, insert="flatten", place=ranks.index(max(ranks)))
    if len({signal.shape[:-1] for signal in given}) > 1:
        remedy = 'Use "same" padding and the same pooling on every branch, or flatten them first.'
        raise Mismatch("inputs that differ only in their last size", remedy)
    return Concatenate(-1)
