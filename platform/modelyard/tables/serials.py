"""Dates that a spreadsheet saved as its count of days: 45382.5 is noon on 31 March 2024."""

import re
from datetime import datetime, timedelta

import polars as pl

from modelyard.tables.wording import quote

_SERIAL = r"^[1-7][0-9]{4}([.,][0-9]+)?$"
_DAY_ZERO = datetime(1899, 12, 30)
_DATE_NAME = re.compile(r"(?i:(^|[ _.-])(date|datum|fecha|day|dob|timestamp)([ _.-]|$)|_at$)|[a-z]Date$|日期|日付")
# From 1954 to 2064, as serials and as 20240331.
_LIKELY = [(20_000, 60_000), (1954_01_01, 2064_12_31)]


def serial_moment(text: str) -> datetime | None:
    if not re.match(_SERIAL, text):
        return None
    return _DAY_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))


def without_serials(cells: pl.Series) -> pl.Series:
    """For a column that is known to hold dates."""
    serials = cells.filter(cells.str.contains(_SERIAL)).unique()
    if serials.is_empty():
        return cells
    return cells.replace(serials, [str(serial_moment(text)).removesuffix(" 00:00:00") for text in serials])


def numbered_dates(name: str, least: float | None, greatest: float | None) -> str | None:
    """A warning for a column of numbers that may be dates. Only the user knows."""
    if least is None or greatest is None or not _DATE_NAME.search(name):
        return None
    if not any(low <= least <= greatest <= high for low, high in _LIKELY):
        return None
    return f"Column {quote(name)} was read as numbers such as {least:.0f}. If they are dates, choose the type date."
