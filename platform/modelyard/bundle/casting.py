"""Giving a column another type by the table reader's rules. What cannot be read becomes missing."""

import re

import numpy as np
import polars as pl

from modelyard.bundle.keys import as_text, distinct_values
from modelyard.tables import Notation
from modelyard.tables.columns.date_survey import DateSurvey
from modelyard.tables.columns.number_survey import NumberSurvey
from modelyard.tables.convert import INPUT_DTYPES
from modelyard.tables.moments import parse_moment
from modelyard.tables.numerals import parse_number
from modelyard.tables.schema import CellType
from modelyard.tables.values import BOOLEANS, Ambiguous, is_missing_quantity

# From here on, a float no longer holds every whole number.
EXACT_BELOW = 2**53
TWO_WAYS = "can be read in two ways"
_PLAIN = r"^-?[0-9]{1,15}(\.[0-9]{1,17})?$"
_EXPECTED = {
    "integer": "is not a whole number of up to 15 digits",
    "number": "is not a number",
    "boolean": "is neither true nor false",
    "date": "is not a date",
    "datetime": "is not a date or a time",
}


def cast(column: pl.Series, to: CellType, notation: Notation | None = None) -> pl.Series:
    dtype = INPUT_DTYPES[to]
    if dtype == pl.String:
        return as_text(column)
    if column.dtype.is_temporal() and dtype.is_temporal():
        return column.cast(dtype)
    if to in ("integer", "number"):
        numbers = _numbers(column, notation)
        if to == "integer":
            return numbers.set(((numbers != numbers.floor()) | (numbers.abs() >= EXACT_BELOW)).fill_null(False), None)
        return numbers
    return _by_value(as_text(column), to, notation)


def evident_notation(texts: pl.Series, to: CellType) -> Notation | None:
    """The notation that a column's unambiguous values show, if they agree."""
    cells = texts.drop_nulls().str.strip_chars().unique(maintain_order=True)
    lines = np.arange(len(cells))
    if not len(cells):
        return None
    if to in ("date", "datetime"):
        dates = DateSurvey("")
        dates.observe(dates.parse(cells), lines)
        return None if dates.is_mixed else dates.order
    numbers = NumberSurvey("", typed=False)
    numbers.observe(numbers.parse(cells), lines)
    return numbers.notation_for(*numbers.marks) if len(numbers.marks) == 1 else None


def failures(column: pl.Series, result: pl.Series) -> pl.Series:
    """Marks the rows that `cast` could not read. A marker such as N/A means a missing value, and is no failure."""
    lost = result.is_null() & column.is_not_null()
    if column.dtype != pl.String:
        return lost
    markers = [text for text in column.filter(lost).unique() if is_missing_quantity(text.strip())]
    return lost & ~column.is_in(markers)


def why_not(text: str, to: CellType, notation: Notation | None) -> str:
    """What is wrong with a value that failed, to follow the value in a sentence."""
    try:
        _read(text.strip(), to, notation)
    except Ambiguous:
        return TWO_WAYS
    except ValueError:
        pass
    return _EXPECTED[to]


def _numbers(column: pl.Series, notation: Notation | None) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    texts = as_text(column)
    if notation in ("decimal_comma", "point_thousands"):
        return _by_value(texts, "number", notation)
    plain = texts.str.contains(_PLAIN).fill_null(False)
    return texts.cast(pl.Float64, strict=False).zip_with(plain, _by_value(texts.set(plain, None), "number", notation))


def _by_value(texts: pl.Series, to: CellType, notation: Notation | None) -> pl.Series:
    def read(text: str | None) -> object:
        try:
            return None if text is None else _read(text.strip(), to, notation)
        except (ValueError, OverflowError):
            return None

    values, places = distinct_values(texts)
    return pl.Series([read(text) for text in values], dtype=INPUT_DTYPES[to]).gather(places)


def _read(text: str, to: CellType, notation: Notation | None) -> object:
    if to == "boolean":
        return BOOLEANS.get(text.casefold(), {"0": False, "1": True}.get(re.sub(r"\.0+$", "", text)))
    if to in ("date", "datetime"):
        moment = parse_moment(text, notation)
        return moment.date() if moment and to == "date" else moment
    return parse_number(text, notation)
