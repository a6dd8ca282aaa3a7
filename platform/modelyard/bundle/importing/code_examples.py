"""What a `predict.py` takes, learnt from a few rows of it: its own, or made up where the model states its width."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.code import items
from modelyard.bundle.code.model import Inputs
from modelyard.bundle.code.program import Settings
from modelyard.bundle.importing import images
from modelyard.bundle.importing.options import ImageOptions, ImportOptions
from modelyard.bundle.manifest import BundleError, CodeForm
from modelyard.bundle.names import EXAMPLE_FILES
from modelyard.bundle.signature import column_specs
from modelyard.bundle.tensors import FREE, MAX_TENSORS, Arrays, TensorSpec
from modelyard.model_host.wire import Message
from modelyard.tables import ColumnType, Field, from_rows, read_table, to_rows
from modelyard.tables.wording import count, quote, quote_all

_MOST_ROWS, _MOST_UNBATCHED_ROWS, _MADE_UP_ROWS = 32, 1000, 4
_MOST_VALUES = 2**20
_LONGEST_CATEGORY = 30
_UNKNOWN = (
    "Nothing shows what the model takes. Add a few rows to predict.py, in the form that `predict` wants them, such as "
    '`EXAMPLE = [{"age": 41, "city": "Oslo"}, {"age": 23, "city": "Lima"}]`, or put an example.csv beside it.'
)


@dataclass(frozen=True)
class Example:
    """A table has `fields` and `rows`, and any other `arrays`. `specs` describe what `predict` is given."""

    form: CodeForm
    lists: list[str]
    specs: list[TensorSpec]
    fields: list[Field]
    rows: list[dict[str, Any]]
    arrays: Arrays
    origin: str = ""
    """What the rows were made up from, if they were."""

    def inputs(self) -> Inputs:
        """A table's, as they would be read from a request."""
        return from_rows(self.rows, self.fields).to_dict(as_series=False) if self.fields else self.arrays


def find(described: Message, settings: Settings, beside: Path, options: ImportOptions) -> Example:
    most = _MOST_UNBATCHED_ROWS if settings.batch is False else _MOST_ROWS
    libraries = described.get("libraries") or ()
    file = next((beside / name for name in EXAMPLE_FILES if (beside / name).is_file()), None)
    if "items" in described or file:
        options.refuse("a model that has an example", "entry", "classes", "columns", "target", "output", "scores")
    if "items" in described:
        example = _own(described, most)
    elif file:
        example = _of_file(file, most, as_lists="numpy" not in libraries)
    else:
        example = _made_up(described, options)
    if options.columns:
        example = _with_columns(example, options.columns)
    if example.fields:
        return example
    return replace(example, specs=[with_stated_shape(spec, settings) for spec in example.specs])


def spec_of(name: str, array: NDArray[Any]) -> TensorSpec:
    dtype = "bytes" if array.dtype == object else array.dtype.name
    return TensorSpec.model_validate({"name": name, "dtype": dtype, "shape": (FREE, *array.shape[1:])})


def with_stated_shape(spec: TensorSpec, settings: Settings) -> TensorSpec:
    if spec.name not in settings.shapes:
        return spec
    shape = [FREE if size is None or size < 0 else size for size in settings.shapes[spec.name]]
    stated = TensorSpec(name=spec.name, dtype=spec.dtype, shape=(FREE, *shape[1:]))
    if not stated.fits(spec.shape):
        raise BundleError(f"SHAPES gives {shape} for {spec}, which the example does not fit.")
    return stated


def _own(described: Message, most: int) -> Example:
    arrays, form = items.arrays_of(described["items"], "EXAMPLE"), described.get("form", "")
    lengths = {len(array) for array in arrays.values()}
    if form not in get_args(CodeForm) or len(lengths) > 1 or 0 in lengths:
        raise BundleError("Each input of EXAMPLE needs the same number of rows, and at least one.")
    lists = [item["name"] for item in described["items"] if "dtype" not in item]
    if form == "single" and arrays["input"].ndim == 1 and isinstance(arrays["input"][0], bytes):
        arrays, lists = {"image": arrays["input"]}, ["image"]
    elif form == "single" or any(array.ndim > 1 for array in arrays.values()):
        return _of_tensors(form, lists, arrays, most)
    columns = {name: _column(name, array[:most].tolist()) for name, array in arrays.items()}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*(one for _, one in columns.values()), strict=True)]
    return _of_table(form, lists, {name: type for name, (type, _) in columns.items()}, rows)


def _column(name: str, values: list[Any]) -> tuple[ColumnType, list[Any]]:
    """Its type, and its values as a request would have them."""
    values = [None if isinstance(one, float) and not math.isfinite(one) else one for one in values]
    present = [value for value in values if value is not None]
    types = set(map(type, present))
    if types == {bytes}:
        from modelyard.media import cells

        if not all(map(cells.pixel_count, present)):
            raise BundleError(f"The bytes of {quote(name)} in EXAMPLE are no image files. Give other bytes as base64.")
        return "image", [value and base64.b64encode(value).decode() for value in values]
    if types in ({date}, {datetime}):
        return "date" if date in types else "datetime", [value and value.isoformat() for value in values]
    if types == {str}:
        return "text" if max(map(len, present)) > _LONGEST_CATEGORY else "category", values
    if types in ({bool}, {int}, {float}):
        return "boolean" if bool in types else "integer" if int in types else "number", values
    held = f"mixes {' and '.join(sorted(one.__name__ for one in types))}" if types else "has only missing values"
    raise BundleError(f"The column {quote(name)} of EXAMPLE {held}. Give it values of one type.")


def _of_file(file: Path, most: int, *, as_lists: bool) -> Example:
    table = read_table(file)
    types = {column.name: column.type for column in table.columns}
    return _of_table("dict", list(types) if as_lists else [], types, to_rows(table.frame.head(most)))


def _of_table(form: CodeForm, lists: list[str], types: dict[str, ColumnType], rows: list[dict[str, Any]]) -> Example:
    if len(types) > MAX_TENSORS:
        raise BundleError(f"The example has {len(types):,} columns. Beyond {MAX_TENSORS:,}, make it one array.")
    fields = [_field(name, type, rows) for name, type in types.items()]
    return Example(form, lists, [TensorSpec(**dict(spec)) for spec in column_specs(fields)], fields, rows, {})


def _field(name: str, type: ColumnType, rows: list[dict[str, Any]]) -> Field:
    shown = next((row[name] for row in rows if row[name] is not None and type != "image"), None)
    return Field(name=name, type=type, example=shown[:1000] if isinstance(shown, str) else shown)


def _of_tensors(form: CodeForm, lists: list[str], arrays: Arrays, most: int) -> Example:
    for name, array in arrays.items():
        if array.dtype == object and set(map(type, array.flat)) != {str}:
            raise BundleError(
                f"{quote(name)} in EXAMPLE must be all numbers or all text. For columns of several types, make each "
                "row a dict."
            )
    if (width := sum(array[0:1].size for array in arrays.values())) > 2 * _MOST_VALUES:
        raise BundleError(f"A row of the example has {width:,} values, and may have {2 * _MOST_VALUES:,}.")
    rows = max(1, min(most, _MOST_VALUES // max(width, 1)))
    arrays = {name: array[:rows] for name, array in arrays.items()}
    return Example(form, lists, [spec_of(name, array) for name, array in arrays.items()], [], [], arrays)


def _made_up(described: Message, options: ImportOptions) -> Example:
    random = np.random.default_rng(0)

    def numbers(shape: Sequence[int], dtype: type = np.float64) -> NDArray[Any]:
        return random.random((_MADE_UP_ROWS, *shape)).round(2).astype(dtype)

    if options.image:
        if options.image != ImageOptions():
            raise BundleError("`predict` is given each image's file, so it takes no options for preprocessing.")
        return replace(_of_table("single", ["image"], {"image": "image"}, to_rows(images.sample())), origin="images")
    if options.shapes:
        arrays = {name: numbers(shape[1:], np.float32) for name, shape in options.shapes.items()}
        return replace(
            _of_tensors("dict" if arrays.keys() - {"input"} else "single", [], arrays, _MOST_ROWS), origin="numbers"
        )
    names, width = described.get("columns"), len(options.columns or ()) or described.get("width")
    frames: list[CodeForm] = [one for one in ("pandas", "polars") if one in (described.get("libraries") or ())]
    if isinstance(names, list) and names and frames and not options.columns:
        rows = [dict(zip(map(str, names), row, strict=True)) for row in numbers([len(names)]).tolist()]
        lists = list(rows[0]) if frames[0] == "polars" else []
        return replace(_of_table(frames[0], lists, dict.fromkeys(rows[0], "number"), rows), origin="numbers")
    if type(width) is not int or not 0 < width <= _MOST_VALUES:
        raise BundleError(_UNKNOWN)
    return replace(_of_tensors("single", [], {"input": numbers([width])}, _MOST_ROWS), origin="numbers")


def _with_columns(example: Example, names: list[str]) -> Example:
    """Callers then send rows by name, and `predict` still gets one matrix."""
    matrix = example.arrays.get("input") if example.form == "single" else None
    if matrix is None or matrix.ndim != 2 or matrix.dtype.kind not in "fiu":
        taken = quote_all([spec.name for spec in example.specs])
        raise BundleError(f"Column names are for a model that takes one matrix of numbers, and this takes {taken}.")
    if matrix.shape[1] != len(names):
        takes = count(matrix.shape[1], "number")
        raise BundleError(f"There are {count(len(names), 'column name')}, but the model takes {takes} a row.")
    rows = to_rows(pl.DataFrame(dict(zip(names, matrix.T, strict=True))))
    fields = [_field(name, "number" if matrix.dtype.kind == "f" else "integer", rows) for name in names]
    return replace(example, fields=fields, rows=rows, arrays={})
