"""Arguments that the functions of `keel.numpy` have in common."""

import operator
from typing import Any

import numpy as np

from keel import errors
from keel._core.array import Array, ArrayLike, as_array
from keel._core.dtypes import NDArray
from keel._core.primitive import Tracer, user_line
from keel._core.types import as_axis
from keel._primitives import views


def no_out(out: None) -> None:
    if out is not None:
        raise NotImplementedError("keel arrays are immutable, so `out` must be None. Use the result that is returned.")


def raveled(a: ArrayLike) -> Array:
    x = as_array(a)
    return views.reshape(x, (x.size,))


def raveled_unless_axis(a: ArrayLike, axis: int | None) -> tuple[Array, int]:
    """The array and an axis of it. An axis of None stands for all the elements in a row."""
    x = raveled(a) if axis is None else as_array(a)
    return x, as_axis(axis or 0, x.ndim)


def known(value: Any, consequence: str) -> NDArray:
    """The values of an array or of nested sequences, for a decision that has no derivative.

    If one is traced, `consequence` ends the error.
    """
    if isinstance(value, list | tuple):
        return np.asarray([known(x, consequence) if isinstance(x, Array | list | tuple) else x for x in value])
    if not isinstance(value, Tracer):
        return np.asarray(value)
    try:
        return value.concrete("int")
    except errors.ConcretizationTypeError:
        raise errors.ConcretizationTypeError(
            f"{user_line()}: this {value.type}{value.origin()} is traced by {value.owner.name}, so {consequence}"
        ) from None


def must_be_known(role: str, remedy: str) -> str:
    """The consequence for an argument that decides the shape of a result."""
    return f"it has no value yet, but {role} must be known when the function is traced. {remedy}"


def without_size(name: str, size: str = "size") -> str:
    """The consequence for a function whose result has a shape that depends on data."""
    return f"the shape of what {name} returns would depend on data. Pass `{size}`, a Python integer, to fix that shape."


def as_size(size: int) -> int:
    if (count := operator.index(size)) < 0:
        raise ValueError(f"A size cannot be negative, but got {count}.")
    return count
