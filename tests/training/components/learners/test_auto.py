from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, roc_auc_score

from modelyard.tables import read_table
from modelyard_training.components.learners.auto import _search, _sizing
from modelyard_training.graph import execute
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.inlining import inlined
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows
from tests.training.components.learners.learning import call, loaded, messages, shop
from tests.training.graph.harness import Recorder, analyse_graph, rows_of, run_graph, step_in, table_of

# So long that only a search which stops gaining can end.
AMPLE = 3600


def only(frame, target):
    return frame.select(pl.exclude({"amount", "bought", "size"} - {target}))


def pipeline(**params):
    p = Builder()
    train, test = p.split(p.dataset(dataset="data"))
    model = p.auto(train, **params)
    p.evaluate(model, test)
    p.register(model, name="m")
    return p


def search(frame, target, folder, **params):
    step = step_in(folder)
    return call("auto", folder, rows_of(frame), step=step, target=target, **{"budget_seconds": AMPLE} | params), step


@pytest.fixture
def brief(monkeypatch):
    """Only the portfolio's first two models, whatever the machine's speed."""
    portfolio = _search.portfolio
    monkeypatch.setattr(_search, "portfolio", lambda shape: portfolio(shape)[:2])
    monkeypatch.setattr(_search, "_STALE_TRIALS", 0)


def assert_left_pipeline_repeats(p, run, folder):
    graph = inlined(p.graph(), run.results.pipelines)
    again = Recorder(run.tables, folder)
    execute(graph, again)
    assert "auto" not in {node.component for node in graph.nodes}
    assert again.report.metrics == run.report.metrics
    assert again.predictions.equals(run.predictions)


@pytest.mark.slow
def test_it_tunes_and_blends_every_family_and_leaves_a_pipeline_that_repeats_it(tmp_path, monkeypatch):
    monkeypatch.setattr(_search, "_STALE_TRIALS", 2)
    p = pipeline(target="amount", budget_seconds=AMPLE)
    run = run_graph(p, tmp_path / "run", data=table_of(only(shop(250), "amount")))
    (board,) = [exhibit for exhibit in run.results.exhibits if exhibit.kind == "leaderboard"]
    assert {"Boosted trees", "Linear model", "Random forest", "Neural network"} <= {one.name for one in board.entries}
    errors = [entry.scores["rmse"] for entry in board.entries]
    assert errors == sorted(errors) and errors[-1] < board.baseline["rmse"]
    assert (board.folds, board.rows, sum(entry.chosen for entry in board.entries)) == (5, 200, 1)
    assert "further tuning gained nothing" in run.text
    assert_left_pipeline_repeats(p, run, tmp_path / "again")


def test_it_does_as_well_as_least_squares_where_that_is_the_truth(tmp_path, brief):
    frame, fresh = (only(shop(rows, seed), "amount").drop_nulls() for rows, seed in ((400, 0), (2000, 1)))
    model, _ = search(frame, "amount", tmp_path)
    x, new_x = (one.drop("amount").to_dummies("town") for one in (frame, fresh))
    peer = LinearRegression().fit(x.to_numpy(), frame["amount"]).score(new_x.to_numpy(), fresh["amount"])
    own = r2_score(fresh["amount"], loaded(model).predict(fresh.drop("amount"))["prediction"])
    assert own > peer - 0.01
    assert model.metrics["r2"] == pytest.approx(own, abs=0.04)


@pytest.mark.slow
def test_it_reads_text_and_dates_and_serves_raw_rows(tmp_path, brief):
    frame = messages(300).with_columns(day=pl.Series([date(2024, 1, 1) + timedelta(n * 7 % 90) for n in range(300)]))
    p = pipeline(target="label", budget_seconds=AMPLE)
    run = run_graph(p, tmp_path / "run", data=table_of(frame))
    assert {"tfidf", "date_parts"} <= {node.component for node in run.results.pipelines[0].graph.nodes}
    fresh = messages(300, seed=1).with_columns(day=pl.lit("2025-05-05"))
    assert roc_auc_score(fresh["label"] == "spam", run.bundle.predict(fresh.drop("label"))["probability_spam"]) > 0.8
    assert_left_pipeline_repeats(p, run, tmp_path / "again")


def test_the_shortest_budget_still_gives_a_model_that_the_left_pipeline_repeats(tmp_path):
    p = pipeline(target="size", budget_seconds=1)
    run = run_graph(p, tmp_path / "run", data=table_of(only(shop(), "size")))
    assert run.report.metrics["accuracy"] > 0.55
    assert_left_pipeline_repeats(p, run, tmp_path / "again")


def test_its_scores_do_not_flatter_noise(tmp_path, brief):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(200, 20)).round(3)).with_columns(y=random.choice(["a", "b"], 200))
    assert search(frame, "y", tmp_path)[0].metrics["auc"] < 0.65


def test_leaks_are_named_and_ids_are_left_out_unless_they_recur(tmp_path, brief):
    frame = only(shop(), "amount").with_columns(
        tax=pl.col("amount") * 0.2, order_id=pl.int_range(400) % 390, shop_id=pl.int_range(400) * 7 % 60
    )
    model, step = search(frame, "amount", tmp_path, exclude=["b", "town"])
    assert [warning.message.split(":")[0] for warning in step.results.warnings] == [
        '"order_id" looks like an id',
        '"tax" may leak the target',
    ]
    assert {field.name for field in loaded(model).manifest.inputs} == {"a", "tax", "shop_id"}


@pytest.mark.slow
def test_it_warns_that_the_kinds_of_riders_leak_their_count(tmp_path, real_data):
    table, step = read_table((real_data / "bike-hour.csv").read_bytes()), step_in(tmp_path)
    call("auto", tmp_path, Rows.of(table), step=step, target="cnt", budget_seconds=1)
    assert any('"casual" and "registered" may leak' in warning.message for warning in step.results.warnings)


@pytest.mark.parametrize(
    ("names", "params", "task"),
    [
        ([1, 2, 3, 4, 5, 6], {}, "regression"),
        ([4, 1, 6, 2, 5, 3], {}, "classification"),
        ([1, 2, 3, 4, 5, 6], {"metric": "accuracy"}, "classification"),
        ([4, 1, 6, 2, 5, 3], {"metric": "mae"}, "regression"),
    ],
)
def test_whole_numbers_are_grades_only_if_the_rows_put_them_in_order(tmp_path, names, params, task):
    frame = shop(240)
    places = (frame["amount"].rank("ordinal").to_numpy() - 1) // 40
    frame = frame.select("a", "b", "town", y=np.array(names)[places])
    assert loaded(search(frame, "y", tmp_path, budget_seconds=1, **params)[0]).manifest.task == task


def test_a_tiny_table_with_a_lone_class_and_missing_labels(tmp_path, brief):
    frame = pl.DataFrame({"x": [n * 1.5 for n in range(14)], "y": [*"aaaaaabbbbbbc", None]})
    model, step = search(frame, "y", tmp_path)
    assert loaded(model).predict(pl.DataFrame({"x": [0.0, 13.5]}))["prediction"].to_list() == ["a", "b"]
    assert loaded(model).manifest.classes == ["a", "b", "c"]
    assert "1 row" in step.context.text


@pytest.mark.parametrize(
    ("columns", "params", "message"),
    [
        ({"x": [0.5, 1.5, 2.5], "y": [1.5, 2.5, 0.5]}, {}, "Too few rows"),
        ({"x": [1] * 12, "y": ["a", "b"] * 6}, {}, "No column is left"),
        ({"x": [0.5, 1.5] * 6, "y": ["a", "b"] * 6}, {"metric": "r2"}, "does not score classification"),
    ],
)
def test_what_cannot_be_learnt_is_refused_before_the_run(tmp_path, columns, params, message):
    p = Builder()
    p.auto(p.dataset(dataset="data"), target="y", **params)
    assert message in analyse_graph(p, data=table_of(columns)).problems[0].message
    with pytest.raises(Fault, match=message):
        search(columns, "y", tmp_path, **params)


@pytest.mark.slow
def test_a_wide_imbalanced_table_with_many_categories_is_searched_on_a_sample(tmp_path, monkeypatch):
    random, rows = np.random.default_rng(0), 2500
    shops, x = random.integers(0, 150, rows), random.normal(size=(rows, 40)).round(2)
    risk = 2 * random.normal(size=150)[shops] + x[:, 0] + random.logistic(size=rows) / 2
    frame = pl.DataFrame(x).with_columns(shop_id=shops, fraud=np.where(risk > np.quantile(risk, 0.93), "yes", "no"))
    portfolio = _search.portfolio
    monkeypatch.setattr(
        _search, "portfolio", lambda shape: [next(one for one in portfolio(shape) if one.view != "plain")]
    )
    monkeypatch.setattr(_search, "_STALE_TRIALS", 0)
    monkeypatch.setattr(_sizing, "_MOST_CELLS", 45_000)
    monkeypatch.setattr(_sizing, "refit_rows", lambda *_: 1500)
    p = pipeline(target="fraud", budget_seconds=AMPLE)
    run = run_graph(p, tmp_path / "run", data=table_of(frame))
    assert "comparing models on 1,097 of the 2,000 rows" in run.text
    assert "imbalanced" in run.text and "learning from 1,500 of the 2,000 rows" in run.text
    assert {"sample", "target_encode"} <= {node.component for node in run.results.pipelines[0].graph.nodes}
    assert run.report.metrics["auc"] > 0.85
    assert_left_pipeline_repeats(p, run, tmp_path / "again")
