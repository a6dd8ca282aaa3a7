"""Arguments that the functions for indexing, searching and counting have in common."""

import operator

from keel import errors
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import NDArray
from keel._core.primitive import user_line
from keel._core.types import as_axis
from keel._primitives import views


def raveled(a: ArrayLike) -> Array:
    x = as_array(a)
    return views.reshape(x, (x.size,))


def raveled_unless_axis(a: ArrayLike, axis: int | None) -> tuple[Array, int]:
    """The array and an axis of it. An axis of None stands for all the elements in a row."""
    x = raveled(a) if axis is None else as_array(a)
    return x, as_axis(axis or 0, x.ndim)


def known(x: Array, consequence: str) -> NDArray:
    """The values of an array, for a decision that has no derivative. If it is traced, `consequence` ends the error."""
    try:
        return x.concrete("int")
    except errors.ConcretizationTypeError:
        raise errors.ConcretizationTypeError(f"{user_line()}: this {x.type} is traced, so {consequence}") from None


def without_size(name: str, size: str = "size") -> str:
    """The consequence for a function whose result has a shape that depends on data."""
    return f"the shape of what {name} returns would depend on data. Pass `{size}`, a Python integer, to fix that shape."


def as_size(size: int) -> int:
    if (count := operator.index(size)) < 0:
        raise ValueError(f"A size cannot be negative, but got {count}.")
    return count
