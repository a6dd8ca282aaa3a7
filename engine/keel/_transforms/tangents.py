"""Tangents as users see them. Inside keel, a tangent of zeros is None, and only floats and complex numbers have one."""

from typing import Any

import numpy as np

from keel._core.array import Array, as_array
from keel._core.dtypes import FLOAT0
from keel._core.primitive import user_line
from keel._core.types import ArrayType
from keel._primitives.elementwise import convert
from keel._primitives.views import full


def spelled_out(primal: ArrayType, tangent: Array | None) -> Any:
    """Zeros are an array, and an integer's tangent has the empty dtype float0."""
    if primal.kind not in "fc":
        return np.zeros(primal.shape, FLOAT0)
    return full(primal, 0) if tangent is None else convert(tangent, primal.dtype, weak=primal.weak)


def as_tangent(primal: ArrayType, given: Any, role: str, *, any_width: bool = False) -> Array | None:
    if primal.kind not in "fc":
        # A cotangent is often made by `ones_like` of all results. That of an integer has nowhere to go.
        if getattr(given, "dtype", None) != FLOAT0 and (role != "cotangent" or np.shape(given) != primal.shape):
            raise TypeError(f"{user_line()}: the {role} of {primal} must be a NumPy array of dtype keel.float0.")
        return None
    tangent = as_array(given)
    if (tangent.weak_type and tangent.kind in ("f", primal.kind)) or (any_width and tangent.kind == primal.kind):
        tangent = convert(tangent, primal.dtype, weak=primal.weak)
    if not tangent.type.matches(primal):
        raise TypeError(f"{user_line()}: the {role} of {primal} must have that shape and dtype, but is {tangent.type}.")
    return tangent
