"""The Open Inference Protocol's data types, and tensors as raw bytes: little-endian, row by row, unpadded."""

import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modelyard.tables.wording import quote
from modelyard_serving.protocols.errors import BadInput, shown, shown_shape

# By the name that a signature has for each.
DATATYPES = {
    "bool": "BOOL",
    **{f"{sign}int{bits}": f"{sign.upper()}INT{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"FP{bits}" for bits in (16, 32, 64)},
    "bytes": "BYTES",
}
_BY_DTYPE = {np.dtype(name): datatype for name, datatype in DATATYPES.items() if name != "bytes"}
# No model takes or gives BF16, which is the upper half of an FP32, but a caller may send it.
_DTYPES = {datatype: dtype for dtype, datatype in _BY_DTYPE.items()} | {"BF16": np.dtype(np.uint16)}
_LENGTH = struct.Struct("<I")
_MAX_RANK = 32
# A tensor with no values can declare any shape for free, and a model's outputs grow with that shape.
_MAX_EMPTY_EXTENT = 4096


class Tensor(NamedTuple):
    """An input as it was sent. `values` is flat, and has as many as `shape` says."""

    name: str
    shape: Sequence[int]
    values: list[Any] | NDArray[Any]


def datatype_of(array: NDArray[Any]) -> str:
    return _BY_DTYPE.get(array.dtype, "BYTES")


def declared_size(name: str, datatype: object, shape: object) -> int:
    """How many values an input says that it has. Nothing may be allocated on its word."""
    if type(datatype) is not str or (datatype not in _DTYPES and datatype != "BYTES"):
        raise BadInput(
            f'Input {quote(name)} has {shown(datatype)} as its "datatype". Use one of {", ".join(DATATYPES.values())}.'
        )
    if type(shape) is not list or len(shape) > _MAX_RANK:
        raise BadInput(f'Input {quote(name)} needs a "shape": a list of up to {_MAX_RANK} sizes, such as [1, 4].')
    size = 1
    for axis, extent in enumerate(shape):
        if type(extent) is not int or not 0 <= extent < 2**63:
            extent = shape[axis] = _extent(name, extent)
        size *= extent
    if not size and math.prod(filter(None, shape)) > _MAX_EMPTY_EXTENT:
        raise BadInput(f"Input {quote(name)} has no values, so its shape cannot be as large as {shown_shape(shape)}.")
    return size


def _extent(name: str, value: object) -> int:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 19:
        return int(value)
    if isinstance(value, float) and value.is_integer() and 0 <= value < 2**53:
        return int(value)
    raise BadInput(f'Input {quote(name)} has {shown(value)} in its "shape". Each size is a whole number from 0.')


def miscounted(name: str, shape: Sequence[int], found: str) -> BadInput:
    needed = math.prod(shape)
    amount = f"{needed:,}" if needed < 10**30 else "far more"
    return BadInput(f"Input {quote(name)} has {found}, but its shape {shown_shape(shape)} calls for {amount} values.")


def from_raw(name: str, datatype: str, shape: Sequence[int], size: int, raw: bytes | memoryview) -> Tensor:
    if datatype == "BYTES":
        values = _elements(name, bytes(raw), size)
        if len(values) != size:
            raise miscounted(name, shape, f"{len(values):,} values" if len(values) < size else "more values")
        return Tensor(name, shape, values)
    dtype = _DTYPES[datatype]
    if len(raw) != size * dtype.itemsize:
        raise miscounted(name, shape, f"{len(raw):,} bytes of {datatype}, at {dtype.itemsize} for each value")
    if datatype == "BOOL":
        return Tensor(name, shape, np.frombuffer(raw, np.uint8) != 0)
    if datatype == "BF16":
        return Tensor(name, shape, (np.frombuffer(raw, dtype).astype(np.uint32) << 16).view(np.float32))
    # The copy is aligned, which bytes that follow JSON of any length are not.
    return Tensor(name, shape, np.frombuffer(raw, dtype).copy())


def _elements(name: str, raw: bytes, most: int) -> list[bytes]:
    values: list[bytes] = []
    end = 0
    while end < len(raw) and len(values) <= most:
        start = end + _LENGTH.size
        if start > len(raw) or (end := start + _LENGTH.unpack_from(raw, end)[0]) > len(raw):
            raise BadInput(
                f"Input {quote(name)} is cut short in value {len(values) + 1:,}. "
                "Each BYTES value is its length, in 4 bytes, and then its bytes."
            )
        values.append(raw[start:end])
    return values


def to_raw(array: NDArray[Any]) -> bytes:
    if array.dtype in _BY_DTYPE:
        return array.tobytes()
    values = (value if isinstance(value, bytes) else value.encode() for value in array.ravel().tolist())
    return b"".join([_LENGTH.pack(len(value)) + value for value in values])
