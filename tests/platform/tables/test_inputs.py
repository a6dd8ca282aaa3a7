import json
from datetime import date, datetime

import polars as pl
import pytest

from modelyard.tables import (
    Field,
    Layout,
    ReadOptions,
    TableError,
    from_rows,
    input_columns,
    read_inputs,
    read_table,
    to_rows,
    write_csv,
)

FIELDS = [
    Field(name="Body mass", type="integer"),
    Field(name="zip", type="category", categories=["02116", "3", "north"]),
    Field(name="paid", type="boolean"),
    Field(name="day", type="date", notation="day_first"),
    Field(name="^at$", type="datetime"),
]
ROW = {"Body mass": 3, "zip": "02116", "paid": True, "day": "2024-04-03", "^at$": "2024-04-03T10:30:00"}
READ = (3.0, "02116", True, date(2024, 4, 3), datetime(2024, 4, 3, 10, 30))
NUMBERED = [Field(name="column_2", type="number"), Field(name="column_3", type="category", categories=["a"])]


def test_a_one_row_file_is_read_by_the_signature_in_any_order():
    data = b"extra,^at$,day,PAID,zip,body_mass\nx,2024-04-03 10:30,03/04/2024,yes,02116,3\n"
    frame = read_inputs(data, FIELDS)
    assert (frame.columns, frame.rows()) == ([field.name for field in FIELDS], [READ])


@pytest.mark.parametrize(
    "change",
    [{}, {"Body mass": 3.0}, {"Body mass": " 3 "}, {"zip": 2116}, {"paid": "Yes"}, {"paid": 1}, {"other": [1]}],
)
def test_equivalent_json_values_are_read_alike(change):
    assert from_rows([ROW | change], FIELDS).rows() == [READ]


def test_three_is_one_category_however_it_is_written():
    frame = from_rows([ROW | {"zip": value} for value in (3, 3.0, "3", "3.0", "NORTH", "west")], FIELDS)
    assert frame["zip"].to_list() == ["3", "3", "3", "3", "north", "west"]


@pytest.mark.parametrize("missing", [None, "", " ", "NA", "?", float("nan")])
def test_missing_values_are_missing_in_every_type(missing):
    assert from_rows([dict.fromkeys(ROW, missing)], FIELDS).rows() == [(None,) * 5]


def test_numbers_too_large_for_a_float_are_missing():
    rows = [ROW | {"Body mass": value} for value in (10**400, "1e999", float("inf"))]
    assert from_rows(rows, FIELDS)["Body mass"].to_list() == [None] * 3


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROW, "must be a list"),
        (None, "must be a list"),
        ([ROW, [1, 2]], "Row 2 must be an object"),
        ([ROW, {key: value for key, value in ROW.items() if key != "zip"}], 'Row 2 lacks the column "zip"'),
        ([ROW, ROW | {"Body mass": "heavy"}], 'Row 2: column "Body mass" needs a number but has "heavy"'),
        ([ROW | {"Body mass": True}], "needs a number but has true"),
        ([ROW | {"Body mass": "1,234"}], "two ways"),
        ([ROW | {"Body mass": "a\0b"}], "a\ufffdb"),
        ([ROW | {"zip": {"a": 1}}], 'column "zip" needs text'),
        ([ROW | {"zip": "\ud800"}], 'column "zip" needs text'),
        ([ROW | {"paid": 2}], "needs true or false"),
        ([ROW | {"day": "2024-02-30"}], "needs a date"),
    ],
)
def test_bad_rows_are_refused_by_column_and_row(rows, message):
    with pytest.raises(TableError, match=message):
        from_rows(rows, FIELDS)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"zip,paid\n1,yes\n", 'lacks the column "Body mass"'),
        (b"Body mas,zip\n1,2\n", 'misspelt as "Body mas"'),
        (b"Body mass,zip\n1,2\n1,2\nheavy,2\n", 'Row 4 of the file: column "Body mass" needs a number'),
        (b"Body mass,zip\n", "no rows"),
    ],
)
def test_a_bad_input_file_is_refused_by_column_and_row(data, message):
    with pytest.raises(TableError, match=message):
        read_inputs(data, FIELDS[:2])


@pytest.mark.parametrize("data", [b"yes,1.5,a\n", b"1.5,a\n", b"column_3,column_2\na,1.5\n"])
def test_a_model_trained_without_a_header_takes_files_with_or_without_its_target(data):
    assert read_inputs(data, NUMBERED, Layout(width=3, target=1)).rows() == [(1.5, "a")]


@pytest.mark.parametrize("data", [b"yes,1.5,a,x,y\n", b",1.5,a,x,\n", b"1.5,a,x,y\n", b"1.5,a\n", b"yes,1.5,a,x,y,\n"])
def test_columns_that_the_model_does_not_use_never_shift_its_inputs(data):
    assert read_inputs(data, NUMBERED, Layout(width=5, target=1)).rows() == [(1.5, "a")]


@pytest.mark.parametrize("data", [b"1,2,3\n", b"0,1,2,3,4,5\n", b"1,2,3,4,\n"])
def test_a_file_without_a_header_whose_columns_could_be_any_is_refused(data):
    with pytest.raises(TableError, match=r"no header.*a file of 5, with the target in column 1"):
        read_inputs(data, NUMBERED, Layout(width=5, target=1))


def test_a_layout_is_kept_only_for_a_table_without_a_header():
    assert Layout.of(["column_1", "column_3", "column_4"], "column_3") == Layout(width=4, target=3)
    assert Layout.of(["name", "column_2"], "column_2") is None


def test_a_row_of_empty_cells_is_still_an_input():
    assert read_inputs(b"Body mass,zip\n1,3\n,\n2,3\n", FIELDS[:2]).rows() == [(1, "3"), (None, None), (2, "3")]


def test_sparse_rows_at_either_end_are_not_taken_for_titles_or_padding():
    assert read_inputs(b",,\nyes,,\nno,2,a\n", NUMBERED, Layout(width=3, target=1)).rows() == [
        (None, None),
        (None, None),
        (2, "a"),
    ]
    assert read_inputs(b'Body mass\n1\n""\n\n', FIELDS[:1]).rows() == [(1,), (None,)]


def test_no_rows_give_typed_empty_columns():
    assert from_rows([], FIELDS).schema == from_rows([ROW], FIELDS).schema


def test_a_raw_row_means_the_same_in_a_dataset_a_file_and_json():
    header = ["mass", "price", "zip", "paid", "day", "level"]
    raw = [
        ["3.750", "1,5", "02116", "Yes", "25/04/2024", "None"],
        ["900", "1,250", "10001", "No", "03/04/2024", "NA"],
        ["-", "inf", "", "?", "", "Mild"],
    ]

    def file(rows):
        return "\n".join(";".join(row) for row in [header, *rows]).encode()

    table = read_table(file(raw))
    fields = [Field(name=column.name, type=column.type, notation=column.notation) for column in table.columns]
    stored = pl.DataFrame(input_columns(table.frame, fields))
    assert stored.row(1) == (900, 1.25, "10001", False, date(2024, 4, 3), None)
    assert stored["mass"][0] == 3750
    for index, row in enumerate(raw):
        from_file = read_inputs(file([row]), fields)
        assert from_file.rows() == [stored.row(index)]
        assert from_rows([dict(zip(header, row, strict=True))], fields).equals(from_file)
        assert from_rows(json.loads(json.dumps(to_rows(from_file), allow_nan=False)), fields).equals(from_file)


def test_one_stray_decimal_comma_does_not_multiply_the_other_rows():
    fields = [Field(name="w", type="number"), Field(name="h", type="number")]
    for data in (b'w,h\n2,1\n1.250,2\n"1,5",3\n', b'w,h\n2,1\n1.250,"1,5"\n', b"w;h\n2;1\n1.250;0.5\n1,5;3\n"):
        with pytest.raises(TableError, match=r'Row 3 .*"1.250" in "w" has two meanings'):
            read_inputs(data, fields)
    assert read_inputs(b"w;h\n1.250;1,5\n", fields).rows() == [(1250, 1.5)]


def test_a_third_word_in_a_yes_or_no_column_is_an_unseen_category():
    assert from_rows([ROW | {"paid": "maybe"}], FIELDS)["paid"].to_list() == [None]


def test_csv_that_was_made_safe_for_spreadsheets_reads_back():
    signs = ["+", "-", "-ve", "=1", "@home", "'quoted"]
    frame = pl.DataFrame({"-sign": signs, "n": [1.0] * 6})
    fields = [Field(name="-sign", type="category", categories=signs), Field(name="n", type="number")]
    assert write_csv(frame).splitlines()[:4] == ["'-sign,n", "+,1.0", "-,1.0", "'-ve,1.0"]
    assert read_inputs(write_csv(frame).encode(), fields).equals(frame)


def test_a_category_written_another_way_is_recognised_unless_two_fit():
    fields = [Field(name="place", type="category", categories=["Caf\u00e9 Nord", "east", "EAST"])]
    given = ["Cafe\u0301 Nord", "CAFÉ  NORD.", "Ｃａｆé Ｎｏｒｄ", "Cafe Nord", "EAST", "East"]
    read = from_rows([{"place": text} for text in given], fields)["place"].to_list()
    assert read == [*["Caf\u00e9 Nord"] * 3, "Cafe Nord", "EAST", "East"]


def test_options_settle_what_the_signature_does_not():
    data, fields = b"day,n\n03/04/2024,-999\n", [Field(name="day", type="date"), Field(name="n", type="number")]
    with pytest.raises(TableError, match="two ways"):
        read_inputs(data, fields)
    options = ReadOptions(notations={"DAY": "day_first"}, missing=["-999"])
    assert read_inputs(data, fields, options=options).rows() == [(date(2024, 4, 3), None)]
    with pytest.raises(TableError, match='"dya", which the model lacks'):
        read_inputs(data, fields, options=ReadOptions(notations={"dya": "day_first"}))
