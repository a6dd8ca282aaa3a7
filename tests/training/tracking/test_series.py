"""Points go in, and come back whole or thinned."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelyard.core.errors import Invalid
from modelyard_training.tracking import series
from modelyard_training.tracking.series.points import Points, pack, unpack
from modelyard_training.tracking.services import logging, metrics, runs

WHOLE = st.integers(-(2**63), 2**63 - 1) | st.integers(-200, 200)


@pytest.fixture
def run(project):
    return runs.start(project.pk, project.owner)


def log(run, values, steps=None, times=None, batch=10**9):
    steps = np.arange(len(values)) if steps is None else np.asarray(steps)
    times = 1_700_000_000_000 + 7 * np.arange(len(values)) if times is None else times
    for start in range(0, len(values), batch):
        logging.log(run, points={"loss": [column[start : start + batch] for column in (steps, values, times)]})
    return Points.of(steps, values, times)


def assert_same(found, expected):
    for column, wanted in zip(found[:3], expected, strict=True):
        np.testing.assert_array_equal(column, wanted)


@given(st.lists(st.tuples(WHOLE, st.floats() | st.floats(width=32), WHOLE), min_size=1, max_size=20))
def test_packing_loses_nothing(rows):
    points = Points.of(*zip(*rows, strict=True))
    assert_same(unpack(pack(points)), points)


def test_the_packed_form_is_the_documented_one():
    packed = bytes.fromhex(
        "01010204 03000000 0500000000000000 e803000000000000 01ff 2c010100 0000803f 0000c07f 000080ff"
    )
    points = Points.of([5, 6, 5], [1.0, np.nan, -np.inf], [1000, 1300, 1301])
    assert pack(points) == packed
    assert_same(unpack(packed), points)


@pytest.mark.parametrize(("count", "batch"), [(100, 1), (20_000, 333), (20_000, 8192), (20_000, 20_000)])
def test_points_come_back_in_order_from_few_blocks_however_they_were_batched(run, count, batch):
    logged = log(run, np.random.default_rng(0).normal(size=count), batch=batch)

    assert_same(series.read(run, "loss"), logged)
    row = run.series.get()
    assert (row.count, row.minimum, row.maximum) == (count, logged.values.min(), logged.values.max())
    assert row.blocks.filter(full=True).count() == count // metrics.FULL
    assert row.blocks.filter(full=False).count() == row.loose_blocks <= metrics.MOST_LOOSE


def test_a_batch_takes_the_same_queries_for_one_metric_as_for_fifty(run, django_assert_max_num_queries):
    for step in range(2):
        with django_assert_max_num_queries(7):
            logging.log(run, points={f"m{number}": ([step], [1.0], [0]) for number in range(50)})
    assert [row.count for row in run.series.all()] == [2] * 50


def test_points_that_are_sent_again_are_kept_once(run):
    values = np.where(np.arange(10_000) % 7, 1.0, np.nan)
    log(run, values[:9000])
    logged = log(run, values, batch=3500)
    assert_same(series.read(run, "loss"), logged)

    log(run, [2.0])  # Another value, at a step and a time that are taken.
    assert run.series.get().count == 10_001


def test_the_latest_value_is_that_of_the_highest_step_and_extremes_are_finite(run):
    log(run, [5.0, np.inf, 3.0, -np.inf], steps=[1, 2, 9, 4])
    log(run, [7.0], steps=[3])
    assert run.series.values_list("latest", "minimum", "maximum", "first_step", "last_step").get() == (3, 3, 7, 1, 9)
    log(run, [np.nan], steps=[10])
    assert np.isnan(run.series.get().latest_value)
    log(run, [np.inf], steps=[11])
    assert run.series.get().latest_value == np.inf


@pytest.mark.parametrize("by", ["step", "time"])
@pytest.mark.parametrize("buckets", [50, 1000])  # From outlines, and from the points themselves.
def test_thinning_keeps_every_spike_and_every_kind_of_non_finite_value(run, buckets, by):
    generator = np.random.default_rng(1)
    values = generator.uniform(size=200_000)
    places = np.arange(20) * 10_000 + generator.integers(0, 4000, 20)
    values[places] = 2 + np.arange(20)
    values[places + 1] = -2 - np.arange(20)
    odd = [123_456, 123_457, 123_458]
    values[odd] = np.nan, np.inf, -np.inf
    logged = log(run, values, batch=30_000)

    curve = series.thinned(run, "loss", buckets, by=by)

    assert not curve.complete
    assert len(curve.steps) <= 4 * buckets + 3
    assert {0, 199_999, *places, *(places + 1), *odd} <= set(curve.steps)
    assert_same(curve, logged.at(curve.steps))
    assert (np.diff(curve.steps) > 0).all()
    finite = values[np.isfinite(values)]
    assert curve.weights.sum() == pytest.approx(len(finite))
    assert np.average(curve.means, weights=curve.weights) == pytest.approx(finite.mean())


def test_each_bucket_keeps_its_extremes_when_steps_repeat_and_go_back(run):
    generator = np.random.default_rng(2)
    steps, values = generator.integers(0, 5000, 40_000), generator.normal(size=40_000)
    steps[:2] = 0, 4999
    log(run, values, steps)

    curve = series.thinned(run, "loss", 10)

    for bucket in range(10):
        whole, kept = values[steps // 500 == bucket], curve.steps // 500 == bucket
        assert (curve.values[kept].min(), curve.values[kept].max()) == (whole.min(), whole.max())
        assert curve.means[kept] == pytest.approx(whole.mean())


def test_zooming_in_gives_every_point_of_the_range(run):
    logged = log(run, np.random.default_rng(3).normal(size=30_000))
    curve = series.thinned(run, "loss", 100, low=8000, high=8399)
    assert curve.complete
    assert_same(curve, logged.at(slice(8000, 8400)))
    assert not len(series.thinned(run, "loss", low=10**30).steps)
    assert not len(series.thinned(run, "other").steps)


def test_a_series_without_steps_or_with_extreme_ones_is_thinned_too(run):
    values = np.zeros(10_000)
    values[[1000, 9000]] = 5, 4
    log(run, values, steps=np.zeros(10_000, int))
    assert {4, 5} <= set(series.thinned(run, "loss", 10).values)

    log(run, [1.7e308, 1.7e308, -1.7e308], steps=[-(2**63), 2**63 - 1, 2**63 - 1])
    curve = series.thinned(run, "loss", 10)
    assert (curve.steps[0], curve.steps[-1], curve.means[-1]) == (-(2**63), 2**63 - 1, 0)


def test_a_refused_batch_stores_nothing(run, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_SERIES", 2)
    with pytest.raises(Invalid, match="A run can have 2 metrics"):
        logging.log(run, params={"a": "1"}, points={name: ([0], [0], [0]) for name in "xyz"})
    with pytest.raises(Invalid, match=r'"x": .* 2 steps, 1 values and 2 times'):
        logging.log(run, params={"a": "1"}, points={"x": ([0, 1], [0], [0, 0])})
    assert not run.params.exists()
    assert not run.series.exists()
