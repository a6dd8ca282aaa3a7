"""Reading IDX and NPY files into NPY files. A header is checked before its data is read; nothing is unpickled."""

import io
import itertools
import math
import re
import struct
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from modelyard.media import compression, names
from modelyard.media.entries import Entry, Workroom
from modelyard.media.limits import MediaError
from modelyard.tables.wording import quote

_NPY = b"\x93NUMPY"
_IDX_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_IDX_NAME = re.compile(r"[-._]?(idx[0-9]?([-._](ubyte|byte|int|short|float|double))?|ubyte)$", re.IGNORECASE)
_PACKED = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)
_LONGEST_HEADER = 10_000


def starts_an_array(start: bytes) -> bool:
    is_idx = len(start) >= 8 and start[:2] == b"\0\0" and start[2] in _IDX_DTYPES and 1 <= start[3] <= 5
    return is_idx or start.startswith(_NPY)


def has_array_name(name: str) -> bool:
    name = _PACKED.sub("", name)
    return names.suffix(name) in ("npy", "npz") or bool(_IDX_NAME.search(name))


def name_of(filename: str) -> str:
    """`train-images` for train-images-idx3-ubyte.gz."""
    name = _PACKED.sub("", filename)
    return _IDX_NAME.sub("", re.sub(r"(?i)\.np[yz]$", "", name)) or name


def labels_beside(path: Path) -> Path | None:
    """The IDX file that holds the labels of this one's images, as MNIST's are named."""
    wanted = name_of(path.name).replace("images", "labels")
    if not _IDX_NAME.search(_PACKED.sub("", path.name)) or wanted == name_of(path.name):
        return None
    return next((other for other in sorted(path.parent.iterdir()) if name_of(other.name) == wanted), None)


def read(entry: Entry, room: Workroom) -> Entry:
    """The array as a plain NPY file, under the array's name."""
    try:
        if entry.damage:
            raise EOFError("it is damaged inside the zip")
        with compression.opened(entry.path) as file:
            start = file.read(8)
            file.seek(0)
            if not starts_an_array(start):
                raise MediaError(f"{quote(entry.name)} is not an IDX or NPY file. Write it with numpy.save.")
            shape, fortran, dtype = _npy_header(file, entry.name) if start.startswith(_NPY) else _idx_header(file)
            size = math.prod(shape) * dtype.itemsize
            if not isinstance(file, io.BufferedReader):
                room.budget.claim(size, entries=0)
            elif size > entry.size - file.tell():
                raise EOFError(f"its header promises {size:,} bytes of data, and it has {entry.size - file.tell():,}")
            header = io.BytesIO()
            described = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": fortran, "shape": shape}
            np.lib.format.write_array_header_1_0(header, described)
            kept = room.keep(name_of(entry.name), itertools.chain([header.getvalue()], compression.chunks(file, size)))
            if file.read(1):
                raise EOFError(f"it holds more than the {size:,} bytes that its header promises")
            return kept
    except (*compression.DAMAGE, struct.error) as error:
        if compression.is_the_machines(error):
            raise
        raise MediaError(f"{quote(entry.name)} is damaged or was cut short: {error}. Copy it again.") from error


def mapped(path: Path) -> NDArray[Any]:
    """An array that `read` wrote, read-only and not loaded."""
    with path.open("rb") as file:
        shape, fortran, dtype = _npy_header(file, path.name)
        if not math.prod(shape) * dtype.itemsize:
            return np.empty(shape, dtype)
        return np.memmap(path, dtype, "r", file.tell(), shape, "F" if fortran else "C")


def _idx_header(file: io.BufferedIOBase) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    _, _, kind, axes = file.read(4)
    return struct.unpack(f">{axes}I", file.read(4 * axes)), False, np.dtype(_IDX_DTYPES[kind])


def _npy_header(file: io.BufferedIOBase, name: str) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    major = file.read(8)[6]
    stated = file.read(2 if major == 1 else 4)
    try:
        if major not in (1, 2) or (length := int.from_bytes(stated, "little")) > _LONGEST_HEADER:
            raise ValueError("too long, or of an unknown version")
        parse = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, fortran, dtype = parse(cast(IO[bytes], io.BytesIO(stated + file.read(length))))
        if len(shape) > 32 or any(type(size) is not int or size < 0 for size in shape) or dtype.subdtype:
            raise ValueError(f"its shape is {shape}")
        if math.prod(filter(None, shape)) * max(dtype.itemsize, 1) >= 2**62 or (shape and not dtype.itemsize):
            raise ValueError(f"no array of {dtype} has the shape {shape}")
    except Exception as error:
        # The header is a Python literal, whose parser fails in many ways.
        problem = names.tidy(str(error))[:100]
        raise MediaError(f"{quote(name)} has an unusable header ({problem}). Write it with numpy.save.") from None
    if dtype.hasobject:
        raise MediaError(
            f"{quote(name)} holds pickled Python objects, which are never loaded. "
            "Save arrays of numbers, or of text with .astype(str)."
        )
    return shape, fortran, dtype
