"""Eager element-wise work by CuPy's ufuncs. Each is compiled once for all shapes.

They differ from keel's own kernels in one way: CuPy always compiles with `-ftz=true`, so subnormal float32s count as 0.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from keel._core.dtypes import BOOL, FLOAT32, FLOAT64
from keel._core.types import ArrayType
from keel._cuda.context import Context
from keel._cuda.memory import Memory, bytes_of

if TYPE_CHECKING:
    from keel._cuda.runtime import Operand

_PREDICATES = {"eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal"}
_UNARY = {
    "neg": "negative", "abs": "absolute", "round_even": "rint", "asin": "arcsin", "acos": "arccos", "atan": "arctan",
    "asinh": "arcsinh", "acosh": "arccosh", "atanh": "arctanh",
    **{name: name for name in ("floor", "ceil", "sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10")},
    **{name: name for name in ("log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
}  # fmt: skip
_BINARY = {
    "add": "add", "sub": "subtract", "mul": "multiply", "div": "true_divide", "max": "maximum", "min": "minimum",
    "atan2": "arctan2", "hypot": "hypot", **_PREDICATES,
}  # fmt: skip
UFUNCS = {1: _UNARY, 2: _BINARY}
"""By the number of operands, CuPy's name for each primitive."""


def apply(context: Context, name: str, operands: Sequence[Operand], result_type: ArrayType) -> Memory | None:
    ufunc = UFUNCS.get(len(operands), {}).get(name)
    dtypes = {x[1].dtype for x in operands if isinstance(x, tuple)}
    if ufunc is None or len(dtypes) != 1:
        return None
    (dtype,) = dtypes
    if dtype not in (FLOAT32, FLOAT64) or result_type.dtype != (BOOL if name in _PREDICATES else dtype):
        return None
    card = context.card
    context.tidy()
    with np.errstate(over="ignore"):
        values = [
            card.array(context.use(x[0], bytes_of(x[1])), x[1].shape, dtype, None)
            if isinstance(x, tuple)
            else dtype.type(x)
            for x in operands
        ]
    result = context.allocator.new(bytes_of(result_type))
    if result.nbytes:
        out = card.array(result.address, result_type.shape, result_type.dtype, None)
        context.allocator.with_room(card.apply, ufunc, values, out, context.main)
    return result
