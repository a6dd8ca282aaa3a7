"""Matrix products."""

import enum
from collections.abc import Sequence
from typing import Any, TypeAlias

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, type_of
from keel._core.dtypes import DType, DTypeLike
from keel._core.types import as_ints
from keel._primitives import dot as general
from keel._primitives.promotion import cast, promote

__all__ = [
    "DotDimensionNumbers", "Precision", "PrecisionLike", "batch_matmul", "dot", "dot_general",
]  # fmt: skip

_PRECISIONS = {
    None: 0, "default": 0, "fastest": 0, "bfloat16": 0, "high": 1, "bfloat16_3x": 1, "tensorfloat32": 1, "highest": 2,
    "float32": 2,
}  # fmt: skip


class Precision(enum.Enum):
    """How much accuracy a product may give up for speed. keel gives up none, whichever is asked for."""

    DEFAULT = 0
    HIGH = 1
    HIGHEST = 2

    @classmethod
    def _missing_(cls, value: Any) -> "Precision":
        if not isinstance(value, str | None) or value not in _PRECISIONS:
            names = ", ".join(map(repr, _PRECISIONS))
            raise ValueError(f"precision must be a keel.lax.Precision, one of {names}, or a pair, not {value!r}.")
        return cls(_PRECISIONS[value])


PrecisionLike: TypeAlias = Precision | str | tuple[Precision | str, Precision | str] | None
DotDimensionNumbers: TypeAlias = Sequence[Sequence[Sequence[int]]]


def factors(values: Sequence[Any], precision: PrecisionLike, preferred: DTypeLike) -> tuple[list[Array], DType | None]:
    """The operands of a product in the dtype that it is accumulated in, and the result's dtype if one is asked for."""
    if precision is not None:
        for one in precision if isinstance(precision, tuple | list) else [precision]:
            Precision(one)
    operands = promote(*values)
    if preferred is None:
        return operands, None
    wanted = dtypes.canonical(preferred)
    working, _ = dtypes.promote((operands[0].dtype, False), (wanted, False))
    return [cast(x, working) for x in operands], wanted


def contract(
    left: Array,
    right: Array,
    summed: Sequence[Sequence[int]],
    batch: Sequence[Sequence[int]] = ((), ()),
    dtype: DType | None = None,
) -> Array:
    """The product of two `factors` over pairs of axes. For booleans, it is the `or` of the `and`s."""
    if left.kind == "b":
        product = general.dot(cast(left, dtypes.INT32), cast(right, dtypes.INT32), summed, batch) != 0
    else:
        product = general.dot(left, right, summed, batch)
    return product if dtype is None else cast(product, dtype)


def dot_general(
    lhs: ArrayLike,
    rhs: ArrayLike,
    dimension_numbers: DotDimensionNumbers,
    precision: PrecisionLike = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """A product over ((lhs contracting, rhs contracting), (lhs batch, rhs batch)) axes.

    The result has the batch axes, then the other axes of `lhs`, then those of `rhs`. With `preferred_element_type`,
    it has that dtype, and is accumulated in one at least as wide.
    """
    summed, batch = ([as_ints(axes) for axes in pair] for pair in dimension_numbers)
    (left, right), dtype = factors((lhs, rhs), precision, preferred_element_type)
    return contract(left, right, summed, batch, dtype)


def dot(
    lhs: ArrayLike,
    rhs: ArrayLike,
    *,
    dimension_numbers: DotDimensionNumbers | None = None,
    precision: PrecisionLike = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """The product of vectors or matrices. With `dimension_numbers`, it is `dot_general`."""
    if dimension_numbers is None:
        left, right = type_of(lhs), type_of(rhs)
        if not {left.ndim, right.ndim} <= {1, 2}:
            raise TypeError(f"dot takes vectors and matrices, but got {left} and {right}. Pass dimension_numbers.")
        dimension_numbers = ([left.ndim - 1], [0]), ((), ())
    return dot_general(lhs, rhs, dimension_numbers, precision, preferred_element_type)


def batch_matmul(lhs: ArrayLike, rhs: ArrayLike, precision: PrecisionLike = None) -> Array:
    """The products of two stacks of matrices. The stacks have one shape."""
    left, right = type_of(lhs), type_of(rhs)
    if left.ndim != right.ndim or left.ndim < 2:
        raise ValueError(f"batch_matmul needs two arrays of one rank, at least 2, but got {left} and {right}.")
    stack = range(left.ndim - 2)
    return dot_general(lhs, rhs, (([left.ndim - 1], [left.ndim - 2]), (stack, stack)), precision)
