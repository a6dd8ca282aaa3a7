from datetime import date, datetime

import pytest

from modelyard.tables import read_table


def column(cells, separator=";"):
    lines = [f"x{separator}other", *(f'"{cell}"{separator}word' for cell in cells)]
    table = read_table("\n".join(lines).encode())
    return table.columns[0], table.frame["x"].to_list(), table.warnings


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "-2", "NA", ""], "integer", [1, -2, None, None]),
        (["1.0", "2.5e3", "?", ".5"], "number", [1, 2500, None, 0.5]),
        (["1,234.5", "1,234", "7"], "number", [1234.5, 1234, 7]),
        (["1.234,5", "1.234", "0,5"], "number", [1234.5, 1234, 0.5]),
        (["1,234,567", "1,234"], "integer", [1234567, 1234]),
        (["1 234", "−５"], "integer", [1234, -5]),
        (["1", "2", "9007199254740993"], "integer", [1, 2, 9007199254740993]),
        (["02116", "10001"], "category", ["02116", "10001"]),
        (["1234567890123456789", "9234567890123456789"], "id", ["1234567890123456789", "9234567890123456789"]),
        (["Yes", "no", "N/A"], "boolean", [True, False, None]),
        (["F", "F"], "category", ["F", "F"]),
        (["None", "Mild", "-", "Na", "NA"], "category", ["None", "Mild", "-", "Na", None]),
        (["2024-03-04", "", "5 Mar 2024"], "date", [date(2024, 3, 4), None, date(2024, 3, 5)]),
        (["03/04/2024", "25/04/2024"], "date", [date(2024, 4, 3), date(2024, 4, 25)]),
        (["03/04/2024", "04/25/2024"], "date", [date(2024, 3, 4), date(2024, 4, 25)]),
        (["2024-03-04T08:00:00+00:00"], "datetime", [datetime(2024, 3, 4, 8)]),
        (["3/25/2024 12:30 AM", "2024-03-04"], "datetime", [datetime(2024, 3, 25, 0, 30), datetime(2024, 3, 4)]),
    ],
)
def test_cells_get_their_type_and_value(cells, kind, values):
    found, read, warnings = column(cells)
    assert (found.type, read, warnings) == (kind, values, [])
    assert (found.missing, found.distinct) == (values.count(None), len(set(values) - {None}))


@pytest.mark.parametrize(
    ("cells", "separator", "values", "warning"),
    [
        (["1,234", "5"], ",", [1234, 5], '"1,234" in row 2 was read as 1234'),
        (["1,234", "5"], ";", [1.234, 5], '"1,234" in row 2 was read as 1.234'),
        (["03/04/2024", "05/06/2024"], ",", [date(2024, 3, 4), date(2024, 5, 6)], "the day or the month first"),
        (["1", "2", "3", "4", "five"], ",", [1, 2, 3, 4, None], 'row 6 has "five"'),
        (["1 kg", "2 kg"], ",", ["1 kg", "2 kg"], 'row 2 has "1 kg"'),
        (["1.5", "inf", "#DIV/0!"], ",", [1.5, None, None], "2 cells"),
    ],
)
def test_a_doubtful_column_comes_with_a_warning(cells, separator, values, warning):
    _, read, warnings = column(cells, separator)
    assert read == values
    assert warning in warnings[0]


def test_namibia_is_not_missing_among_country_codes():
    codes = ["DE", "FR", "US", "CN", "BR", "ZA", "KE", "IN", "JP", "MX", "NA"]
    assert column(codes)[1] == codes


def test_identifiers_and_prose_are_told_from_categories():
    rows = [f"{i + 1},{i * 7},{i},K{i},a note on row {i},{'ab'[i % 2]}" for i in range(60)]
    table = read_table("\n".join(["No.,user_id,day,code,note,group", *rows]).encode())
    assert [column.type for column in table.columns] == ["id", "id", "integer", "id", "text", "category"]


def test_a_first_column_that_counts_days_is_data():
    table = read_table("\n".join(["day,sales,shop", *(f"{i},{i % 7},a" for i in range(60))]).encode())
    assert table.columns[0].type == "integer"


def test_a_row_of_totals_is_kept_and_reported():
    table = read_table(b"item,cost\ntea,2\nbun,3\nTotal,5\n")
    assert table.rows == 3
    assert "Row 4 looks like a row of totals" in table.warnings[0]


@pytest.mark.parametrize("other", ["NEW YORK", "New York.", "New  York", "Ｎｅｗ Ｙｏｒｋ"])
def test_categories_that_look_alike_are_kept_apart_with_a_warning(other):
    cells = ["Boston", "New York", "Boston", other]
    _, read, (warning,) = column(cells)
    assert read == cells
    assert f'"New York" in row 3 and "{other}" in row 5' in warning


def test_an_accent_stored_in_two_ways_is_one_category():
    found, read, warnings = column(["Cafe\u0301", "Cafe", "", "Caf\u00e9"])
    assert (found.distinct, read, warnings) == (2, ["Cafe\u0301", "Cafe", None, "Cafe\u0301"], [])
