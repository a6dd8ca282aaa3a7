"""One function on several devices, each with arguments of its own. `fit`'s strategies are built on it."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from keel._core.array import as_array
from keel._core.device_array import delete_anywhere
from keel._core.devices import Device, local_devices
from keel._core.places import Place
from keel._core.primitive import EAGER, MappedAxis, current_trace, user_line
from keel._core.pytree import put_together
from keel._core.sharded_array import part_on
from keel._cuda import runtime
from keel._parallel.axes import AxisScope, JittedUnderAxis
from keel._parallel.launch import Group
from keel._transforms.signatures import Argnums, Signature, explain

__all__ = ["AxisScope", "Spmd"]


class Spmd:
    """`fun` as every one of `devices` runs it, with an axis that spans them and as many of each other process.

    It is traced once for each signature, with one device's shapes. Results on a GPU are committed to it, and those on
    the CPU are plain arrays.
    """

    def __init__(
        self,
        fun: Callable[..., Any],
        axis_name: Hashable,
        devices: Sequence[Device] | None = None,
        *,
        donate_argnums: Argnums = None,
        static_argnums: Argnums = None,
    ) -> None:
        self._fun = fun
        self._group = Group.in_every_process(axis_name, local_devices() if devices is None else devices)
        self.devices, self.members = self._group.devices, self._group.members
        self.size = self._group.size
        """Of the axis, in all processes."""
        forced = self.devices[0] if runtime.gpus() else None
        self.jitted = JittedUnderAxis(fun, MappedAxis(self.size, axis_name), static_argnums, donate_argnums, forced)
        """For `_trace`, `lower` and `eval_shape`, which take one device's arguments."""

    def _trace(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.jitted._trace(args, kwargs)

    def __call__(self, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """One result for each local device, from one tuple of arguments for each."""
        if len(arguments) != len(self.devices):
            raise ValueError(f"{len(self.devices)} devices cannot take {len(arguments)} tuples of arguments.")
        if current_trace() is not EAGER:
            raise TypeError(f"{user_line()}: a step on several devices cannot run inside {current_trace().name}.")
        if len(arguments) == 1:
            return self._group.call([functools.partial(self.jitted, *arguments[0])])

        entries, leaves = zip(*[self.jitted._trace(args, {}) for args in arguments], strict=True)
        for device, entry in zip(self.devices, entries, strict=True):
            if entry is not entries[0] and entry.key != entries[0].key:
                difference = explain(self._fun, Signature(*entry.key), [Signature(*entries[0].key)])
                raise ValueError(
                    f"{user_line()}: every device must get arguments of one form, but after {self.devices[0]} comes "
                    f"{device}, where {difference}."
                )
        program, captured, tree = entries[0].traced
        donated = self.jitted._donations(entries[0].traced, arguments[0], {})
        compiled = self._group.compiled(program, tuple([len(captured) + n for n in donated]))
        data = [
            [part_on(as_array(x, copy=False), device) for x in captured + own]
            for device, own in zip(self.devices, leaves, strict=True)
        ]
        delete_anywhere([own[n] for own in leaves for n in donated])
        types = compiled[0].result_types
        return [
            put_together(tree.structure, iter(Place(device, not device.is_cpu).arrays(parts, types)))
            for device, parts in zip(self.devices, self._group.run(compiled, data), strict=True)
        ]
