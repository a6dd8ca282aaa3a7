"""Scalar types, questions about dtypes, and changing an array's."""

import builtins
import functools
from typing import Any, Literal

import numpy as np
from numpy import (
    character,
    complexfloating,
    dtype,
    flexible,
    floating,
    generic,
    inexact,
    integer,
    number,
    object_,
    signedinteger,
    unsignedinteger,
)  # fmt: skip
from numpy.exceptions import ComplexWarning

import keel
from keel import dtypes as public
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import DType, DTypeLike
from keel._primitives import views
from keel._primitives.complexes import complex_p, imag_p, real_p
from keel._primitives.promotion import cast
from keel.dtypes import dtype_of, finfo, iinfo, is_weak

__all__ = [
    "ComplexWarning", "astype", "bfloat16", "bool", "bool_", "can_cast", "cdouble", "character", "complex64",
    "complex128", "complex_", "complexfloating", "csingle", "double", "dtype", "finfo", "flexible", "float16",
    "float32", "float64", "float_", "floating", "generic", "iinfo", "inexact", "int8", "int16", "int32", "int64",
    "int_", "integer", "isdtype", "issubdtype", "number", "object_", "promote_types", "result_type", "signedinteger",
    "single", "uint", "uint8", "uint16", "uint32", "uint64", "unsignedinteger",
]  # fmt: skip


class ScalarType:
    """Serves wherever a dtype is wanted. Calling it makes an array of that dtype."""

    __bases__ = ()  # With this, `issubclass` takes it for a class. As in JAX, it is outside NumPy's hierarchy.

    def __init__(self, name: str) -> None:
        self.__name__ = name

    @functools.cached_property
    def dtype(self) -> DType:
        return dtypes.as_dtype(self.__name__)

    def __call__(self, x: Any) -> Array:
        return keel.numpy.asarray(x, self.dtype)

    def __eq__(self, other: object) -> builtins.bool:
        return other is self.dtype.type or (isinstance(other, ScalarType | np.dtype) and dtype_of(other) == self.dtype)

    def __hash__(self) -> int:
        return hash(self.dtype.type)

    def __instancecheck__(self, instance: object) -> builtins.bool:
        return isinstance(instance, self.dtype.type)

    def __repr__(self) -> str:
        return f"keel.numpy.{self.__name__}"


bool = bool_ = ScalarType("bool")
int8, int16, int32, int64 = (ScalarType(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (ScalarType(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, bfloat16, float32, float64 = map(ScalarType, ("float16", "bfloat16", "float32", "float64"))
complex64, complex128 = ScalarType("complex64"), ScalarType("complex128")
int_, uint, float_, complex_ = int64, uint64, float64, complex128
single, double, csingle, cdouble = float32, float64, complex64, complex128

KINDS = {
    "bool": "b", "signed integer": "i", "unsigned integer": "u", "integral": "iu", "real floating": "f",
    "complex floating": "c", "numeric": "iufc",
}  # fmt: skip


def issubdtype(arg1: Any, arg2: Any) -> builtins.bool:
    """Whether `arg1` is `arg2` or lies below it in the hierarchy of types, as float32 does below `floating`."""
    return public.issubdtype(arg1, arg2)


def isdtype(dtype: DTypeLike, kind: Any) -> builtins.bool:
    """Whether `dtype` is of a kind such as "integral" or "real floating", is a given dtype, or is any of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return dtype_of(dtype) == dtype_of(kind)
    if kind not in KINDS:
        raise ValueError(f"{kind!r} is not a kind of dtype. The kinds are {', '.join(map(repr, KINDS))}.")
    return dtypes.kind(dtypes.as_dtype(dtype)) in KINDS[kind]


def can_cast(
    from_: Any, to: DTypeLike, casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe"
) -> builtins.bool:
    """Whether NumPy's rule of that name allows the conversion. A "safe" one keeps every value."""
    return np.can_cast(dtype_of(from_), dtypes.as_dtype(to), casting)


def result_type(*args: Any) -> DType:
    """The dtype of arithmetic on these arrays, scalars and dtypes."""
    found: DType = public.result_type(*args)
    return found


def promote_types(a: DTypeLike, b: DTypeLike) -> DType:
    """The dtype in which two meet. Unlike `result_type`, it does not narrow a 64-bit dtype that it is given."""
    first, second = dtypes.as_dtype(a), dtypes.as_dtype(b)
    is_wide = (dtypes.canonical(first), dtypes.canonical(second)) != (first, second)
    kinds = {dtypes.kind(first), dtypes.kind(second)}
    if is_wide and not is_weak(a) and not is_weak(b) and (kinds <= set("iu") or kinds <= set("fc")):
        return np.promote_types(first, second)
    return dtypes.promote((first, is_weak(a)), (second, is_weak(b)))[0]


def on_device(x: Array, device: Any) -> Array:
    """What a function with a `device` parameter returns."""
    return x if device is None else keel.device_put(x, device)


def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: builtins.bool = False, device: Any = None) -> Array:
    """`x` in another dtype. A float that becomes an integer is cut towards zero and saturates, and NaN becomes 0."""
    result = cast(x, dtypes.canonical(float if dtype is None else dtype))
    return on_device(keel.numpy.copy(result) if copy else result, device)


def view(x: ArrayLike, dtype: DTypeLike = None) -> Array:
    """The same bytes, read as another dtype. The last axis grows or shrinks to fit."""
    x = as_array(x)
    wanted = x.dtype if dtype is None else dtypes.canonical(dtype)
    if wanted == x.dtype:
        return x
    if wanted.itemsize == x.itemsize and "c" not in (x.kind, dtypes.kind(wanted)):
        return _reinterpret(x, wanted)
    if wanted.itemsize != x.itemsize and (not x.ndim or x.shape[-1] * x.itemsize % wanted.itemsize):
        raise ValueError(
            f"Cannot view {x.type} as {wanted}: it needs a last axis whose bytes are a multiple of {wanted.itemsize}."
        )
    shape = (*x.shape[:-1], x.shape[-1] * x.itemsize // wanted.itemsize) if x.ndim else ()
    if x.kind == "c":
        x = keel.numpy.stack([real_p(x), imag_p(x)], -1)
    part = dtypes.real_of(wanted)
    grouped = (-1, part.itemsize // x.itemsize) if part.itemsize > x.itemsize else (-1,)
    x = _reinterpret(keel.numpy.reshape(x, grouped), part)
    if part != wanted:
        pairs = keel.numpy.reshape(x, (-1, 2))
        x = complex_p(pairs[:, 0], pairs[:, 1])
    return views.reshape(x, shape)


def _reinterpret(x: Array, dtype: DType) -> Array:
    """`bitcast_convert_type`, with a boolean as one byte."""
    x = cast(x, dtypes.UINT8) if x.kind == "b" else x
    if dtype == dtypes.BOOL:
        return keel.lax.bitcast_convert_type(x, dtypes.UINT8) != 0
    return keel.lax.bitcast_convert_type(x, dtype)
