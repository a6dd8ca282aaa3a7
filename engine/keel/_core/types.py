"""What is known of an array before its values are: shape and dtype."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from keel._core import dtypes
from keel._core.dtypes import DType, DTypeLike

Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = int | Sequence[int]


class ArrayType(NamedTuple):
    """The type of a value in a program. A weak type is a Python scalar's: it yields to the other operand's."""

    shape: Shape
    dtype: DType
    weak: bool = False

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def kind(self) -> str:
        return dtypes.kind(self.dtype)

    def with_shape(self, shape: Iterable[int]) -> "ArrayType":
        return ArrayType(tuple(shape), self.dtype, self.weak)

    def matches(self, other: "ArrayType") -> bool:
        """Whether the two have the same layout in memory, which weakness does not affect."""
        return self.shape == other.shape and self.dtype == other.dtype

    def __str__(self) -> str:
        letters = "bf" if dtypes.is_bfloat16(self.dtype) else self.kind
        name = "bool" if self.kind == "b" else f"{letters}{self.dtype.itemsize * 8}"
        return f"{name}[{','.join(map(str, self.shape))}]"


@dataclass(frozen=True, slots=True, init=False, repr=False)
class ShapeDtypeStruct:
    """Stands for an array in `eval_shape`, `jit(...).lower` and `export`. It holds no data."""

    shape: Shape
    dtype: DType
    weak_type: bool

    def __init__(self, shape: Sequence[int], dtype: DTypeLike, *, weak_type: bool = False) -> None:
        if dtype is None:
            raise ValueError("ShapeDtypeStruct needs a dtype.")
        object.__setattr__(self, "shape", as_shape(shape))
        object.__setattr__(self, "dtype", dtypes.as_dtype(dtype))
        object.__setattr__(self, "weak_type", weak_type)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __repr__(self) -> str:
        weak = ", weak_type=True" if self.weak_type else ""
        return f"ShapeDtypeStruct(shape={self.shape}, dtype={self.dtype}{weak})"


def as_ints(values: Any) -> tuple[int, ...]:
    """One integer or a sequence of them, as a tuple of Python integers."""
    if hasattr(values, "concrete") and values.ndim == 1:
        values = values.concrete("index")  # Iterating would bind primitives, whose results `jit` does not know.
    if isinstance(values, Iterable) and getattr(values, "ndim", None) != 0:
        return tuple(map(operator.index, values))
    return (operator.index(values),)


def as_shape(shape: Any) -> Shape:
    sizes = as_ints(shape)
    if any(size < 0 for size in sizes):
        raise ValueError(f"A shape cannot hold a negative size, but got {sizes}.")
    return sizes


def as_axis(axis: int, ndim: int) -> int:
    """An axis that may count from the end, counted from the start."""
    position = operator.index(axis)
    if not -ndim <= position < ndim:
        remedy = f" Give one from {-ndim} to {ndim - 1}." if ndim else ""
        raise ValueError(f"Axis {position} is out of bounds for an array with {ndim} dimensions.{remedy}")
    return position % ndim


def as_axes(axes: ShapeLike | None, ndim: int) -> tuple[int, ...]:
    """Distinct axes counted from the start. None stands for all of them."""
    if axes is None:
        return tuple(range(ndim))
    positions = tuple(as_axis(axis, ndim) for axis in as_ints(axes))
    if len(set(positions)) != len(positions):
        raise ValueError(f"The axes {axes} name one axis twice.")
    return positions


def other_axes(ndim: int, axes: Sequence[int]) -> tuple[int, ...]:
    return tuple(axis for axis in range(ndim) if axis not in axes)
