"""Giving tables back: as JSON rows, and as CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import re
from datetime import date
from typing import Any

import polars as pl

# Signs alone, as in the labels "+" and "--", can compute nothing.
_FORMULA = re.compile(r"(?![+-]+\Z)(?:[\t\r]|\s*[=+\-@])")
_SIGNED_NUMBER = re.compile(r"[+-](\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")


def to_rows(frame: pl.DataFrame) -> list[dict[str, Any]]:
    """Rows that any JSON encoder takes: dates in ISO form, and null for NaN and infinity."""
    names = frame.columns
    return [dict(zip(names, map(_plain, row), strict=True)) for row in frame.iter_rows()]


def write_csv(frame: pl.DataFrame) -> str:
    """CSV with a header. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    out = io.StringIO()
    # The csv module quotes only the line breaks that its terminator holds, so it is given both kinds.
    writer = csv.writer(out, lineterminator="\r\n")
    lines = []
    for row in (frame.columns, *frame.iter_rows()):
        writer.writerow(map(_cell, row))
        lines.append(out.getvalue()[:-2] + "\n")
        out.seek(0)
        out.truncate()
    return "".join(lines)


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def guarded_cells(cells: pl.Series) -> pl.Series:
    """`guarded` for a column. Only cells that start with a sign or a space are looked at one by one."""
    suspects = cells.filter(cells.str.contains(r"^[\s\x1c-\x1f=+\-@]")).unique()
    changes = {text: safe for text in suspects if (safe := guarded(text)) != text}
    return cells.replace(changes) if changes else cells


def unguarded(text: str) -> str:
    """Undoes the apostrophe that `write_csv` puts before a formula, so that what it wrote can be read back."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def _plain(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.isoformat() if isinstance(value, date) else value


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return guarded(value) if isinstance(value, str) else _plain(value)
