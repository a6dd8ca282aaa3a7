from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, roc_auc_score

from modelyard_training.components.learners.auto import _search
from modelyard_training.graph import execute
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.inlining import inlined
from modelyard_training.graph.params import Fault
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


def test_leaks_and_ids_are_named_and_left_out_unless_kept(tmp_path, brief):
    frame = only(shop(), "amount").with_row_index("row").with_columns(tax=pl.col("amount") * 0.2)
    model, step = search(frame, "amount", tmp_path)
    said = " ".join(warning.message for warning in step.results.warnings)
    assert '"tax" leaks the target' in said
    assert {field.name for field in loaded(model).manifest.inputs} == {"a", "b", "town"}
    model, _ = search(frame, "amount", tmp_path, keep=["tax"], exclude=["b"])
    assert {field.name for field in loaded(model).manifest.inputs} == {"a", "tax", "town"}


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
