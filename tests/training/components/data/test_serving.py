"""What becomes of the data steps in a bundle, in the cache and in folds."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from modelyard_training.graph.builder import Builder
from modelyard_training.graph.cache.codec import pack, unpack
from modelyard_training.graph.cache.store import Store
from tests.training.components.data.steps import do
from tests.training.graph.harness import analyse_graph, rows_of, run_graph, table_of

CHANCE = np.random.default_rng(0)
X, SHOP, RENTS = CHANCE.uniform(1, 3, 60).round(3), CHANCE.integers(0, 3, 60), np.array([1.5, 4.0, 2.5])
Y = (X**2 + RENTS[SHOP] + CHANCE.normal(0, 0.3, 60)).round(3)
SALES = {"day": np.arange(60), "x": X, "shop": SHOP, "y": Y}
SHOPS = {"shop": [0, 1, 2], "rent": RENTS}
SQUARE = [{"name": "x", "expression": "x * x"}]
SCRIPT = "def main(t1): return t1.with_columns(z=t1['x'] + 1)"


def fit(p, rows, *features):
    return p.linear(p.prepare(p.select(rows, columns=[*features, "y"]), target="y"), l2=0)


def test_steps_that_pick_rows_shape_the_training_set_but_not_the_requests(tmp_path):
    p = Builder()
    rows = p.formula(p.dataset(dataset="sales"), formulas=SQUARE)
    rows = p.deduplicate(p.union(p.filter(rows, condition="day < 10"), rows))
    p.register(fit(p, p.sample(rows, method="first", rows=30), "x"), name="m")
    served = run_graph(p, tmp_path, sales=table_of(SALES)).bundle.predict(pl.DataFrame({"x": [*X, *X]}))
    expected = LinearRegression().fit(X[:30, None] ** 2, Y[:30]).predict(X[:, None] ** 2)
    np.testing.assert_allclose(served["prediction"], [*expected, *expected], rtol=1e-3)


@pytest.mark.parametrize(
    ("step", "params"),
    [
        ("sql", {"query": "SELECT x + 1 AS z, y FROM t1"}),
        ("aggregate", {"by": ["y"], "measures": [{"function": "mean", "column": "x", "name": "z"}]}),
        pytest.param("script", {"code": SCRIPT, "columns": [{"name": "z"}, {"name": "y"}]}, marks=pytest.mark.slow),
    ],
)
def test_a_step_that_cannot_be_served_says_so_and_the_bundle_asks_for_its_columns(tmp_path, step, params):
    p, sales = Builder(), table_of(SALES)
    rows = getattr(p, step)(p.dataset(dataset="sales"), **params)
    p.register(fit(p, p.formula(rows, formulas=[{"name": "w", "expression": "z * z"}]), "w"), name="m")
    (said,) = [warning.message for warning in analyse_graph(p, sales=sales).warnings if warning.node == step]
    assert "A served model cannot repeat" in said and '"z"' in said
    assert [field.name for field in run_graph(p, tmp_path, sales=sales).bundle.manifest.inputs] == ["z"]


def test_folds_repeat_joins_and_branches(tmp_path):
    p = Builder()
    sales = p.dataset(dataset="sales")
    joined = p.join(sales, p.dataset(dataset="shops"), keys=[{"column": "shop"}])
    model = fit(p, p.combine(p.formula(sales, formulas=SQUARE), joined), "x", "rent")
    p.cross_validate(model, sales, folds=3, method="time", column="day")
    (folds,) = run_graph(p, tmp_path, sales=table_of(SALES), shops=table_of(SHOPS)).results.exhibits
    expected = cross_val_score(LinearRegression(), np.column_stack([X**2, RENTS[SHOP]]), Y, cv=TimeSeriesSplit(3))
    np.testing.assert_allclose([fold.metrics["r2"] for fold in folds.folds], expected, atol=1e-3)


def test_a_table_from_the_cache_is_served_as_before(tmp_path):
    rows = do("join", rows_of(SALES), rows_of(SHOPS), keys=[{"column": "shop"}]).out
    rows = do("formula", rows, formulas=[{"name": "x", "expression": "if(x > 2.0, x * rent, 1)"}]).out
    rows = do("cast", rows, columns=["rent"], type="category").out
    store = Store(tmp_path / "cache", 2**30)
    back = unpack(pack(rows, store, tmp_path / "a").digest, store, tmp_path / "b")[0]
    served = back.recipe(["x", "rent"]).run(back.raw().to_dict())
    assert served["x"].to_list() == np.where(X > 2, X * RENTS[SHOP], 1).tolist()
    assert served["rent"].to_list() == [f"{rent:g}" for rent in RENTS[SHOP]]
