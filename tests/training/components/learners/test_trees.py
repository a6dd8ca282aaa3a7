import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from modelyard.bundle.openmp import import_lightgbm
from modelyard_training.graph.params import Fault
from tests.training.components.learners.learning import call, features_of, loaded, messages, shop
from tests.training.graph.harness import step_in

PLAIN = {"trees": 20, "validation_fraction": 0, "learning_rate": 0.1, "leaf_rows": 20}


def coded(frame, training):
    """Towns are numbered from the commonest. An unknown one is 0."""
    towns = training["town"].value_counts().sort(["count", "town"], descending=[True, False])["town"].to_list()
    codes = [towns.index(town) + 1 if town in towns else 0 for town in frame["town"]]
    return np.column_stack([frame["a"], frame["b"].to_numpy(), codes]).astype(np.float32)


@pytest.mark.parametrize(
    ("target", "objective"),
    [("amount", {}), ("bought", {"objective": "binary"}), ("size", {"objective": "multiclass", "num_class": 3})],
)
def test_boosted_trees_equal_lightgbm_called_directly(tmp_path, target, objective):
    lightgbm, frame = import_lightgbm(), shop()
    new = shop(50, seed=1).with_columns(town=pl.when(pl.col("a") > 1).then(pl.lit("elsewhere")).otherwise("town"))
    features = features_of(frame, target, tmp_path)
    bundle = loaded(call("boosted_trees", tmp_path, features, **PLAIN))
    rows = lightgbm.Dataset(coded(frame, frame), features.y, categorical_feature=[2])
    peer = lightgbm.train({"verbosity": -1, "min_data_per_group": 10, "num_threads": 1, **objective}, rows, 20)
    expected = peer.predict(coded(new, frame)).reshape(50, -1)
    np.testing.assert_allclose(bundle.outputs(new)[:, -expected.shape[1] :], expected, rtol=1e-4)

    shapley = peer.predict(coded(new, frame), pred_contrib=True).reshape(50, expected.shape[1], 4)[:, :, :3]
    own = shapley[np.arange(50), expected.argmax(axis=1)] * (np.sign(expected - 0.5) if target == "bought" else 1)
    np.testing.assert_allclose(bundle.contributions(new), own, atol=1e-3)


def test_boosting_stops_at_the_best_validation_loss_and_repeats_exactly(tmp_path):
    features, step = features_of(shop(), "amount", tmp_path), step_in(tmp_path)
    params = {"trees": 200, "learning_rate": 0.3, "patience": 5, "row_share": 0.8}
    model = call("boosted_trees", tmp_path, features, step=step, **params)
    curve = step.context.curves["validation_loss"]
    best = min(curve, key=curve.get)
    assert max(curve) == best + 5
    again = call("boosted_trees", tmp_path / "again", features, **params | {"trees": best, "validation_fraction": 0})
    assert model.path.read_bytes() == again.path.read_bytes()


def test_trees_read_sparse_words_as_lightgbm_reads_dense_ones(tmp_path):
    lightgbm, frame = import_lightgbm(), messages()
    features = features_of(frame, "label", tmp_path)
    bundle, x = loaded(call("boosted_trees", tmp_path, features, **PLAIN)), features.encode()
    peer = lightgbm.train(
        {"objective": "binary", "verbosity": -1, "num_threads": 1}, lightgbm.Dataset(x, features.y), 20
    )
    np.testing.assert_allclose(bundle.outputs(frame)[:, 1], peer.predict(x), rtol=1e-4)


@pytest.mark.parametrize("target", ["amount", "bought", "size"])
def test_a_forest_agrees_with_scikit_learns(tmp_path, target):
    frame, new = shop(600).drop("town").fill_null(0), shop(200, seed=1).fill_null(0)
    features = features_of(frame, target, tmp_path)
    outputs = loaded(call("random_forest", tmp_path, features, trees=40, leaf_rows=10, feature_share=1)).outputs(new)
    kind = RandomForestClassifier if features.classes else RandomForestRegressor
    peer = kind(40, min_samples_leaf=10, max_features=None, random_state=0).fit(frame["a", "b"].to_numpy(), features.y)
    expected = (peer.predict_proba if features.classes else peer.predict)(new["a", "b"].to_numpy()).reshape(200, -1)
    assert np.abs(outputs - expected).mean() < 0.15 * expected.std()


def test_a_forest_that_cannot_split_predicts_the_class_shares_and_warns(tmp_path):
    frame, step = shop(), step_in(tmp_path)
    model = call("random_forest", tmp_path, features_of(frame, "bought", tmp_path), step=step, trees=3, leaf_rows=500)
    np.testing.assert_allclose(loaded(model).outputs(frame)[:, 1], (frame["bought"] == "yes").mean(), rtol=1e-5)
    assert "No tree found a split" in step.results.warnings[0].message


def test_times_a_second_apart_can_be_told_apart(tmp_path):
    times = [f"2031-05-01 10:{second // 60:02}:{second % 60:02}" for second in range(100)]
    frame = pl.DataFrame({"at": times, "late": ["no"] * 37 + ["yes"] * 63})
    model = call("boosted_trees", tmp_path, features_of(frame, "late", tmp_path), **PLAIN)
    assert loaded(model).predict(frame)["prediction"].to_list() == frame["late"].to_list()


def test_the_poisson_loss_refuses_negative_targets(tmp_path):
    features = features_of(shop().with_columns(pl.col("amount") - 100), "amount", tmp_path)
    with pytest.raises(Fault, match='Poisson loss is for counts, but "amount" holds -'):
        call("boosted_trees", tmp_path, features, loss="poisson")
