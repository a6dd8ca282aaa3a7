"""How the functions of linear algebra take their operands."""

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, type_of
from keel._primitives.linalg.matrices import check_matrices
from keel._primitives.promotion import cast


def inexact(*values: ArrayLike) -> list[Array]:
    """The values in one float or complex dtype."""
    dtype, _ = dtypes.promote(*[(found.dtype, found.weak) for found in map(type_of, values)])
    return [cast(value, dtypes.inexact(dtype)) for value in values]


def matrices(name: str, a: ArrayLike, *, square: bool = False) -> Array:
    (x,) = inexact(a)
    check_matrices(name, x.type, square=square)
    return x
