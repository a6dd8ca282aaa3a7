"""The keel modules that a graph of layers needs besides those of `keel.nn`.

Like those, each counts its axes from the last, so that it takes one row or a batch.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from keel import Array, nn, random
from keel import numpy as knp
from keel.random import Key

# Values, and which of their steps are real, if some are padding.
Masked = tuple[Array, Array | None]


class Junction(nn.Module):
    """A layer that takes several inputs."""

    def join(self, inputs: Sequence[Masked], key: Key | None, training: bool) -> Masked:
        raise NotImplementedError


def call(module: Any, inputs: Sequence[Masked], key: Key | None, training: bool) -> Masked:
    if isinstance(module, Junction):
        return module.join(inputs, key, training)
    ((x, mask),) = inputs
    return nn.Sequential([module]).with_mask(x, mask, key, training)


class Wired(nn.Sequential):
    """Layers that may branch and join. In `sources`, 0 is the input and n is the nth layer. The last is the output."""

    sources: tuple[tuple[int, ...], ...] = nn.field(static=True)

    def __init__(self, layers: Iterable[Any], sources: Iterable[tuple[int, ...]]) -> None:
        self.layers, self.sources = tuple(layers), tuple(sources)

    def with_mask(self, x: Array, mask: Array | None, key: Key | None, training: bool) -> Masked:
        values: list[Masked] = [(x, mask)]
        keys: list[Key | None] = [None] * len(self.layers) if key is None else list(random.split(key, len(self.layers)))
        for module, sources, own in zip(self.layers, self.sources, keys, strict=True):
            values.append(call(module, [values[source] for source in sources], own, training))
        return values[-1]


def wired(layers: Sequence[Any], sources: Sequence[tuple[int, ...]]) -> nn.Sequential:
    """A chain is a plain Sequential, which gives each dropout the keys that it has had in every release."""
    is_chain = all(own == (place,) for place, own in enumerate(sources))
    if is_chain and not any(isinstance(layer, Junction) for layer in layers):
        return nn.Sequential(layers)
    return Wired(layers, sources)


class Take(nn.Module):
    """Stretches of the flat vector of features, joined and shaped. With `offsets` they are whole numbers, so raised."""

    spans: tuple[tuple[int, int], ...] = nn.field(static=True)
    shape: tuple[int, ...] = nn.field(static=True)
    offsets: tuple[int, ...] | None = nn.field(static=True, default=None)

    def __call__(self, x: Array, *, key: Key | None = None, training: bool = False) -> Array:
        taken = knp.concatenate([x[..., start:stop] for start, stop in self.spans], -1)
        taken = taken.reshape(*x.shape[:-1], *self.shape)
        return taken if self.offsets is None else taken.astype("int32") + np.array(self.offsets, np.int32)


class Reshape(nn.Module):
    axes: int = nn.field(static=True)
    shape: tuple[int, ...] = nn.field(static=True)

    def __call__(self, x: Array, *, key: Key | None = None, training: bool = False) -> Array:
        return x.reshape(*x.shape[: -self.axes], *self.shape)

    def output_mask(self, x: Array, mask: Array | None) -> None:
        """The steps are no longer what they were."""


class Elementwise(Junction):
    """A step of the result is real where that of any masked input is."""

    product: bool = nn.field(static=True)

    def join(self, inputs: Sequence[Masked], key: Key | None, training: bool) -> Masked:
        values = functools.reduce(knp.multiply if self.product else knp.add, (x for x, _ in inputs))
        return values, _any_real(inputs)


class Concatenate(Junction):
    axis: int = nn.field(static=True)

    def join(self, inputs: Sequence[Masked], key: Key | None, training: bool) -> Masked:
        values = knp.concatenate([x for x, _ in inputs], self.axis)
        if self.axis == -1 or all(mask is None for _, mask in inputs):
            return values, _any_real(inputs)
        masks = [knp.ones(x.shape[:-1], bool) if mask is None else mask for x, mask in inputs]
        return values, knp.concatenate(masks, -1)


class Attend(Junction):
    """The first input attends to the second, or to itself."""

    attention: nn.MultiHeadAttention

    def join(self, inputs: Sequence[Masked], key: Key | None, training: bool) -> Masked:
        (x, mask), (context, context_mask) = inputs[0], inputs[1] if len(inputs) > 1 else (None, None)
        return self.attention(x, context, key=key, training=training, mask=mask, context_mask=context_mask), mask


def _any_real(inputs: Sequence[Masked]) -> Array | None:
    masks = [mask for _, mask in inputs if mask is not None]
    return functools.reduce(knp.logical_or, masks) if masks else None
