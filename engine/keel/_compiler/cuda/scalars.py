"""The loop IR's scalar operations as C expressions, with every case that C leaves undefined given a value."""

import math
from collections.abc import Sequence

import numpy as np

from keel._core import dtypes
from keel._core.dtypes import BOOL, FLOAT32, HALVES, UINT16, DType

_INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/", "and": "&", "or": "|", "xor": "^"}
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<="}
_LIBM = {"abs": "fabs", "muladd": "fma", "rem": "fmod", "round_even": "rint"}


def c_type(dtype: DType) -> str:
    kind = dtypes.kind(dtype)
    if kind == "f":
        return "u16" if dtype in HALVES else "float" if dtype == FLOAT32 else "double"
    return "bool" if kind == "b" else f"{kind}{dtype.itemsize * 8}"


def stored_type(dtype: DType) -> str:
    """Any byte but 0 is true, which C does not allow of its own bool."""
    return "u8" if dtype == BOOL else c_type(dtype)


def literal(value: float, dtype: DType) -> str:
    if dtype in HALVES:
        return f"(u16){dtype.type(value).view(UINT16)}"
    if dtypes.kind(dtype) != "f":
        return f"({c_type(dtype)}){int(value) % 2**64}ull"
    if math.isfinite(value):
        return f"({float(dtype.type(value))!r}{'f' * (dtype == FLOAT32)})"
    bits = np.array(value, dtype).view(f"u{dtype.itemsize}")
    return f"bits_as<{c_type(dtype)}>((u{dtype.itemsize * 8}){bits}ull)"


def convert(x: str, source: DType, dtype: DType) -> str:
    if source == dtype:
        return x
    if source in HALVES:
        return convert(f"from_{source}({x})", FLOAT32, dtype)
    if dtype in HALVES:
        return f"to_{dtype}({convert(x, source, FLOAT32)})"
    if dtypes.kind(source) == "f" and dtypes.kind(dtype) in "iu":
        limits = np.iinfo(dtype)
        return f"saturated({x}, {literal(limits.min, dtype)}, {literal(limits.max, dtype)})"
    return f"({c_type(dtype)})({x})"


def operate(name: str, dtype: DType, args: Sequence[str], source: DType) -> str:
    """An operation with a result of `dtype`. Its last operand is of the dtype `source`, and each may be repeated."""
    if name == "select":
        return "({} ? {} : {})".format(*args)
    if name == "convert":
        return convert(args[0], source, dtype)
    if name == "bitcast":
        return f"bits_as<{c_type(dtype)}>({args[0]})"
    if source in HALVES:
        wide = FLOAT32 if dtype in HALVES else dtype
        return convert(operate(name, wide, [convert(x, source, FLOAT32) for x in args], FLOAT32), wide, dtype)
    if name in _RELATIONS:
        return f"({args[0]} {_RELATIONS[name]} {args[1]})"
    if name in ("max", "min"):
        x, y = args
        return f"({f'{x} != {x} || ' * (dtypes.kind(dtype) == 'f')}{x} {'>' if name == 'max' else '<'} {y} ? {x} : {y})"
    if dtypes.kind(dtype) == "f":
        return _float(name, "f" * (dtype == FLOAT32), args)
    return f"({c_type(dtype)})({_integer(name, dtype, *args)})"


def _float(name: str, suffix: str, args: Sequence[str]) -> str:
    if name in _INFIX:
        return f"({args[0]} {_INFIX[name]} {args[1]})"
    if name == "neg":
        return f"(-{args[0]})"
    if name == "logistic":
        return f"(1 / (1 + exp{suffix}(-{args[0]})))"
    return f"{_LIBM.get(name, name)}{suffix}({', '.join(args)})"


def _integer(name: str, dtype: DType, x: str, y: str = "") -> str:
    """Signed arithmetic must not overflow in C, so what wraps around is done unsigned."""
    unsigned, signed, bits = "(u64)" if dtype.itemsize == 8 else "(u32)", dtypes.kind(dtype) == "i", dtype.itemsize * 8
    negated, within = f"({c_type(dtype)})(0 - {unsigned}{x})", f"(u{bits}){y} < {bits}"
    match name:
        case "not":
            return f"!{x}" if dtype == BOOL else f"~{x}"
        case "neg":
            return negated
        case "abs":
            return f"{x} < 0 ? {negated} : {x}"
        case "div":
            return f"{y} == 0 ? {literal(-1, dtype)} : {f'{y} == -1 ? {negated} : ' * signed}{x} / {y}"
        case "rem":
            return f"{y} == 0 ? {x} : {f'{y} == -1 ? 0 : ' * signed}{x} % {y}"
        case "shift_left":
            return f"{within} ? {unsigned}{x} << {y} : 0"
        case "shift_right":
            return f"{x} >> ({within} ? {y} : {bits - 1})" if signed else f"{within} ? {x} >> {y} : 0"
    return f"{unsigned}{x} {_INFIX[name]} {unsigned}{y}"
