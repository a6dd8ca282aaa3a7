import math
from collections.abc import Callable
from typing import Literal

import polars as pl
from pydantic import Field

from modelyard.tables import Column, ColumnType
from modelyard.tables.wording import count, listed, quote
from modelyard_training.components.data._tables import guessed, require_plain, rows_from
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import NUMBERS, ColumnNames, Fault, OptionalColumn, Params
from modelyard_training.graph.rows import Rows

Function = Literal["count", "count_distinct", "sum", "mean", "median", "std", "min", "max", "mode", "first", "last"]

_EXPRESSIONS: dict[Function, Callable[[pl.Expr], pl.Expr]] = {
    "count": lambda x: x.count(),
    "count_distinct": lambda x: x.drop_nulls().n_unique(),
    "sum": lambda x: pl.when(x.count() > 0).then(x.sum()),
    "mean": lambda x: x.mean(),
    "median": lambda x: x.median(),
    "std": lambda x: x.std(),
    "min": lambda x: x.min(),
    "max": lambda x: x.max(),
    "mode": lambda x: x.drop_nulls().mode().min(),
    "first": lambda x: x.drop_nulls().first(),
    "last": lambda x: x.drop_nulls().last(),
}
_ARITHMETIC = ("sum", "mean", "median", "std")


class Measure(Params):
    function: Function = Field("count", title="Function", description="Missing values are left out of each.")
    column: OptionalColumn = Field(None, title="Column", description="Leave it empty to count rows.")
    name: str | None = Field(None, max_length=200, title="Name", description="By default, as in price_mean.")

    @property
    def title(self) -> str:
        return (self.name or "").strip() or (f"{self.column}_{self.function}" if self.column else "rows")

    def like(self, table: TableSketch) -> Column | None:
        """The column that its values are picked from."""
        picks = self.function not in ("count", "count_distinct", *_ARITHMETIC)
        return table.column(self.column) if picks and self.column else None

    def type(self, table: TableSketch) -> ColumnType:
        if like := self.like(table):
            return like.type
        whole = self.function == "sum" and table.column(self.column or "").type != "number"
        return "integer" if whole or self.function not in _ARITHMETIC else "number"


class AggregateParams(Params):
    by: ColumnNames = Field([], title="Group by", description="With none chosen, the whole table is one group.")
    measures: list[Measure] = Field(
        [Measure(function="count", column=None, name=None)],
        title="Measures",
        description="What to compute for each group.",
    )


def _check(params: AggregateParams, table: TableSketch) -> None:
    if not params.by and not params.measures:
        raise Fault("Add a measure, or a column to group by.", param="measures")
    require_plain(table, params.by, param="by")
    names = set(params.by)
    for measure in params.measures:
        if measure.column:
            require_plain(table, [measure.column], param="measures")
            if measure.function in _ARITHMETIC and (type := table.column(measure.column).type) not in NUMBERS:
                message = f"The {measure.function} needs numbers, but {quote(measure.column)} has the type {type}."
                raise Fault(message, param="measures")
        elif measure.function != "count":
            raise Fault(f"Pick a column for the {measure.function}.", param="measures")
        if measure.title in names:
            raise Fault(f"Two columns would be called {quote(measure.title)}. Name the measure.", param="measures")
        names.add(measure.title)


def _preview(draft: Draft, params: AggregateParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = f"by {listed(params.by[:3], len(params.by))}" if params.by else "whole table"
    if table is None:
        return None
    _check(params, table)
    keys = [table.column(name) for name in dict.fromkeys(params.by)]
    rows = min(math.prod(key.distinct + bool(key.missing) for key in keys), max(table.rows, 1))
    return TableSketch([*keys, *(guessed(each.title, each.type(table), rows) for each in params.measures)], rows)


@component(
    "Aggregate",
    "Data",
    preview=_preview,
    role="opaque",
    methods="Hash grouping in Polars. The standard deviation divides by n − 1; the least of several modes is taken.",
)
def aggregate(step: Step, params: AggregateParams, table: Rows) -> Rows:
    """Gives a row for each group, in the order of the groups' first rows. Rows with a missing key form a group too."""
    keys, sketch = list(dict.fromkeys(params.by)), table.sketch()
    inputs = {f"key {place}": table.values(name) for place, name in enumerate(keys)}
    groups, expressions = list(inputs), []
    for place, measure in enumerate(params.measures):
        values = table.values(measure.column or table.columns[0].name)
        if measure.function in _ARITHMETIC and not values.dtype.is_float():
            # A sum of 64-bit integers would wrap around in silence.
            values = values.cast(pl.Int128 if measure.function == "sum" else pl.Float64)
        inputs[f"input {place}"] = values
        expression = _EXPRESSIONS[measure.function](pl.col(f"input {place}")) if measure.column else pl.len()
        expressions.append(expression.alias(f"measure {place}"))
    frame = pl.DataFrame(inputs)
    frame = frame.group_by(groups, maintain_order=True).agg(expressions) if groups else frame.select(expressions)
    frame.columns = [*keys, *(measure.title for measure in params.measures)]
    step.log(f"{count(table.rows, 'row')} gave {count(frame.height, 'group')}.")
    likes = {measure.title: like for measure in params.measures if (like := measure.like(sketch))}
    return rows_from(step, frame, likes | {name: table.column(name) for name in keys})
