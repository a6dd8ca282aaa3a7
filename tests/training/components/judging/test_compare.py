import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

from modelyard.bundle import read_manifest
from modelyard_training.graph import NodeFailure
from tests.training.components.judging.cases import customer_table, customers, start, trees
from tests.training.graph.harness import analyse_graph, run_graph


def rivals(p, train):
    blind = p.select(train, mode="drop", columns=["age"])
    return trees(p, blind, "spend", id="blind", label="Blind"), trees(p, train, "spend", id="whole", label="Whole")


@pytest.mark.parametrize("metric", ["auto", "r2"])
def test_the_best_model_is_passed_on_whichever_way_the_metric_points(tmp_path, metric):
    p, data = start()
    train, test = p.split(data)
    p.register(*p.compare(*(p.evaluate(model, test) for model in rivals(p, train)), metric=metric), name="spend")
    results = run_graph(p, tmp_path, data=customer_table(200)).results
    (board,), (registered,), (blind, whole) = results.exhibits, results.models, results.reports
    assert [(one.name, one.scores, one.chosen) for one in board.entries] == [
        ("Whole", whole.metrics, True),
        ("Blind", blind.metrics, False),
    ]
    kept, best = (read_manifest(tmp_path / name).checksums for name in (registered.file, "whole.bundle.zip"))
    assert kept == best | {"profile.json": kept["profile.json"]}
    assert registered.metrics == whole.metrics
    assert [one for one in results.warnings if one.node == "compare"] == []


def test_cross_validated_models_are_ranked_as_scikit_learn_ranks_them(tmp_path):
    p, data = start()
    given, names = customers(200), ["noise", "age", "plan"]
    chosen = {name: p.prepare(p.select(data, columns=[name, "spend"]), target="spend") for name in names}
    p.compare(*(p.cross_validate(p.linear(chosen[name], l2=0, label=name), data, folds=2) for name in names))
    board = run_graph(p, tmp_path, data=customer_table(200)).results.exhibits[-1]

    given["plan"] = given["plan"] == "plus"
    how = {"cv": KFold(2, shuffle=True, random_state=0), "scoring": "neg_root_mean_squared_error"}
    errors = {name: -cross_val_score(LinearRegression(), given[name][:, None], given["spend"], **how) for name in names}
    ranked = sorted(names, key=lambda name: errors[name].mean())
    assert (board.metric, board.folds, [one.name for one in board.entries]) == ("rmse", 2, ranked)
    np.testing.assert_allclose(
        [(one.scores["rmse"], one.spread["rmse"]) for one in board.entries],
        [(errors[name].mean(), errors[name].std()) for name in ranked],
        atol=0.02,
    )


def test_scores_from_different_rows_draw_a_warning(tmp_path):
    p, data = start()
    train, test = p.split(data, test_fraction=0.5)
    blind, whole = rivals(p, train)
    p.compare(p.evaluate(blind, train), p.evaluate(whole, test))
    warnings = run_graph(p, tmp_path, data=customer_table(200)).results.warnings
    (warning,) = [one.message for one in warnings if one.node == "compare"]
    assert '"Whole" and "Blind" were scored on different rows' in warning


def test_unlike_models_and_unsuitable_metrics_are_refused_before_the_run():
    p, data = start()
    left, spend = (p.evaluate(trees(p, data, target), data) for target in ("left", "spend"))
    p.compare(left, spend, id="unlike")
    p.compare(spend, spend, metric="auc", id="unsuitable")
    p.register(trees(p, data, "left"), condition="better", id="unscored")
    problems = analyse_graph(p, data=customer_table()).problems
    places = {one.node: one.port or one.param for one in problems}
    assert places == {"unlike": "second", "unsuitable": "metric", "unscored": "report"}


def test_a_model_is_not_registered_with_anothers_scores(tmp_path):
    p, data = start()
    blind, whole = rivals(p, data)
    p.register(blind, p.evaluate(whole, data))
    with pytest.raises(NodeFailure, match="The report scores Whole, but the model comes from Blind"):
        run_graph(p, tmp_path, data=customer_table(100))
