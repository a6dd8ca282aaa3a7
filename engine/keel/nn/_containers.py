"""Layers made of other layers, and the way of a padding mask through them."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeAlias, overload

from keel import random
from keel._core.array import Array, ArrayLike, as_array
from keel._core.nodes import Partial
from keel._core.pytree import tree_leaves
from keel._transforms.checkpoint import checkpoint
from keel.nn._module import Module, observable
from keel.nn._parts import combine, modules_in, partition
from keel.nn._state import apply, has_state, update_state
from keel.random import Key

Layer: TypeAlias = Callable[..., Array]
Masked: TypeAlias = tuple[Array, Array | None]
"""Values, and which of their steps are real, if some are padding."""


def split_key(key: Key | None, count: int) -> list[Key | None]:
    return [None] * count if key is None else list(random.split(key, count))


def check_layer(owner: str, role: str, layer: Any) -> None:
    if any(leaf is layer for leaf in tree_leaves(layer)) or not callable(layer):
        raise TypeError(
            f"{owner} takes modules, but {role} is {layer!r}. "
            'Write nn.Activation("relu") for nn.relu, or subclass nn.Module.'
        )


@functools.lru_cache(maxsize=256)
def _takes_mask(call: Callable[..., Any]) -> bool:
    return "mask" in inspect.signature(call).parameters


def call_masked(layer: Any, x: Array, mask: Array | None, key: Key | None, training: bool) -> Masked:
    """Call a layer, with the mask if it has a parameter `mask`. Returns its output and the mask of that.

    A layer that makes or changes a mask has a method `output_mask(x, mask)`. Any other passes the mask on, unless
    its output has no axis left for the steps.
    """
    if type(layer).__call__ is Container.__call__:
        result: Masked = layer.with_mask(x, mask, key, training)
        return result
    extra = {"mask": mask} if mask is not None and _takes_mask(type(layer).__call__) else {}
    y = layer(x, key=key, training=training, **extra)
    if hasattr(layer, "output_mask"):
        return y, layer.output_mask(x, mask)
    return y, mask if mask is not None and getattr(y, "ndim", mask.ndim + 1) > mask.ndim else None


class Container(Module):
    """A layer whose output's mask is known only by running its parts."""

    def with_mask(self, x: Array, mask: Array | None, key: Key | None, training: bool) -> Masked:
        raise NotImplementedError

    def __call__(
        self, x: ArrayLike, *, key: Key | None = None, training: bool = False, mask: ArrayLike | None = None
    ) -> Array:
        return self.with_mask(as_array(x), None if mask is None else as_array(mask), key, training)[0]


class Sequential(Container):
    """Layers applied one after another. Each gets a key of its own, and the padding mask if it takes one.

    A mask has the shape (..., steps) and is true at real steps. It comes from `mask=`, or from an Embedding with a
    `padding_id`. An index gives a layer, and a slice a Sequential.
    """

    layers: tuple[Layer, ...]

    def __init__(self, layers: Iterable[Layer]) -> None:
        self.layers = tuple(layers)
        for position, layer in enumerate(self.layers):
            check_layer("Sequential", f"layer {position}", layer)

    @observable
    def with_mask(self, x: Array, mask: Array | None, key: Key | None, training: bool) -> Masked:
        for layer, layer_key in zip(self.layers, split_key(key, len(self.layers)), strict=True):
            x, mask = call_masked(layer, x, mask, layer_key, training)
        return x, mask

    @overload
    def __getitem__(self, index: int) -> Layer: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self.replace(layers=self.layers[index]) if isinstance(index, slice) else self.layers[index]

    def __iter__(self) -> Iterator[Layer]:
        return iter(self.layers)

    def __len__(self) -> int:
        return len(self.layers)


class Residual(Container):
    """body(x) + shortcut(x). Without a shortcut, body(x) + x."""

    body: Layer
    shortcut: Layer | None = None

    def __post_init__(self) -> None:
        check_layer("Residual", "its body", self.body)
        if self.shortcut is not None:
            check_layer("Residual", "its shortcut", self.shortcut)

    @observable
    def with_mask(self, x: Array, mask: Array | None, key: Key | None, training: bool) -> Masked:
        body_key, shortcut_key = split_key(key, 2)
        y, after = call_masked(self.body, x, mask, body_key, training)
        if self.shortcut is not None:
            x, _ = call_masked(self.shortcut, x, mask, shortcut_key, training)
        if x.shape != y.shape:
            raise ValueError(
                f"Residual cannot add its body's output of shape {y.shape} to one of shape {x.shape}. "
                "Give it a shortcut, such as a Dense or a 1×1 convolution, that gives the body's shape."
            )
        return y + x, after


class Remat(Container):
    """A layer under `keel.checkpoint`: the backward pass computes its intermediate values again, to save memory.

    Its running statistics are updated as they are without it.
    """

    layer: Layer

    def __post_init__(self) -> None:
        check_layer("Remat", "its layer", self.layer)

    @observable
    def with_mask(self, x: Array, mask: Array | None, key: Key | None, training: bool) -> Masked:
        if not any(map(has_state, modules_in(self.layer))):
            result: Masked = checkpoint(lambda: call_masked(self.layer, x, mask, key, training))()
            return result
        outputs: list[Masked] = []

        def advance(layer: Layer) -> Layer:
            def remat() -> tuple[Masked, Layer]:
                output, updated = apply(Partial(call_masked, layer), x, mask, key, training)
                return output, partition(updated.args[0])[1]

            output, fixed = checkpoint(remat)()
            outputs.append(output)
            return combine(partition(layer)[0], fixed)

        update_state(self.layer, advance)
        return outputs[0]
