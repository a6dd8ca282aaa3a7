"""Joining complex numbers from their parts, and parting them.

As in JAX, a cotangent pairs with a tangent by Re(ct · t), with no conjugate. So the imaginary parts change sign.
"""

from collections.abc import Sequence

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, scalar
from keel._core.dtypes import NDArray
from keel._core.primitive import Primitive
from keel._core.types import ArrayType
from keel._primitives.elementwise import common_shape, family
from keel._primitives.rules import Tangents, check_dtypes, linear


def _zero(part: Array) -> Array:
    return scalar(0, part.dtype, weak=part.weak_type)


def _complex_type(real: ArrayType, imag: ArrayType) -> ArrayType:
    check_dtypes("complex", [real, imag], "f")
    if real.dtype in dtypes.HALVES:
        raise TypeError(f"A complex number has parts of float32 or float64, not of {real.dtype}.")
    return ArrayType(common_shape("complex", [real, imag]), dtypes.complex_of(real.dtype), real.weak and imag.weak)


def _complex_value(real: NDArray, imag: NDArray) -> NDArray:
    # Not real + 1j · imag, which makes NaN of an infinite part.
    result = np.empty(real.shape or imag.shape, dtypes.complex_of(real.dtype))
    result.real, result.imag = real, imag
    return result


def _complex_jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents) -> tuple[Array, Array]:
    return p(*primals), p(*(_zero(x) if t is None else t for x, t in zip(primals, tangents, strict=True)))


def _part_type(z: ArrayType) -> ArrayType:
    check_dtypes("Taking a real or an imaginary part", [z], "c")
    return z._replace(dtype=dtypes.real_of(z.dtype))


complex_p: Primitive = family(
    "complex", _complex_type, _complex_value, _complex_jvp, lambda ct, *_: [real_p(ct), -imag_p(ct)], None
)
real_p: Primitive = family("real", _part_type, np.real, linear, lambda ct, _: [complex_p(ct, _zero(ct))], None)
imag_p: Primitive = family("imag", _part_type, np.imag, linear, lambda ct, _: [complex_p(_zero(ct), -ct)], None)


def conjugate(x: Array) -> Array:
    return complex_p(real_p(x), -imag_p(x)) if x.kind == "c" else x
