"""The way from native code back into Python, for the primitives that have no kernel."""

import ctypes
import sys
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

from keel._core.dtypes import NDArray
from keel._core.plans import Host
from keel._core.primitive import evaluate_checked
from keel._core.types import ArrayType
from keel._primitives.collectives import exchange

SYMBOL = "keel_host"


class Frame:
    """The last item of the tuple that one call of a compiled function gets. An exception waits here to be raised."""

    __slots__ = ("calls", "error", "times")

    def __init__(self, calls: Sequence[Host]) -> None:
        self.calls = calls
        self.error: BaseException | None = None
        self.times: list[tuple[int, int, int]] = []
        """From timed code: the number of each band that has run, and its start and stop in nanoseconds."""

    def failure(self) -> BaseException:
        error, self.error = self.error, None
        # Only a signal's handler can raise where `_enter` does not catch it, and `_rescue` may have been replaced.
        return KeyboardInterrupt() if error is None else error


def _memory(address: int | None, type: ArrayType) -> NDArray:
    if not type.size:
        return np.empty(type.shape, type.dtype)
    raw = (ctypes.c_char * (type.size * type.dtype.itemsize)).from_address(address or 0)
    return np.frombuffer(memoryview(raw), type.dtype).reshape(type.shape)


def _exchange(call: Host, addresses: Any) -> None:
    """A collective works on the program's own buffers, and keeps none of them."""
    try:
        exchange(call, [_memory(addresses[n], type) for n, type in enumerate(call.operands + call.results, 1)])
    except BaseException as error:
        # A debugger or a test runner would read the frames' views after the workspace has gone.
        traceback.clear_frames(error.__traceback__)
        raise


def _enter(arrays: tuple[Any, ...], number: int, addresses: Any) -> None:
    """`addresses` holds a flag to set on success, then the operands, then the results."""
    frame = arrays[-1]
    try:
        primitive, params, operands, results = frame.calls[number]
        if primitive.exchange is not None:
            _exchange(frame.calls[number], addresses)
            addresses[0] = 1
            return
        # Copies, since the callee or a traceback may keep them after the workspace has gone.
        data = [_memory(addresses[1 + n], type).copy() for n, type in enumerate(operands)]
        for n, value in enumerate(evaluate_checked(primitive, data, params, results)):
            _memory(addresses[1 + len(operands) + n], results[n])[...] = value
        addresses[0] = 1
    except BaseException as error:
        frame.error = error


def _rescue(lost: Any, usual: Any = sys.unraisablehook, entry: Any = _enter.__code__) -> None:
    """A signal that comes during machine code is handled as `_enter` begins, where no `try` can reach.

    ctypes would print what its handler raises, such as a rank's SystemExit, and drop it. This may run after the
    module's globals have been cleared, so it uses none.
    """
    place = lost.exc_traceback and lost.exc_traceback.tb_frame
    if place and place.f_code is entry:
        place.f_locals["arrays"][-1].error = lost.exc_value
    else:
        usual(lost)


sys.unraisablehook = _rescue

_ENTRY = ctypes.CFUNCTYPE(None, ctypes.py_object, ctypes.c_int64, ctypes.POINTER(ctypes.c_void_p))(_enter)
ADDRESS = ctypes.cast(_ENTRY, ctypes.c_void_p).value or 0
