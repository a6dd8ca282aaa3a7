"""The inputs and initial parameters of each model, as NumPy arrays that every framework starts from."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Generator = np.random.Generator

LEARNING_RATE, BETA_1, BETA_2, ADAM_EPSILON = 1e-3, 0.9, 0.999, 1e-8
NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Problem:
    """A layer's parameters are `name.w`, whose last axis is the output's, and `name.b`. Images are NHWC."""

    data: tuple[NDArray[Any], ...]
    parameters: Arrays = field(default_factory=dict)
    depth: int = 0
    heads: int = 0


def _normal(rng: Generator, *shape: int, scale: float = 1.0) -> NDArray[np.float32]:
    values = rng.standard_normal(shape, np.float32)
    values *= scale
    return values


def _layer(rng: Generator, name: str, *shape: int) -> Arrays:
    weights = _normal(rng, *shape, scale=math.prod(shape[:-1]) ** -0.5)
    return {f"{name}.w": weights, f"{name}.b": _normal(rng, shape[-1], scale=0.01)}


def _norm(rng: Generator, name: str, width: int) -> Arrays:
    return {f"{name}.w": 1 + _normal(rng, width, scale=0.1), f"{name}.b": _normal(rng, width, scale=0.1)}


def _examples(rng: Generator, classes: int, *shape: int) -> tuple[NDArray[Any], ...]:
    return _normal(rng, *shape), rng.integers(classes, size=shape[0], dtype=np.int32)


def array(rng: Generator, shape: tuple[int, ...]) -> Problem:
    return Problem((_normal(rng, *shape),))


def rows(rng: Generator, count: int, width: int) -> Problem:
    return Problem((_normal(rng, count, width),), _norm(rng, "norm", width))


def mlp(rng: Generator, batch: int, widths: tuple[int, ...]) -> Problem:
    parameters: Arrays = {}
    for index, shape in enumerate(itertools.pairwise(widths[:-1])):
        parameters |= _layer(rng, f"hidden{index}", *shape)
    parameters |= _layer(rng, "head", *widths[-2:])
    return Problem(_examples(rng, widths[-1], batch, widths[0]), parameters, depth=len(widths) - 2)


def cnn(rng: Generator, batch: int, side: int, channels: tuple[int, int, int], hidden: int, classes: int) -> Problem:
    parameters = {
        **_layer(rng, "conv0", 3, 3, *channels[:2]),
        **_layer(rng, "conv1", 3, 3, *channels[1:]),
        **_layer(rng, "hidden", (side // 4) ** 2 * channels[2], hidden),
        **_layer(rng, "head", hidden, classes),
    }
    return Problem(_examples(rng, classes, batch, side, side, channels[0]), parameters, depth=2)


def transformer(
    rng: Generator, batch: int, length: int, depth: int, width: int, heads: int, hidden: int, classes: int
) -> Problem:
    parameters = _layer(rng, "head", width, classes)
    for block in range(depth):
        parameters |= {
            **_norm(rng, f"attention_norm{block}", width),
            **_layer(rng, f"qkv{block}", width, 3 * width),
            **_layer(rng, f"mix{block}", width, width),
            **_norm(rng, f"mlp_norm{block}", width),
            **_layer(rng, f"up{block}", width, hidden),
            **_layer(rng, f"down{block}", hidden, width),
        }
    return Problem(_examples(rng, classes, batch, length, width), parameters, depth, heads)


def lstm(rng: Generator, batch: int, length: int, features: int, hidden: int, classes: int) -> Problem:
    """Sequences have time first. The gates are in the order input, forget, cell, output."""
    parameters = {
        **_layer(rng, "input", features, 4 * hidden),
        "state.w": _normal(rng, hidden, 4 * hidden, scale=hidden**-0.5),
        **_layer(rng, "head", hidden, classes),
    }
    x, labels = _examples(rng, classes, batch, length, features)
    return Problem((np.ascontiguousarray(x.swapaxes(0, 1)), labels), parameters)
