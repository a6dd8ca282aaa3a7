"""Arrays in the safetensors format. A complex array is a real tensor with one more axis, of size 2."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from keel._core import dtypes
from keel._core.dtypes import NDArray
from keel._core.types import ArrayType


def pack(arrays: Mapping[str, NDArray], metadata: dict[str, str] | None = None) -> bytes:
    def real(data: NDArray) -> NDArray:
        return np.asarray(np.stack([data.real, data.imag], -1) if data.dtype.kind == "c" else data, order="C")

    return safetensors.numpy.save({name: real(data) for name, data in arrays.items()}, metadata)


class Tensors:
    """The contents of a file. safetensors' own NumPy loader has no bfloat16."""

    def __init__(self, stored: bytes) -> None:
        try:
            self._tensors: dict[str, Any] = dict(safetensors.deserialize(stored))  # type: ignore[no-untyped-call]
        except safetensors.SafetensorError as error:
            raise ValueError(f"cannot be read as safetensors: {error}") from error

    def get(self, name: str, type: ArrayType) -> NDArray | None:
        """The tensor of that name, if it has that type."""
        code = "BOOL" if type.kind == "b" else str(ArrayType((), dtypes.real_of(type.dtype))).upper().removesuffix("[]")
        shape = [*type.shape, 2] if type.kind == "c" else list(type.shape)
        found = self._tensors.get(name)
        if found is None or (found["dtype"], found["shape"]) != (code, shape):
            return None
        if type.kind == "b":  # Compiled code relies on a boolean's byte being 0 or 1.
            return np.frombuffer(found["data"], np.uint8).astype(bool).reshape(type.shape)
        return np.frombuffer(found["data"], type.dtype).reshape(type.shape).copy()
