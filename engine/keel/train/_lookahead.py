"""Copying the next batches to a GPU while it works on this one."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from keel._core.array import as_array
from keel._core.device_array import DeviceArray
from keel._core.devices import CPU, Device
from keel._core.places import place_of
from keel._core.pytree import tree_leaves, tree_map
from keel._cuda import runtime
from keel.data._epoch import Epoch, Position

_AHEAD = 1


class _Fetched(NamedTuple):
    element: Any
    position: Position
    error: Exception | None = None


class Lookahead:
    """An epoch whose elements are on their way to a GPU before they are asked for.

    Its position is that of the element last given, and an error in the data waits for its turn. So a checkpoint and a
    failure come where they would without it.
    """

    def __init__(self, epoch: Epoch, send: Callable[[Any], Any]) -> None:
        self._epoch, self._send = epoch, send
        self._queue: deque[_Fetched] = deque()
        self.position = epoch.position

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        # A copy may start once the work that is queued before it is done, so it must be queued before the step that it
        # is to overlap.
        while len(self._queue) <= _AHEAD and not (self._queue and self._queue[-1].error):
            self._queue.append(self._fetch())
        element, position, error = self._queue.popleft()
        if error is not None:
            raise error
        self.position = position
        return element

    def _fetch(self) -> _Fetched:
        try:
            return _Fetched(self._send(next(self._epoch)), self._epoch.position)
        except Exception as error:  # Also the end of the epoch.
            return _Fetched(None, self.position, error)


def sent(element: Any, device: Device) -> Any:
    """What is no array of numbers is left for the step to refuse."""

    def send(leaf: Any) -> Any:
        if not isinstance(leaf, np.ndarray):
            return leaf
        try:
            array = as_array(leaf, copy=False)
        except TypeError:
            return leaf
        return DeviceArray(device.gpu.prefetch(array.concrete("array")), array.type, device, False)

    return tree_map(send, element)


def ahead_of(model: Any, epoch: Epoch) -> Epoch | Lookahead:
    """The epoch, for a model on whichever device."""
    device = place_of(tree_leaves(model), "The model").device if runtime.gpus() else CPU
    return epoch if device.is_cpu else Lookahead(epoch, lambda element: sent(element, device))
