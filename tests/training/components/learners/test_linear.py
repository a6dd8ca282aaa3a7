import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge

from modelyard_training.components.learners import _design, _encoding
from tests.training.components.learners.learning import call, features_of, loaded, messages, shop
from tests.training.graph.harness import step_in


@pytest.mark.parametrize(
    ("frame", "target"), [(shop(), "bought"), (shop(), "size"), (messages(), "label")], ids=["two", "three", "text"]
)
def test_logistic_regression_gives_scikit_learns_probabilities(tmp_path, frame, target):
    features = features_of(frame, target, tmp_path)
    bundle = loaded(call("linear", tmp_path, features, l2=0.5))
    x = features.encode().astype(float)
    expected = LogisticRegression(C=2, tol=1e-10, max_iter=5000).fit(x, features.y).predict_proba(x)
    np.testing.assert_allclose(bundle.outputs(frame), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("params", "peer"),
    [({"l2": 3}, Ridge(alpha=3)), ({"l1": 6, "l2": 2}, ElasticNet(8 / 400, l1_ratio=0.75, tol=1e-10))],
)
def test_linear_regression_gives_scikit_learns_predictions_over_several_batches(tmp_path, monkeypatch, params, peer):
    for module in (_design, _encoding):
        monkeypatch.setattr(module, "STRETCH", 150)
    frame, step = shop(), step_in(tmp_path)
    features = features_of(frame, "amount", tmp_path)
    bundle = loaded(call("linear", tmp_path, features, step=step, **params))
    x, y = features.encode().astype(float), features.y
    expected = peer.fit(x, (y - y.mean()) / y.std()).predict(x) * y.std() + y.mean()
    np.testing.assert_allclose(bundle.predict(frame)["prediction"], expected, atol=0.03)
    assert f"uses {np.count_nonzero(peer.coef_)} of {x.shape[1]} features" in step.context.text


def test_a_fit_that_was_cut_short_says_so(tmp_path):
    step = step_in(tmp_path)
    call("linear", tmp_path, features_of(shop(), "bought", tmp_path), step=step, iterations=2)
    assert "had not converged after 2 iterations" in step.results.warnings[0].message
