"""Choosing the devices of a `pmap`, and putting arrays on them ahead of it."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.devices import Device, local_devices, process_count
from keel._core.primitive import Tracer, user_line
from keel._core.pytree import PyTreeDef
from keel._core.sharded_array import ShardedArray, part_on, with_axis
from keel._parallel.grid import Grid
from keel._parallel.launch import Group
from keel._transforms.flat import flatten_arrays


def checked_devices(devices: Any, who: str) -> tuple[Device, ...]:
    found = tuple(devices) if hasattr(devices, "__iter__") and not isinstance(devices, str) else ()
    if not found or not all(isinstance(device, Device) for device in found):
        raise ValueError(f"{user_line()}: {who} takes a list of one or more of keel.devices(), but got {devices!r}.")
    if len({device.platform for device in found}) > 1 or len(set(found)) < len(found):
        listed = ", ".join(map(str, found))
        raise ValueError(f"{user_line()}: {who} takes different devices of one platform, but got {listed}.")
    return found


def group_among(devices: tuple[Device, ...], axis_name: Hashable, name: str) -> Group:
    """For the `devices` that a user gave: either this process's alone, or as many of each process."""
    own = tuple(device for device in devices if device.is_local)
    if len(own) == len(devices):
        return Group(axis_name, own, len(own))
    if [device.process_index for device in devices] != [n for n in range(process_count()) for _ in own]:
        raise ValueError(
            f"{user_line()}: the devices of {name} must be this process's own, or as many of every process in the "
            f"order of keel.devices(). They are {', '.join(map(str, devices))}."
        )
    return Group(axis_name, own, len(devices))


def first_devices(count: int, backend: str | None, axis_name: Hashable, name: str) -> Group:
    """The first `count` devices of every process."""
    available = local_devices(None, backend)
    if count > len(available):
        raise ValueError(
            f"{user_line()}: {name} maps an axis of size {count}, one slice for each device, but "
            f"{_shortage(available, count)}, or reshape the axis to ({len(available)}, -1) and use vmap inside."
        )
    return Group.in_every_process(axis_name, available[:count])


def _shortage(available: Sequence[Device], count: int) -> str:
    here = "this process has" if process_count() > 1 else "keel has"
    remedy = f'Split the CPU with keel.config.update("num_cpu_devices", {count})' * available[0].is_cpu
    return f"{here} only {', '.join(map(str, available))}. {remedy or 'Show it more GPUs'}"


def on_a_grid(group: Group, inner: tuple[int, ...], given: tuple[Device, ...] | None, name: str) -> Group:
    """For a function that holds `pmap`s of the `inner` sizes. `given` are the devices that the user chose."""
    if process_count() > 1:
        raise NotImplementedError(
            f"{user_line()}: {name} calls another pmap, which works only within one process. Make the inner one a "
            "vmap, which takes the same axis_name, or map one axis and divide it with axis_index_groups."
        )
    shape, available = (group.size, *inner), given or local_devices(None, group.devices[0].platform)
    count = math.prod(shape)
    if count > len(available) or (given and count < len(given)):
        lack = f"it was given {len(given)}" if given else f"{_shortage(available, count)}, or make the inner one a vmap"
        sizes = " × ".join(map(str, shape))
        raise ValueError(f"{user_line()}: {name} calls another pmap, so it needs {sizes} devices, but {lack}.")
    grid = Grid(tuple(available[:count]), shape)
    return group._replace(devices=grid.devices[:: grid.width], grid=grid)


def _own_devices(devices: Any, who: str) -> tuple[Device, ...]:
    found = checked_devices(devices, who)
    if other := next((device for device in found if not device.is_local), None):
        raise ValueError(f"{user_line()}: {who} cannot reach {other}. Give it keel.local_devices().")
    return found


def _concrete_leaves(tree: Any, who: str) -> tuple[list[Array], PyTreeDef]:
    leaves, treedef = flatten_arrays(tree, f"The arguments of {who}")
    if tracer := [leaf for leaf in leaves if isinstance(leaf, Tracer)]:
        raise TypeError(
            f"{user_line()}: {who} got a value that is traced by {tracer[0].owner.name}. Call it outside, or pass "
            "the value to pmap, with in_axes=None if every device needs all of it."
        )
    return leaves, treedef


def _stacked(slices: Sequence[Array], devices: tuple[Device, ...]) -> Array:
    # A wrapper of its own takes the transfer, so that the user's array keeps no copy on every GPU.
    parts = [part_on(array.__copy__(), device) for array, device in zip(slices, devices, strict=True)]
    type = slices[0].type._replace(weak=all(array.weak_type for array in slices))
    return ShardedArray(parts, with_axis(type, 0, len(devices)), 0, devices)


def device_put_replicated(x: Any, devices: Sequence[Device]) -> Any:
    """A pytree with a new leading axis, along which each device holds all of `x`. `pmap` takes it with no transfer."""
    targets = _own_devices(devices, "device_put_replicated")
    leaves, tree = _concrete_leaves(x, "device_put_replicated")
    return tree.unflatten(_stacked([leaf] * len(targets), targets) for leaf in leaves)


def device_put_sharded(shards: Sequence[Any], devices: Sequence[Device]) -> Any:
    """The pytrees stacked along a new leading axis, with `shards[n]` on `devices[n]`."""
    targets = _own_devices(devices, "device_put_sharded")
    if not isinstance(shards, Sequence):
        raise TypeError(f"{user_line()}: device_put_sharded takes a list of shards, but got a {type(shards).__name__}.")
    if len(shards) != len(targets):
        raise ValueError(f"{user_line()}: device_put_sharded got {len(shards)} shards for {len(targets)} devices.")
    leaves, trees = zip(*(_concrete_leaves(shard, "device_put_sharded") for shard in shards), strict=True)
    for n, (own, tree) in enumerate(zip(leaves, trees, strict=True)):
        pairs = [(trees[0], tree)] if tree != trees[0] else []
        pairs += [(a.type, b.type) for a, b in zip(leaves[0], own, strict=False) if not a.type.matches(b.type)]
        if pairs:
            raise ValueError(
                f"{user_line()}: device_put_sharded takes shards of one structure, shape and dtype, but shard 0 has "
                f"{pairs[0][0]} where shard {n} has {pairs[0][1]}."
            )
    return trees[0].unflatten(_stacked(slices, targets) for slices in zip(*leaves, strict=True))
