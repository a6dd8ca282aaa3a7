"""The numbers behind a report's charts."""

import numpy as np
from numpy.typing import NDArray

from modelyard_training.components._scores import counts_by_threshold, ranking_scores
from modelyard_training.graph.reports import CalibrationBin, ClassCurve, Spread

_STEPS = 100
_CALIBRATION_BINS = 10
_HISTOGRAM_BINS = 40


def class_curve(name: str, is_positive: NDArray[np.bool_], scores: NDArray[np.float64], calibrate: bool) -> ClassCurve:
    """The scores lie from 0 to 1, and both kinds of row occur.

    The thresholds are every hundredth, for a slider; every hundredth of the positive rows and of the negative ones,
    so that no curve cuts a corner by more, however rare the class; and the best for KS and for F1.
    """
    distinct, hits, alarms = counts_by_threshold(is_positive, scores)
    positives, negatives = int(hits[-1]), int(alarms[-1])
    shares = np.arange(_STEPS + 1) / _STEPS
    places = [
        np.searchsorted(hits, shares * positives),
        np.searchsorted(alarms, shares * negatives),
        np.argmax([hits / positives - alarms / negatives, hits / (hits + alarms + positives)], axis=1),
    ]
    thresholds = np.unique(np.append(distinct[np.concatenate(places)], shares))[::-1]
    reached = np.searchsorted(-distinct, -thresholds, side="right")
    return ClassCurve(
        name=name,
        positives=positives,
        negatives=negatives,
        thresholds=thresholds.tolist(),
        true_positives=np.append(0, hits)[reached].tolist(),
        false_positives=np.append(0, alarms)[reached].tolist(),
        calibration=_calibration(is_positive, scores) if calibrate else [],
        **ranking_scores(is_positive, scores),
    )


def _calibration(is_positive: NDArray[np.bool_], probabilities: NDArray[np.float64]) -> list[CalibrationBin]:
    bins = np.searchsorted(np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1], probabilities)
    sums = zip(np.bincount(bins), np.bincount(bins, probabilities), np.bincount(bins, is_positive), strict=True)
    return [CalibrationBin(predicted=said / n, observed=seen / n, rows=int(n)) for n, said, seen in sums if n]


def spread_of(values: NDArray[np.float64]) -> Spread:
    low, high = values.min(), values.max()
    # Values that differ only by rounding leave no room for the edges between them.
    margin = max(abs(low), 1) / 2 if high - low <= 1e-12 * max(abs(low), abs(high), 1e-200) else 0
    counts, edges = np.histogram(
        values, min(_HISTOGRAM_BINS, 5 + int(len(values) ** 0.5)), (low - margin, high + margin)
    )
    return Spread(edges=edges.tolist(), counts=counts.tolist())
