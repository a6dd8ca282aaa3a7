"""Arithmetic in 64-bit floats. A result that is not finite is missing.

NumPy does it, because Polars multiplies by a constant divisor's reciprocal, and one row would then differ from many.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.operations.signature import Operation

Floats = NDArray[np.float64]


def _operation(takes: str, gives: str, function: Callable[..., Any]) -> Operation:
    def apply(*columns: pl.Series) -> pl.Series:
        arrays = [column.to_numpy() for column in columns]
        with np.errstate(all="ignore"):
            result = np.atleast_1d(function(*arrays)) + 0.0  # -0 becomes 0.
        known = np.logical_and.reduce([np.isfinite(array) for array in (result, *arrays)])
        return pl.Series(np.where(known, result, np.nan), nan_to_null=True)

    return Operation(takes, gives, apply)


def _round(x: Floats, digits: Floats | float = 0.0) -> Floats:
    """Halves go away from zero."""
    scale = 10.0 ** np.abs(np.trunc(digits))
    scaled = np.where(digits < 0, x / scale, x * scale)
    whole = np.trunc(scaled)
    whole += np.sign(scaled) * (np.abs(scaled - whole) >= 0.5)
    return np.where(np.abs(scaled) < 2**52, np.where(digits < 0, whole * scale, whole / scale), x)


_WHOLE: dict[str, Callable[..., Any]] = {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "sign": np.sign}
_REAL: dict[str, Callable[..., Any]] = {
    "sqrt": np.sqrt, "exp": np.exp, "ln": np.log, "log10": np.log10, "log2": np.log2, "log1p": np.log1p,
    "sin": np.sin, "cos": np.cos, "tan": np.tan, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan,
    "radians": np.radians, "degrees": np.degrees,
}  # fmt: skip

OPERATIONS = {
    "+": _operation("number number", "whole", np.add),
    "-": _operation("number number", "whole", np.subtract),
    "*": _operation("number number", "whole", np.multiply),
    "/": _operation("number number", "number", np.divide),
    "%": _operation("number number", "whole", np.fmod),
    "the minus sign": _operation("number", "whole", np.negative),
    "abs": _operation("number", "whole", np.abs),
    "round": _operation("number number?", "number", _round),
    "power": _operation("number number", "number", np.power),
    "atan2": _operation("number number", "number", np.arctan2),
    "pi": _operation("", "number", lambda: np.pi),
    "boolean as number": Operation("boolean", "integer", lambda a: a.cast(pl.Float64)),
    **{name: _operation("number", "integer", function) for name, function in _WHOLE.items()},
    **{name: _operation("number", "number", function) for name, function in _REAL.items()},
}
