"""Named arrays, as an imported model takes and gives them."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, model_validator

from modelyard.tables import TableError
from modelyard.tables.wording import quote, quote_all

DType = Literal[
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "float32", "float64",
    "bytes",
]  # fmt: skip
Arrays = dict[str, NDArray[Any]]
FREE = -1
MAX_TENSORS = 1000


class TensorError(TableError):
    """The arrays that a caller gave do not suit the model."""


class TensorSpec(BaseModel, frozen=True):
    """An array of "bytes" is a NumPy array of objects. In `shape`, -1 is an axis of any length."""

    name: str = Field(min_length=1, max_length=1000)
    dtype: DType
    shape: tuple[Annotated[int, Field(ge=FREE, le=2**40)], ...] = Field(max_length=32)

    @cached_property
    def numpy_dtype(self) -> np.dtype[Any]:
        return np.dtype(object if self.dtype == "bytes" else self.dtype)

    @property
    def row_size(self) -> int | None:
        """How many values lie behind each place on the first axis, unless that varies."""
        return None if FREE in self.shape[1:] else math.prod(self.shape[1:])

    def fits(self, shape: Sequence[int]) -> bool:
        return len(shape) == len(self.shape) and all(
            wanted in (FREE, given) for wanted, given in zip(self.shape, shape, strict=True)
        )

    def __str__(self) -> str:
        return f"{quote(self.name)} ({self.dtype} {list(self.shape)})"


class Scores(BaseModel):
    """The output that has a number for each class. With two classes it may have only the second's."""

    output: str
    kind: Literal["logits", "probabilities"]


class Tensors(BaseModel):
    """What an imported program takes and gives. It is `batchable` if no row of the first axis affects another."""

    inputs: list[TensorSpec] = Field(min_length=1, max_length=MAX_TENSORS)
    outputs: list[TensorSpec] = Field(min_length=1, max_length=MAX_TENSORS)
    batchable: bool
    scores: Scores | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for specs in (self.inputs, self.outputs):
            if len({spec.name for spec in specs}) != len(specs):
                raise ValueError("a tensor is named twice")
        if self.scores and self.scores.output not in {spec.name for spec in self.outputs}:
            raise ValueError("the scores are not among the outputs")
        if self.batchable and not has_rows(self.inputs, self.outputs):
            raise ValueError("only tensors whose first axis is free can be batched")
        return self


def has_rows(inputs: Sequence[TensorSpec], outputs: Sequence[TensorSpec]) -> bool:
    """Whether the shapes allow the inputs of any two callers to be joined, and the outputs to be parted again."""
    return all(spec.shape[:1] == (FREE,) for spec in (*inputs, *outputs)) and all(spec.row_size for spec in inputs)


def checked(given: Mapping[str, Any], specs: Sequence[TensorSpec]) -> Arrays:
    """The arrays in the order and with the dtypes of `specs`. Raises TensorError."""
    arrays = {}
    for spec in specs:
        array = given.get(spec.name)
        if array is None:
            raise TensorError(f"The input {spec} is missing.")
        if type(array) is not np.ndarray or array.dtype != spec.numpy_dtype or spec.dtype == "bytes":
            array = _converted(array, spec)
        if (array.shape[1:] != spec.shape[1:] or not array.ndim or spec.shape[:1] != (FREE,)) and not spec.fits(
            array.shape
        ):
            raise TensorError(f"The input {spec} cannot have the shape {list(array.shape)}.")
        arrays[spec.name] = array
    if len(given) > len(arrays):
        unknown = next(name for name in given if name not in arrays)
        raise TensorError(f"The model has no input {quote(unknown)}. It takes {quote_all(list(arrays))}.")
    return arrays


def _converted(value: Any, spec: TensorSpec) -> NDArray[Any]:
    try:
        if spec.dtype == "bytes":
            items = np.asarray(value, dtype=object)
            texts = [item if isinstance(item, str) else bytes.decode(item) for item in items.flat]
            return np.array(texts, dtype=object).reshape(items.shape)
        array = np.asarray(value)
        if array.dtype.kind in "OSU":
            array = array.astype(np.float64)
        with np.errstate(all="ignore"):
            result = array.astype(spec.numpy_dtype)
    except (ValueError, TypeError, OverflowError) as error:
        wanted = "text in UTF-8" if spec.dtype == "bytes" else "numbers, in rows of equal length"
        raise TensorError(f"The input {spec} must hold {wanted}.") from error
    if result.dtype.kind != "f" and len(wrong := np.argwhere(np.atleast_1d(result != array))):
        value = np.atleast_1d(array)[tuple(wrong[0])]
        raise TensorError(f"Row {wrong[0][0] + 1:,}: the input {spec} cannot hold {value}.")
    return result
