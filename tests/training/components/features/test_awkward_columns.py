"""Every step on columns that are empty, constant, extreme or oddly named; and one row at a time, as it is served."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from modelyard.bundle.recipe import canonical
from modelyard.tables import Table
from modelyard_training.graph.rows import Rows, describe
from tests.training.components.features.making import made, served

NUMBERS = {
    "*": [1.7e308, -1.7e308, 5e-324, 0.0, None, 1.0],
    "^a$": [2.5] * 6,
    "空": [None] * 6,
    "tiny": [5e-324, 1e-323, 0.0, 0.0, 0.0, 2e-323],
    "undefined": [float("nan"), float("inf"), 1.0, 2.0, -0.0, 0.0],
}
STRINGS = {"*": ["a b", "a b", None, "北京", "", "a"], "^a$": ["x y"] * 6, "空": [None] * 6}
DATES = {"*": [date(1, 1, 1), date(9999, 12, 31), None, *[date(2024, 2, 29)] * 3], "空": [None] * 6}
TABLES = {"number": (NUMBERS, pl.Float64), "category": (STRINGS, pl.String), "date": (DATES, pl.Date)}
ALONE = {"exclude": ["y"]}

CASES = [
    *(("fill", type, {"method": method, "flag": True}) for type in TABLES for method in ("median", "mean")),
    *(("clip", "number", ALONE | {"method": m}) for m in ("quantiles", "deviations", "quartiles")),
    *(("scale", "number", ALONE | {"method": m}) for m in ("standard", "min_max", "robust", "rank", "bell_curve")),
    *(("bin", "number", ALONE | {"method": m}) for m in ("equal_counts", "equal_widths")),
    *(("pca", "number", ALONE | {"standardise": standardise}) for standardise in (True, False)),
    *(("select_features", "number", {"target": "y", "keep": 2, "method": m}) for m in ("least_redundant", "f_test")),
    ("select_features", "category", {"target": "y", "keep": 2}),
    ("one_hot", "category", {}),
    ("hash", "category", {"columns": list(STRINGS)}),
    ("cross", "category", {"columns": list(STRINGS)}),
    *((component, "category", {"column": name}) for component in ("tfidf", "tokens") for name in ("*", "空")),
    ("date_parts", "date", {"cyclic": True}),
]


def awkward(type):
    columns, dtype = TABLES[type]
    series = {name: pl.Series(values, dtype=dtype) for name, values in columns.items()}
    described = [describe(name, type, values) for name, values in series.items()]
    y = pl.Series([0.5, 1.5, 4.0, 2.0, 9.0, 3.0])
    return Rows.of(Table(pl.DataFrame(series | {"y": y}), [*described, describe("y", "number", y)]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("component", "type", "params"), CASES)
def test_each_row_alone_is_served_as_it_was_trained(component, type, params):
    table = awkward(type)
    result = made(component, table, **params)
    for row in range(table.rows):
        alone = served(result, table.take(np.array([row])).frame.to_dict(as_series=False))
        for name, values in alone.items():
            expected = canonical(result.values(name)).to_list()[row]
            assert values.to_list() == [pytest.approx(expected) if isinstance(expected, float) else expected]
    assert [len(values) for values in served(result, {"y": []}).values()] == [0] * len(result.columns)
    made_numbers = [result.values(name) for name, slot in result.slots.items() if not slot.startswith("/")]
    assert all(values.is_finite().all() for values in made_numbers if values.dtype.is_float())


@pytest.mark.filterwarnings("error")
def test_target_encoding_of_columns_that_say_nothing_is_the_mean():
    ours = served(made("target_encode", awkward("category"), target="y"), {"*": ["new"], "^a$": ["x y"]})
    assert [ours[name][0] for name in STRINGS] == pytest.approx([20 / 6] * 3)
