"""Element types, their 32-bit defaults, and promotion."""

import functools
import importlib
from typing import Any, TypeAlias

import numpy as np

from keel._core.config import config

DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = Any
NDArray: TypeAlias = np.ndarray[Any, np.dtype[Any]]

BOOL: DType = np.dtype("bool")
INT32: DType = np.dtype("int32")
INT64: DType = np.dtype("int64")
UINT8: DType = np.dtype("uint8")
UINT16: DType = np.dtype("uint16")
UINT32: DType = np.dtype("uint32")
FLOAT16: DType = np.dtype("float16")
FLOAT32: DType = np.dtype("float32")
FLOAT64: DType = np.dtype("float64")
COMPLEX64: DType = np.dtype("complex64")
COMPLEX128: DType = np.dtype("complex128")
FLOAT0: DType = np.dtype([("float0", np.void, 0)])
"""The dtype of an integer's tangent. It holds nothing."""

NAMES = (
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "bfloat16", "float32",
    "float64", "complex64", "complex128",
)  # fmt: skip

_WIDE = {np.dtype(name): np.dtype(name) for name in NAMES if name != "bfloat16"}
_NARROW = _WIDE | {INT64: INT32, np.dtype("uint64"): UINT32, FLOAT64: FLOAT32, COMPLEX128: COMPLEX64}
_RANK = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def bfloat16() -> DType:
    """ml_dtypes takes several times as long to import as NumPy, so it waits until this dtype is asked for."""
    found: DType = np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    return found


def is_bfloat16(dtype: DType) -> bool:
    return dtype.type.__name__ == "bfloat16"


def as_dtype(dtype: DTypeLike) -> DType:
    """NumPy's `dtype`, which knows the name of bfloat16 too."""
    return bfloat16() if type(dtype) is str and dtype == "bfloat16" else np.dtype(dtype)


def kind(dtype: DType) -> str:
    """One of b, i, u, f and c. Use this and not NumPy's `dtype.kind`, for which bfloat16 is no float."""
    letter = dtype.kind
    return "f" if letter == "V" and is_bfloat16(dtype) else letter


class _Halves:
    def __contains__(self, dtype: DType) -> bool:
        return dtype.itemsize == 2 and kind(dtype) == "f"


HALVES = _Halves()
"""float16 and bfloat16. They are only stored in 16 bits: each operation computes in float32, and rounds once."""


def canonical(dtype: DTypeLike) -> DType:
    """The dtype that keel stores for a requested one: 64 bits become 32 unless `enable_x64` is set."""
    table = _WIDE if config.enable_x64 else _NARROW
    requested = as_dtype(dtype)
    found = table.get(requested)
    if found is None:
        found = requested if is_bfloat16(requested) else table.get(requested.newbyteorder("="))
    if found is None:
        raise TypeError(f"keel has no arrays of dtype {requested}. Convert to one of {', '.join(NAMES)}.")
    return found


def default_int() -> DType:
    return INT64 if config.enable_x64 else INT32


def default_float() -> DType:
    return FLOAT64 if config.enable_x64 else FLOAT32


def default_complex() -> DType:
    return COMPLEX128 if config.enable_x64 else COMPLEX64


def inexact(dtype: DType) -> DType:
    """The float or complex type in which `exp`, `/` and the like treat `dtype`."""
    if kind(dtype) in "fc":
        return dtype
    return default_float() if dtype.itemsize == 8 else FLOAT32


def real_of(dtype: DType) -> DType:
    """The dtype of the two parts of a complex one. Any other is its own."""
    return dtype if kind(dtype) != "c" else FLOAT32 if dtype == COMPLEX64 else FLOAT64


def complex_of(dtype: DType) -> DType:
    """The narrowest complex dtype that holds `dtype`."""
    return COMPLEX128 if real_of(inexact(dtype)) == FLOAT64 else COMPLEX64


def finfo(dtype: DTypeLike) -> Any:
    """NumPy's `finfo`, which knows bfloat16 too."""
    found = as_dtype(dtype)
    return (importlib.import_module("ml_dtypes") if is_bfloat16(found) else np).finfo(found)


def promote(*operands: tuple[DType, bool]) -> tuple[DType, bool]:
    """The common (dtype, weak) of several. A weak operand, such as a Python scalar, can raise the kind only."""
    return functools.reduce(_join, operands)


def _join(left: tuple[DType, bool], right: tuple[DType, bool]) -> tuple[DType, bool]:
    if left == right:
        return left
    (a, a_weak), (b, b_weak) = sorted([left, right], key=lambda operand: _RANK[kind(operand[0])])
    if (kind(a), kind(b)) == ("f", "c") and not a_weak:
        a = complex_of(a)  # A float keeps its precision on the way.
    if _RANK[kind(a)] != _RANK[kind(b)]:
        return b, b_weak
    if a_weak != b_weak:
        return (b, False) if a_weak else (a, False)
    if a == b:
        return a, a_weak
    joined = FLOAT32 if a in HALVES and b in HALVES else np.promote_types(a, b)
    # No integer holds both uint64 and a signed type, so they meet at a weak float.
    return canonical(joined), a_weak or _RANK[kind(joined)] > _RANK[kind(a)]


def extreme(dtype: DType, *, highest: bool) -> bool | int | float:
    """The value that no other value of `dtype` is above (or below)."""
    if kind(dtype) == "b":
        return highest
    if kind(dtype) in "fc":
        return np.inf if highest else -np.inf
    return np.iinfo(dtype).max if highest else np.iinfo(dtype).min
