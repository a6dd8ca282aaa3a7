"""Giving values the type of a field: one at a time for JSON, and a column at a time for files."""

import base64
import math
import re
from collections.abc import Callable
from datetime import date

import polars as pl

from modelyard.tables.columns.markers import without_markers
from modelyard.tables.lookalikes import folded
from modelyard.tables.moments import parse_moment
from modelyard.tables.numerals import parse_number
from modelyard.tables.schema import ColumnType, Field
from modelyard.tables.values import BOOLEANS, MISSING, Ambiguous, spell
from modelyard.tables.wording import quote
from modelyard.tables.write import unguarded

# With a currency or in brackets, a category is not the same as its number.
_BARE = re.compile(r"[+−-]?[\d.,\s'’]+([eE][+-]?\d+)?")
NUMERIC = ("integer", "number")
# Whole numbers are floats too: a model that learnt from 3 and 4 can be asked about 3.5.
INPUT_DTYPES: dict[ColumnType, pl.DataType] = {
    "integer": pl.Float64(),
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
    "category": pl.String(),
    "text": pl.String(),
    "id": pl.String(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
    "image": pl.String(),
}
_EXPECTED = {
    "integer": "a number",
    "number": "a number",
    "boolean": "true or false",
    "date": "a date such as 2024-03-31",
    "datetime": "a time such as 2024-03-31T14:30:00",
    "image": "an image file in base64",
}


class BadValue(ValueError):
    """A value does not suit its field. `index` counts rows from 0."""

    def __init__(self, field: Field, index: int, value: object, cause: Exception) -> None:
        shown = quote(value) if isinstance(value, str) else f"a {type(value).__name__}"
        if isinstance(value, bool | float):
            shown = spell(value)
        reason = ", which can be read in two ways" if isinstance(cause, Ambiguous) else ""
        expected = _EXPECTED.get(field.type, "text")
        super().__init__(f"column {quote(field.name)} needs {expected} but has {shown}{reason}.")
        self.index = index


def convert_values(values: list[object], field: Field) -> pl.Series:
    """An unnamed series from Python values of any type."""
    if field.type == "image":
        return pl.Series([_image(value, index, field) for index, value in enumerate(values)], dtype=pl.String)
    read = _reader(field)
    converted = []
    if field.markers:
        values = _unmarked(values, field.markers)
    for index, value in enumerate(values):
        try:
            converted.append(read(_as_text(value)) if not _is_number_for(field, value) else _finite(value))
        except ValueError as error:
            raise BadValue(field, index, value, error) from error
    return pl.Series(converted, dtype=INPUT_DTYPES[field.type])


def convert_cells(cells: pl.Series, field: Field) -> pl.Series:
    """An unnamed series from stripped text. Polars reads plain numbers; every other distinct cell is read once."""
    dtype = INPUT_DTYPES[field.type]
    cells = without_markers(cells, field.markers)
    plain = None
    if field.type in NUMERIC and field.notation != "point_thousands":
        plain = cells.cast(pl.Float64, strict=False)
        understood = plain.is_finite().fill_null(False)
        if understood.all():
            return plain
    distinct = (cells if plain is None else cells.filter(~understood)).unique(maintain_order=True).drop_nulls()
    try:
        values = convert_values(distinct.to_list(), field)
    except BadValue as error:
        error.index = (cells == distinct[error.index]).arg_true()[0]
        raise
    converted = cells.replace_strict(distinct, values, default=None, return_dtype=dtype)
    return converted if plain is None else plain.zip_with(understood, converted)


def convert_series(series: pl.Series, field: Field) -> pl.Series:
    """An unnamed series from one of any type."""
    series = series.alias("")
    dtype = INPUT_DTYPES[field.type]
    if field.type in NUMERIC and series.dtype.is_numeric():
        marked = pl.Series(field.markers or [], dtype=pl.String).cast(dtype, strict=False).drop_nulls()
        return series.cast(dtype).replace(marked.unique(), None) if len(marked) else series.cast(dtype)
    if series.dtype == dtype and (dtype != pl.String or field.type == "image"):
        return series
    if series.dtype == pl.Binary and field.type == "image":
        return series.bin.encode("base64")
    if series.dtype == pl.String and len(series) > 1000:
        return convert_cells(series, field)
    return convert_values(series.to_list(), field)


def _image(value: object, index: int, field: Field) -> str | None:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if value is None or (isinstance(value, str) and value.isascii()):
        return value or None
    raise BadValue(field, index, value, ValueError())


def _unmarked(values: list[object], markers: list[str]) -> list[object]:
    texts = [spell(value).strip() if isinstance(value, str | int | float) else None for value in values]
    safe = pl.Series([text and text.encode(errors="replace").decode() for text in texts], dtype=pl.String)
    marked = without_markers(safe, markers).is_null() & safe.is_not_null()
    return [None if is_marked else value for value, is_marked in zip(values, marked, strict=True)]


def _is_number_for(field: Field, value: object) -> bool:
    """A JSON number has no notation, so it must not be read as text."""
    return field.type in NUMERIC and isinstance(value, int | float) and not isinstance(value, bool)


def _finite(value: object) -> float | None:
    assert isinstance(value, int | float)
    try:
        return float(value) if math.isfinite(value) else None
    except OverflowError:
        return None


def _as_text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, str):
        value.encode()  # JSON can carry half of a surrogate pair, which is not text.
        return value.strip()
    if isinstance(value, bool | int | float | date):
        return spell(value)
    raise ValueError(value)


def _reader(field: Field) -> Callable[[str], object]:
    if field.type in NUMERIC:
        return lambda text: _number(text, field)
    if field.type == "boolean":
        return _yes_or_no
    if field.type == "datetime":
        return lambda text: parse_moment(text, field.notation)
    if field.type == "date":
        return lambda text: (moment := parse_moment(text, field.notation)) and moment.date()
    return _Categories(field.categories or [], MISSING if field.markers is None else frozenset([""])).read


def _number(text: str, field: Field) -> float | None:
    # Unless the training data had the sign too, nothing says whether the model knows 12% as 12 or as 0.12.
    number = parse_number(text, field.notation)
    if field.unit != "%" and ("%" in text or "％" in text):
        raise Ambiguous(text)
    return number


def _yes_or_no(text: str) -> bool | None:
    """A third word, such as "maybe", is a category that the model never saw, and counts as missing."""
    if (truth := BOOLEANS.get(text.casefold())) is not None:
        return truth
    try:
        number = parse_number(text)
    except ValueError:
        if any(map(str.isalpha, text)):
            return None
        raise
    if number not in (None, 0, 1):
        raise ValueError(text)
    return None if number is None else bool(number)


class _Categories:
    """Finds the known category that a text means: "3.0" for 3, "02116" for 2116, or "male" for "MALE"."""

    def __init__(self, categories: list[str], missing: frozenset[str]) -> None:
        self._missing = missing
        self._known = set(categories)
        self._by_key: dict[object, str | None] = {}

    def read(self, text: str) -> str | None:
        if text in self._known or (text := unguarded(text)) in self._known:
            return text
        if text in self._missing:
            return None
        if not self._by_key:
            for category in self._known:
                key = self._key(category)
                self._by_key[key] = None if key in self._by_key else category
        return self._by_key.get(self._key(text)) or text

    @staticmethod
    def _key(text: str) -> object:
        try:
            # Longer digits are a code, which a float would round into its neighbours.
            number = parse_number(text) if len(text) <= 15 and _BARE.fullmatch(text) else None
        except ValueError:
            number = None
        return folded(text) if number is None else number
