"""Arrays from bytes, text and iterators, and in NumPy's files. Nothing here pickles or unpickles."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, as_array
from keel._core.dtypes import DTypeLike, NDArray

__all__ = [
    "frombuffer", "fromfile", "fromiter", "fromstring", "load", "save", "savez",
]  # fmt: skip

_TWO_BYTES = np.dtype("V2")  # NumPy's format has no name for bfloat16, and stores it as this.


def frombuffer(buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0) -> Array:
    """A copy of the elements in a buffer. They are read at the full width of `dtype`, and then narrowed as usual."""
    return as_array(np.frombuffer(buffer, dtypes.as_dtype(dtype), count, offset))


def fromstring(string: str, dtype: DTypeLike = float, count: int = -1, *, sep: str) -> Array:
    return as_array(np.fromstring(string, dtypes.as_dtype(dtype), count, sep=sep), copy=False)


def fromfile(file: Any, dtype: DTypeLike = float, count: int = -1, sep: str = "", offset: int = 0) -> Array:
    return as_array(np.fromfile(file, dtypes.as_dtype(dtype), count, sep, offset), copy=False)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1) -> Array:
    return as_array(np.fromiter(iter, dtypes.as_dtype(dtype), count), copy=False)


def load(file: Any, mmap_mode: Any = None, allow_pickle: bool = False, **options: Any) -> Any:
    """The array in a .npy file, or a mapping from names to NumPy arrays for a .npz file.

    A file that holds Python objects is refused whatever `allow_pickle` says, since reading it could run any code.
    """
    try:
        found = np.load(file, mmap_mode, allow_pickle=False, **options)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise ValueError(
            f"Cannot load {file!r}: it is not a NumPy file of numbers. It may hold pickled objects, which keel never "
            "reads. Save the data as an array of numbers."
        ) from None
    if not isinstance(found, np.ndarray):
        return found
    found = found.view(dtypes.bfloat16()) if found.dtype == _TWO_BYTES else found
    return as_array(found, copy=mmap_mode is not None) if found.dtype.name in dtypes.NAMES else found


def _storable(value: Any) -> NDArray:
    """Checked before the file is opened, so that a refusal leaves an older file whole."""
    data = np.asarray(value)
    if data.dtype.hasobject:
        raise ValueError(f"Cannot save a {type(value).__name__} of Python objects. Save each array by name with savez.")
    return data


def save(file: Any, arr: Any, allow_pickle: bool = False) -> None:
    """Write one array as a .npy file. Python objects are refused whatever `allow_pickle` says."""
    np.save(file, _storable(arr), allow_pickle=False)


def savez(file: Any, *args: Any, allow_pickle: bool = False, **kwds: Any) -> None:
    """Write several arrays as a .npz file. Python objects are refused whatever `allow_pickle` says."""
    named: dict[str, Any] = {name: _storable(value) for name, value in kwds.items()}
    np.savez(file, *map(_storable, args), **named)
