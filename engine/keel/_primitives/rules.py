"""Rules that whole families of primitives share."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

from keel._core import dtypes
from keel._core.array import Array
from keel._core.dtypes import FLOAT32, HALVES, NDArray
from keel._core.primitive import Primitive, Rule
from keel._core.types import ArrayType

Tangents: TypeAlias = Sequence[Array | None]
BatchAxes: TypeAlias = Sequence[int | None]
MaybeLinear: TypeAlias = Array | ArrayType
"""An operand as a transpose rule gets it: its type alone, if it is the one that the equation is linear in."""


_KINDS = {"b": "booleans", "i": "signed integers", "u": "unsigned integers", "f": "floats", "c": "complex numbers"}


def in_float32(evaluate: Rule) -> Rule:
    """An `evaluate` rule of one result. It computes 16-bit floats in float32, and rounds once."""

    @functools.wraps(evaluate, (), ())
    def widened(first: NDArray, *rest: NDArray, **params: Any) -> Any:
        half = first.dtype
        if half.itemsize != 2 or half not in HALVES:
            return evaluate(first, *rest, **params)
        result = evaluate(*(x.astype(FLOAT32) if x.dtype == half else x for x in (first, *rest)), **params)
        return result.astype(half) if dtypes.kind(result.dtype) == "f" else result

    return widened


def one_factor(chosen: Sequence[bool]) -> bool:
    """An `is_linear` rule for a product."""
    return sum(chosen) == 1


def has_complex(*types: ArrayType, **_: Any) -> bool:
    """An `on_host` rule for a primitive whose kernel cannot take complex numbers."""
    return any(type.kind == "c" for type in types)


def type_of_operand(operand: MaybeLinear) -> ArrayType:
    return operand if isinstance(operand, ArrayType) else operand.type


def no_derivative(primitive: Primitive, primals: Sequence[Array], tangents: Tangents, **params: Any) -> tuple[Any, Any]:
    """The JVP of a primitive that is constant almost everywhere."""
    result = primitive.bind(*primals, **params)
    return result, primitive.unlisted([None] * len(primitive.listed(result)))


def linear(primitive: Primitive, primals: Sequence[Array], tangents: Tangents, **params: Any) -> tuple[Array, Array]:
    """The JVP of a primitive that is linear in its first operand, and whose others are integers."""
    assert tangents[0] is not None
    return primitive(*primals, **params), primitive(tangents[0], *primals[1:], **params)


def partials(*rules: Rule | None) -> Rule:
    """A JVP from one rule for each operand: (tangent, result, *primals, **params) → its share of the tangent."""

    def jvp(primitive: Primitive, primals: Sequence[Array], tangents: Tangents, **params: Any) -> tuple[Array, Any]:
        result = primitive(*primals, **params)
        total = None
        if result.kind in "fc":
            for rule, tangent in zip(rules, tangents, strict=True):
                if rule is not None and tangent is not None:
                    share = rule(tangent, result, *primals, **params)
                    total = share if total is None else total + share
        return result, total

    return jvp


def batch_size(operands: Sequence[Array], axes: BatchAxes) -> int:
    return next(operand.shape[axis] for operand, axis in zip(operands, axes, strict=True) if axis is not None)


def skip(axes: Sequence[int], batch_axis: int | None) -> tuple[int, ...]:
    """Where `axes` are once a batch axis has been inserted."""
    return tuple(axis + (batch_axis is not None and axis >= batch_axis) for axis in axes)


def inserted(values: Sequence[Any], position: int, value: Any) -> tuple[Any, ...]:
    return (*values[:position], value, *values[position:])


def check_axes(name: str, axes: Sequence[int], ndim: int) -> None:
    if len(set(axes)) != len(axes) or not all(0 <= axis < ndim for axis in axes):
        raise ValueError(f"{name} needs distinct axes in range({ndim}), but got {tuple(axes)}.")


def check_dtypes(name: str, types: Sequence[ArrayType], kinds: str = "biufc") -> None:
    """Check that the operands share one dtype, and that its kind is one of `kinds`."""
    dtype = types[0].dtype
    if any(other.dtype != dtype for other in types[1:]):
        found = " and ".join(str(type.dtype) for type in types)
        raise TypeError(f"{name} needs operands of one dtype, but got {found}. Convert one with .astype.")
    if dtypes.kind(dtype) not in kinds:
        raise TypeError(f"{name} takes {' or '.join(_KINDS[kind] for kind in kinds)}, but got {dtype}.")
