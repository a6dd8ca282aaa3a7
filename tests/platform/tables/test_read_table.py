import csv
import gzip
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelyard.tables import TableError, read_table, to_rows

CLEAN = "city,zip,price,count\nZürich,02116,1.5,3\nSão Paulo,10001,20.25,\n"
ROWS = [
    {"city": "Zürich", "zip": "02116", "price": 1.5, "count": 3},
    {"city": "São Paulo", "zip": "10001", "price": 20.25, "count": None},
]


def zipped(name):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, "x")
    return data.getvalue()


SAME_TABLE = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "pipes": CLEAN.replace(",", "|").encode(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "spaces after commas": CLEAN.replace(",", ", ").encode(),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n\n")).encode(),
    "rows end in a comma": CLEAN.replace("\n", ",\n").replace("count,", "count").encode(),
    "no last line break": CLEAN.rstrip().encode(),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_common_ways_of_saving_give_the_same_table(form):
    table = read_table(SAME_TABLE[form])
    assert to_rows(table.frame) == ROWS
    assert table.warnings == []


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (CLEAN.encode("cp1252"), "cp1252"),
        (f"Prices for 2024\n\n{CLEAN}".encode(), "Prices for 2024"),
        (f"Prices for 2024,,,\n,,,\n{CLEAN}".encode(), "Prices for 2024"),
        (f"{CLEAN},,,\n".encode(), "row 4, which is empty"),
        (f"{CLEAN}city,zip,price,count\n".encode(), "row 4, which is a repeat of the header"),
        (CLEAN.replace("\n", ",\n").encode(), "1 column with no name"),
    ],
)
def test_what_is_guessed_or_left_out_is_named(data, warning):
    table = read_table(data)
    assert to_rows(table.frame) == ROWS
    assert [warning in text for text in table.warnings] == [True]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("城市,人口,说明\n北京,2189,中国的首都\n上海,2487,最大的城市\n广州,1868,南方的商业中心\n", "gb18030"),
        ("город,жители\nМосква,13\nСанкт-Петербург,5\nНовосибирск,2\nЕкатеринбург,1\n", "cp1251"),
    ],
)
def test_legacy_encodings_of_other_scripts_are_recognised(text, encoding):
    assert read_table(text.encode(encoding)).frame.equals(read_table(text.encode()).frame)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \r\n\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"a,b\n", "header but no rows"),
        (zipped("xl/workbook.xml"), "Excel"),
        (zipped("word/document.xml"), "Word"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"\x89PNG\r\n\x1a\n", "PNG"),
        (b"\xff\xd8\xff\xe0", "JPEG"),
        (bytes(range(256)) * 8, "binary"),
        (b'[{"a": 1, "b": 2}', "JSON"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "damaged"),
        (b"a,b\n1,x\0y\n", "Row 2 holds a NUL"),
        (b"a,b\n1,2\n3,4,5\n", "Row 3 has 3 cells; the first row has 2"),
        (b"a,b,c\n1,2,3\n4,5\n6,7,8\n", "Row 3 has 2 cells"),
        (b'a,b\n"x\ny",2\n3\n', "Row 4 has 1 cell"),
        (b"a,b,c\n1,2,\nSmith, J,3,\n", "Row 3 has 4 cells"),
        (b'a,b\n1,2\n3,"open\n5,6\n', "Row 3 has a quote that is never closed"),
        ("a,b\néééééé,2\n".encode() + b"\xe9,3\n", "Row 3 is not UTF-8"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(TableError, match=cause):
        read_table(data)


def test_a_file_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(TableError, match=r"gone\.csv"):
        read_table(tmp_path / "gone.csv")


def test_gzip_is_unpacked_only_up_to_the_limit():
    with pytest.raises(TableError, match="more than 1 MB"):
        read_table(gzip.compress(b"1,2\n" * 2**20), max_unpacked_bytes=2**20)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2.5,a\n2,3.5,b\n", ["column_1", "column_2", "column_3"], 2),
        ("1,2\n", ["column_1", "column_2"], 1),
        ("red,small\nblue,large\nred,large\n", ["column_1", "column_2"], 3),
        ("colour,size\nblue,large\nred,large\n", ["colour", "size"], 2),
        ("country,2019,2020\nPeru,5,6\nChad,7,8\n", ["country", "2019", "2020"], 2),
        ("0,1,2\n0.5,0.25,1\n0.1,0.3,0\n", ["0", "1", "2"], 2),
        (",a,a,a_2\n0,1,2,3\n", ["column_1", "a", "a_3", "a_2"], 1),
        ('"two\nlines",b\x07\n1,2\n', ["two lines", "b"], 1),
        ("*,^a$,a\n1,2,3\n", ["*", "^a$", "a"], 1),
        ("x\n1\n\n3\n\n", ["x"], 3),
    ],
)
def test_columns_get_distinct_names(text, names, rows):
    table = read_table(text.encode())
    assert ([column.name for column in table.columns], table.frame.columns, table.rows) == (names, names, rows)


def test_bare_quotes_in_tab_separated_text_do_not_join_rows():
    table = read_table(b'kind\ttext\na\t"one\nb\ttwo\nc\tthree"\n')
    assert table.frame["text"].to_list() == ['"one', "two", 'three"']


def test_stray_quotes_that_join_comma_separated_rows_are_reported():
    assert "row 2" in read_table(b'kind,text\na,"one\nb,two\nc,three"\nd,four\n').warnings[0]


words = st.text('abé中,;|" \n', max_size=8).map(lambda text: f"w{text}w")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(-(10**9), 10**9), st.floats(-1e9, 1e9), words), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\r\n", "\n"]),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_what_pythons_csv_module_writes_is_read_back(rows, separator, ending, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows([("i", "x", "s"), *rows])
    assert read_table(text.getvalue().encode(encoding)).frame.rows() == rows


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.binary(max_size=40) | st.text('1.,;\t"\n\r a-e/:#\0', max_size=40).map(str.encode))
def test_any_bytes_give_a_table_or_a_storable_message(data):
    try:
        table = read_table(data)
    except TableError as error:
        assert "\0" not in str(error)
    else:
        assert table.rows > 0
        assert "\0" not in "".join([*table.frame.columns, *table.warnings])
