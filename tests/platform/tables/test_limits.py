import gzip
import io
import zipfile

import polars as pl
import pytest
import xlsxwriter

from modelyard.tables import Limits, ReadOptions, TableError, ingest, ingest_frames, preview
from modelyard.tables.formats import content


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def xlsx(cells):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for place, value in cells.items():
            sheet.write(place, value)
    return data.getvalue()


def parquet(frame):
    frame.write_parquet(data := io.BytesIO())
    return data.getvalue()


ONES = b"1,1\n" * 2**19
SMALL = Limits(unpacked_bytes=2**20, columns=3, cell_length=10, archive_entries=20, workbook_bytes=2**19)
CASES = {
    "gzip": (gzip.compress(ONES), SMALL, "more than 1 MB, the limit"),
    "zip": (zipped({"a.csv": ONES}), SMALL, "more than 1 MB, the limit"),
    "gzip bomb": (gzip.compress(ONES), Limits(), "300 times its size"),
    "zip bomb": (zipped({"a.csv": "a\n1\n", "b.bin": ONES}), Limits(), "300 times its size"),
    "zip in zip in zip": (zipped({"a": zipped({"b": zipped({"c.csv": "a\n1\n"})})}), Limits(), "more than 2 times"),
    "entries": (zipped({f"{n}.csv": "" for n in range(21)}), SMALL, "more than 20 entries"),
    "parent folder": (zipped({"a.csv": "a\n1\n", "x/../../b": ""}), Limits(), "outside its folder"),
    "absolute path": (zipped({"C:\\a.csv": "a\n1\n"}), Limits(), "outside its folder"),
    "csv columns": (b"a,b,c,d\n1,2,3,4\n", SMALL, "4 columns; the limit is 3"),
    "json columns": (b'{"a": 1}\n' * 300 + b'{"b": 1, "c": 1, "d": 1}', SMALL, "4 columns; the limit is 3"),
    "xlsx columns": (xlsx({"A1": 1, "D1": 1}), SMALL, "4 columns; the limit is 3"),
    "parquet columns": (parquet(pl.DataFrame(dict.fromkeys("abcd", 1))), SMALL, "4 columns; the limit is 3"),
    "csv cell": (b"a,b\n" + b"1,2\n" * 9000 + b"3,elevenchars\n", SMALL, "Row 9,002 has a cell of more than 10"),
    "endless line": (b"a,b\n1," + b"x" * 2**21, SMALL, "Row 2 is longer than .* 10 characters"),
    "json cell": (b'[{"a": "elevenchars"}]', SMALL, "Row 1 has a cell of more than 10"),
    "xlsx cell": (xlsx({"A1": "a", "A2": "elevenchars"}), SMALL, "Row 2 has a cell of more than 10"),
    "parquet cell": (parquet(pl.DataFrame({"a": "elevenchars"})), SMALL, "Row 1 has a cell of more than 10"),
    "parquet rows": (parquet(pl.DataFrame({"a": [0] * 200_000})), SMALL, "more than 1 MB, the limit"),
    "far cells": (xlsx({"A1": 1, "NTP1048576": 1}), Limits(), "1,048,576 rows and 10,000 columns .* the limit"),
    "one text used often": (xlsx({f"A{n}": "x" * 30_000 for n in range(1, 30)}), SMALL, "512 KB, the limit"),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit_the_refusal_names_it_and_leaves_nothing(case, tmp_path, monkeypatch):
    data, limits, message = CASES[case]
    monkeypatch.setattr(content, "HARMLESS_BYTES", 2**20)
    (tmp_path / "in").write_bytes(data)
    with pytest.raises(TableError, match=message):
        ingest(tmp_path / "in", tmp_path / "out", ReadOptions(), limits)
    with pytest.raises(TableError, match=message):
        preview(tmp_path / "in", ReadOptions(), limits)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_zip_that_understates_its_size_gives_no_more_than_it_states(tmp_path):
    data = zipped({"a.csv": ONES}).replace(len(ONES).to_bytes(4, "little"), (1000).to_bytes(4, "little"))
    (tmp_path / "in").write_bytes(data)
    with pytest.raises(TableError, match="damaged"):
        ingest(tmp_path / "in", tmp_path / "out", ReadOptions(), SMALL)


def test_endless_rows_from_a_database_stop_at_the_limit(tmp_path):
    def endless():
        while True:
            yield pl.DataFrame({"n": range(50_000)})

    with pytest.raises(TableError, match="more than 1 MB"):
        ingest_frames(endless(), tmp_path / "out", SMALL)
    assert list(tmp_path.iterdir()) == []
