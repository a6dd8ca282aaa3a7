import dataclasses
import functools
import math

import numpy as np
import pytest
from sklearn import metrics as reference

import keel
from keel.nn import losses, metrics

RNG = np.random.default_rng(0)
N = 1000
LABELS, BITS = RNG.integers(0, 4, N), RNG.integers(0, 2, N)
LOGITS = (RNG.normal(size=(N, 5)) + np.eye(5)[LABELS]).astype("float32")
MARGINS = (RNG.normal(size=N) + BITS - 0.3).astype("float32")
TARGETS = RNG.normal(size=(N, 3)).astype("float32")
GUESSES = (TARGETS + RNG.normal(size=(N, 3)) * [0.2, 0.5, 1]).astype("float32")
WEIGHTS = RNG.uniform(0, 2, N).astype("float32")


def score(metric, outputs, targets, weights=None, cuts=(0, 1, 300, 993)):
    """Over uneven batches, the first of them empty, gathered in two states that are then merged."""
    states = [metric.init(), metric.init()]
    for n, rows in enumerate(np.split(np.arange(len(targets)), cuts)):
        batch = outputs[rows], targets[rows], None if weights is None else weights[rows]
        states[n % 2] = metric.update(states[n % 2], *batch)
    return metric.result(metric.merge(*states))


def of_guesses(function, **options):
    def call(labels, logits, sample_weight):
        guesses = logits.argmax(1) if logits.ndim == 2 else logits > 0
        return function(labels, guesses, sample_weight=sample_weight, **options)

    return call


MACRO = {"average": "macro", "zero_division": 0}
TABLE = [
    (metrics.Accuracy(), LOGITS, LABELS, of_guesses(reference.accuracy_score)),
    (metrics.Accuracy(name="binary"), MARGINS, BITS, of_guesses(reference.accuracy_score)),
    (metrics.TopKAccuracy(2), LOGITS, LABELS, functools.partial(reference.top_k_accuracy_score, labels=range(5))),
    (metrics.Precision(), MARGINS, BITS, of_guesses(reference.precision_score)),
    (metrics.Recall(), MARGINS, BITS, of_guesses(reference.recall_score)),
    (metrics.F1(), MARGINS, BITS, of_guesses(reference.f1_score)),
    (metrics.Precision(5), LOGITS, LABELS, of_guesses(reference.precision_score, **MACRO)),
    (metrics.Recall(5), LOGITS, LABELS, of_guesses(reference.recall_score, **MACRO)),
    (metrics.F1(5), LOGITS, LABELS, of_guesses(reference.f1_score, **MACRO)),
    (metrics.AUC(), MARGINS, BITS, reference.roc_auc_score),
    (metrics.MeanSquaredError(), GUESSES, TARGETS, reference.mean_squared_error),
    (metrics.RootMeanSquaredError(), GUESSES[:, 0], TARGETS[:, 0], reference.root_mean_squared_error),
    (metrics.MeanAbsoluteError(), GUESSES, TARGETS, reference.mean_absolute_error),
    (metrics.R2(), GUESSES[:, 0], TARGETS[:, 0], reference.r2_score),
    (metrics.R2(3), GUESSES, TARGETS, reference.r2_score),
    (metrics.Mean(losses.absolute_error), GUESSES[:, 0], TARGETS[:, 0], reference.mean_absolute_error),
]
every_metric = pytest.mark.parametrize(
    ("metric", "outputs", "targets", "expected"), TABLE, ids=[f"{n} {row[0].name}" for n, row in enumerate(TABLE)]
)


@every_metric
def test_uneven_batches_give_scikit_learns_score(metric, outputs, targets, expected):
    tolerance = 1e-4 if metric.name == "auc" else 1e-6
    for weights in (None, WEIGHTS):
        wanted = pytest.approx(expected(targets, outputs, sample_weight=weights), abs=tolerance)
        assert score(metric, outputs, targets, weights) == wanted
        assert outputs.ndim == 2 or score(metric, outputs[:, None], targets, weights) == wanted
    assert math.isnan(metric.result(metric.init()))


@every_metric
def test_a_compiled_update_keeps_its_types_and_ignores_padding(metric, outputs, targets, expected):
    padded, weights = outputs.copy(), np.arange(N) < 900
    padded[900:] = np.nan
    update, state = keel.jit(metric.update, donate_argnums=0), metric.init()
    types = [leaf.type for leaf in keel.tree.leaves(state)]
    state = update(update(state, padded, targets, np.zeros(N, bool)), padded, targets, weights)
    assert [leaf.type for leaf in keel.tree.leaves(state)] == types
    assert metric.result(state) == pytest.approx(expected(targets[:900], outputs[:900], sample_weight=None), abs=1e-4)
    assert math.isnan(metric.result(update(state, padded, targets, ~weights)))


@every_metric
def test_shapes_never_broadcast(metric, outputs, targets, expected):
    for batch in [(outputs, targets[:1]), (outputs, targets[:, None]), (outputs, targets, WEIGHTS[:1])]:
        with pytest.raises(ValueError, match="shape"):
            metric.update(metric.init(), *batch)


def test_counts_stay_exact_far_past_the_precision_of_float32(wrap):
    metric = metrics.Accuracy()
    update, merge = wrap(metric.update), wrap(metric.merge)
    state, right, total = metric.init(), 0, 0
    for _ in range(36):
        state = update(merge(state, state), np.float32([1, 1, -1]), np.array([1, 0, 1]))
        right, total = 2 * right + 1, 2 * total + 3
    for _ in range(5):
        state = update(state, np.float32([1, 1, -1]), np.array([1, 1, 0]))
    assert metric.result(state) == (right + 15) / (total + 15)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (0.01, 0), (0.1, -2), (5, 40), (300, 0)])
def test_auc_holds_where_probabilities_saturate_or_crowd(scale, offset):
    margins = MARGINS * scale + offset
    expected = pytest.approx(reference.roc_auc_score(BITS, margins), abs=1e-4)
    assert score(metrics.AUC(), margins, BITS) == expected
    assert score(metrics.AUC(), np.stack([LOGITS[:, 0], LOGITS[:, 0] + margins], 1), BITS) == expected


def test_auc_of_ties_of_infinite_logits_and_of_one_class():
    logits, labels = np.float32([-np.inf, 0, 0, np.inf]), np.array([0, 0, 1, 1])
    assert score(metrics.AUC(), logits, labels) == 0.875
    assert math.isnan(score(metrics.AUC(), logits, labels * 0))


def test_r2_survives_a_large_offset_and_constant_targets():
    targets, outputs = np.sort(TARGETS[:, 0]) + np.float32(1e6), np.sort(GUESSES[:, 2]) + np.float32(1e6)
    expected = reference.r2_score(targets.astype(float), outputs.astype(float), sample_weight=WEIGHTS)
    assert score(metrics.R2(), outputs, targets, WEIGHTS, range(0, N, 25)) == pytest.approx(expected, abs=1e-6)
    constant = np.full(N, 0.1, "float32")
    assert [score(metrics.R2(), guess, constant, WEIGHTS) for guess in (constant, outputs)] == [1, 0]


def test_targets_may_be_probabilities_or_sequences_and_bad_labels_give_nan():
    accuracy = metrics.Accuracy()
    expected = (LOGITS.argmax(1) == LABELS).mean()
    assert score(accuracy, LOGITS, np.eye(5)[LABELS] * 0.9 + 0.02) == expected
    assert score(accuracy, LOGITS.reshape(100, 10, 5), LABELS.reshape(100, 10)) == expected
    assert score(accuracy, MARGINS[:, None], BITS[:, None] == 1) == ((MARGINS > 0) == BITS).mean()
    for outputs, targets in [(LOGITS, LABELS + 2), (MARGINS, 2 * BITS - 1), (LOGITS, LOGITS > 0)]:
        assert math.isnan(score(accuracy, outputs, targets))


def test_equal_logits_do_not_flatter_top_k_and_an_infinite_loss_stays_infinite():
    assert score(metrics.TopKAccuracy(2), np.zeros((4, 4)), np.arange(4)) == 0.5
    assert score(metrics.MeanSquaredError(), np.float32([np.inf, 1]), np.zeros(2)) == math.inf


def test_metrics_are_values_with_names_and_directions():
    assert len({metrics.F1(3), metrics.F1(3), metrics.F1(), metrics.Recall(3), metrics.F1(3, name="macro")}) == 4
    chosen = [metrics.TopKAccuracy(3), metrics.Mean(losses.huber), metrics.RootMeanSquaredError(), metrics.R2()]
    described = [(metric.name, metric.higher_is_better) for metric in chosen]
    assert described == [("top_3_accuracy", True), ("huber", False), ("rmse", False), ("r2", True)]
    with pytest.raises(dataclasses.FrozenInstanceError):
        chosen[0].k = 1


@pytest.mark.parametrize(
    ("metric", "targets", "message"),
    [
        (metrics.F1(), LABELS, r"F1\(num_classes=5\)"),
        (metrics.AUC(), LABELS, "two classes"),
        (metrics.R2(), LOGITS, r"R2\(num_outputs=5\)"),
        (metrics.Mean(lambda outputs, targets: outputs.mean()), LABELS, "one value for each example"),
    ],
)
def test_a_metric_that_does_not_fit_the_outputs_says_so(metric, targets, message):
    with pytest.raises(ValueError, match=message):
        metric.update(metric.init(), LOGITS, targets)
