"""Builds the C halves of the stand-ins for NVIDIA's libraries."""

import ctypes
import functools
import subprocess
import tempfile
import threading
from pathlib import Path

_lock = threading.Lock()


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="keel-stand-ins-")


def stand_in(source, forward):
    """The path of the library that a file in this folder gives, whose entry points call `forward`."""
    with _lock:
        path = (Path(_folder().name) / source).with_suffix(".so")
        if not path.exists():
            subprocess.run(["gcc", "-shared", "-fPIC", "-o", path, Path(__file__).with_name(source)], check=True)
            ctypes.c_void_p.in_dll(ctypes.CDLL(path), "forward").value = ctypes.cast(forward, ctypes.c_void_p).value
    return str(path)
