"""What a sweep may try: a list of dimensions, each a set of values or a range."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints, model_validator

from modelyard.tables.wording import quote

MOST_DIMENSIONS = 20
MOST_VALUES = 200
_LARGEST = 1e15
_DIGITS = 12


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    text.encode()
    return text


Text = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_storable)]
Scalar = bool | int | FiniteFloat | Text
Value = Scalar | list[Scalar] | None
Point = dict[str, Value]
DimensionName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_./-]*$", max_length=250)]
Bound = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST, allow_inf_nan=False)]


class Dimension(BaseModel):
    """One parameter, with either `values`, or a range from `low` to `high` that includes both."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: DimensionName
    also: list[DimensionName] = Field([], max_length=20, description="Other parameters that take the same value.")
    values: list[Value] | None = Field(None, min_length=1, max_length=MOST_VALUES)
    low: Bound | None = None
    high: Bound | None = None
    step: Annotated[Bound, Field(gt=0)] | None = None
    log: bool = Field(False, description="Each power of ten is as likely as the next.")
    integer: bool = Field(False, description="The range holds whole numbers only.")

    @model_validator(mode="after")
    def _is_values_or_a_range(self) -> Self:
        if problem := self._problem():
            raise ValueError(f"{quote(self.name)} {problem}")
        return self

    def _problem(self) -> str | None:
        if self.values is not None:
            if (self.low, self.high, self.step) != (None, None, None) or self.log or self.integer:
                return "has both values and a range; give one of them"
            repeated, uses = Counter(map(identity, self.values)).most_common(1)[0]
            return f"has the value {repeated[:60]} twice" if uses > 1 else None
        if self.low is None or self.high is None:
            return "needs values, or a range with both low and high"
        if self.low >= self.high:
            return f"runs from {self.low:g} to {self.high:g}, but low must be less than high"
        if self.log and self.low <= 0:
            return "is on a log scale, so its range must be above zero"
        if self.log and self.step is not None:
            return "is on a log scale, which has no even step; list its values instead"
        if self.integer and any(number % 1 for number in (self.low, self.high, self.step or 1)):
            return "holds whole numbers, so its low, high and step must be whole"
        if self.step is not None and not 1 <= self._steps() <= _LARGEST:
            return f"has a step of {self.step:g}, which does not suit a range from {self.low:g} to {self.high:g}"
        return None

    @property
    def names(self) -> list[str]:
        return [self.name, *self.also]

    @property
    def bounds(self) -> tuple[float, float]:
        assert self.low is not None and self.high is not None
        return self.low, self.high

    def _steps(self) -> float:
        low, high = self.bounds
        return (high - low) / (self.step or 1) + 1e-9

    @property
    def size(self) -> int | None:
        """How many values it has. None for a continuous range."""
        if self.values is not None:
            return len(self.values)
        return math.floor(self._steps()) + 1 if self.step or self.integer else None

    @property
    def is_ordered(self) -> bool:
        """Neighbouring values are alike, which a sampler can use."""
        return self.values is None or all(type(value) in (int, float) for value in self.values)

    def at(self, index: int) -> Value:
        """Numbers count from the smallest, in whatever order they were listed."""
        if self.values is not None:
            return self._listed()[index]
        number = self.bounds[0] + index * (self.step or 1)
        if self.integer:
            return round(number)
        # Steps of 0.1 give 0.3 and 0, not 0.30000000000000004 and -0.
        return round(number, _DIGITS - 1 - _magnitude(max(map(abs, self.bounds)))) + 0.0

    def index(self, value: Value) -> int:
        if self.values is not None:
            return [identity(each) for each in self._listed()].index(identity(value))
        assert isinstance(value, int | float)
        return round((value - self.bounds[0]) / (self.step or 1))

    def rounded(self, number: float) -> float:
        """To about a thousandth of the range, since people read these values and type them again."""
        low, high = self.bounds
        scale = min(high - low, number) if self.log else high - low
        return min(max(round(number, 3 - _magnitude(scale)), low), high)

    def extremes(self) -> list[Value]:
        """The values most likely to be refused: a range's two ends, or all that are listed."""
        if self.values is not None:
            return self._listed()
        return [self.at(0), self.at(self.size - 1)] if self.size else list(self.bounds)

    def _listed(self) -> list[Value]:
        values: list[Any] = self.values or []
        return sorted(values) if self.is_ordered else values


def each_once(space: list[Dimension]) -> list[Dimension]:
    name, uses = Counter(name for dimension in space for name in dimension.names).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"{quote(name)} is swept twice")
    return space


Space = Annotated[list[Dimension], Field(min_length=1, max_length=MOST_DIMENSIONS), AfterValidator(each_once)]


def size_of(space: Sequence[Dimension]) -> int | None:
    """The number of combinations. None if a range is continuous."""
    sizes = [dimension.size for dimension in space]
    return None if None in sizes else math.prod(size for size in sizes if size)


def identity(value: Value) -> str:
    """Tells true from 1, which Python does not, and takes 1.0 for 1, as JSON may."""
    if isinstance(value, list):
        return f"[{', '.join(map(identity, value))}]"
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value, ensure_ascii=False)


def spread(space: Sequence[Dimension], point: Mapping[str, Value]) -> Point:
    """The point's values by every name that takes them, in the order of the space."""
    return {name: point[dimension.name] for dimension in space for name in dimension.names}


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def describe(point: Mapping[str, Value]) -> str:
    return ", ".join(f"{name} = {as_text(value)[:60]}" for name, value in point.items())


def _magnitude(number: float) -> int:
    return math.floor(math.log10(number))
