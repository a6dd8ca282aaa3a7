"""Working out each column's type from its cells."""

import re
from dataclasses import dataclass

import polars as pl

from modelyard.tables.convert import BadValue, convert_cells
from modelyard.tables.grid import Grid
from modelyard.tables.lookalikes import first_lookalikes, unify_accents
from modelyard.tables.notation import date_notation, decimal_marks, first_ambiguous_number, number_notation
from modelyard.tables.schema import Column, ColumnType, Field, Notation
from modelyard.tables.values import (
    FALSE_WORDS,
    MISSING,
    TRUE_WORDS,
    Ambiguous,
    is_missing_quantity,
    parse_moment,
    parse_number,
    spell,
)
from modelyard.tables.wording import count, quote

MAX_SPELLINGS = 32
_ID_NAME = re.compile(r"(?i:(^|[ _.-])(id|uuid|guid)$|^(index|row|unnamed: 0)$)|[a-z](Id|ID)$")
_AXIS_NAME = re.compile(r"(^|[ _.-])(x\d?|t|time|step|age|period|(second|minute|hour|day|week|month|year)s?)\b", re.I)
_NUMBER_WITH_UNIT = r"^[(+-]?[$€£¥]? ?[+-]?\d[\d.,]*([eE][+-]?\d+)?( \D{1,6}|[%$€£¥)-])?$"


@dataclass(frozen=True)
class _Cells:
    """A column before it has a type. `present` leaves out the markers that are missing in any column."""

    name: str
    all: pl.Series
    present: pl.Series
    lines: pl.Series

    def line_of(self, text: str) -> int:
        return int(self.lines[(self.all == text).arg_true()[0]])


@dataclass(frozen=True)
class _Typed:
    type: ColumnType
    values: pl.Series
    notation: Notation | None = None


def infer_columns(names: list[str], grid: Grid, warnings: list[str]) -> tuple[pl.DataFrame, list[Column]]:
    markers = list(MISSING)
    raw = [
        _Cells(name, cells, cells.filter(~cells.is_in(markers)), grid.lines)
        for name, cells in zip(names, grid.columns, strict=True)
    ]
    marks = {cells.name: decimal_marks(cells.present) for cells in raw if _are_numbers(cells.present)}
    file_marks = set().union(*marks.values())

    values, columns = {}, []
    for cells in raw:
        if cells.name in marks:
            typed = _as_numbers(cells, marks[cells.name], file_marks, grid.separator, warnings)
        else:
            typed = _as_booleans(cells) or _as_moments(cells, warnings)
        typed = typed or _as_words(cells, warnings)
        missing = typed.values.null_count()
        distinct = typed.values.n_unique() - bool(missing)
        is_key = typed.type == "integer" and distinct == grid.height and len(raw) > 2
        is_key = is_key and bool(
            _ID_NAME.search(cells.name) or (cells is raw[0] and _numbers_the_rows(cells.name, typed.values))
        )
        values[cells.name] = typed.values
        columns.append(
            Column(
                name=cells.name,
                type="id" if is_key else typed.type,
                missing=missing,
                distinct=distinct,
                notation=typed.notation,
                spellings=_spellings(cells.all, typed.values) if distinct <= MAX_SPELLINGS else None,
            )
        )
    return pl.DataFrame(values), columns


def _are_numbers(present: pl.Series) -> bool:
    """Whether every cell is a quantity. Codes such as 02116, or of many digits, are not."""
    unusual = present.filter(~present.cast(pl.Float64, strict=False).is_finite().fill_null(False))
    try:
        parsed = [parse_number(text, "decimal_comma") for text in unusual.unique(maintain_order=True)]
    except ValueError:
        return False
    if len(unusual) == len(present) and all(number is None for number in parsed):
        return False
    codes = present.filter(present.str.contains(r"^(0[0-9]+|[0-9]{16,})$"))
    if codes.is_empty() or present.str.contains(r"[.,][0-9]").any():
        return True
    too_long = codes.cast(pl.Int64, strict=False).has_nulls()
    return not (too_long or codes.str.starts_with("0").any() or len(codes) * 2 > len(present))


def _as_numbers(
    cells: _Cells, marks: set[str], file_marks: set[str], separator: str, warnings: list[str]
) -> _Typed | None:
    name = quote(cells.name)
    ambiguous = None if len(marks) == 1 else first_ambiguous_number(cells.present)
    if len(marks) == 2 and ambiguous:
        warnings.append(f"Column {name} mixes decimal points and decimal commas, so it was not read as numbers.")
        return None
    if len(marks or file_marks) == 1:
        (mark,) = marks or file_marks
    else:
        mark = "," if separator == ";" and ambiguous and "," in ambiguous else "."
    notation = number_notation(cells.present, mark) if len(marks) < 2 else None
    values = convert_cells(cells.all, Field(name=cells.name, type="number", notation=notation))

    if ambiguous and notation:
        example = f"{quote(ambiguous)} in row {cells.line_of(ambiguous):,}"
        meaning = spell(parse_number(ambiguous, notation))
        warnings.append(f"Column {name} can be read in two ways; {example} was read as {meaning}.")
    if values.null_count() > len(cells.all) - len(cells.present):
        lost = cells.all.filter(values.is_null() & ~cells.all.is_in(list(MISSING)))
        warnings.append(f"Column {name} has {count(len(lost), 'cell')} such as {quote(lost[0])}, read as missing.")

    fraction = r"[eE]|,[0-9]" if notation in ("decimal_comma", "point_thousands") else r"[eE]|\.[0-9]"
    written = cells.all.filter(values.is_not_null())
    if written.str.contains(fraction).any() or (values != values.floor()).any() or (values.abs() > 9e18).any():
        return _Typed("number", values, notation)
    # Digits are read again as integers, since a float holds only fifteen of them.
    return _Typed("integer", cells.all.cast(pl.Int64, strict=False).fill_null(values.cast(pl.Int64)), notation)


def _as_booleans(cells: _Cells) -> _Typed | None:
    words = {word.casefold() for word in cells.present.unique().head(20)}
    if not words or not words <= TRUE_WORDS | FALSE_WORDS:
        return None
    # A letter alone may be anything: F for female, N for north.
    if any(len(word) == 1 for word in words) and words not in ({"t", "f"}, {"y", "n"}):
        return None
    return _Typed("boolean", convert_cells(cells.all, Field(name=cells.name, type="boolean")))


def _as_moments(cells: _Cells, warnings: list[str]) -> _Typed | None:
    sample = cells.present.head(100)
    dates = sum(map(_is_moment, sample))
    if dates == 0 or dates < 0.8 * sum(not is_missing_quantity(text) for text in sample):
        return None
    kind: ColumnType = "datetime" if cells.present.str.contains(":", literal=True).any() else "date"
    try:
        notation = date_notation(cells.present.unique())
        return _Typed(kind, convert_cells(cells.all, Field(name=cells.name, type=kind, notation=notation)), notation)
    except BadValue as error:
        fault = "may put the day or the month first" if isinstance(error.__cause__, Ambiguous) else "is not a date"
        cause = f"{quote(cells.all[error.index])} in row {cells.lines[error.index]:,} {fault}"
    except ValueError as error:
        cause = str(error)
    warnings.append(f"Column {quote(cells.name)} was not read as dates: {cause}. Write dates as 2024-03-31.")
    return None


def _is_moment(text: str) -> bool:
    try:
        return parse_moment(text, "day_first") is not None
    except ValueError:
        return False


def _as_words(cells: _Cells, warnings: list[str]) -> _Typed:
    present = cells.present
    markers = set(MISSING)
    distinct = present.n_unique()
    if distinct >= 10 and present.str.contains(r"^[A-Z]{2}$").all() and (cells.all == "NA").any():
        markers.remove("NA")
        warnings.append(f'Column {quote(cells.name)} holds two-letter codes, so "NA" was kept as one of them.')
    values = cells.all.set(cells.all.is_in(list(markers)), None)
    if present.is_empty():
        return _Typed("text", values)
    _warn_of_stray_words(cells, warnings)

    spaced = present.str.contains(" ", literal=True).sum() * 2 > len(present)
    long = present.str.len_chars().sum() > 40 * len(present)
    all_differ = distinct == len(present) and (distinct >= 20 or long or bool(_ID_NAME.search(cells.name)))
    if all_differ or (distinct > 50 and distinct * 2 > len(present)):
        foreign = present.str.contains(r"[^\x00-\x7f]").sum() * 2 > len(present)
        return _Typed("text" if spaced or foreign else "id", values)
    if long and distinct > 100:
        return _Typed("text", values)
    return _as_categories(cells, values, warnings)


def _as_categories(cells: _Cells, values: pl.Series, warnings: list[str]) -> _Typed:
    values = unify_accents(values)
    # Only the user knows whether "a" and "A" are one grade or two.
    if pair := first_lookalikes(values.drop_nulls().unique(maintain_order=True)):
        first, second = (f"{quote(text)} in row {cells.line_of(text):,}" for text in pair)
        warnings.append(
            f"Column {quote(cells.name)} has {first} and {second}, which were kept apart. "
            "If they mean the same, write them the same."
        )
    return _Typed("category", values)


def _warn_of_stray_words(cells: _Cells, warnings: list[str]) -> None:
    if cells.present.str.contains(_NUMBER_WITH_UNIT).sum() < 0.8 * len(cells.present):
        return
    for text in cells.present.unique(maintain_order=True):
        try:
            parse_number(text, "decimal_comma")
        except ValueError:
            if not is_missing_quantity(text):
                cause = f"row {cells.line_of(text):,} has {quote(text)}"
                warnings.append(f"Column {quote(cells.name)} looks like numbers but was read as words: {cause}.")
                return


def _numbers_the_rows(name: str, values: pl.Series) -> bool:
    """Whether distinct integers count up, allowing for removed rows. Under a name like `day`, the count is data."""
    counts = len(values) >= 50 and values[0] in (0, 1) and values[-1] < 1.5 * len(values) and values.is_sorted()
    return counts and not _AXIS_NAME.search(name)


def _spellings(cells: pl.Series, values: pl.Series) -> dict[str, str] | None:
    if values.dtype == pl.String:
        return None
    first = values.arg_unique()
    pairs = zip(values.gather(first), cells.gather(first), strict=True)
    spellings = {spell(value): cell for value, cell in pairs if value is not None}
    return spellings if any(standard != written for standard, written in spellings.items()) else None
