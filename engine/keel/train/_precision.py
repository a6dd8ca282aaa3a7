"""Mixed precision: a model computes in 16 bits, while its weights, gradients and loss stay in 32."""

from typing import Any, NamedTuple, Self

from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import DType, DTypeLike
from keel._core.pytree import tree_leaves, tree_map

_GROWS_AFTER = 2000
_HIGHEST = 2.0**24


def half_of(precision: DTypeLike) -> DType | None:
    """The 16-bit dtype to compute in, or None to leave every dtype as it is."""
    name = getattr(precision, "__name__", str(precision))
    if name not in ("float32", "bfloat16", "float16"):
        raise ValueError(f"precision must be 'float32', 'bfloat16' or 'float16', not {precision!r}.")
    return None if name == "float32" else dtypes.as_dtype(name)


def floats_as(tree: Any, dtype: DType) -> Any:
    return tree_map(lambda x: x.astype(dtype) if isinstance(x, Array) and x.kind == "f" else x, tree)


def all_finite(tree: Any) -> Array:
    return knp.stack([knp.array(True), *(knp.isfinite(leaf).all() for leaf in tree_leaves(tree))]).all()


class LossScale(NamedTuple):
    """What the loss is multiplied by, so that small gradients do not vanish in float16.

    It halves when a gradient overflows, and that step is skipped. It doubles after 2,000 steps in which none has.
    """

    scale: Array
    streak: Array

    @classmethod
    def start(cls, scale: float = 2.0**15) -> Self:
        return cls(knp.array(scale, "float32"), knp.array(0, "int32"))

    def unscale(self, gradients: Any) -> Any:
        return tree_map(lambda gradient: (gradient / self.scale).astype(gradient.dtype), gradients)

    def adjust(self, finite: Array) -> "LossScale":
        """The scale for the next step, given whether every gradient of this one was finite."""
        grows = finite & (self.streak + 1 >= _GROWS_AFTER)
        scale = self.scale * knp.where(finite, knp.where(grows, 2.0, 1.0), 0.5)
        return LossScale(knp.clip(scale, 1, _HIGHEST), knp.where(finite & ~grows, self.streak + 1, 0))
