from datetime import date, datetime, timedelta

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, RobustScaler, StandardScaler

from modelyard_training.components.features import pca
from modelyard_training.graph.params import Fault
from tests.training.components.features.making import dense, made, matrix, rows, served
from tests.training.graph.harness import step_in

RANDOM = np.random.default_rng(0)
TRAIN, NEW = RANDOM.lognormal(size=300).round(2), RANDOM.lognormal(0.5, 1.5, size=40)


def holed(values):
    return [None if place % 7 == 0 else value for place, value in enumerate(values.tolist())]


def column(values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize(
    ("method", "strategy"),
    [("median", "median"), ("mean", "mean"), ("commonest", "most_frequent"), ("constant", "constant")],
)
def test_fill_agrees_with_scikit_learn(method, strategy):
    result = made("fill", {"x": holed(TRAIN)}, method=method, value="-1.5", flag=True)
    peer = SimpleImputer(strategy=strategy, fill_value=-1.5, add_indicator=True).fit(column(holed(TRAIN)))
    ours = matrix(served(result, {"x": holed(NEW)}), ["x", "x_missing"])
    np.testing.assert_allclose(ours, peer.transform(column(holed(NEW))))


def test_fill_suits_each_type_and_leaves_whole_columns_alone():
    table = {
        "colour": ["red", "blue", "red", None],
        "paid": [True, True, False, None],
        "day": [date(2024, 1, 1), date(2024, 1, 5), date(2024, 3, 1), None],
        "at": [datetime(2024, 1, 1, hour) for hour in (1, 2, 9)] + [None],
        "count": [1, 2, None, None],
        "whole": [1, 2, 3, 4],
    }
    last = {name: values[0] for name, values in served(made("fill", table), {"whole": [None]}).items()}
    assert list(last.values()) == ["red", True, date(2024, 1, 5), datetime(2024, 1, 1, 2), 1.5, None]


@pytest.mark.parametrize(("value", "message"), [("abc", 'column "x" needs a number'), ("NA", "itself a missing value")])
def test_a_constant_must_suit_the_column(value, message):
    with pytest.raises(Fault, match=message):
        made("fill", {"x": [1.0, None]}, method="constant", value=value)


@pytest.mark.parametrize(
    ("params", "limits"),
    [
        ({"tail": 0.05}, np.percentile(TRAIN, [5, 95])),
        ({"method": "deviations", "distance": 2}, TRAIN.mean() + TRAIN.std() * np.array([-2, 2])),
        (
            {"method": "quartiles", "distance": 1.5},
            np.percentile(TRAIN, [25, 75]) + stats.iqr(TRAIN) * np.array([-1.5, 1.5]),
        ),
        ({"method": "limits", "highest": 2}, (-np.inf, 2)),
    ],
)
def test_clip_agrees_with_numpy(params, limits):
    ours = served(made("clip", {"x": TRAIN}, **params), {"x": holed(NEW)})["x"]
    np.testing.assert_allclose(ours.to_numpy(), np.clip(column(holed(NEW))[:, 0], *limits))


def test_clip_warns_when_it_flattens_a_column(tmp_path):
    step = step_in(tmp_path)
    made("clip", {"rare": [0] * 199 + [5]}, step)
    assert 'only one value in "rare"' in step.results.warnings[0].message


@pytest.mark.parametrize(
    ("method", "peer"), [("standard", StandardScaler), ("min_max", MinMaxScaler), ("robust", RobustScaler)]
)
def test_scale_agrees_with_scikit_learn(method, peer):
    ours = served(made("scale", {"x": holed(TRAIN)}, method=method), {"x": holed(NEW)})
    np.testing.assert_allclose(matrix(ours, "x"), peer().fit(column(holed(TRAIN))).transform(column(holed(NEW))))


@pytest.mark.parametrize(("method", "shape"), [("rank", stats.uniform), ("bell_curve", stats.norm)])
def test_scaling_by_rank_agrees_with_scipy(method, shape):
    result = made("scale", {"x": TRAIN}, method=method)
    expected = shape.ppf((stats.rankdata(TRAIN) - 0.5) / len(TRAIN))
    np.testing.assert_allclose(result.values("x"), expected, atol=1e-12)
    assert served(result, {"x": [1e9, None]})["x"].to_list() == [pytest.approx(expected.max()), None]


@pytest.mark.parametrize(("method", "strategy"), [("equal_counts", "quantile"), ("equal_widths", "uniform")])
def test_bin_agrees_with_scikit_learn(method, strategy):
    peer = KBinsDiscretizer(5, encode="ordinal", strategy=strategy, quantile_method="linear").fit(column(TRAIN))
    ours = served(made("bin", {"x": TRAIN}, method=method, bins=5, output="number"), {"x": NEW})
    np.testing.assert_array_equal(matrix(ours, "x"), peer.transform(column(NEW)))


def test_bins_are_named_for_their_ranges():
    result = made("bin", {"age": [3, 18, 64, 65, None]}, method="edges", edges="18，65", keep=True)
    assert result.values("age_bin").to_list() == ["(-∞, 18)", "[18, 65)", "[18, 65)", "[65, ∞)", None]
    close = made("bin", {"x": [1e9 + step for step in range(10)]}, bins=5)
    assert close.column("x").distinct == 5


def test_a_heap_of_zeros_is_parted_from_the_rest():
    assert made("bin", {"gain": [0] * 98 + [7, 9]}, output="number").values("gain").to_list()[-3:] == [0, 1, 1]


@pytest.mark.parametrize(("edges", "message"), [("1, x", '"x" is not a number'), ("3, 2", "2 follows 3")])
def test_bad_edges_are_named(edges, message):
    with pytest.raises(Fault, match=message):
        made("bin", {"x": [1, 2]}, method="edges", edges=edges)


@pytest.mark.parametrize("standardise", [True, False])
def test_pca_agrees_with_scikit_learn(standardise):
    random = np.random.default_rng(1)
    x = random.normal(size=(230, 5)) @ random.normal(size=(5, 5)) + 1000
    result = made("pca", dict(zip("abcde", x[:200].T, strict=True)), components=3, standardise=standardise)
    peer = make_pipeline(StandardScaler(with_std=standardise), PCA(3, svd_solver="full")).fit(x[:200])
    ours = served(result, dict(zip("abcde", x[200:].T, strict=True)))
    np.testing.assert_allclose(matrix(ours, ["pc_1", "pc_2", "pc_3"]), peer.transform(x[200:]), atol=1e-8)
    assert served(result, {"a": [None]})["pc_1"][0] == pytest.approx(0)


@pytest.mark.parametrize("narrow", [1500, 5])
def test_pca_condenses_sparse_columns(monkeypatch, narrow):
    monkeypatch.setattr(pca, "_NARROW", narrow)
    texts = [" ".join(map(str, row)) for row in np.random.default_rng(2).zipf(1.5, (80, 6)) % 30]
    terms = made("tfidf", rows({"t": texts}, t="text"), column="t", terms="words")
    result = made("pca", terms, columns=["t"], components=2)
    expected = PCA(2, svd_solver="full").fit_transform(dense(terms, "t").astype(float))
    np.testing.assert_allclose(matrix(served(result, {"t": texts}), ["pc_1", "pc_2"]), expected, atol=1e-5)


def test_components_beyond_the_rank_are_zero_and_not_noise():
    result = made("pca", {"a": TRAIN, "b": 3 * TRAIN + 1})
    assert (result.column("pc_1").distinct > 100, result.values("pc_2").abs().max()) == (True, 0)


def test_date_parts_agree_with_the_calendar():
    moments = [datetime(1968, 12, 25) + timedelta(days=101 * i, minutes=187 * i) for i in range(300)]
    readers = {
        "year": lambda m: m.year,
        "quarter": lambda m: (m.month + 2) // 3,
        "month": lambda m: m.month,
        "week": lambda m: m.isocalendar().week,
        "day": lambda m: m.day,
        "day_of_year": lambda m: m.timetuple().tm_yday,
        "weekday": datetime.isoweekday,
        "weekend": lambda m: m.weekday() > 4,
        "hour": lambda m: m.hour,
        "minute": lambda m: m.minute,
    }
    result = made("date_parts", {"at": [*moments, None]}, parts=list(readers), keep=False)
    assert result.frame.to_dict(as_series=False) == {
        f"at_{part}": [*map(read, moments), None] for part, read in readers.items()
    }


def test_cyclic_parts_lie_on_a_circle_and_a_date_has_no_hour():
    days = [date(2024, month, 1) for month in (3, 6, 12)]
    result = made("date_parts", {"d": [*days, None]}, parts=["month", "hour"], cyclic=True, keep=False)
    assert result.frame.to_dict(as_series=False) == {"d_month_sin": [1, 0, 0, None], "d_month_cos": [0, -1, 1, None]}


def test_a_new_column_never_replaces_another():
    with pytest.raises(Fault, match='second column called "d_year"'):
        made("date_parts", {"d": [date(2024, 1, 1)], "d_year": [7]})
