from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from pydantic import Field

from modelyard import tables
from modelyard.bundle.preprocessing import as_floats
from modelyard.bundle.recipe import canonical
from modelyard.bundle.transforms.numbers import LARGEST, Fill, IsMissing
from modelyard.tables import Column
from modelyard.tables.convert import BadValue, convert_values
from modelyard.tables.wording import count, quote
from modelyard_training.components._fitting import commonest, fit_scaling
from modelyard_training.components.features._columns import (
    MOMENTS,
    QUANTITIES,
    Excluded,
    ScalarColumns,
    check_free,
    chosen,
    summary,
)
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Fault, Params, When
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch


class FillParams(Params):
    columns: ScalarColumns = Field(
        [], title="Columns", description="Leave it empty for every column with missing values, except ids and text."
    )
    exclude: Excluded = Field([])
    method: Literal["median", "mean", "commonest", "constant"] = Field(
        "median",
        title="Fill with",
        description="What has no median or mean, such as a category, gets its commonest value.",
    )
    value: Annotated[str, When(method=["constant"])] = Field(
        "0", max_length=1000, title="Value", description="It must suit each column's type."
    )
    flag: bool = Field(
        False, title="Mark the filled rows", description="Adds a column such as age_missing, which a model can use."
    )


def _columns(params: FillParams, table: Rows | TableSketch) -> list[Column]:
    columns = chosen(table, params.columns, (*QUANTITIES, *MOMENTS, "boolean", "category"), params.exclude)
    return [column for column in columns if params.columns or column.missing]


def _filled(column: Column) -> NewColumn:
    return NewColumn(column.name, "number" if column.type == "integer" else column.type)


def _flag(column: Column) -> NewColumn:
    return NewColumn(f"{column.name}_missing", "boolean")


def _constant(column: Column, text: str) -> Any:
    if column.type in ("category", "text", "id"):
        return text
    try:
        value = convert_values([text], tables.Field(name=column.name, type=column.type, unit=column.unit))[0]
    except BadValue as error:
        raise Fault(f"The {error} Change the value, or fill this column in another step.", param="value") from error
    if value is None:
        raise Fault(f"{quote(text)} is itself a missing value in {quote(column.name)}. Give another.", param="value")
    return value


def _preview(draft: Draft, params: FillParams, table: TableSketch | None) -> TableSketch | None:
    if table is None:
        return None
    columns = _columns(params, table)
    draft.summary = f"{summary(columns)} · {params.value if params.method == 'constant' else params.method}"
    if params.flag:
        check_free(table, (_flag(column).name for column in columns), "flag")
    for column in columns:
        if params.method == "constant":
            _constant(column, params.value)
        if params.flag:
            table = table.derive([column.name], [_flag(column)], distinct=2)
        table = table.derive([column.name], [_filled(column)], distinct=column.distinct + 1)
    return table


@component(
    "Fill missing values",
    "Features",
    preview=_preview,
    role="fitted",
    methods="Univariate imputation by the median, the mean, the mode or a constant, with an optional indicator.",
)
def fill(step: Step, params: FillParams, table: Rows) -> Rows:
    """Replaces missing values with a typical value of the training rows, or with one that you give."""
    derivations = []
    for column in _columns(params, table):
        values = canonical(table.values(column.name))
        value = _constant(column, params.value) if params.method == "constant" else _typical(values, params.method)
        if params.flag:
            derivations.append(Derivation(IsMissing(), [column.name], [_flag(column)]))
        if value is None:
            step.warn(f"{quote(column.name)} has no value in these rows, so there is nothing to fill it with.")
            continue
        stored = value.isoformat() if column.type in MOMENTS else value
        derivations.append(Derivation(Fill(value=stored), [column.name], [_filled(column)]))
        step.log(f"filled {count(values.null_count(), 'value')} of {quote(column.name)} with {quote(str(stored))}.")
    return table.derive(step.node, derivations)


def _typical(values: pl.Series, method: str) -> Any:
    values = values.drop_nulls()
    if values.is_empty():
        return None
    if method == "commonest" or not (values.dtype.is_numeric() or values.dtype.is_temporal()):
        return commonest(values, 1)[0]
    if values.dtype.is_temporal():
        middle: Any = values.median() if method == "median" else values.mean()
        return middle.date() if values.dtype == pl.Date else middle
    numbers = np.clip(as_floats(values), -LARGEST, LARGEST)
    return float(np.median(numbers)) if method == "median" else fit_scaling(numbers).centre
