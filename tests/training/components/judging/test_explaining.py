import numpy as np
import polars as pl
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression

from modelyard_training.components._ports import Model
from modelyard_training.components.judging import _reasons
from modelyard_training.components.judging.importance import ImportanceParams, importance
from modelyard_training.components.judging.predict import PredictParams, predict
from modelyard_training.graph.rows import Rows
from tests.training.components.judging.cases import bundle_of, customer_table, customers, start, trees
from tests.training.graph.harness import analyse_graph, rows_of, run_graph, step_in

TABLE = customer_table()
X = np.column_stack([TABLE.frame["age"], TABLE.frame["plan"] == "plus", TABLE.frame["noise"]])
PEER = LinearRegression().fit(X, TABLE.frame["spend"])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    p, data = start()
    p.linear(p.prepare(p.scale(data, columns=["age"]), target="spend", exclude=["left"]), l2=0)
    return run_graph(p, tmp_path_factory.mktemp("linear"), data=TABLE)


@pytest.fixture
def model(trained):
    return Model(trained.outputs / "linear.bundle.zip", "linear", "Linear", Rows.of(TABLE).column("spend"), np.empty(0))


def unlabelled(rows):
    return {name: values[:rows] for name, values in customers().items() if name not in ("spend", "left")}


def test_importances_are_scikit_learns_within_the_luck_of_the_shuffles(model, tmp_path):
    step = step_in(tmp_path)
    importance.run(step, ImportanceParams(repeats=30), model, Rows.of(TABLE))
    (found,) = step.results.exhibits
    scoring = "neg_root_mean_squared_error"
    expected = permutation_importance(PEER, X, TABLE.frame["spend"], scoring=scoring, n_repeats=30, random_state=0)
    assert [one.name for one in found.inputs] == ["age", "plan", "noise"]
    assert [one.mean for one in found.inputs] == pytest.approx(expected.importances_mean, rel=0.03, abs=0.02)
    assert [one.spread for one in found.inputs] == pytest.approx(expected.importances_std, rel=0.5, abs=0.02)


def test_predictions_keep_ids_need_no_label_and_give_worked_reasons(model, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(_reasons, "_CELLS_AT_ONCE", 21)
    step, given = step_in(tmp_path), unlabelled(30)
    scored = predict.run(step, PredictParams(keep=["id"], reasons=4, max_explained=28), model, rows_of(given)).frame
    assert scored.columns[:5] == ["id", "prediction", "reason_1", "reason_1_value", "reason_1_effect"]
    assert scored["id"].to_list() == given["id"]
    np.testing.assert_allclose(scored["prediction"], PEER.predict(X[:30]), atol=0.02)

    age, plan, noise = (field.example for field in bundle_of(trained, "linear").manifest.inputs)
    effects = (X[:28] - [age, plan == "plus", noise]) * PEER.coef_
    main = np.abs(effects).argmax(axis=1)
    names = [["age", "plan", "noise"][place] for place in main]
    assert scored["reason_1"].to_list() == [*names, None, None]
    assert scored["reason_1_value"][:28].to_list() == [
        str(given[n][row]).removesuffix(".0") for row, n in enumerate(names)
    ]
    np.testing.assert_allclose(scored["reason_1_effect"][:28], effects[np.arange(28), main], atol=0.02)
    assert scored["reason_4"].null_count() == 30
    assert "last 2 rows have no reasons" in step.results.warnings[0].message


def test_reasons_for_a_class_speak_for_it_in_log_odds(tmp_path):
    p, data = start()
    p.linear(p.prepare(data, target="left", exclude=["spend"]), l2=0)
    done = run_graph(p, tmp_path / "run", data=TABLE)
    model = Model(done.outputs / "linear.bundle.zip", "linear", "Linear", Rows.of(TABLE).column("left"), np.empty(0))
    scored = predict.run(step_in(tmp_path), PredictParams(reasons=1), model, rows_of(unlabelled(400))).frame

    peer = LogisticRegression(C=1e9, tol=1e-9, max_iter=1000).fit(X, TABLE.frame["left"])
    np.testing.assert_allclose(scored["probability_Yes"], peer.predict_proba(X)[:, 1], atol=2e-3)
    age, plan, noise = (field.example for field in bundle_of(done, "linear").manifest.inputs)
    towards = np.where(scored["prediction"] == "Yes", 1, -1)[:, None]
    strongest = (towards * (X - [age, plan == "plus", noise]) * peer.coef_).max(axis=1)
    np.testing.assert_allclose(scored["reason_1_effect"].fill_null(0), np.maximum(strongest, 0), atol=0.02)
    assert set(scored["prediction"]) == {"Yes", "No"}
    assert scored["reason_1"].null_count() > 0


def test_no_rows_give_no_predictions_but_every_column(model, tmp_path):
    none = rows_of(unlabelled(30)).take(np.array([], np.int64))
    scored = predict.run(step_in(tmp_path), PredictParams(keep=["id"], reasons=1), model, none).frame
    assert scored.shape == (0, 5)


def test_analysis_foresees_the_columns_and_a_clashing_one_is_not_lost(model, tmp_path):
    given = unlabelled(30) | {"prediction": range(30)}
    p, data = start()
    p.select(p.predict(trees(p, data, "spend"), p.dataset(dataset="new"), reasons=1), id="after")
    foreseen = analyse_graph(p, data=TABLE, new=rows_of(given)).nodes["after"].columns
    scored = predict.run(step_in(tmp_path), PredictParams(reasons=1), model, rows_of(given))
    assert [(one.name, one.type) for one in foreseen] == [(one.name, one.type) for one in scored.columns]
    assert scored.frame["prediction_input"].equals(pl.Series(range(30)))
