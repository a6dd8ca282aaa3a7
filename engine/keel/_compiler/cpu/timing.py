"""How timed code tells Python when each of its bands ran."""

import ctypes
import time
from typing import Any

SYMBOL = "keel_timed"
DECLARATIONS = {
    SYMBOL: f"declare void @{SYMBOL}(ptr, i64, ptr)",
    "clock_gettime": "declare i32 @clock_gettime(i32, ptr)",
}


def read_clock(address: str) -> str:
    """The instruction that leaves the seconds and nanoseconds of `time.CLOCK_MONOTONIC` at an address."""
    return f"call i32 @clock_gettime(i32 {time.CLOCK_MONOTONIC}, ptr {address})"


def _record(arrays: tuple[Any, ...], number: int, times: Any) -> None:
    """Both times were read before this call, so they leave out what it costs."""
    arrays[-1].times.append((number, times[0] * 10**9 + times[1], times[2] * 10**9 + times[3]))


_ENTRY = ctypes.CFUNCTYPE(None, ctypes.py_object, ctypes.c_int64, ctypes.POINTER(ctypes.c_int64))(_record)
ADDRESS = ctypes.cast(_ENTRY, ctypes.c_void_p).value or 0
