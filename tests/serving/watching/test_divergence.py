"""The drift statistic, by simulation."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from modelyard.bundle.profile import Histogram
from modelyard.bundle.traits import Trait
from modelyard_serving.watching.divergence import compare

NUMBER, CATEGORY = (Trait(role="input", name="x", measure=measure) for measure in ("number", "category"))
COLUMNS = [
    (NUMBER, lambda rng, n: rng.normal(size=n)),
    (NUMBER, lambda rng, n: rng.standard_cauchy(n)),
    (NUMBER, lambda rng, n: rng.poisson(1.0, n)),
    (NUMBER, lambda rng, n: np.where(rng.random(n) < 0.92, 0, rng.lognormal(size=n))),
    (NUMBER, lambda rng, n: np.where(rng.random(n) < 0.05, None, rng.random(n))),
    (CATEGORY, lambda rng, n: rng.zipf(1.5, n).astype(str)),
    (CATEGORY, lambda rng, n: rng.integers(0, 60, n).astype(str)),
    (CATEGORY, lambda rng, n: (rng.random(n) < 0.02).astype(str)),
]


def found(trait, learnt, seen):
    histogram = Histogram.of(trait, learnt.tolist())
    return compare(histogram.counts, histogram.count(seen.tolist()))


def test_the_test_is_scipys_g_test_and_the_score_is_the_stability_index():
    expected, seen = [4000, 0, 3000, 3000], [2000, 0, 3000, 5000]
    by_hand = -0.2 * np.log(0.2 / 0.4) + 0.2 * np.log(0.5 / 0.3)
    assert compare(expected, seen).score == pytest.approx(by_hand, abs=1e-3)
    reference = chi2_contingency([[40, 30, 30], [20, 30, 50]], lambda_="log-likelihood").pvalue
    assert compare([40, 0, 30, 30], [20, 0, 30, 50]).p_value == pytest.approx(reference)
    assert compare(expected, [0, 49, 0, 0]) is None
    assert compare([9, 0], [70, 0]).score == 0


@pytest.mark.parametrize(("learnt", "seen"), [(30, 50), (30, 2000), (150, 50), (150, 2000), (2000, 50)])
def test_unchanged_columns_raise_no_alarm_however_few_the_rows(learnt, seen):
    rng = np.random.default_rng(learnt + seen)
    trials = [found(trait, draw(rng, learnt), draw(rng, seen)) for trait, draw in COLUMNS for _ in range(50)]
    assert not any(trial.is_drift(len(COLUMNS)) for trial in trials)


@pytest.mark.parametrize(
    ("shift", "rows", "warns"), [(2, 50, True), (1, 200, True), (0.6, 1500, True), (0.2, 20_000, False)]
)
def test_a_shift_is_found_among_a_hundred_columns_unless_it_is_too_small_to_matter(shift, rows, warns):
    rng = np.random.default_rng(rows)
    trials = [found(NUMBER, rng.normal(size=2000), rng.normal(shift, size=rows)) for _ in range(20)]
    assert {trial.is_drift(100) for trial in trials} == {warns}


@pytest.mark.parametrize(
    ("trait", "learnt", "seen"),
    [
        (NUMBER, [0.0] * 950 + list(range(1, 51)), [7.0] * 200),
        (NUMBER, [5.0] * 1000, [6.0] * 200),
        (NUMBER, [5.0] * 1000, [4.0] * 200),
        (NUMBER, list(range(1000)), [None] * 40 + list(range(0, 960, 6))),
        (NUMBER, [None] * 1000, [1.0] * 200),
        (CATEGORY, ["a", "b"] * 500, ["a", "b", "A"] * 70),
    ],
)
def test_breakages_of_odd_columns_are_found(trait, learnt, seen):
    assert found(trait, np.array(learnt, object), np.array(seen, object)).is_drift(20)


def test_values_sent_as_float32_stay_in_their_bins():
    values = np.repeat([-0.7, 0, 0.1, 0.7, 5.1], 20)
    histogram = Histogram.of(NUMBER, values.tolist())
    assert histogram.count(values.astype(np.float32).tolist()) == histogram.counts == [0, 20, 20, 20, 20, 20, 0, 0]
