import numpy as np
import polars as pl
import pytest
from sklearn import model_selection
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

from modelyard_training.components.judging._folds import divide
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows
from tests.training.components.features.making import made
from tests.training.components.judging.cases import customer_table, start, trees
from tests.training.graph.harness import analyse_graph, run_graph, table_of

RANDOM = np.random.default_rng(0)
ROWS = 90
# A drift, so that a mean taken from the wrong rows would show.
X = np.column_stack([np.linspace(0, 10, ROWS), RANDOM.uniform(0, 1, ROWS)]).round(3)
Y = (X @ [1, 4] + RANDOM.normal(0, 3, ROWS)).round(3)
X[RANDOM.random(ROWS) < 0.3, 0] = np.nan
SHOP = RANDOM.integers(0, 12, ROWS)


@pytest.mark.parametrize(
    ("params", "splitter"),
    [
        ({"method": "time", "column": "day"}, model_selection.TimeSeriesSplit(3)),
        pytest.param({"method": "group", "column": "shop"}, model_selection.GroupKFold(3), marks=pytest.mark.slow),
        pytest.param(
            {"seed": 4}, model_selection.StratifiedKFold(3, shuffle=True, random_state=4), marks=pytest.mark.slow
        ),
    ],
    ids=["time", "group", "stratified"],
)
def test_folds_score_as_scikit_learns_do_with_a_pipeline(tmp_path, params, splitter):
    classes = "seed" in params
    y = np.where(Y > 8, "high", "low") if classes else Y
    p, data = start()
    features = p.prepare(p.fill(data, columns=["a"], method="mean", flag=False), target="y", exclude=["day", "shop"])
    p.cross_validate(p.linear(features, l2=0), data, folds=3, **params)
    columns = {"a": pl.Series(X[:, 0]).fill_nan(None), "b": X[:, 1], "day": range(ROWS), "shop": SHOP, "y": y}
    (found,) = run_graph(p, tmp_path, data=table_of(columns)).results.exhibits

    peer = make_pipeline(SimpleImputer(), LogisticRegression(C=np.inf, tol=1e-9) if classes else LinearRegression())
    metric, scoring = ("log_loss", "neg_log_loss") if classes else ("rmse", "neg_root_mean_squared_error")
    groups = SHOP if params.get("method") == "group" else None
    expected = -model_selection.cross_val_score(peer, X, y, groups=groups, cv=splitter, scoring=scoring)
    assert [fold.metrics[metric] for fold in found.folds] == pytest.approx(expected, rel=2e-3)
    assert (found.mean[metric], found.spread[metric]) == pytest.approx((expected.mean(), expected.std()), abs=5e-3)


def test_oversampling_inside_the_folds_cannot_make_noise_look_like_signal(tmp_path):
    p, data = start()
    balanced = p.balance(data, target="luck")
    model = trees(p, balanced, "luck")
    p.cross_validate(model, data, folds=3, id="honest")
    copied = p.dataset(dataset="copied")
    p.cross_validate(trees(p, copied, "luck"), copied, folds=3, id="leaky")
    table = customer_table(300, luck=np.random.default_rng(5).choice(["bad", "good"], 300, p=[0.85, 0.15]))
    oversampled = made("balance", Rows.of(table), target="luck")
    found = {one.node: one for one in run_graph(p, tmp_path, data=table, copied=oversampled).results.exhibits}
    honest, leaky = found["honest"], found["leaky"]
    assert honest.mean["auc"] < 0.62 < 0.75 < leaky.mean["auc"]
    assert sum(fold.test_rows for fold in honest.folds) == 300
    p.cross_validate(model, balanced, folds=3, id="too_late")
    (refused,) = analyse_graph(p, data=table, copied=oversampled).problems
    assert refused.node == "too_late" and "every fold" in refused.message


def test_a_table_that_does_not_feed_the_model_is_refused_before_the_run():
    p, data = start()
    train, test = p.split(data)
    p.cross_validate(trees(p, train, "left"), test)
    (problem,) = analyse_graph(p, data=customer_table()).problems
    assert (problem.node, problem.port) == ("cross_validate", "table")
    assert "does not feed the model" in problem.message


def test_rows_of_one_moment_are_never_on_both_sides():
    folds = divide("time", 2, 0, pl.Series("day", [3, 1, 2, 2, 1, 3, 3]))
    assert [(train.tolist(), test.tolist()) for train, test in folds] == [([1, 4], [2, 3]), ([1, 2, 3, 4], [0, 5, 6])]


@pytest.mark.parametrize(
    ("method", "values", "complaint"),
    [
        ("group", list("aabb"), '"by" has 2 values, which is too few for 3 folds'),
        ("time", [1, 2, 3, 4, None], '"by" is empty in 1 row'),
        ("stratified", list("aabb"), "commonest class has 2 rows"),
        ("random", [1, 2], "has 2 rows"),
    ],
)
def test_rows_that_cannot_be_divided_say_why(method, values, complaint):
    with pytest.raises(Fault, match=complaint):
        divide(method, 3, 0, pl.Series("by", values))
