"""Element types, their 32-bit defaults, and promotion."""

import functools
from typing import Any, TypeAlias

import numpy as np

from keel._core.config import config

DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = Any
NDArray: TypeAlias = np.ndarray[Any, np.dtype[Any]]

BOOL: DType = np.dtype("bool")
INT32: DType = np.dtype("int32")
INT64: DType = np.dtype("int64")
UINT32: DType = np.dtype("uint32")
FLOAT32: DType = np.dtype("float32")
FLOAT64: DType = np.dtype("float64")
FLOAT0: DType = np.dtype([("float0", np.void, 0)])
"""The dtype of an integer's tangent. It holds nothing."""

_NAMES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64"]
SUPPORTED: dict[str, DType] = {name: np.dtype(name) for name in _NAMES}

_WIDE = {dtype: dtype for dtype in SUPPORTED.values()}
_NARROW = _WIDE | {INT64: INT32, SUPPORTED["uint64"]: UINT32, FLOAT64: FLOAT32}
_RANK = {"b": 0, "u": 1, "i": 1, "f": 2}


def canonical(dtype: DTypeLike) -> DType:
    """The dtype that keel stores for a requested one: 64 bits become 32 unless `enable_x64` is set."""
    table = _WIDE if config.enable_x64 else _NARROW
    requested = np.dtype(dtype)
    found = table.get(requested)
    if found is None:
        found = table.get(requested.newbyteorder("="))
    if found is None:
        raise TypeError(f"keel has no arrays of dtype {requested}. Convert to one of {', '.join(SUPPORTED)}.")
    return found


def default_int() -> DType:
    return INT64 if config.enable_x64 else INT32


def default_float() -> DType:
    return FLOAT64 if config.enable_x64 else FLOAT32


def inexact(dtype: DType) -> DType:
    """The float type in which `exp`, `/` and the like treat `dtype`."""
    if dtype.kind == "f":
        return dtype
    return default_float() if dtype.itemsize == 8 else FLOAT32


def promote(*operands: tuple[DType, bool]) -> tuple[DType, bool]:
    """The common (dtype, weak) of several. A weak operand, such as a Python scalar, can raise the kind only."""
    return functools.reduce(_join, operands)


def _join(left: tuple[DType, bool], right: tuple[DType, bool]) -> tuple[DType, bool]:
    (a, a_weak), (b, b_weak) = left, right
    if _RANK[a.kind] != _RANK[b.kind]:
        return left if _RANK[a.kind] > _RANK[b.kind] else right
    if a_weak != b_weak:
        return right if a_weak else left
    if a == b:
        return left
    joined = np.promote_types(a, b)
    # No integer holds both uint64 and a signed type, so they meet at a weak float.
    return canonical(joined), a_weak or _RANK[joined.kind] > _RANK[a.kind]


def extreme(dtype: DType, *, highest: bool) -> bool | int | float:
    """The value that no other value of `dtype` is above (or below)."""
    if dtype.kind == "b":
        return highest
    if dtype.kind == "f":
        return np.inf if highest else -np.inf
    return np.iinfo(dtype).max if highest else np.iinfo(dtype).min
