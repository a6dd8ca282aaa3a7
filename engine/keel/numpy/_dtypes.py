"""Scalar types, and questions about dtypes."""

from typing import Any

import numpy as np
from numpy import dtype, finfo, floating, iinfo, integer, issubdtype

import keel
from keel._core import dtypes
from keel._core.array import Array, type_of
from keel._core.dtypes import DType, DTypeLike
from keel._primitives.promotion import cast

__all__ = [
    "astype",
    "bfloat16",
    "bool_",
    "complex64",
    "complex128",
    "dtype",
    "finfo",
    "float16",
    "float32",
    "float64",
    "floating",
    "iinfo",
    "int8",
    "int16",
    "int32",
    "int64",
    "integer",
    "issubdtype",
    "result_type",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]  # fmt: skip


class ScalarType:
    """Serves wherever a dtype is wanted. Calling it makes an array of that dtype."""

    def __init__(self, name: str) -> None:
        self.dtype: DType = np.dtype(name)

    def __call__(self, x: Any) -> Array:
        return keel.numpy.asarray(x, self.dtype)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.dtype.type or (isinstance(other, np.dtype) and other == self.dtype)

    def __hash__(self) -> int:
        return hash(self.dtype.type)

    def __repr__(self) -> str:
        return f"keel.numpy.{self.dtype}"


bool_ = ScalarType("bool")
int8, int16, int32, int64 = (ScalarType(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (ScalarType(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, bfloat16, float32, float64 = map(ScalarType, ("float16", "bfloat16", "float32", "float64"))
complex64, complex128 = ScalarType("complex64"), ScalarType("complex128")


def result_type(*args: Any) -> DType:
    """The dtype of arithmetic on these arrays, scalars and dtypes."""

    def described(arg: Any) -> tuple[DType, bool]:
        if isinstance(arg, type | str | np.dtype | ScalarType):
            return dtypes.canonical(arg), arg is int or arg is float or arg is complex
        return type_of(arg).dtype, type_of(arg).weak

    if not args:
        raise ValueError("result_type needs at least one array or dtype.")
    return dtypes.promote(*map(described, args))[0]


def astype(x: Any, dtype: DTypeLike, /) -> Array:
    return cast(x, dtypes.canonical(dtype))
