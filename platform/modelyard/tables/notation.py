"""Settling, from a whole column or file, the values that mean two things alone: 1,234 and 03/04/2024."""

from collections.abc import Iterable

import polars as pl

from modelyard.tables.schema import Notation
from modelyard.tables.values import AMBIGUOUS_COMMA, AMBIGUOUS_POINT, YEAR_LAST

_AMBIGUOUS = f"{AMBIGUOUS_POINT}|{AMBIGUOUS_COMMA}"
_SHOWS_DECIMAL_POINT = r"^[^.]*\.[^.,]*$|,.*,"
_SHOWS_DECIMAL_COMMA = r"^[^,]*,[^.,]*$|\..*\."


def decimal_marks(numbers: pl.Series) -> set[str]:
    """The decimal marks that a column of numbers shows beyond doubt."""
    marked = numbers.filter(numbers.str.contains(r"[.,][0-9]"))
    if marked.is_empty():
        return set()
    clear = marked.filter(~marked.str.contains(_AMBIGUOUS))
    patterns = {".": _SHOWS_DECIMAL_POINT, ",": _SHOWS_DECIMAL_COMMA}
    return {mark for mark, pattern in patterns.items() if clear.str.contains(pattern).any()}


def first_ambiguous_number(numbers: pl.Series) -> str | None:
    found = numbers.filter(numbers.str.contains(_AMBIGUOUS))
    return found[0] if len(found) else None


def number_notation(numbers: pl.Series, decimal_mark: str) -> Notation | None:
    if decimal_mark == ",":
        return "point_thousands" if numbers.str.contains(r"\.[0-9]").any() else "decimal_comma"
    return "comma_thousands" if numbers.str.contains(",", literal=True).any() else None


def date_notation(texts: Iterable[str]) -> Notation | None:
    """The order of day and month, if some date shows it. Raises ValueError if the dates disagree."""
    orders: set[Notation] = set()
    for text in texts:
        if match := YEAR_LAST.fullmatch(text):
            if int(match[1]) > 12:
                orders.add("day_first")
            if int(match[3]) > 12:
                orders.add("month_first")
    if len(orders) > 1:
        raise ValueError("some dates put the day first and others the month")
    return orders.pop() if orders else None
