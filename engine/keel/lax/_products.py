"""Matrix products."""

from collections.abc import Sequence

from keel._core.array import Array, ArrayLike
from keel._core.types import as_ints
from keel._primitives import dot
from keel.lax._operands import arrays

__all__ = [
    "dot_general",
]  # fmt: skip


def dot_general(lhs: ArrayLike, rhs: ArrayLike, dimension_numbers: Sequence[Sequence[Sequence[int]]]) -> Array:
    """A product over ((lhs contracting, rhs contracting), (lhs batch, rhs batch)) axes.

    The result has the batch axes, then the other axes of `lhs`, then those of `rhs`.
    """
    contract, batch = ([as_ints(axes) for axes in pair] for pair in dimension_numbers)
    left, right = arrays(lhs, rhs)
    return dot.dot(left, right, contract, batch)
