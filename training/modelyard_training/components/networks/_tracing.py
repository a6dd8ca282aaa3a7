"""What a layer gives and costs, found by tracing its real module. Nothing is allocated or compiled."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import keel
from keel import nn
from keel.random import Key
from modelyard_training.components.networks._modules import Masked, call
from modelyard_training.components.networks._signal import Mismatch, Signal
from modelyard_training.graph import registry
from modelyard_training.graph.params import Params

# A prime batch size tells the arrays that grow with the batch from those that do not.
_ROWS = 1009
# Some layers make tables as large as their input while they are traced.
_MAX_VALUES = 2**24


@dataclass(frozen=True)
class Cost:
    """Weights; and for one row, the forward pass's operations and the bytes that the backward pass keeps from it."""

    parameters: int = 0
    flops: int = 0
    kept_bytes: int = 0

    def __add__(self, other: Self) -> "Cost":
        return Cost(self.parameters + other.parameters, self.flops + other.flops, self.kept_bytes + other.kept_bytes)


class _Called(nn.Module):
    part: Any

    def __call__(self, inputs: list[Masked], *, key: Key | None = None, training: bool = False) -> Masked:
        return call(self.part, inputs, key, training)


def module_of(layer: str, params: Params, given: tuple[Signal, ...], key: Key) -> nn.Module:
    declared = registry.layers()[layer]
    module: nn.Module = declared.build(params, given if declared.spec.max_inputs > 1 else given[0], key)
    return module


@lru_cache(maxsize=4096)
def trace(layer: str, params: Params, given: tuple[Signal, ...]) -> tuple[Signal, Cost]:
    """Raises Mismatch if the layer cannot take these inputs."""
    key = keel.random.key(0)
    module = _Called(keel.eval_shape(lambda key: module_of(layer, params, given, key), key))
    row = [(signal.spec(), signal.mask_spec()) for signal in given]
    values, mask = keel.eval_shape(_Called.__call__, module, row)
    output = Signal(tuple(values.shape), masked=mask is not None)
    if output.size > _MAX_VALUES:
        raise Mismatch(
            f"to give at most {_MAX_VALUES:,} values for a row",
            f"It would give {output}. Make it or its input smaller.",
        )
    summary = nn.summary(module, row)
    batch = [(signal.spec(_ROWS), signal.mask_spec(_ROWS)) for signal in given]
    kept = keel.tree.leaves(keel.eval_shape(_pullback, module, batch, key))
    sizes = [(math.prod(leaf.shape), leaf.dtype.itemsize) for leaf in kept if _ROWS in leaf.shape]
    return output, Cost(summary.parameters, summary.flops, sum(size * each for size, each in sizes) // _ROWS)


def _pullback(module: _Called, batch: list[Masked], key: Key) -> Any:
    """A pytree of all that the backward pass needs."""

    def forward(module: _Called, real: list[Any]) -> Any:
        inputs = [(x if own is None else own, mask) for own, (x, mask) in zip(real, batch, strict=True)]
        return nn.apply(module, inputs, key=key, training=True)[0][0]

    return keel.vjp(forward, module, [x if x.dtype.kind == "f" else None for x, _ in batch])[1]
