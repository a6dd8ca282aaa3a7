"""Making a table of the platform's types out of any frame, such as a query's or a script's."""

from collections.abc import Iterable, Mapping

import polars as pl

from modelyard.tables import Column, ColumnType, Table
from modelyard.tables.columns.roles import role
from modelyard.tables.profiling.census import Census
from modelyard.tables.wording import count, quote
from modelyard_training.graph.declare import Step
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows, TableSketch, describe

_WORDS = ("category", "text", "id", "image")
# What analysis supposes of a category that it cannot count. Too high a guess would bar it from being a target.
_SOME_CATEGORIES = 20


def require_plain(table: TableSketch, names: Iterable[str], port: str | None = None, param: str | None = None) -> None:
    if block := next((name for name in names if name in table.blocks), None):
        raise Fault(
            f"{quote(block)} holds many numbers in each row, which this step cannot take. Drop the column, or move "
            "this step before the one that makes it.",
            port=port,
            param=param,
        )


def guessed(name: str, type: ColumnType, rows: int) -> Column:
    """The description of a column that has not been computed yet."""
    distinct = {"boolean": 2, "category": _SOME_CATEGORIES}.get(type, rows)
    return Column(name=name, type=type, missing=0, distinct=max(min(distinct, rows), 2))


def type_of(name: str, dtype: pl.DataType, like: ColumnType | None = None) -> ColumnType:
    """`like` is the type of the column that it comes from, which it keeps if it can."""
    if dtype.is_integer():
        return "id" if like == "id" else "integer"
    if dtype.is_numeric() or dtype == pl.Duration:
        return "number"
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Time):
        return like if like and like in _WORDS else "category"
    plain: dict[object, ColumnType] = {pl.Boolean: "boolean", pl.Date: "date", pl.Datetime: "datetime"}
    if dtype == pl.Null or dtype.base_type() in plain:
        return plain.get(dtype.base_type(), "number")
    raise Fault(
        f"The column {quote(name)} has the type {dtype.base_type()}, which a table cannot hold. "
        "Give numbers, text, truth values, dates or times."
    )


def rows_from(step: Step, frame: pl.DataFrame, likes: Mapping[str, Column]) -> Rows:
    """`likes` has the columns that some of the frame's come from. Text of no known type is judged as a file's is."""
    if not frame.width:
        raise Fault("The result has no columns.")
    values, columns = {}, []
    for name, series in frame.to_dict().items():
        if not name.strip():
            raise Fault("A column of the result has no name. Give it one.")
        like = likes.get(name)
        type = type_of(name, series.dtype, like.type if like else None)
        values[name] = stored = _stored(series.alias(""))
        if lost := stored.null_count() - series.null_count():
            step.warn(f"{quote(name)} is infinite or not a number in {count(lost, 'row')}, and is missing there.")
        if stored.dtype == pl.Float64:
            type = "number"
        elif type == "category" and not (like and like.type == type) and stored.count():
            census = Census(1)
            census.add([stored])
            type = role(name, "words", census.columns[0], stored, 0, frame.width)
        column = describe(name, type, stored)
        if like and like.type == type:
            column = like.model_copy(update=column.model_dump(include={"name", "missing", "distinct"}))
        columns.append(column)
    return Rows.of(Table(pl.DataFrame(values), columns))


def narrowed(values: pl.Series, type: ColumnType) -> pl.Series:
    """Transforms give floats. In a table, a column of the type `integer` holds integers where that loses nothing."""
    if type != "integer" or not values.dtype.is_float():
        return values
    whole = values.cast(pl.Int64, strict=False)
    return whole if whole.cast(pl.Float64).equals(values) else values


def _stored(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    if dtype.is_integer() and (small := values.cast(pl.Int64, strict=False)).null_count() == values.null_count():
        return small
    if dtype == pl.Duration:
        return values.dt.total_seconds(fractional=True)
    if dtype.is_numeric() or dtype == pl.Null:
        values = values.cast(pl.Float64)
        return values.set(~values.is_finite().fill_null(True), None)
    if isinstance(dtype, pl.Datetime):
        in_utc = values.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if dtype.time_zone else values
        return in_utc.cast(pl.Datetime("us"))
    return values.cast(pl.String) if dtype in (pl.Categorical, pl.Enum, pl.Time) else values
