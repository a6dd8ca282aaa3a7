"""The loop IR's scalar operations as LLVM instructions, with every case that LLVM leaves undefined given a value."""

from keel._compiler.cpu.builder import Builder, Value, constant, element_type, vector_type
from keel._core import dtypes
from keel._core.dtypes import BOOL, DType

_FLOAT_INSTRUCTIONS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv"}
_FLOAT_COMPARISONS = {"eq": "oeq", "ne": "une", "lt": "olt", "le": "ole"}
_INTRINSICS = {
    "abs": "fabs",
    "ceil": "ceil",
    "copysign": "copysign",
    "floor": "floor",
    "muladd": "fmuladd",
    "round_even": "rint",
    "sqrt": "sqrt",
}


def operate(b: Builder, name: str, dtype: DType, args: list[Value]) -> Value:
    """An operation with a result of `dtype`. Scalar arguments are repeated to match the vectors among them."""
    lanes = max(arg.lanes for arg in args)
    args = [b.splat(arg, lanes) for arg in args]
    if name == "select":
        return b.select(*args)
    if name == "convert":
        return _convert(b, args[0], dtype)
    if name == "bitcast":
        return b.cast("bitcast", args[0], dtype)
    return (_float if args[0].kind == "f" else _integer)(b, name, *args)


def _suffix(dtype: DType, lanes: int) -> str:
    return (f"v{lanes}" if lanes > 1 else "") + f"{'f' if dtypes.kind(dtype) == 'f' else 'i'}{dtype.itemsize * 8}"


def _float(b: Builder, name: str, x: Value, *rest: Value) -> Value:
    if name in _FLOAT_INSTRUCTIONS:
        return b.binary(_FLOAT_INSTRUCTIONS[name], x, rest[0])
    if name in _FLOAT_COMPARISONS:
        return b.binary(f"fcmp {_FLOAT_COMPARISONS[name]}", x, rest[0], BOOL)
    if name in _INTRINSICS:
        return b.like(x, b.call(f"llvm.{_INTRINSICS[name]}.{_suffix(x.dtype, x.lanes)}", x.type, [x, *rest]))
    if name == "neg":
        return b.like(x, f"fneg {x}")
    if name in ("max", "min"):
        # The first select is one instruction, and yields the second operand if either is NaN.
        chosen = b.select(b.binary("fcmp ogt" if name == "max" else "fcmp olt", x, rest[0], BOOL), x, rest[0])
        return b.select(b.binary("fcmp uno", x, x, BOOL), x, chosen)
    function = ("fmod" if name == "rem" else name) + ("f" if x.dtype.itemsize == 4 else "")
    calls = (b.call(function, element_type(x.dtype), [b.lane(arg, n) for arg in (x, *rest)]) for n in range(x.lanes))
    return b.pack(Value(b.assign(f"{call} nobuiltin"), x.dtype) for call in calls)


def _integer(b: Builder, name: str, x: Value, y: Value | None = None) -> Value:
    sign = "s" if x.kind == "i" else "u"
    zero, all_ones = constant(0, x.dtype, x.lanes), constant(-1, x.dtype, x.lanes)
    if y is None:
        if name == "not":
            return b.binary("xor", x, all_ones)
        negated = b.binary("sub", zero, x)
        return negated if name == "neg" else b.select(b.binary("icmp slt", x, zero, BOOL), negated, x)
    match name:
        case "eq" | "ne":
            return b.binary(f"icmp {name}", x, y, BOOL)
        case "lt" | "le":
            return b.binary(f"icmp {sign}{name}", x, y, BOOL)
        case "max" | "min" if x.dtype == BOOL:
            return b.binary("or" if name == "max" else "and", x, y)
        case "max" | "min":
            return b.select(b.binary(f"icmp {sign}{'gt' if name == 'max' else 'lt'}", x, y, BOOL), x, y)
        case "div" | "rem":
            return _divide(b, name, sign, x, y)
        case "shift_left" | "shift_right":
            last = constant(x.dtype.itemsize * 8 - 1, x.dtype, x.lanes)
            within = b.binary("icmp ule", y, last, BOOL)
            if name == "shift_right" and sign == "s":
                return b.binary("ashr", x, b.select(within, y, last))
            return b.select(within, b.binary("shl" if name == "shift_left" else "lshr", x, y), zero)
    return b.binary(name, x, y)


def _divide(b: Builder, name: str, sign: str, x: Value, y: Value) -> Value:
    """The processor traps on x / 0 and on the lowest integer / −1, so neither reaches it."""
    zero, one, all_ones = (constant(value, x.dtype, x.lanes) for value in (0, 1, -1))
    by_zero = b.binary("icmp eq", y, zero, BOOL)
    if sign == "s":
        by_minus_one = b.binary("icmp eq", y, all_ones, BOOL)
        x, y = b.select(by_minus_one, b.binary("sub", zero, x), x), b.select(by_minus_one, one, y)
    return b.select(by_zero, all_ones if name == "div" else x, b.binary(sign + name, x, b.select(by_zero, one, y)))


def _convert(b: Builder, x: Value, dtype: DType) -> Value:
    source = x.dtype
    if dtype == BOOL:
        return operate(b, "ne", BOOL, [x, constant(0, source)])
    if dtypes.kind(source) == "f" and dtypes.kind(dtype) == "f":
        return b.cast("fpext" if dtype.itemsize > source.itemsize else "fptrunc", x, dtype)
    if dtypes.kind(source) == "f":
        sign = "s" if dtypes.kind(dtype) == "i" else "u"
        name = f"llvm.fpto{sign}i.sat.{_suffix(dtype, x.lanes)}.{_suffix(source, x.lanes)}"
        return b.like(x, b.call(name, vector_type(dtype, x.lanes), [x]), dtype)
    if dtypes.kind(dtype) == "f":
        return b.cast("sitofp" if dtypes.kind(source) == "i" else "uitofp", x, dtype)
    if source == BOOL or dtype.itemsize > source.itemsize:
        return b.cast("sext" if dtypes.kind(source) == "i" else "zext", x, dtype)
    return b.cast("trunc", x, dtype) if dtype.itemsize < source.itemsize else x._replace(dtype=dtype)
