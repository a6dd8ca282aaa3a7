"""Each row's main reasons, as columns."""

from collections.abc import Callable

import numpy as np
import polars as pl

from modelyard.bundle import Bundle
from modelyard.tables import ColumnType, input_columns

# Contributions are held for this many cells at a time, and only the largest of each row are kept.
_CELLS_AT_ONCE = 200_000
_LONGEST_VALUE = 80
# An effect below this share of the row's largest is rounding error.
_NOISE = 1e-6


def reason_columns(count: int) -> dict[str, ColumnType]:
    parts: dict[str, ColumnType] = {"": "category", "_value": "text", "_effect": "number"}
    return {f"reason_{place}{suffix}": type for place in range(1, count + 1) for suffix, type in parts.items()}


def reasons_for(bundle: Bundle, inputs: pl.DataFrame, count: int, progress: Callable[[float], None]) -> pl.DataFrame:
    """A number's reasons may push either way. For a class, a cluster or an anomaly, only what speaks for it counts."""
    step = max(_CELLS_AT_ONCE // len(bundle.manifest.inputs), 1)
    parts = []
    for start in range(0, inputs.height, step):
        parts.append(_main_reasons(bundle, inputs.slice(start, step), count))
        progress(min((start + step) / inputs.height, 1))
    dtypes = {name: pl.Float64 if type == "number" else pl.String for name, type in reason_columns(count).items()}
    return pl.concat([pl.DataFrame(schema=dtypes), *parts])


def _main_reasons(bundle: Bundle, inputs: pl.DataFrame, count: int) -> pl.DataFrame:
    fields, rows = bundle.manifest.inputs, np.arange(inputs.height)
    effects = np.asarray(bundle.contributions(inputs), np.float64)
    weights = np.abs(effects) if bundle.manifest.task == "regression" else effects
    order = np.argsort(-weights, axis=1, kind="stable")
    names, typed = pl.Series([field.name for field in fields]), input_columns(inputs, fields)
    values = pl.concat([_as_text(typed[field.name], field.type) for field in fields])
    columns, noise = [], _NOISE * np.abs(effects).max(axis=1)
    for place in range(count):
        chosen = order[:, min(place, len(fields) - 1)]
        absent = np.flatnonzero((weights[rows, chosen] <= noise) | (place >= len(fields)))
        found = names.gather(chosen), values.gather(chosen * len(rows) + rows), pl.Series(effects[rows, chosen])
        columns += [series.scatter(absent, None) for series in found]
    return pl.DataFrame(dict(zip(reason_columns(count), columns, strict=True)))


def _as_text(values: pl.Series, type: ColumnType) -> pl.Series:
    if type == "image":
        return pl.repeat(None, len(values), dtype=pl.String, eager=True).alias("")
    text = values.cast(pl.String)
    return (text.str.strip_suffix(".0") if values.dtype.is_float() else text).str.slice(0, _LONGEST_VALUE)
