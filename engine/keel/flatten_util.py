"""A pytree as one vector and back, under the name of `jax.flatten_util`."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from keel import numpy as knp
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import FLOAT32, DType
from keel._core.pytree import PyTreeDef, tree_flatten
from keel._core.types import ArrayType
from keel._primitives.promotion import cast

__all__ = ["ravel_pytree"]


@dataclass(frozen=True)
class _Unravel:
    """Equal for trees of one structure and types, so that jit can take it as a static argument."""

    treedef: PyTreeDef
    types: tuple[ArrayType, ...]
    common: DType | None
    """The dtype to which leaves of several were promoted. Leaves of one dtype take on that of any vector."""

    def __call__(self, vector: ArrayLike) -> Any:
        flat = as_array(vector)
        ends = list(itertools.accumulate((type.size for type in self.types), initial=0))
        if flat.shape != (ends[-1],):
            raise ValueError(f"{self.treedef} needs a vector of shape ({ends[-1]},), but got shape {flat.shape}.")
        if self.common is not None and flat.dtype != self.common:
            raise TypeError(f"This pytree was ravelled to {self.common}, but got {flat.dtype}. Convert with .astype.")
        leaves = []
        for type, (start, end) in zip(self.types, itertools.pairwise(ends), strict=True):
            leaf = flat[start:end].reshape(type.shape)
            leaves.append(leaf if self.common is None else cast(leaf, type.dtype))
        return self.treedef.unflatten(leaves)


def ravel_pytree(pytree: Any) -> tuple[Array, Callable[[ArrayLike], Any]]:
    """The leaves end to end in one vector of their common dtype, and a function from such a vector to such a tree."""
    leaves, treedef = tree_flatten(pytree)
    types = tuple(ArrayType(type.shape, type.dtype) for type in map(type_of, leaves))
    if len({type.dtype for type in types}) > 1:
        # Every leaf counts with its full width, even a Python scalar: the vector must be able to give it back.
        leaves = [cast(leaf, type.dtype) for leaf, type in zip(leaves, types, strict=True)]
    vector = knp.concatenate([knp.ravel(leaf) for leaf in leaves]) if leaves else knp.zeros(0, FLOAT32)
    return vector, _Unravel(treedef, types, None if all(t.dtype == vector.dtype for t in types) else vector.dtype)
