"""Pytrees, under the names of `jax.tree`."""

from keel._core import nodes as _nodes
from keel._core import paths as _paths
from keel._core import pytree as _pytree
from keel._core import tree_operations as _operations

__all__ = [
    "all", "broadcast", "flatten", "flatten_with_path", "leaves", "leaves_with_path", "map", "map_with_path", "reduce",
    "reduce_associative", "static", "structure", "transpose", "unflatten",
]  # fmt: skip

all = _operations.tree_all
broadcast = _operations.tree_broadcast
flatten = _pytree.tree_flatten
flatten_with_path = _paths.tree_flatten_with_path
leaves = _pytree.tree_leaves
leaves_with_path = _paths.tree_leaves_with_path
map = _pytree.tree_map
map_with_path = _paths.tree_map_with_path
reduce = _operations.tree_reduce
reduce_associative = _operations.tree_reduce_associative
static = _nodes.static
structure = _pytree.tree_structure
transpose = _operations.tree_transpose
unflatten = _pytree.tree_unflatten
