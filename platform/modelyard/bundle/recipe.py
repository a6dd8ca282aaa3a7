"""The serving graph: the steps that turn a model's raw inputs into the columns that its encoders read.

Every column that a step makes has a slot of its own, so branches cannot disturb each other and unused steps drop out.
Training runs these same transforms.
"""

import importlib
import math
import pkgutil
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Self

import polars as pl
from pydantic import BeforeValidator, SerializeAsAny, model_validator

from modelyard.bundle import transforms
from modelyard.bundle.manifest import BundleError
from modelyard.bundle.stored import Stored
from modelyard.tables import TableError
from modelyard.tables.wording import quote

# A column as Python values, with None for a missing one. A sparse block has a list of (index, value) in each row.
Values = list[Any]


class BadRow(TableError):
    """A transform cannot take a row's value. `index` counts the rows that it was given, from 0."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(f"Row {index + 1:,}: {reason}")
        self.index, self.reason = index, reason


class Transform(Stored):
    """A function of one row's values, with all that it has learnt. A subclass gives `kind` a literal default."""

    kind: str

    @abstractmethod
    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        """Each result has a value for each row, which depends on no other row. The columns are `canonical`."""

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        """The same as `apply` with its results made canonical, for a few rows. A subclass may leave it out."""
        raise NotImplementedError

    @property
    def takes_lists(self) -> bool:
        return type(self).apply_to_lists is not Transform.apply_to_lists

    def check_reads(self, count: int) -> None:
        """Raises ValueError if it cannot work on that many columns."""

    def __call__(self, columns: Iterable[pl.Series]) -> Sequence[pl.Series]:
        return self.apply(*map(canonical, columns))


class Fitted(Transform):
    """A transform that was learnt from rows."""


def canonical(column: pl.Series) -> pl.Series:
    """A column as a request would bring it: unnamed, with numbers as finite 64-bit floats."""
    column = column.alias("")
    if not column.dtype.is_numeric():
        return column
    column = column if column.dtype == pl.Float64 else column.cast(pl.Float64)
    # A sum is the cheapest proof that every value is finite, and each call counts when one row is served.
    if math.isfinite(column.sum()):
        return column
    return column.set(~column.is_finite().fill_null(True), None)


@cache
def _kinds() -> dict[str, type[Transform]]:
    modules = pkgutil.iter_modules(transforms.__path__, f"{transforms.__name__}.")
    values = [value for module in modules for value in vars(importlib.import_module(module.name)).values()]
    classes = [value for value in values if isinstance(value, type) and issubclass(value, Transform)]
    return {cls.model_fields["kind"].default: cls for cls in classes if not cls.model_fields["kind"].is_required()}


def _of_its_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kind = str(value.get("kind"))
    if kind not in _kinds():
        raise ValueError(f"this version has no transform called {quote(kind)}")
    return _kinds()[kind].model_validate(value)


class RecipeStep(Stored):
    """`node` is the pipeline's node that made it."""

    node: str
    transform: Annotated[SerializeAsAny[Transform], BeforeValidator(_of_its_kind)]
    reads: list[str]
    writes: list[str]

    @model_validator(mode="after")
    def _suits_its_transform(self) -> Self:
        self.transform.check_reads(len(self.reads))
        return self

    def run(self, slots: dict[str, pl.Series], rows: int) -> None:
        results = self.transform(slots[slot] for slot in self.reads)
        if not self.reads:
            results = [constant.new_from_index(0, rows) for constant in results]
        slots.update(zip(self.writes, results, strict=True))


def input_slot(name: str) -> str:
    return f"/{name}"


class Recipe(Stored):
    """`columns` has the slot of each column that the recipe gives."""

    steps: list[RecipeStep]
    columns: dict[str, str]

    @classmethod
    def needed_for(cls, columns: Mapping[str, str], steps: Sequence[RecipeStep]) -> Self:
        wanted, kept = set(columns.values()), []
        for step in reversed(steps):
            if wanted.intersection(step.writes):
                wanted.update(step.reads)
                kept.append(step)
        return cls(steps=kept[::-1], columns=dict(columns))

    def inputs(self) -> set[str]:
        """The names of the raw columns that it reads."""
        slots = {*self.columns.values(), *(slot for step in self.steps for slot in step.reads)}
        return {slot[1:] for slot in slots if slot.startswith("/")}

    def check(self, inputs: Iterable[str]) -> None:
        filled = set(map(input_slot, inputs))
        for reads, writes in [*((step.reads, step.writes) for step in self.steps), (list(self.columns.values()), [])]:
            if lacking := [slot for slot in reads if slot not in filled]:
                raise BundleError(f"The bundle's recipe reads {quote(lacking[0])}, which nothing gives.")
            filled.update(writes)

    def run(self, inputs: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
        slots = {input_slot(name): column for name, column in inputs.items()}
        for step in self.steps:
            step.run(slots, len(next(iter(inputs.values()))))
        return {name: canonical(slots[slot]) for name, slot in self.columns.items()}
