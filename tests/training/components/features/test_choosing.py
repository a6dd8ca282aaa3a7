"""Selecting columns, and balancing rows."""

from collections import Counter

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.metrics import mutual_info_score

from modelyard_training.graph.params import Fault
from tests.training.components.features.making import made

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(1500, 8))
SIGNAL = X @ [0, 0.3, 1, 0, 0.6, 0.1, 0, 2] + RANDOM.normal(size=1500)
COLUMNS = dict(zip("abcdefgh", X.T, strict=True))


def kept(table, **params):
    return made("select_features", table, target="y", **params).frame.columns[:-1]


@pytest.mark.parametrize(("y", "score"), [(SIGNAL, f_regression), (np.digitize(SIGNAL, [-1, 1]), f_classif)])
@pytest.mark.parametrize("keep", [2, 4, 6])
def test_the_f_test_agrees_with_scikit_learn(y, score, keep):
    expected = SelectKBest(score, k=keep).fit(X, y).get_feature_names_out(list(COLUMNS))
    assert kept(COLUMNS | {"y": y}, method="f_test", keep=keep) == list(expected)


@pytest.mark.parametrize("keep", [1, 3, 5])
def test_mutual_information_agrees_with_scikit_learn(keep):
    columns, y = {name: np.digitize(x, [-1, 0, 1]) for name, x in COLUMNS.items()}, SIGNAL > 0
    best = sorted(columns, key=lambda name: -mutual_info_score(columns[name], y))[:keep]
    assert kept(columns | {"y": y}, keep=keep) == sorted(best)


def test_mutual_information_sees_a_curve_and_is_not_fooled_by_many_categories():
    noise = [f"n{number}" for number in RANDOM.integers(0, 250, 1500)]
    y = X[:, 0] ** 2 + 2 * RANDOM.normal(size=1500)
    assert kept({"noise": noise, "curved": X[:, 0], "other": X[:, 1], "y": y}, keep=1) == ["curved"]


def test_least_redundant_passes_over_a_copy_and_a_constant():
    table = {"h": X[:, 7], "copy": 2 * X[:, 7], "c": X[:, 2], "same": np.ones(1500), "y": SIGNAL}
    assert (kept(table, keep=2), kept(table, keep=2, method="least_redundant")) == (["h", "copy"], ["h", "c"])
    assert kept(table, keep=1, exclude=["same"]) == ["h", "same"]


LABELS = ["a"] * 60 + ["b"] * 25 + ["c"] * 7 + [None] * 3


@pytest.mark.parametrize(
    ("method", "ratio", "sizes"),
    [
        ("oversample", 1, (60, 60, 60)),
        ("oversample", 0.25, (60, 25, 15)),
        ("undersample", 1, (7, 7, 7)),
        ("undersample", 0.25, (28, 25, 7)),
    ],
)
def test_balancing_gives_the_sizes_worked_out_by_hand(method, ratio, sizes):
    result = made("balance", {"row": range(95), "y": LABELS}, target="y", method=method, ratio=ratio)
    assert Counter(result.values("y")) == dict(zip("abc", sizes, strict=True)) | {None: 3}
    assert [LABELS[row] for row in result.values("row")] == result.values("y").to_list()
    times = np.bincount(result.values("row"), minlength=95)
    assert all(np.ptp(times[part]) <= 1 for part in (slice(60), slice(60, 85), slice(85, 92)))


def test_balancing_follows_its_seed():
    table = {"row": range(95), "y": LABELS}
    picks = [
        made("balance", table, target="y", method="undersample", seed=s).values("row").to_list() for s in (1, 1, 2)
    ]
    assert picks[0] == picks[1] != picks[2]


def test_quantities_cannot_be_balanced():
    with pytest.raises(Fault, match="which are not classes"):
        made("balance", {"y": SIGNAL[:50]}, target="y")
