"""Typed columns, from Parquet or a database, spelt as the text that reads back to the same values."""

import json
from collections.abc import Iterator
from datetime import date, time
from typing import Any

import polars as pl

from modelyard.tables.formats.source import Kind
from modelyard.tables.options import Limits
from modelyard.tables.wording import quote

_DEEPEST = 5
_FLOAT_DIGITS = 15


class Speller:
    """Remembers what each column has held, and what could not be kept as it was."""

    def __init__(self, limits: Limits, *, verbatim: bool) -> None:
        """With `verbatim`, text is left exactly as it is. Otherwise it is read like a cell of a CSV file."""
        self._limits, self._verbatim = limits, verbatim
        self._kinds: dict[str, set[Kind | None]] = {}
        self._remarks: dict[str, None] = {}

    @property
    def warnings(self) -> list[str]:
        return list(self._remarks)

    def kind(self, name: str) -> Kind | None:
        kinds = self._kinds.get(name, set())
        return next(iter(kinds)) if len(kinds) == 1 else "verbatim" if "verbatim" in kinds else None

    def spell(self, frame: pl.DataFrame, first_row: int) -> Iterator[tuple[str, pl.Series]]:
        for series in frame.get_columns():
            for name, values in self._flat(series.name, series.alias(""), 1):
                cells, kind = self._text(name, values)
                if cells.null_count() < len(cells):
                    self._kinds.setdefault(name, set()).add(kind)
                if kind in (None, "verbatim") and (long := cells.str.len_chars() > self._limits.cell_length).any():
                    raise self._limits.long_cell(first_row + long.arg_true()[0])
                yield name, cells.alias("")

    def _flat(self, name: str, values: pl.Series, depth: int) -> Iterator[tuple[str, pl.Series]]:
        """In a file, a struct's fields are columns, as they are in JSON. A database's rows keep their shape."""
        if isinstance(values.dtype, pl.Struct) and values.dtype.fields and depth < _DEEPEST and not self._verbatim:
            for field in values.struct.unnest().get_columns():
                yield from self._flat(f"{name}.{field.name}", field.alias(""), depth + 1)
        else:
            yield name, values

    def _remark(self, name: str, text: str) -> None:
        self._remarks[f"Column {quote(name)} {text}."] = None

    def _text(self, name: str, values: pl.Series) -> tuple[pl.Series, Kind | None]:
        dtype = values.dtype
        if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
            text = values.cast(pl.String)
            return (text, "verbatim") if self._verbatim else (text.str.strip_chars(), None)
        if dtype == pl.Boolean:
            return values.cast(pl.String), "words"
        if dtype.is_decimal():
            text = values.cast(pl.String)
            digits = text.str.replace_all(r"[.-]", "").str.strip_chars("0").str.len_bytes()
            if text.str.contains(r"\.[0-9]*[1-9]").any() and (digits > _FLOAT_DIGITS).any():
                self._remark(name, f"has decimals of more than {_FLOAT_DIGITS} digits, which were rounded to floats")
            return text.str.replace(r"\.0+$", "") if (digits > _FLOAT_DIGITS).any() else text, "numbers"
        if dtype.is_numeric():
            return values.cast(pl.String), "numbers"
        if isinstance(dtype, pl.Datetime):
            if dtype.time_zone not in (None, "UTC"):
                self._remark(name, f"was converted from the time zone {dtype.time_zone} to UTC")
            if dtype.time_unit == "ns" and (values.to_physical() % 1000 != 0).any():
                self._remark(name, "has times finer than a microsecond, which were cut to that")
            utc = values.to_physical().cast(pl.Datetime(dtype.time_unit))
            return utc.cast(pl.Datetime("us"), strict=False).cast(pl.String), "dates"
        if dtype == pl.Date:
            return values.cast(pl.String), "dates"
        if dtype == pl.Time:
            return values.dt.to_string("%H:%M:%S%.f"), "verbatim"
        if dtype == pl.Duration:
            self._remark(name, "holds durations, which were read as seconds")
            return values.dt.total_seconds(fractional=True).cast(pl.String), "numbers"
        if dtype == pl.Binary:
            self._remark(name, "holds bytes, which were written in hexadecimal")
            return values.bin.encode("hex"), "verbatim"
        self._remark(name, "holds lists or objects, which were written as JSON text")
        return pl.Series([_as_json(value) for value in values.to_list()], dtype=pl.String), "verbatim"


def _as_json(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=_plain) if isinstance(value, list | dict) else _plain(value)


def _plain(value: Any) -> str:
    return (
        value.hex() if isinstance(value, bytes) else value.isoformat() if isinstance(value, date | time) else str(value)
    )
