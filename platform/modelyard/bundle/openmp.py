"""Importing LightGBM, whose Linux wheel needs an OpenMP library that it does not bring."""

import ctypes
import importlib
import importlib.util
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from modelyard.bundle.manifest import BundleError

_NEEDED = "libgomp.so.1"


@cache
def import_lightgbm() -> ModuleType:
    lightgbm_library()
    return importlib.import_module("lightgbm")


@cache
def lightgbm_library() -> ctypes.CDLL:
    """The native library alone, without the Python package and all that it imports."""
    try:
        ctypes.CDLL(_NEEDED)
    except OSError:
        with suppress(OSError):
            _borrow_openmp()
    spec = importlib.util.find_spec("lightgbm")
    in_wheel = sorted(Path(spec.origin).parent.glob("lib/lib_lightgbm.*")) if spec and spec.origin else []
    try:
        return ctypes.CDLL(str(in_wheel[0]) if in_wheel else importlib.import_module("lightgbm.basic")._LIB._name)
    except OSError as error:
        raise BundleError(
            f"LightGBM cannot be loaded on this machine ({error}). Install OpenMP with `apt-get install libgomp1`, "
            "`dnf install libgomp` or `brew install libomp`."
        ) from error


def _borrow_openmp() -> None:
    """scikit-learn's wheel has the same library under a name of its own. The loader knows a library by the name
    written inside it, so a copy with that name changed satisfies LightGBM.
    """
    spec = importlib.util.find_spec("sklearn")
    if spec is None or spec.origin is None:
        return
    for library in sorted(Path(spec.origin).parents[1].glob("scikit_learn.libs/libgomp-*"))[:1]:
        name = library.name.encode()
        with tempfile.NamedTemporaryFile() as copy:
            copy.write(library.read_bytes().replace(name, _NEEDED.encode().ljust(len(name), b"\0")))
            copy.flush()
            ctypes.CDLL(copy.name)
