"""How the functions of `keel.lax` take their operands."""

from typing import Any

from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.primitive import Primitive
from keel._primitives import promotion


def arrays(*values: Any) -> list[Array]:
    """A weak operand takes the dtype of the others. Strong ones that differ are left for the primitive to reject."""
    if len({found.dtype for found in map(type_of, values) if not found.weak}) > 1:
        return list(map(as_array, values))
    return promotion.promote(*values)


def apply(primitive: Primitive, *values: ArrayLike) -> Array:
    return primitive(*promotion.align(*arrays(*values)))
