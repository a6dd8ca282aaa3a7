import csv
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

from modelyard.tables import TableError, csv_blocks, export, read_table

TEXTS = ["=SUM(A1)", "@cmd", "02116", "http://example.org", "<r><t>a</t></r>", 'two\nlines, "quoted"']
FRAME = pl.DataFrame(
    {
        "=name": TEXTS,
        "^id$": [1234567890123456789, 123456789012345, 1, -2, None, 0],
        "x": [0.1, -1.5e-9, None, 1e20, 2.0, 3.0],
        "paid": [True, False, None] * 2,
        "day": [date(2024, 3, 4), date(1850, 1, 2), None] * 2,
        "at": [datetime(2024, 3, 4, 5, 6, 7, 250_000), datetime(2024, 3, 4), None] * 2,
    }
)


@pytest.fixture
def stored(tmp_path):
    FRAME.write_parquet(tmp_path / "table")
    return tmp_path / "table"


def test_csv_holds_no_formula_and_reads_back(stored, tmp_path):
    export(stored, out := tmp_path / "out", "csv")
    with out.open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'=name", "'=SUM(A1)", "'@cmd", *TEXTS[2:]]
    assert [row[1:] for row in read_table(out).frame.rows()] == [row[1:] for row in FRAME.rows()]
    assert b"".join(csv_blocks(stored)) == out.read_bytes()


def test_in_a_workbook_text_stays_text_and_ids_keep_their_digits(stored, tmp_path):
    export(stored, out := tmp_path / "out.xlsx", "xlsx")
    names, ids, *_ = openpyxl.load_workbook(out).active.columns
    assert [(cell.value, cell.data_type) for cell in names] == [(text, "s") for text in ["=name", *TEXTS]]
    assert [cell.value for cell in ids[1:3]] == ["1234567890123456789", 123456789012345]
    assert read_table(out).frame.rows() == FRAME.rows()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.xlsx", "table"]


@pytest.mark.parametrize(("values", "cause"), [(range(2**20), "1,048,576 rows"), (["x" * 40_000], "32,767")])
def test_what_a_sheet_cannot_hold_is_refused_and_not_cut(values, cause, tmp_path):
    pl.DataFrame({"a": values}).write_parquet(tmp_path / "table")
    with pytest.raises(TableError, match=cause):
        export(tmp_path / "table", tmp_path / "out", "xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["table"]
