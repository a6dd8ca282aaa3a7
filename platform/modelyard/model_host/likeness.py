"""A request's columns have only a few types. This gives them those of the example again, where nothing is lost."""

import contextlib
from collections.abc import Mapping
from typing import Any


def restored(form: str, inputs: Any, example: Any) -> Any:
    if form == "dict" and isinstance(example, Mapping):
        return {name: _array(inputs[str(name)], model) for name, model in example.items()}
    if form == "pandas" and example is not None:
        return type(inputs)({name: _pandas_column(inputs[str(name)], example[name]) for name in example.columns})
    if form == "polars" and example is not None:
        return type(inputs)([_polars_column(inputs[name], dtype) for name, dtype in example.schema.items()])
    return inputs


def _array(array: Any, model: Any) -> Any:
    kinds = [getattr(getattr(one, "dtype", None), "kind", None) for one in (array, model)]
    if not set(kinds) <= {"b", "i", "u", "f"} or (kinds[0] == "f" and kinds[1] != "f"):
        return array
    converted = array.astype(model.dtype)
    return converted if kinds[1] == "f" or (converted == array).all() else array


def _pandas_column(column: Any, model: Any) -> Any:
    if hasattr(model.dtype, "categories"):
        # The example's categories keep their codes, and one that it lacks is not lost.
        known = list(model.dtype.categories)
        others = sorted(set(column.dropna()) - set(known), key=str)
        return column.astype(type(model.dtype)([*known, *others], model.dtype.ordered))
    if zone := getattr(model.dtype, "tz", None):
        return column.dt.tz_localize("UTC").dt.tz_convert(zone)
    if hasattr(model.dtype, "na_value"):  # Such a type holds missing values, and refuses what it cannot hold.
        with contextlib.suppress(TypeError, ValueError):
            return column.astype(model.dtype)
        return column
    return _array(column, model)


def _polars_column(column: Any, dtype: Any) -> Any:
    if dtype.is_integer() and column.dtype.is_float():
        return column
    converted = column.cast(dtype, strict=False)
    return converted if converted.null_count() == column.null_count() else column
