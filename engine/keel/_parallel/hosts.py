"""Passing values between processes outside any compiled program. Nothing is pickled, and one process passes nothing.

Every process makes the same calls in the same order. To wait without a limit, call inside
`config.overriding("collective_timeout", 0)`.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, HostArray
from keel._core.dtypes import INT64, UINT8, NDArray
from keel._core.pytree import tree_flatten
from keel._core.types import ArrayType
from keel._parallel import link
from keel._parallel.mpi import ProcessMember


def barrier(name: str | None = None) -> None:
    if link.current is not None:
        ProcessMember(link.current).barrier(name)


def broadcast_bytes(data: bytes | None, root: int = 0) -> bytes:
    """The root's bytes. What the others pass is ignored."""
    if link.current is None:
        assert data is not None
        return data
    member = ProcessMember(link.current)
    mine = data if member.index == root else b""
    assert mine is not None
    member.broadcast(length := np.array(len(mine), INT64), root)
    buffer = np.frombuffer(mine, UINT8) if member.index == root else np.empty(int(length), UINT8)
    member.broadcast(buffer, root)
    return mine if member.index == root else buffer.tobytes()


def broadcast_json(value: Any, root: int = 0) -> Any:
    """The root's value, as JSON gives it back: also to the root, so that all get the same."""
    is_root = link.current is None or link.current.index == root
    return json.loads(broadcast_bytes(json.dumps(value).encode() if is_root else None, root))


def all_gather_json(value: Any) -> list[Any]:
    """Every process's value, in order, as JSON gives it back."""
    text = json.dumps(value).encode()
    if link.current is None:
        return [json.loads(text)]
    member = ProcessMember(link.current)
    member.all_gather(np.array(len(text), INT64), lengths := np.empty(member.size, INT64))
    texts = np.empty((member.size, lengths.max()), UINT8)
    member.all_gather(np.frombuffer(text.ljust(lengths.max()), UINT8), texts)
    return [json.loads(row.tobytes()) for row in texts]


def _plain(array: Any) -> NDArray:
    data = np.asarray(array, order="C")
    if data.dtype.hasobject or data.dtype.names:
        raise TypeError(f"Only plain arrays can pass between processes, and not one of dtype {data.dtype}.")
    return data


def broadcast_arrays(arrays: Sequence[Any] | None, root: int = 0) -> list[NDArray]:
    """The root's arrays, of which the others need know nothing."""
    if link.current is None:
        return list(map(_plain, arrays or ()))
    member = ProcessMember(link.current)
    found = list(map(_plain, arrays or ())) if member.index == root else []
    types = broadcast_json([(x.shape, "bfloat16" if dtypes.is_bfloat16(x.dtype) else x.dtype.str) for x in found], root)
    if member.index != root:
        found = [_plain(np.empty(shape, dtypes.as_dtype(name))) for shape, name in types]
    for data in found:
        member.broadcast(data, root)
    return found


def broadcast_tree(tree: Any, root: int = 0) -> Any:
    """The tree with the root's arrays in place of this process's, on the host. Their shapes may differ.

    Each stays keel's or NumPy's. Leaves that are not arrays stay as they are here.
    """
    if link.current is None:
        return tree
    leaves, structure = tree_flatten(tree)
    places = [n for n, leaf in enumerate(leaves) if isinstance(leaf, Array | np.ndarray | np.generic)]
    counts = all_gather_json(len(places))
    if len(set(counts)) > 1:
        raise ValueError(f"The processes must have trees of one structure, but theirs hold {counts} arrays.")
    received = broadcast_arrays([leaves[n] for n in places], root)
    if link.current.index == root:
        return tree
    for n, data in zip(places, received, strict=True):
        if isinstance(leaf := leaves[n], Array):
            leaves[n] = HostArray(data, ArrayType(data.shape, data.dtype, leaf.weak_type))
        else:
            leaves[n] = data[()] if isinstance(leaf, np.generic) else data
    return structure.unflatten(leaves)


def all_gather_tree(tree: Any) -> list[Any]:
    """Every process's tree, in order, as `broadcast_tree` gives each."""
    return [tree] if link.current is None else [broadcast_tree(tree, root) for root in range(link.current.size)]
