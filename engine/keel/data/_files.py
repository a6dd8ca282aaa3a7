"""Files as read-only arrays that are mapped and not loaded, for `from_arrays`."""

from __future__ import annotations

import math
import os
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from keel.data._arguments import whole

FilePath: TypeAlias = str | os.PathLike[str]

_IDX_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NPY_HEADERS = {(1, 0): np.lib.format.read_array_header_1_0, (2, 0): np.lib.format.read_array_header_2_0}


def _refuse_archives(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(2)
    if kind := {b"\x1f\x8b": "gzip", b"PK": "zip or .npz"}.get(start):
        raise ValueError(f"{path} is a {kind} file, which cannot be mapped. Unpack it first.")


def _mapped(
    path: Path,
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    offset: int,
    *,
    exact: bool,
    order: Literal["C", "F"] = "C",
) -> NDArray[Any]:
    """With `exact`, the array must end where the file does."""
    if dtype.hasobject:
        raise ValueError(f"{path} would hold Python objects, which are never unpickled. Save an array of numbers.")
    needed, size = offset + math.prod(shape) * dtype.itemsize, path.stat().st_size
    claim = f"an array of {dtype} with shape {shape} from byte {offset:,} ends at byte {needed:,}"
    if size < needed:
        raise ValueError(f"{path} is truncated: {claim}, but the file has {size:,} bytes. Copy or write it again.")
    if size > needed and exact:
        raise ValueError(f"{path} does not match its header: {claim}, but the file has {size:,} bytes. Write it again.")
    try:
        if needed == offset:
            return np.ndarray(shape, dtype, buffer=b"")
        return np.memmap(path, dtype, "r", offset, shape, order)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{path} cannot be an array of {dtype} with shape {shape}: {error}") from None


def open_npy(path: FilePath) -> NDArray[Any]:
    """The array in a file that `numpy.save` wrote."""
    path = Path(path)
    _refuse_archives(path)
    with path.open("rb") as file:
        try:
            version = np.lib.format.read_magic(file)
            if version not in _NPY_HEADERS:
                raise ValueError(f"its version is {version}, and only 1.0 and 2.0 are read")
            shape, fortran, dtype = _NPY_HEADERS[version](file)
            if min(shape, default=0) < 0:
                raise ValueError(f"its shape is {shape}")
        except OSError:
            raise
        except Exception as error:
            # The header is a Python literal, whose parser fails in many ways.
            raise ValueError(
                f"{path} is truncated, damaged or not an .npy file ({error!s:.200}). Write it with numpy.save."
            ) from None
        return _mapped(path, dtype, shape, file.tell(), exact=True, order="F" if fortran else "C")


def open_idx(path: FilePath) -> NDArray[Any]:
    """The array in an IDX file, the format of MNIST."""
    path = Path(path)
    _refuse_archives(path)
    with path.open("rb") as file:
        magic = file.read(4)
        if len(magic) == 4 and (magic[:2] != b"\0\0" or magic[2] not in _IDX_DTYPES):
            raise ValueError(f"{path} is not an IDX file: it starts with {magic.hex(' ')}. Use open_npy or open_raw.")
        if len(magic) < 4 or len(sizes := file.read(4 * magic[3])) < 4 * magic[3]:
            raise ValueError(f"{path} is truncated within its header. Copy or write it again.")
        shape = struct.unpack(f">{magic[3]}I", sizes)
        return _mapped(path, np.dtype(_IDX_DTYPES[magic[2]]), shape, file.tell(), exact=True)


def open_raw(path: FilePath, dtype: DTypeLike, shape: Sequence[int] = (-1,), offset: int = 0) -> NDArray[Any]:
    """The values from byte `offset` on, in row-major order. A first size of -1 stands for all the rows there are."""
    path, dtype, offset = Path(path), np.dtype(dtype), whole("open_raw's offset", offset)
    if not isinstance(shape, Sequence) or not shape:
        raise TypeError(f"open_raw's shape must be a tuple of sizes, such as (-1, 28, 28), but is {shape!r}.")
    if not dtype.itemsize:
        raise ValueError(f"open_raw needs a dtype with a size, such as 'float32' or 'S16', but got {dtype}.")
    rows = whole("The first size in open_raw's shape", shape[0], -1)
    row = tuple(whole("Each later size in open_raw's shape", size, 1) for size in shape[1:])
    if rows == -1:
        row_bytes = math.prod(row) * dtype.itemsize
        rows, rest = divmod(max(path.stat().st_size - offset, 0), row_bytes)
        if rest:
            raise ValueError(
                f"{path} ends {rest:,} bytes into row {rows:,}, and a row has {row_bytes:,}. "
                "Either the file is truncated, or the dtype, shape or offset is wrong."
            )
    return _mapped(path, dtype, (rows, *row), offset, exact=False)
