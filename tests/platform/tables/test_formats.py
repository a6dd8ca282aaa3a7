import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import openpyxl
import polars as pl
import pytest
import xlwt

from modelyard.tables import Field, Limits, ReadOptions, TableError, ingest_frames, read_inputs, read_table

NAMES = ["card", "zip", "price", "count", "paid", "day", "at", "pain"]
ROWS = [
    ("9234567890123456789", "02116", 1234.5, 3, True, date(2024, 3, 4), datetime(2024, 3, 4, 10, 30), "None"),
    ("1234567890123456781", "10001", 1.25e-11, None, False, date(2024, 12, 25), datetime(2024, 3, 5), "Mild"),
    ("1234567890123456782", "02116", 1.234, -7, None, None, datetime(2023, 1, 2, 3, 4, 5), None),
]
TYPES = ["id", "category", "number", "integer", "boolean", "date", "datetime", "category"]
FRAME = pl.DataFrame(ROWS, schema=NAMES, orient="row")
CSV = FRAME.write_csv().encode()
OBJECTS = json.loads(FRAME.write_json())


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def xlsx(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def xls(rows):
    book, data = xlwt.Workbook(), io.BytesIO()
    sheet, moment = book.add_sheet("data"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for line, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(line, column, value, *[moment] * isinstance(value, date))
    book.save(data)
    return data.getvalue()


def parquet(frame):
    frame.write_parquet(data := io.BytesIO())
    return data.getvalue()


def as_json(value):
    return json.dumps(value, indent=1).encode()


FILES = {
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zip from a Mac": zipped({"d/t.csv": CSV, "__MACOSX/d/._t.csv": b"\0", ".DS_Store": b"\0", "README.txt": "Hi"}),
    "zipped workbook": zipped({"t.xlsx": xlsx(data=[NAMES, *ROWS])}),
    "xlsx": xlsx(data=[NAMES, *ROWS]),
    "xlsx with a title, margins and a note": xlsx(
        data=[[], [None, "Orders"], [], *([None, *row] for row in [NAMES, *ROWS]), [], [None, "Source: the shop"]]
    ),
    "xlsx behind other sheets": xlsx(hidden=[["a", "b"], [1, 2]], empty=[], cover=[["Report"]], data=[NAMES, *ROWS]),
    "xls": xls([NAMES, *ROWS]),
    "parquet": parquet(FRAME),
    "parquet of text": parquet(pl.read_csv(CSV, infer_schema=False)),
    "parquet with long integers": parquet(FRAME.cast({"card": pl.UInt64, "pain": pl.Categorical})),
    "json": as_json(OBJECTS),
    "json with long integers": as_json([row | {"card": int(row["card"])} for row in OBJECTS]),
    "json in utf-16": json.dumps(OBJECTS).encode("utf-16"),
    "json without null keys": as_json([{k: v for k, v in row.items() if v is not None} for row in OBJECTS]),
    "json in a wrapper": as_json({"total": 3, "result": {"items": OBJECTS}}),
    "json of lists": as_json([NAMES, *(list(row.values()) for row in OBJECTS)]),
    "json by column": as_json({name: [row[name] for row in OBJECTS] for name in NAMES}),
    "json by column and index": as_json({name: dict(enumerate(row[name] for row in OBJECTS)) for name in NAMES}),
    "json by index": as_json(dict(enumerate(OBJECTS))),
    "json split": as_json({"columns": NAMES, "index": [0, 1, 2], "data": [list(row.values()) for row in OBJECTS]}),
    "json lines": FRAME.write_ndjson().encode(),
    "gzipped json lines": gzip.compress(FRAME.write_ndjson().replace("\n", "\r\n\r\n").encode()),
}


@pytest.mark.parametrize("form", FILES)
def test_every_format_gives_the_same_table_and_the_same_inputs(form):
    table = read_table(FILES[form])
    assert (table.frame.columns, table.frame.rows()) == (NAMES, ROWS)
    assert ([column.type for column in table.columns], table.ambiguities) == (TYPES, [])

    fields = [Field(name=name.upper(), type=type) for name, type in zip(NAMES, TYPES, strict=True)][::-2]
    assert read_inputs(FILES[form], fields).rows() == [row[::-2] for row in ROWS]


def test_a_sheet_is_chosen_by_name_or_number_and_the_others_are_named():
    data = xlsx(Jan=[["a", "b"], [1, 2]], Feb=[["c", "d"], [3, 4]])
    assert read_table(data).warnings == ['Read the sheet "Jan". The workbook also has "Feb".']
    for sheet in ("Feb", "feb", "2"):
        assert read_table(data, ReadOptions(sheet=sheet)).frame.rows() == [(3, 4)]
    assert read_inputs(data, [Field(name="d", type="number")]).rows() == [(4,)]
    with pytest.raises(TableError, match=r'no sheet called "Mar". It has "Jan", "Feb"'):
        read_table(data, ReadOptions(sheet="Mar"))


def test_a_zip_of_several_tables_gives_the_largest_or_the_chosen_one():
    book = xlsx(Jan=[["a", "b"], [1, 2]], Feb=[["c", "d"], [3, 4]])
    data = zipped({"d/test.csv": "x,y\n1,2\n", "d/train.csv": "x,y\n" + "5,6\n" * 3000, "b.xlsx": book})
    table = read_table(data)
    assert (table.rows, "d/test.csv" in table.warnings[0]) == (3000, True)
    assert read_table(data, ReadOptions(sheet="test.csv")).frame.rows() == [(1, 2)]
    assert read_table(data, ReadOptions(sheet="b.xlsx/Feb")).frame.rows() == [(3, 4)]


def test_a_stray_word_in_a_sheet_is_reported_with_the_sheets_row():
    table = read_table(xlsx(data=[[], [], ["n", "t"], *([n, time(9, 30)] for n in [1, 2, 3, "four", 5, 6])]))
    assert table.frame.rows()[2:4] == [(3, "09:30:00"), (None, "09:30:00")]
    assert 'row 7 has "four"' in table.warnings[0]


def test_nested_json_is_flattened_and_a_late_key_is_a_column(small_blocks):
    small_blocks()
    rows = [{"n": n, "user": None, "tags": ["é", n]} for n in range(500)] + [{"n": 500, "user": {"age": 30}}]
    frame = read_table(as_json(rows)).frame
    assert (frame.columns, frame.height) == (["n", "tags", "user.age"], 501)
    assert (frame.row(0), frame.row(-1)) == ((0, '["é", 0]', None), (500, None, 30))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a": 1}\n{"a": 2}\n{"a": oops}\n{"a": 3}\n', "broken at line 3"),
        (b'[{"a": 1}, 2]', "Row 2 of the JSON is not an object"),
        (b"[[1, 2], [3]]", "Row 2 has 1 value"),
        (b'[{"a": "\\ud800"}]', "Row 1 holds half of a surrogate pair"),
        (b'{"a": ' + b"[" * 100_000, "nested too deeply"),
        (b"[]", "empty"),
        (FILES["xlsx"][:-30], "damaged"),
        (FILES["xls"][:700], "damaged"),
        (FILES["parquet"][:-30], "damaged"),
        (xlsx(data=[]), "empty"),
        (zipped({"a.png": "x", "b.png": "y"}), "holds no table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(TableError, match=cause):
        read_table(data)


def test_typed_rows_lose_nothing_without_a_word(tmp_path):
    berlin = datetime(2024, 7, 1, 12, tzinfo=ZoneInfo("Europe/Berlin"))
    given = {
        "money": (pl.Series([Decimal("12.50"), None]), [12.5, None]),
        "fine": (pl.Series([Decimal("0.12345678901234567891"), Decimal(1)]), [0.12345678901234568, 1]),
        "big": (pl.Series([Decimal(10**25 + 1), Decimal(2)]), [str(10**25 + 1), "2"]),
        "unsigned": (pl.Series([2**64 - 1, 1], dtype=pl.UInt64), [str(2**64 - 1), "1"]),
        "single": (pl.Series([0.1, float("nan")], dtype=pl.Float32), [0.1, None]),
        "zoned": (pl.Series([berlin, None]), [berlin.astimezone(UTC).replace(tzinfo=None), None]),
        "clock": (pl.Series([time(9, 5), time(0, 0, 1, 500_000)]), ["09:05:00", "00:00:01.500"]),
        "span": (pl.Series([timedelta(minutes=1.51), None]), [90.6, None]),
        "bytes": (pl.Series([b"\x00\xff", b""]), ["00ff", ""]),
        "list": (pl.Series([[1, 2], None]), ["[1, 2]", None]),
        "struct": (pl.Series([{"on": date(2024, 1, 2)}, None]), ['{"on": "2024-01-02"}', None]),
        "text": (pl.Series([" NA", "123"]), [" NA", "123"]),
        "*": (pl.Series([None, None]), [None, None]),
    }
    result = ingest_frames([pl.DataFrame({name: pair[0] for name, pair in given.items()})], tmp_path / "t", Limits())
    stored = pl.read_parquet(tmp_path / "t")
    assert {column.name: column.to_list() for column in stored} == {name: pair[1] for name, pair in given.items()}
    assert [text.split('"')[1] for text in result.warnings] == ["fine", "zoned", "span", "bytes", "list", "struct"]
    assert [path.name for path in tmp_path.iterdir()] == ["t"]


def test_a_later_frame_may_change_a_columns_type(tmp_path):
    frames = [pl.DataFrame({"a": [None], "b": [1], "c": [1]}), pl.DataFrame({"a": [True], "b": [2.5], "c": ["x"]})]
    ingest_frames(iter(frames), tmp_path / "t", Limits())
    assert pl.read_parquet(tmp_path / "t").rows() == [(None, 1.0, "1"), (True, 2.5, "x")]
    with pytest.raises(TableError, match="no rows"):
        ingest_frames([frames[0].clear()], tmp_path / "u", Limits())


@pytest.mark.parametrize("above", [b"// exported\n", b"```json\n"])
def test_json_under_a_comment_is_not_taken_for_csv(above):
    with pytest.raises(TableError, match="a comment or a code fence"):
        read_table(above + json.dumps(OBJECTS).encode())
