"""Pytrees, under the names of `jax.tree`."""

from keel._core import pytree as _pytree

__all__ = ["flatten", "leaves", "map", "structure", "unflatten"]

flatten = _pytree.tree_flatten
leaves = _pytree.tree_leaves
map = _pytree.tree_map
structure = _pytree.tree_structure
unflatten = _pytree.tree_unflatten
