"""Moving pytrees to a device and back."""

from typing import Any

import numpy as np

from keel._core import devices
from keel._core.array import Array, ConcreteArray, as_array
from keel._core.devices import Device
from keel._core.places import Place, moved, settled
from keel._core.primitive import user_line
from keel._core.pytree import broadcast_prefix, tree_flatten, tree_leaves, tree_map
from keel._primitives.transfer import transfer_p


def check_device(device: object) -> None:
    if device is not None and not isinstance(device, Device):
        raise ValueError(f"{user_line()}: {device!r} is not a device. Take one from keel.devices().")
    if device is not None and not device.is_local:
        raise ValueError(f"{user_line()}: {device} is not this process's own. Take one from keel.local_devices().")


def _put(leaf: Any, device: Device | None, may_alias: bool) -> Array:
    is_uploaded = not (device or devices.default()).is_cpu and isinstance(leaf, np.ndarray) and leaf.ndim > 0
    array = as_array(leaf, copy=not (may_alias or is_uploaded))
    if device is None:
        found: Array = settled(array)
        return found
    return moved(array, Place(device, True)) if isinstance(array, ConcreteArray) else transfer_p(array, device=device)


def device_put(x: Any, device: Any = None, *, donate: bool = False, may_alias: bool | None = None) -> Any:
    """The pytree as arrays that are committed to a device, or to a pytree of devices. It does not wait for the copies.

    Without a device, what is on the host goes to the default one, and nothing is committed. `may_alias` lets an array
    on the CPU share NumPy's memory. Inside `jit` it moves nothing, since a compiled function runs on one device.
    """
    leaves, tree = tree_flatten(x)
    targets = [None] * len(leaves) if device is None else broadcast_prefix(device, x)
    for target in targets:
        check_device(target)
    shares = bool(donate or may_alias)
    if not devices.several():
        return tree.unflatten(as_array(leaf, copy=not shares) for leaf in leaves)
    return tree.unflatten(_put(leaf, target, shares) for leaf, target in zip(leaves, targets, strict=True))


def device_get(x: Any) -> Any:
    """The pytree with a read-only NumPy array in place of each of keel's."""
    return tree_map(lambda leaf: np.asarray(leaf) if isinstance(leaf, Array) else leaf, x)


def block_until_ready(x: Any) -> Any:
    """Wait for every array in a pytree, and return the pytree."""
    for leaf in tree_leaves(x):
        if isinstance(leaf, Array):
            leaf.block_until_ready()
    return x


def effects_barrier() -> None:
    """Wait for `debug.print` and `debug.callback`. On every device they have run by the time that a call returns."""
