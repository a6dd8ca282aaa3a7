"""What a run warns of, on tables with a planted fault and on honest ones."""

import numpy as np
import polars as pl
import pytest

from modelyard.tables import read_table
from modelyard_training.graph.builder import Builder
from tests.training.graph.harness import analyse_graph, run_graph, table_of

ROWS = 600
RANDOM = np.random.default_rng(0)
A, B, C, NOISE = RANDOM.normal(size=(4, ROWS)).round(4)
HONEST = {"a": A, "b": B, "c": C, "town": RANDOM.choice(list("pqrst"), ROWS)}
AMOUNT = (A + B + NOISE).round(4)
CLASS = np.where(AMOUNT > 0, "yes", "no")
STATUS = np.char.add(np.where(AMOUNT > 0, "paid ", "open "), RANDOM.choice(["here", "there"], ROWS))


def warnings_of(folder, table, target="y", between=lambda p, rows: rows, **params):
    p = Builder()
    train, _ = p.split(p.dataset(dataset="data"))
    p.prepare(between(p, train), target=target, **params)
    table = table_of(HONEST | table) if isinstance(table, dict) else table
    return [warning.message for warning in run_graph(p, folder, data=table).results.warnings]


def whole(folder, columns):
    p = Builder()
    p.prepare(p.dataset(dataset="data"), target="y")
    return [warning.message for warning in run_graph(p, folder, data=table_of(HONEST | columns)).results.warnings]


def test_the_parts_of_the_bike_count_are_named_as_leaks(real_data, tmp_path):
    table = read_table(real_data / "bike-hour.csv")
    (warning,) = warnings_of(tmp_path, table, "cnt")
    assert warning.startswith('"casual" and "registered" may leak the target')
    assert warnings_of(tmp_path, table, "cnt", exclude=["casual", "registered"]) == []


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("penguins.csv", "species", []),
        ("penguins_raw.csv", "Species", []),
        pytest.param("adult-train.csv", -1, [], marks=pytest.mark.slow),
        ("housing.csv", "median_house_value", []),
        pytest.param("digits.csv.gz", -1, [], marks=pytest.mark.slow),
        ("winequality-red.csv", "quality", ["Split found", "The classes"]),
        pytest.param("winequality-white.csv", "quality", ["Split found", "The classes"], marks=pytest.mark.slow),
        pytest.param("SMSSpamCollection.tsv", 0, ["Split found"], marks=pytest.mark.slow),
        pytest.param("cora.content.gz", -1, [], marks=pytest.mark.slow),
    ],
)
def test_public_tables_raise_no_false_alarm(real_data, tmp_path, name, target, expected):
    table = read_table(real_data / name)
    target = table.columns[target].name if isinstance(target, int) else target

    def between(p, rows):
        return p.tfidf(rows, column=table.columns[1].name, terms="words") if name.startswith("SMS") else rows

    assert [warning[:11] for warning in warnings_of(tmp_path, table, target, between)] == expected


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"y": AMOUNT, "x": np.exp(AMOUNT)}, '"x"'),
        ({"y": CLASS, "x": STATUS}, '"x"'),
        ({"y": CLASS, "x": pl.Series(NOISE).set(pl.Series(AMOUNT > 0), None)}, '"x"'),
        ({"y": AMOUNT, "x": AMOUNT + 30 * NOISE[::-1], "z": 30 * NOISE[::-1]}, '"x" and "z"'),
        ({"y": np.exp(A + NOISE), "x": np.exp(A), "z": np.exp(NOISE)}, '"x" and "z"'),
        ({"y": CLASS, "x": AMOUNT + 5 * NOISE[::-1], "z": 5 * NOISE[::-1]}, '"x" and "z"'),
    ],
    ids=["function", "category", "missing", "difference", "product", "comparison"],
)
def test_a_planted_leak_is_named(tmp_path, columns, named):
    (warning,) = whole(tmp_path, columns)
    assert warning.startswith(f"{named} may leak the target")


@pytest.mark.parametrize("y", [AMOUNT, CLASS, A + 0.3 * NOISE, np.where(A + 0.2 * NOISE > 0, "yes", "no")])
def test_a_strong_column_is_no_leak(tmp_path, y):
    assert warnings_of(tmp_path, {"y": y}) == []


@pytest.mark.parametrize(
    ("columns", "between", "named"),
    [
        ({"y": CLASS, "x": STATUS}, lambda p, rows: p.one_hot(rows), '"x"'),
        ({"y": CLASS, "x": STATUS}, lambda p, rows: p.hash(rows, columns=["x"]), '"x"'),
        ({"y": CLASS, "x": STATUS}, lambda p, rows: p.target_encode(rows, target="y"), '"x"'),
        ({"y": A + NOISE, "x": NOISE}, lambda p, rows: p.pca(rows, exclude=["y"], components=2), '"a" and "x"'),
    ],
    ids=["one_hot", "hash", "target_encode", "pca"],
)
def test_encoding_does_not_hide_a_leak(tmp_path, columns, between, named):
    (warning,) = warnings_of(tmp_path, columns, between=between)
    assert warning.startswith(f"{named} may leak the target")


def test_copies_made_by_balancing_are_no_leak(tmp_path):
    rare = np.where(np.arange(ROWS) % 40 == 0, "yes", "no")
    assert warnings_of(tmp_path, {"y": rare}, between=lambda p, rows: p.balance(rows, target="y")) == []


@pytest.mark.parametrize(
    ("values", "is_id"),
    [
        (RANDOM.permutation(ROWS) + 1000, True),
        (RANDOM.integers(10**8, 10**9, ROWS), True),
        (RANDOM.lognormal(14, 1, ROWS).astype(int), False),
    ],
    ids=["shuffled row numbers", "random keys", "prices"],
)
def test_ids_are_told_from_quantities(tmp_path, values, is_id):
    found = warnings_of(tmp_path, {"y": AMOUNT, "x": values})
    assert [warning[:20] for warning in found] == ['"x" looks like an id'] * is_id


def test_an_id_is_left_out_unless_a_step_encodes_it(tmp_path):
    columns = {"y": AMOUNT, "order": [f"A-{number:04}" for number in range(ROWS)]}
    assert warnings_of(tmp_path, columns) == []
    (warning,) = warnings_of(tmp_path, columns, between=lambda p, rows: p.hash(rows, columns=["order"]))
    assert warning.startswith('"order" looks like an id')


def test_a_column_named_like_an_id_is_marked_before_the_run():
    p = Builder()
    p.prepare(p.dataset(dataset="data"), target="y")
    table = table_of(HONEST | {"y": AMOUNT, "shop_id": RANDOM.integers(0, 90, ROWS), "paid": np.arange(ROWS) % 90})
    (warning,) = analyse_graph(p, data=table).warnings
    assert (warning.node, warning.param) == ("prepare", "exclude") and '"shop_id" looks like' in warning.message


def test_imbalance_is_told_with_the_accuracy_of_guessing(tmp_path):
    (warning,) = whole(tmp_path, {"y": ["fraud"] * 30 + ["fine"] * 570})
    assert '"fraud" has 30 rows and "fine" has 570' in warning and "95.0%" in warning
    assert whole(tmp_path, {"y": ["fraud"] * 100 + ["fine"] * 500}) == []


def test_rows_with_no_label_are_counted(tmp_path):
    (warning,) = whole(tmp_path, {"y": [None] * 45 + AMOUNT[45:].tolist()})
    assert 'left out 45 rows with no value for "y" (7.5% of 600)' in warning


def test_copies_across_a_split_are_counted_though_their_ids_differ(tmp_path):
    rows = RANDOM.integers(0, ROWS, ROWS)
    columns = {name: values[rows] for name, values in (HONEST | {"y": AMOUNT}).items()}
    held = np.random.default_rng(0).permutation(ROWS) < 120
    (warning,) = warnings_of(tmp_path, columns | {"id": np.arange(ROWS)})
    assert f"found {np.isin(rows[held], rows[~held]).sum()} of the 120 test rows" in warning


def test_rows_that_are_equal_for_want_of_values_are_not_copies(tmp_path):
    assert warnings_of(tmp_path, table_of({"town": HONEST["town"], "high": A > 0, "y": CLASS})) == []


def test_training_rows_are_recognised_in_another_dataset(tmp_path):
    frame, p = pl.DataFrame(HONEST | {"y": AMOUNT}), Builder()
    model = p.linear(p.prepare(p.dataset(dataset="train"), target="y"))
    parts = {"train": frame[:400], "mixed": frame[350:], "again": frame[:400], "new": frame[400:]}
    for name in ("mixed", "again", "new"):
        p.evaluate(model, p.dataset(dataset=name), id=name)
    done = run_graph(p, tmp_path, **{name: table_of(part) for name, part in parts.items()})
    found = {warning.node: warning.message for warning in done.results.warnings}
    assert found.keys() == {"mixed", "again"}
    assert "50 of the 250 test rows" in found["mixed"] and "400 of the 400 test rows" in found["again"]
