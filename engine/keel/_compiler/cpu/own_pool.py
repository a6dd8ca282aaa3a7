"""Giving a thread a pool of workers to itself, so that devices that run at the same time each use several cores."""

import ctypes
import os

from keel._compiler.cpu import bridge, threads

_LIBC = ctypes.CDLL(None)
_ALIGNMENT = 128

# pthread_key_t has 32 bits on Linux and 64 on macOS. Both are little-endian, so one type serves.
_KEY = ctypes.c_uint64()
if _status := _LIBC.pthread_key_create(ctypes.byref(_KEY), None):
    raise OSError(_status, f"keel cannot make a key for its threads: {os.strerror(_status)}")


def key() -> int:
    return _KEY.value


def claim() -> None:
    """From now on, compiled code on this thread hires workers that serve no other. They last as long as the process."""
    state = ctypes.create_string_buffer(threads.STATE_BYTES + _ALIGNMENT)
    bridge.keep_forever(state)
    address = ctypes.addressof(state)
    _LIBC.pthread_setspecific(_KEY, ctypes.c_void_p(address + -address % _ALIGNMENT))


# A child has none of its parent's workers, so the thread that forked goes back to the shared pool, which starts anew.
os.register_at_fork(after_in_child=lambda: _LIBC.pthread_setspecific(_KEY, None))
