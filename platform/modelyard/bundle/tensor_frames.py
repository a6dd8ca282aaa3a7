"""Between a table and a tensor model's arrays, for files of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.tensors import Arrays, TensorError, TensorSpec
from modelyard.tables import Field, input_columns
from modelyard.tables.wording import count, quote


def to_arrays(frame: pl.DataFrame, specs: Sequence[TensorSpec]) -> Arrays:
    """Each input is the column of its name. A sole input may instead be all the columns, side by side."""
    if all(spec.name in frame.columns for spec in specs):
        return {spec.name: _rows(frame, [spec.name], spec) for spec in specs}
    spec = next(spec for spec in specs if spec.name not in frame.columns)
    if len(specs) > 1 or not spec.shape or not spec.row_size:
        raise TensorError(f"The table has no column for the input {spec}.")
    if frame.width != spec.row_size:
        raise TensorError(
            f"The input {spec} takes {count(spec.row_size, 'value')} a row, in the order of the table's columns, "
            f"but the table has {count(frame.width, 'column')}."
        )
    return {spec.name: _rows(frame, frame.columns, spec)}


def to_frame(outputs: Arrays, rows: int) -> pl.DataFrame:
    """A column for each output: of arrays, if it has several values in a row."""
    columns = {}
    for name, array in outputs.items():
        if array.shape[:1] != (rows,):
            raise TensorError(
                f"The output {quote(name)} has the shape {list(array.shape)}, and not a row for each row."
            )
        flat = array.reshape(rows) if np.prod(array.shape[1:]) == 1 else array
        flat = flat.astype(np.float32) if flat.dtype == np.float16 else flat
        columns[name] = pl.Series(flat.tolist() if flat.dtype == object else flat)
    return pl.DataFrame(columns)


def _rows(frame: pl.DataFrame, names: Sequence[str], spec: TensorSpec) -> NDArray[Any]:
    parts = [_values(frame, name, spec) for name in names]
    values = parts[0] if len(parts) == 1 else np.column_stack(parts)
    fills_the_rows = spec.shape and spec.row_size and values.size == frame.height * spec.row_size
    return values.reshape(frame.height, *spec.shape[1:]) if fills_the_rows else values


def _values(frame: pl.DataFrame, name: str, spec: TensorSpec) -> NDArray[Any]:
    column = frame.get_column(name)
    if column.dtype.is_nested():
        try:
            return np.array(column.to_list(), dtype=object if spec.dtype == "bytes" else None)
        except ValueError as error:
            raise TensorError(f"The lists in the column {quote(name)} are not all of one length.") from error
    if spec.dtype == "bytes":
        return np.array(column.cast(pl.String).fill_null("").to_list(), dtype=object)
    if column.dtype.is_integer():
        return column.to_numpy()
    if column.dtype == pl.Boolean:
        return column.cast(pl.UInt8).to_numpy()
    return input_columns(frame, [Field(name=name, type="number")])[name].to_numpy()
