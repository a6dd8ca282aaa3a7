"""Moving pytrees to a device and back."""

from typing import Any

import numpy as np

from keel._core.array import Array, HostArray, as_array
from keel._core.devices import Device
from keel._core.primitive import user_line
from keel._core.pytree import broadcast_prefix, tree_flatten, tree_leaves, tree_map


def device_put(x: Any, device: Any = None, *, donate: bool = False, may_alias: bool | None = None) -> Any:
    """The pytree as arrays on a device, or on a pytree of devices. `may_alias` lets it share NumPy's memory."""
    leaves, tree = tree_flatten(x)
    for target in broadcast_prefix(device, x):
        if target is not None and not isinstance(target, Device):
            raise ValueError(f"{user_line()}: {target!r} is not a device. Take one from keel.devices().")
    return tree.unflatten(as_array(leaf, copy=not (donate or may_alias)) for leaf in leaves)


def device_get(x: Any) -> Any:
    """The pytree with a read-only NumPy array in place of each of keel's."""
    return tree_map(lambda leaf: np.asarray(leaf) if isinstance(leaf, Array) else leaf, x)


def block_until_ready(x: Any) -> Any:
    """Wait for every array in a pytree, and return the pytree."""
    for leaf in tree_leaves(x):
        if isinstance(leaf, HostArray):
            leaf.block_until_ready()
    return x


def effects_barrier() -> None:
    """Wait for `debug.print` and `debug.callback`. On the CPU they have run by the time that a call returns."""
