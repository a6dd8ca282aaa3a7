"""float16 and bfloat16 as 16-bit patterns that are widened to float32 for each operation.

The conversions are integer arithmetic: on many processors LLVM would call helper functions that no library provides.
"""

from keel._core.dtypes import FLOAT32, HALVES, INT32, UINT16, DType, is_bfloat16
from keel._core.loops import Const, Expr, Op, Reduce

_MAGNITUDE, _INFINITY = 0x7FFFFFFF, 0x7F800000
_HALF_INFINITY, _HALF_NAN, _BRAIN_NAN = 0x7C00, 0x7E00, 0x7FC0
_REBIAS = (127 - 15) << 23


def _int(value: int) -> Expr:
    return Const(value, INT32)


def _widened(x: Expr) -> Expr:
    if isinstance(x, Const):
        return Const(x.value, FLOAT32)
    bits = x.bitcast(UINT16).convert(INT32)
    if is_bfloat16(x.dtype):
        return bits.op("shift_left", 16).bitcast(FLOAT32)
    size = bits.op("and", 0x7FFF)
    normal = size.op("shift_left", 13) + size.op("lt", _HALF_INFINITY).select(_int(_REBIAS), _int(2 * _REBIAS))
    subnormal = (size.convert(FLOAT32) * 2.0**-24).bitcast(INT32)
    sign = bits.op("xor", size).op("shift_left", 16)
    return size.op("lt", 0x400).select(subnormal, normal).op("or", sign).bitcast(FLOAT32)


def _rounded_off(bits: Expr, count: int) -> Expr:
    """Without the last `count` bits. A half goes to the even neighbour."""
    odd = bits.op("shift_right", count).op("and", 1)
    return (bits + ((1 << (count - 1)) - 1) + odd).op("shift_right", count)


def _narrowed(x: Expr, dtype: DType) -> Expr:
    bits = x.bitcast(INT32)
    size = bits.op("and", _MAGNITUDE)
    if is_bfloat16(dtype):
        rounded, nan = _rounded_off(size, 16), _BRAIN_NAN
    else:
        # Beside ½, the last bit of a float32 is worth that of a subnormal float16, so the addition rounds to it.
        subnormal = (size.bitcast(FLOAT32) + 0.5).bitcast(INT32) - 0x3F000000
        normal = _rounded_off(size - _REBIAS, 13).op("min", _HALF_INFINITY)
        rounded, nan = size.op("lt", _REBIAS + (1 << 23)).select(subnormal, normal), _HALF_NAN
    sign = bits.op("shift_right", 16).op("and", 0x8000)
    return size.op("le", _INFINITY).select(rounded, _int(nan)).op("or", sign).convert(UINT16).bitcast(dtype)


def through_float32(expr: Expr) -> Expr:
    """The form in which 16-bit floats are only loaded, selected and reinterpreted. For `loops.rewrite`."""
    if not isinstance(expr, Op | Reduce) or expr.name in ("select", "bitcast"):
        return expr
    if expr.dtype not in HALVES and expr.args[0].dtype not in HALVES:
        return expr
    args = tuple(_widened(arg) if arg.dtype in HALVES else arg for arg in expr.args)
    dtype = FLOAT32 if expr.dtype in HALVES else expr.dtype
    if isinstance(expr, Reduce):
        wide = expr.with_args(args)
    else:
        wide = args[0].convert(dtype) if expr.name == "convert" else Op(expr.name, dtype, args)
    return _narrowed(wide, expr.dtype) if expr.dtype in HALVES else wide
