"""Arrays in the safetensors format. A complex array is a real tensor with one more axis, of size 2."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from keel._core import dtypes
from keel._core.dtypes import DType, NDArray
from keel._core.types import ArrayType


def _real(data: NDArray) -> NDArray:
    real = np.stack([data.real, data.imag], -1) if data.dtype.kind == "c" else data
    return np.asarray(real, real.dtype.newbyteorder("<") if real.dtype.byteorder == ">" else None, order="C")


def _code(dtype: DType) -> str:
    return "BOOL" if dtypes.kind(dtype) == "b" else str(ArrayType((), dtypes.real_of(dtype))).upper().removesuffix("[]")


def pack(arrays: Mapping[str, NDArray]) -> bytes:
    return safetensors.numpy.save({name: _real(data) for name, data in arrays.items()})


def pieces(arrays: Mapping[str, NDArray], metadata: dict[str, str]) -> tuple[bytes, list[memoryview]]:
    """A file as its header and views of the arrays. Unlike `pack`, this does not hold the arrays a second time."""
    header: dict[str, Any] = {"__metadata__": metadata}
    views, end = [], 0
    reals = {name: _real(data) for name, data in arrays.items()}
    for name, data in sorted(reals.items(), key=lambda item: -item[1].itemsize):  # So each is aligned.
        header[name] = {"dtype": _code(data.dtype), "shape": data.shape, "data_offsets": [end, end + data.nbytes]}
        views.append(data.reshape(-1).view(np.uint8).data)
        end += data.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text, views


class Tensors:
    """The contents of a file. safetensors' own NumPy loader has no bfloat16."""

    def __init__(self, stored: bytes) -> None:
        try:
            self._tensors: dict[str, Any] = dict(safetensors.deserialize(stored))  # type: ignore[no-untyped-call]
        except safetensors.SafetensorError as error:
            raise ValueError(f"cannot be read as safetensors: {error}") from error

    def as_stored(self, name: str) -> NDArray | None:
        """The tensor of that name, of whatever shape and real dtype."""
        found = self._tensors.get(name)
        known = {_code(dtype): dtype for dtype in map(dtypes.as_dtype, dtypes.NAMES) if dtypes.kind(dtype) != "c"}
        if found is None or found["dtype"] not in known:
            return None
        return self.get(name, ArrayType(tuple(found["shape"]), known[found["dtype"]]))

    def get(self, name: str, type: ArrayType) -> NDArray | None:
        """The tensor of that name, if it has that type."""
        shape = [*type.shape, 2] if type.kind == "c" else list(type.shape)
        found = self._tensors.get(name)
        if found is None or (found["dtype"], found["shape"]) != (_code(type.dtype), shape):
            return None
        if type.kind == "b":  # Compiled code relies on a boolean's byte being 0 or 1.
            return np.frombuffer(found["data"], np.uint8).astype(bool).reshape(type.shape)
        return np.frombuffer(found["data"], type.dtype).reshape(type.shape).copy()
