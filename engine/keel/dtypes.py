"""Questions about dtypes, under the names of `jax.dtypes`."""

from typing import Any

import numpy as np

from keel._core import dtypes
from keel._core.array import ARRAY_LIKE, type_of
from keel._core.dtypes import DType, DTypeLike
from keel._core.keys import KeyDType, prng_key
from keel._core.types import ShapeDtypeStruct

__all__ = [
    "bfloat16", "canonicalize_dtype", "finfo", "float0", "iinfo", "issubdtype", "itemsize_bits", "prng_key",
    "result_type", "scalar_type_of",
]  # fmt: skip

bfloat16: type
float0 = dtypes.FLOAT0

_PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


def __getattr__(name: str) -> type:
    if name != "bfloat16":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return dtypes.bfloat16().type


def dtype_of(x: Any) -> DType:
    """The dtype that `x` names or holds, at its full width."""
    return dtypes.as_dtype(x if isinstance(x, type) else getattr(x, "dtype", x))


def is_weak(dtype: DTypeLike) -> bool:
    """Whether it is one of Python's own number types, which yield to any other dtype of their kind."""
    return dtype is int or dtype is float or dtype is complex


def canonicalize_dtype(dtype: DTypeLike, allow_extended_dtype: bool = False) -> DType | KeyDType:
    """The dtype that keel stores for a requested one: 64 bits become 32 unless `enable_x64` is set."""
    if isinstance(dtype, KeyDType):
        if not allow_extended_dtype:
            raise ValueError(f"{dtype} is the dtype of random keys. To accept it, pass allow_extended_dtype=True.")
        return dtype
    requested = dtypes.as_dtype(dtype)
    return dtypes.canonical(requested) if requested.name in dtypes.NAMES else requested


def _scalar_class(x: Any) -> type:
    """The place in NumPy's hierarchy of a class, a dtype or an array's dtype. Random keys have one too."""
    if isinstance(x, type):
        return x if issubclass(x, np.generic) else dtypes.as_dtype(x).type
    dtype = getattr(x, "dtype", x)
    found = getattr(dtype, "type", None)
    return found if isinstance(found, type) else dtype_of(dtype).type


def issubdtype(a: Any, b: Any) -> bool:
    """Whether `a` is `b` or lies below it in NumPy's hierarchy of types, in which bfloat16 counts as a float."""
    ours, theirs = _scalar_class(a), _scalar_class(b)
    return issubclass(ours, theirs) or (ours.__name__ == "bfloat16" and issubclass(np.floating, theirs))


def result_type(*args: Any, return_weak_type_flag: bool = False) -> Any:
    """The dtype of arithmetic on these arrays, scalars and dtypes, and on request whether it is weak."""

    def described(arg: Any) -> tuple[DType, bool]:
        if isinstance(arg, (*ARRAY_LIKE, ShapeDtypeStruct, list, tuple)):
            found = type_of(arg)
            return found.dtype, found.weak
        return dtypes.canonical(dtype_of(arg)), is_weak(arg)

    if not args:
        raise ValueError("result_type needs at least one array or dtype.")
    dtype, weak = dtypes.promote(*map(described, args))
    return (dtype, weak) if return_weak_type_flag else dtype


def scalar_type_of(x: Any) -> type:
    """Python's type for an element of `x`: bool, int, float or complex."""
    return _PYTHON_TYPES[dtypes.kind(result_type(x))]


def itemsize_bits(dtype: DTypeLike) -> int:
    return 8 * dtypes.as_dtype(dtype).itemsize


def finfo(dtype: Any) -> Any:
    """The limits of a float dtype, of the parts of a complex one, or of an array's."""
    found = dtype_of(dtype)
    if dtypes.kind(found) not in "fc":
        raise ValueError(f"finfo describes floats and complex numbers, not {found}. For integers, use iinfo.")
    return dtypes.finfo(found)


def iinfo(int_type: Any) -> Any:
    """The limits of an integer dtype, or of an array's."""
    found = dtype_of(int_type)
    if dtypes.kind(found) not in "iu":
        raise ValueError(f"iinfo describes integers, not {found}. For floats, use finfo.")
    return np.iinfo(found)
