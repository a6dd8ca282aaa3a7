"""Select and Change types."""

from datetime import date, datetime

import polars as pl
import pytest

from modelyard.tables import TableError, read_table
from modelyard_training.graph.params import Fault
from tests.training.components.data.steps import ODD_NAMES, do, emptied, in_sqlite, typed

ODD = typed(**{name: ("integer", [place, place + 10]) for place, name in enumerate(ODD_NAMES)})


def test_columns_are_kept_in_the_chosen_order_and_can_swap_names():
    rename = [{"column": "*", "to": "^a$"}, {"column": "^a$", "to": "*"}]
    done = do("select", ODD, columns=["价格", "^a$", "*"], rename=rename)
    assert done.out.frame.columns == ["价格", "*", "^a$"]
    assert done.rows == in_sqlite('SELECT 价格, "^a$", "*" FROM t', t=ODD)
    assert done.out.recipe(["*"]).inputs() == {"^a$"}
    assert do("select", ODD, mode="drop", columns=ODD_NAMES[1:]).rows == [(0,), (10,)]


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"mode": "drop", "columns": ODD_NAMES}, "drops every column"),
        ({"rename": [{"column": "*", "to": "a b"}]}, 'Two columns would be called "a b"'),
        ({"columns": ["a b"], "rename": [{"column": "*", "to": "x"}]}, "not among the columns that stay"),
        ({"rename": [{"column": "*", "to": "x"}, {"column": "*", "to": "y"}]}, "renamed twice"),
    ],
)
def test_a_selection_that_makes_no_table_is_refused(params, said):
    with pytest.raises(Fault, match=said):
        do("select", ODD, **params)


def cast(values, to, source="category", **params):
    done = do("cast", typed(**{"*": (source, values)}), columns=["*"], type=to, **params)
    assert done.types == {"*": to}
    served = done.out.recipe(["*"]).run({"*": done.out.raw().to_series()})["*"]
    assert served.to_list() == done.out.values("*").to_list()
    return served.to_list(), done.warnings


@pytest.mark.parametrize(
    ("texts", "to", "expected"),
    [
        (["1,234.5", "1,000", "N/A", "-2e3"], "number", [1234.5, 1000, None, -2000]),
        (["1.234,5", "2.000", "0,5"], "number", [1234.5, 2000, 0.5]),
        (["7", "-", "12"], "integer", [7, None, 12]),
        (["Yes", "no", "?"], "boolean", [True, False, None]),
        (["03/04/2024", "25/04/2024"], "date", [date(2024, 4, 3), date(2024, 4, 25)]),
        (["03/04/2024", "04/25/2024"], "date", [date(2024, 3, 4), date(2024, 4, 25)]),
        (["2024年3月4日", "2024年12月1日"], "date", [date(2024, 3, 4), date(2024, 12, 1)]),
        (["2024-03-04T10:00:00+08:00"], "datetime", [datetime(2024, 3, 4, 2)]),
    ],
)
def test_text_is_read_as_an_upload_is(texts, to, expected):
    uploaded = read_table(pl.DataFrame({"v": texts, "w": "x"}).write_csv(separator="\t").encode()).frame["v"].to_list()
    assert cast(texts, to) == (expected, "") == (uploaded, "")


@pytest.mark.parametrize(
    ("source", "values", "to", "expected"),
    [
        ("number", [3.0, 2.5, None], "category", ["3", "2.5", None]),
        ("integer", [1, 0], "boolean", [True, False]),
        ("boolean", [True, None], "integer", [1, None]),
        ("integer", [20240131], "date", [date(2024, 1, 31)]),
        ("datetime", [datetime(2024, 1, 31, 23)], "date", [date(2024, 1, 31)]),
        ("date", [date(2024, 1, 31)], "text", ["2024-01-31"]),
        ("text", [None, None], "date", [None, None]),
        ("text", [None], "number", [None]),
    ],
)
def test_other_types_are_converted(source, values, to, expected):
    assert cast(values, to, source) == (expected, "")
    assert do("cast", emptied(typed(v=(source, values))), columns=["v"], type=to).rows == []


def test_values_that_cannot_be_read_are_counted_and_shown():
    values, warnings = cast(["1", "ten", "2.5", "ten", None, "NA"], "integer")
    assert values == [1, None, None, None, None, None]
    assert '3 of the 5 values of "*" cannot be read. In row 2, "ten" is not a whole number' in warnings
    assert '"2.5"' in warnings


def test_a_value_with_two_meanings_is_never_guessed():
    with pytest.raises(Fault, match=r'"03/04/2024" can be read in two ways. Choose a notation'):
        cast(["03/04/2024"], "date")
    assert cast(["03/04/2024"], "date", notation="month_first")[0] == [date(2024, 3, 4)]


def test_a_strict_cast_stops_the_run_and_refuses_requests():
    with pytest.raises(Fault, match='In row 2, "x" is not a number'):
        cast(["1", "x"], "number", on_failure="stop")
    recipe = do("cast", typed(v=("text", ["1"])), columns=["v"], type="number", on_failure="stop").out.recipe(["v"])
    with pytest.raises(TableError, match='Row 3: "x" is not a number'):
        recipe.run({"v": pl.Series(["1", None, "x"])})


def test_a_date_cannot_become_a_number():
    with pytest.raises(Fault, match="Use Date parts"):
        cast([date(2024, 1, 1)], "number", "date")
