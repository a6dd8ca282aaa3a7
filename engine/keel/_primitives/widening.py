"""Computing a formula of several steps in float32 when its operands are 16-bit floats, to round only once."""

from keel._core.array import Array
from keel._core.dtypes import FLOAT32, HALVES, DType
from keel._primitives.elementwise import convert


def widened(dtype: DType) -> DType:
    """The dtype in which a formula of several steps is computed."""
    return FLOAT32 if dtype in HALVES else dtype


def widen(x: Array) -> Array:
    return convert(x, FLOAT32, weak=x.weak_type) if x.dtype in HALVES else x


def narrow(result: Array, like: Array) -> Array:
    """Round a result to the dtype of the operand that `widen` was given."""
    return convert(result, like.dtype, weak=result.weak_type) if like.dtype in HALVES else result
