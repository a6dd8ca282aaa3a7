import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn import calibration, metrics

from modelyard_training.components._scores import classification_scores
from modelyard_training.components.judging._charts import class_curve, spread_of


def two_classes(rows, share, digits):
    random = np.random.default_rng(1)
    actual = random.random(rows) < share
    return actual, (1 / (1 + np.exp(2 - 2 * actual - random.normal(size=rows)))).round(digits).clip(1e-3, 0.999)


@pytest.mark.parametrize(("share", "digits"), [(0.3, 9), (0.03, 1), (0.9, 2)], ids=["plain", "rare, tied", "common"])
def test_two_class_scores_are_scikit_learns_for_the_rarer_class(share, digits):
    actual, p = two_classes(3000, share, digits)
    rare, of_rare = (actual, p) if share < 0.5 else (~actual, 1 - p)
    assert classification_scores(actual.astype(np.int32), np.column_stack([1 - p, p])) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(actual, p > 0.5),
            "balanced_accuracy": metrics.balanced_accuracy_score(actual, p > 0.5),
            "f1_macro": metrics.f1_score(actual, p > 0.5, average="macro"),
            "log_loss": metrics.log_loss(actual, p),
            "brier": metrics.brier_score_loss(actual, p),
            "auc": metrics.roc_auc_score(actual, p),
            "average_precision": metrics.average_precision_score(rare, of_rare),
            "ks": ks_2samp(p[actual], p[~actual], method="asymp").statistic,
        }
    )


def test_many_class_scores_are_scikit_learns():
    random = np.random.default_rng(2)
    p = random.dirichlet([1, 2, 3, 0.5], 500)
    actual = np.array([random.choice(4, p=row) for row in p], np.int32)
    assert classification_scores(actual, p) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(actual, p.argmax(1)),
            "balanced_accuracy": metrics.balanced_accuracy_score(actual, p.argmax(1)),
            "f1_macro": metrics.f1_score(actual, p.argmax(1), average="macro"),
            "log_loss": metrics.log_loss(actual, p),
            "brier": metrics.brier_score_loss(actual, p),
            "auc": metrics.roc_auc_score(actual, p, multi_class="ovr"),
            "average_precision": metrics.average_precision_score(np.eye(4)[actual], p),
        }
    )


@pytest.mark.parametrize("digits", [1, 9])
def test_a_curve_is_small_and_its_counts_are_exact(digits):
    actual, p = two_classes(50_000, 0.01, digits)
    curve = class_curve("yes", actual, p, True)
    assert len(curve.thresholds) <= 305
    assert {step / 100 for step in range(101)} <= set(curve.thresholds)
    assert curve.true_positives == [np.sum(actual & (p >= cut)) for cut in curve.thresholds]
    assert curve.false_positives == [np.sum(~actual & (p >= cut)) for cut in curve.thresholds]

    hits, alarms = np.array(curve.true_positives), np.array(curve.false_positives)
    recall, fallout = hits / curve.positives, alarms / curve.negatives
    assert np.trapezoid(recall, fallout) == pytest.approx(metrics.roc_auc_score(actual, p), abs=0.002)
    assert max(recall - fallout) == pytest.approx(curve.ks)
    precisions, recalls, _ = metrics.precision_recall_curve(actual, p)
    best_f1 = np.max(2 * precisions * recalls / np.maximum(precisions + recalls, 1e-12))
    assert max(2 * hits / (hits + alarms + curve.positives)) == pytest.approx(best_f1)

    observed, predicted = calibration.calibration_curve(actual, p, n_bins=10)
    assert [one.observed for one in curve.calibration] == pytest.approx(observed)
    assert [one.predicted for one in curve.calibration] == pytest.approx(predicted)


@pytest.mark.parametrize("values", [[0.0], [3e20] * 9, [1.0, 1.0 + 2e-16], [-1e100, 0, 1e100]])
def test_a_histogram_holds_every_value_however_alike(values):
    assert sum(spread_of(np.array(values)).counts) == len(values)
