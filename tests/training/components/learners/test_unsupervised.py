import json

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest

from modelyard_serving.replica.answers import Answerer
from modelyard_serving.replica.frames import Call
from modelyard_serving.replica.protocol import Identity
from modelyard_training.graph.params import Fault
from tests.training.components.learners.learning import call, loaded, shop
from tests.training.graph.harness import rows_of, step_in


def served(bundle, frame):
    status, _, body = Answerer(bundle, Identity(model="m", version=1)).answer(Call.FILE, 0, frame.write_csv().encode())
    assert status == 200
    return json.loads(body)["predictions"]


def test_kmeans_finds_scikit_learns_clusters(tmp_path):
    group = np.repeat([0, 1, 2], [200, 120, 80])
    frame = shop().select(pl.col("a") + 9 * (group == 1), pl.col("b").fill_null(0) + 9 * (group == 2), "town", "amount")
    model = call("kmeans", tmp_path, rows_of(frame), clusters=3, exclude=["amount"])
    bundle = loaded(model)
    x = bundle.encode(frame)
    peer = KMeans(3, n_init=10, random_state=0).fit(x)
    predictions = bundle.predict(frame.drop("amount"))
    assert predictions["prediction"].to_list() == [str(number + 1) for number in group]
    np.testing.assert_allclose(predictions["distance"], peer.transform(x).min(axis=1), atol=1e-4)
    np.testing.assert_allclose(model.constant, [0.5, 0.3, 0.2])
    assert served(bundle, frame[:1]) == [{"prediction": "1", "distance": pytest.approx(predictions["distance"][0])}]


def test_kmeans_makes_no_more_clusters_than_there_are_different_rows(tmp_path):
    step = step_in(tmp_path)
    model = call("kmeans", tmp_path, rows_of({"x": [1.5, 1.5, 7.5] * 4}), step=step, clusters=4, starts=1)
    assert loaded(model).manifest.classes == ["1", "2"]
    assert "differ too little for 4 clusters" in step.results.warnings[0].message
    with pytest.raises(Fault, match="3 rows cannot make 4 clusters"):
        call("kmeans", tmp_path, rows_of({"x": [1.5, 2.5, 7.5]}), clusters=4)


def test_anomaly_scores_are_those_of_scikit_learns_isolation_forest(tmp_path):
    frame = shop().select("a", "b", "amount")
    bundle = loaded(call("anomalies", tmp_path, rows_of(frame), share=0.05, trees=30, seed=4))
    x = bundle.encode(frame)
    expected = -IsolationForest(n_estimators=30, random_state=4).fit(x).score_samples(x)
    predictions = bundle.predict(frame)
    np.testing.assert_allclose(predictions["score"], expected, rtol=1e-5)
    assert set(np.flatnonzero(predictions["prediction"] == "anomaly")) == set(np.argsort(-expected)[:20])

    odd = pl.DataFrame({"a": [9.0], "b": [0.0], "amount": [112.0]})
    assert bundle.contributions(odd).argmax() == 0
    assert served(bundle, odd)[0].keys() == {"prediction", "score"}
