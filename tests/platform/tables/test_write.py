import csv
import io
from datetime import date, datetime

import polars as pl

from modelyard.tables import to_rows, write_csv


def test_rows_are_safe_for_json():
    frame = pl.DataFrame(
        {"x": [float("nan"), float("-inf")], "*": [date(2024, 1, 2), None], "t": [None, datetime(2024, 1, 2, 3, 4)]}
    )
    assert to_rows(frame) == [
        {"x": None, "*": "2024-01-02", "t": None},
        {"x": None, "*": None, "t": "2024-01-02T03:04:00"},
    ]


def test_formulas_are_neutralised_and_numbers_are_not():
    texts = ["=SUM(A1)", "+cmd", "-2+3", "@x", "\tx", " =1", "-1", "a,b\rc"]
    frame = pl.DataFrame({"=name": texts, "n": [-1.5] * 8})
    header, *rows = csv.reader(io.StringIO(write_csv(frame), newline=""))
    assert header == ["'=name", "n"]
    assert [row[0] for row in rows] == [*(f"'{text}" for text in texts[:6]), "-1", "a,b\rc"]
    assert {row[1] for row in rows} == {"-1.5"}


def test_floats_keep_every_digit():
    assert write_csv(pl.DataFrame({"x": [0.1 + 0.2]})) == "x\n0.30000000000000004\n"
