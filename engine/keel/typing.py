"""Aliases for annotations, under the names of `jax.typing`."""

from keel._core.array import ArrayLike
from keel._core.dtypes import DTypeLike

__all__ = ["ArrayLike", "DTypeLike"]
