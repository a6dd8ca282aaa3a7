"""Numbers, dates and truths as people write them."""

import random
from datetime import date, datetime

import pytest

from modelyard.tables import Field, ReadOptions, TableError, from_rows, read_inputs, read_table


def file_of(cells, name="x", separator=","):
    return "\n".join([f"{name}{separator}other", *(f'"{cell}"{separator}word' for cell in cells)]).encode()


def read(cells, **options):
    table = read_table(file_of(cells), ReadOptions(**options))
    return table.columns[0].type, table.frame["x"].to_list(), " ".join(table.warnings)


def field_of(column):
    return Field(**column.model_dump(include={"name", "type", "notation", "unit", "markers"}))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,234.50", "-$5.00", "$-0.10", "($7.25)", "$ (1.00)"], [1234.5, -5, -0.1, -7.25, -1]),
        (["1.234,50 €", "0,99€", "-12 €", "1.000 €"], [1234.5, 0.99, -12, 1000]),
        ([" $ 1,234.50 ", " $ -   ", " $   (45.00)", "$-"], [1234.5, 0, -45, 0]),
        (["-   €", "12 €", "-"], [0, 12, None]),
        (["CHF 1'234.55", "CHF 10"], [1234.55, 10]),
        (["1\u202f234\u202f567,8", "1\xa0000", "7,5-"], [1234567.8, 1000, -7.5]),
        (["₹12,34,567", "₹999"], [1234567, 999]),
        (["１２３．５", "−１"], [123.5, -1]),
        (["12.3%", "100 %", "-0.07%"], [0.123, 1, -0.0007]),
        (["1,5E-03", "2,25"], [0.0015, 2.25]),
        (["0,1234567890123456789", "1,0"], [0.1234567890123456789, 1]),
        (["+5", "5.", "unknown", "-"], [5, 5, None, None]),
        (["TRUE", "False", "None"], [True, False, None]),
        (["WAHR", "FALSCH"], [True, False]),
        (["是", "否", ""], [True, False, None]),
        (["31.03.2024", "1.4.2024", "01. 02. 2024"], [date(2024, 3, 31), date(2024, 4, 1), date(2024, 2, 1)]),
        (["3/31/24", "12/1/99"], [date(2024, 3, 31), date(1999, 12, 1)]),
        (["31-Mar-24", "31MAR2024", "March 31st, 2024", "Sun, 31 Mar 2024", "31. März 2024"], [date(2024, 3, 31)] * 5),
        (["2024年3月31日", "2024/3/31", "0000-00-00"], [date(2024, 3, 31)] * 2 + [None]),
        (
            ["2024-03-31T14:30:00.5Z", "2024-03-31 20:00:00.5+05:30", "3/31/2024 2:30:00.500 PM"],
            [datetime(2024, 3, 31, 14, 30, 0, 500_000)] * 3,
        ),
        (
            [
                *["Sun Mar 31 14:30:00 2024", "Sun Mar 31 14:30:00 UTC 2024", "Sun Mar 31 15:30:00 +0100 2024"],
                *["31-MAR-24 02.30.00.000000 PM", "Sun Mar 31 2024 16:30:00 GMT+0200 (Central European Summer Time)"],
            ],
            [datetime(2024, 3, 31, 14, 30)] * 5,
        ),
        (["2024/3/31 下午 2:30", "31/Mar/2024:09:30:00 -0500"], [datetime(2024, 3, 31, 14, 30)] * 2),
    ],
)
def test_a_spelling_means_the_same_in_a_dataset_a_file_of_inputs_and_json(cells, values):
    table = read_table(file_of(cells))
    fields = [field_of(table.columns[0])]
    assert (table.frame["x"].to_list(), table.ambiguities) == (values, [])
    assert read_inputs(file_of(cells), fields)["x"].to_list() == values
    assert from_rows([{"x": cell} for cell in cells], fields)["x"].to_list() == values


@pytest.mark.parametrize(
    "cells",
    [
        ["+4930123456789", "+14155550123"],
        ["1.2.3", "1.10.24"],
        ["10.0.0.1", "192.168.100.200"],
        ["Yes", "No", "None"],
        ["ja", "no"],
        ["0", "1", "2"] * 60 + ["3+"] * 8,
        [str(n) for n in range(85000, 85300)] + [f"{n}A" for n in range(85000, 85010)],
        ["$5", "€5"],
        ["13/01/2024", "01/14/2024", "03/04/2024"],
    ],
    ids=lambda cells: cells[-1],
)
def test_words_that_resemble_values_stay_as_written(cells):
    assert read(cells)[1] == cells


def test_stray_words_are_missing_and_each_is_reported_with_its_row():
    cells = [str(n / 2) for n in range(100)]
    cells[3], cells[50], cells[99] = "ten", "see note", "<0.5"
    type, values, warnings = read(cells)
    assert (type, values.count(None)) == ("number", 3)
    assert 'row 5 has "ten", row 52 has "see note" and row 101 has "<0.5"' in warnings
    assert read(cells, types={"x": "text"})[1:] == (cells, "")


def test_a_conversion_to_utc_is_reported_where_it_changes_a_time():
    assert 'to UTC: "2024-03-31 10:00+02:00" in row 3' in read(["2024-03-31 10:00Z", "2024-03-31 10:00+02:00"])[2]
    assert read(["2024-03-31 10:00:00+00"])[2] == ""


def test_ids_that_a_spreadsheet_shortened_are_reported():
    cells = ["123456", "1.23457E+18"]
    assert 'a spreadsheet dropped: row 3 has "1.23457E+18"' in read_table(file_of(cells, "order_id")).warnings[0]
    assert read_table(file_of(cells, "mass")).warnings == []


@pytest.mark.parametrize("cell", ["45382", "20240331"])
def test_dates_saved_as_numbers_are_pointed_out_and_read_once_their_type_is_chosen(cell):
    data = file_of([cell], "ship date")
    assert "choose the type date" in read_table(data).warnings[0]
    assert read_table(file_of([cell], "salary")).warnings == []
    table = read_table(data, ReadOptions(types={"ship date": "date"}))
    assert (table.frame[0, 0], table.warnings) == (date(2024, 3, 31), [])
    assert read_inputs(data, [field_of(table.columns[0])]).item() == date(2024, 3, 31)


def test_the_fraction_of_a_serial_is_its_time():
    assert read(["45382.75", "45383"], types={"x": "datetime"})[1] == [datetime(2024, 3, 31, 18), datetime(2024, 4, 1)]


def test_an_impossible_date_is_reported():
    _, values, warnings = read([f"2023-02-{day}" for day in range(20, 30)])
    assert (values[-2:], 'row 11 has "2023-02-29"' in warnings) == ([date(2023, 2, 28), None], True)


@pytest.mark.parametrize(
    ("cells", "separator", "meanings"),
    [
        (["1,234", "5"], ",", {"comma_thousands": 1234, "decimal_comma": 1.234}),
        (["1.234", "5"], ";", {"comma_thousands": 1.234, "point_thousands": 1234}),
        (["03/04/2024"], ",", {"month_first": date(2024, 3, 4), "day_first": date(2024, 4, 3)}),
        (["03/04/2024"], ";", {"day_first": date(2024, 4, 3), "month_first": date(2024, 3, 4)}),
        (
            ["03/04/05"],
            ",",
            {"month_first": date(2005, 3, 4), "day_first": date(2005, 4, 3), "year_first": date(2003, 4, 5)},
        ),
    ],
)
def test_an_ambiguous_column_says_so_and_each_choice_settles_it(cells, separator, meanings):
    data = file_of(cells, separator=separator)
    table = read_table(data)
    (ambiguity,) = table.ambiguities
    assert (ambiguity.column, ambiguity.assumed) == ("x", next(iter(meanings)))
    assert ambiguity.message in table.warnings
    assert table.frame["x"][0] == meanings[ambiguity.assumed]
    assert {choice.notation for choice in ambiguity.choices} == set(meanings)
    for notation, value in meanings.items():
        chosen = read_table(data, ReadOptions(notations={"x": notation}))
        assert (chosen.frame["x"][0], chosen.ambiguities) == (value, [])


@pytest.mark.parametrize(
    ("type", "cells", "values", "lost"),
    [
        ("integer", ["1.0", "2.5", "y"], [1, None, None], ['row 3 has "2.5"', 'row 4 has "y"']),
        ("number", ["1", "2"], [1.0, 2.0], []),
        ("category", ["1.50", "2"], ["1.50", "2"], []),
        ("boolean", ["1", "0", "maybe"], [True, False, None], ['row 4 has "maybe"']),
        ("date", ["20240331", ""], [date(2024, 3, 31), None], []),
    ],
)
def test_a_chosen_type_is_kept_and_what_it_cannot_hold_is_reported(type, cells, values, lost):
    found, converted, warnings = read(cells, types={"x": type})
    assert (found, converted) == (type, values)
    assert [text for text in lost if text in warnings] == lost and bool(warnings) == bool(lost)


def test_chosen_markers_are_missing_in_a_models_inputs_too():
    table = read_table(file_of(["-999", "-999.0", "2.5"]), ReadOptions(missing=["-999"]))
    fields = [field_of(table.columns[0])]
    assert table.frame["x"].to_list() == [None, None, 2.5]
    assert read_inputs(file_of(["-999", "1"]), fields)["x"].to_list() == [None, 1]
    assert from_rows([{"x": -999.0}, {"x": "-999"}, {"x": 1}], fields)["x"].to_list() == [None, None, 1]


def test_a_percentage_is_refused_by_a_model_that_never_saw_one():
    with pytest.raises(TableError, match="two ways"):
        from_rows([{"x": "12%"}], [Field(name="x", type="number")])


NUMBER_PIECES = [["", "", "-", "(", "$", "+"], ["#", "##", "0#", "###"], ["", ",###", ".###", " ###", ",##"]]
NUMBER_PIECES += [["", "", ".#", ",###", ".###"], ["", "", "", "e-#", ")", " €", "-", "x"]]
DATE_PIECES = [["20##-0#-##", "#/#/20##", "1#/1#/##", "##.0#.19##", "## Feb 20##", "20##年#月#日"]]
DATE_PIECES += [["", " #:##", "T1#:##:##.###", " 1#:## pm"], ["", "", "Z", "+0#:30", "x"]]


@pytest.mark.parametrize(
    ("type", "notation", "pieces"),
    [
        *(("number", notation, NUMBER_PIECES) for notation in ("comma_thousands", "point_thousands")),
        *(("datetime", notation, DATE_PIECES) for notation in ("day_first", "month_first", "year_first")),
    ],
)
def test_a_column_read_by_shape_equals_its_cells_read_one_by_one(type, notation, pieces):
    rng = random.Random(0)
    patterns = ["".join(map(rng.choice, pieces)) for _ in range(1500)]
    cells = ["".join(rng.choice("0123456789") if char == "#" else char for char in text) for text in patterns]

    def alone(cell):
        try:
            return from_rows([{"x": cell}], [Field(name="x", type=type, notation=notation)]).item()
        except TableError:
            return None

    values = read(cells, types={"x": type}, notations={"x": notation})[1]
    assert dict(zip(cells, values, strict=True)) == {cell: alone(cell) for cell in cells}
    assert 200 < values.count(None) < 1300
