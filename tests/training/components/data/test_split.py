from collections import Counter
from datetime import date, timedelta

import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit, train_test_split

from modelyard_training.graph.params import Fault
from tests.training.components.data.steps import do
from tests.training.graph.harness import rows_of


def parts(columns, **params):
    size = len(next(iter(columns.values())))
    done = do("split", rows_of({"n": list(range(size)), **columns}), **params)
    train, test = (part.frame["n"].to_list() for part in done.out)
    assert sorted(train + test) == list(range(size)) and train and test
    return train, test, done.warnings


def test_a_random_split_holds_back_the_rows_that_the_first_release_did():
    _, test, _ = parts({"x": [1] * 50}, seed=7)
    assert test == np.flatnonzero(np.random.default_rng(7).permutation(50) < 10).tolist()


@pytest.mark.parametrize("fraction", [0.1, 0.25, 0.6])
def test_a_stratified_split_gives_each_class_the_share_that_scikit_learn_does(fraction):
    labels = np.random.default_rng(0).permutation(["a"] * 131 + ["b"] * 52 + ["c"] * 17).tolist()
    _, test, _ = parts({"^y$": labels}, method="stratified", column="^y$", test_fraction=fraction)
    _, expected = train_test_split(labels, test_size=fraction, stratify=labels, random_state=0)
    assert Counter(labels[row] for row in test) == Counter(expected)
    assert test != parts({"y": labels}, method="stratified", column="y", test_fraction=fraction, seed=1)[1]


def test_a_number_is_stratified_by_its_deciles():
    values = np.random.default_rng(0).lognormal(size=200)
    _, test, _ = parts({"y": values}, method="stratified", column="y")
    assert np.histogram(values[test], np.quantile(values, np.linspace(0, 1, 11)))[0].tolist() == [4] * 10


def test_a_class_of_one_row_is_learnt_from_and_reported():
    train, _, warnings = parts({"y": ["rare"] + ["a", "b"] * 5}, method="stratified", column="y", test_fraction=0.7)
    assert 0 in train
    assert 'too few rows of "rare"' in warnings


@pytest.mark.parametrize("seed", range(4))
def test_no_group_lies_on_both_sides(seed):
    groups = np.random.default_rng(seed).integers(0, 40, 400).tolist()
    train, test, warnings = parts({"g": groups}, method="group", column="g", seed=seed)
    assert not {groups[row] for row in train} & {groups[row] for row in test}
    assert abs(len(test) - 80) <= 8 and not warnings


def test_groups_too_large_for_the_fraction_are_reported():
    _, test, warnings = parts({"g": ["a"] * 60 + ["b"] * 40}, method="group", column="g", test_fraction=0.1)
    assert len(test) == 40
    assert "has 40% of the rows and not 10%" in warnings


def test_a_split_by_time_tests_on_the_last_fold_of_scikit_learns():
    order = np.random.default_rng(0).permutation(100)
    _, test, _ = parts({"t": [date(2024, 1, 1) + timedelta(int(day)) for day in order]}, method="time", column="t")
    *_, (_, expected) = TimeSeriesSplit(4).split(order)
    assert sorted(order[test]) == expected.tolist()


def test_one_moment_is_never_cut_in_two_and_rows_without_one_are_not_tested_on():
    _, test, warnings = parts({"t": [None, 1, 1, 1, 2, 2, 2, 3, 3, 3]}, method="time", column="t")
    assert test == [7, 8, 9]
    assert "missing in 1 row" in warnings


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"method": "group"}, "Pick the column that holds the groups"),
        ({"method": "group", "column": "same"}, "so they are one group"),
        ({"method": "time", "column": "same"}, "fewer than two different values"),
        ({"method": "time", "column": "word"}, '"word" has the type category'),
    ],
)
def test_a_split_that_cannot_be_made_says_why(params, said):
    with pytest.raises(Fault, match=said):
        parts({"same": [1] * 6, "word": list("ababab")}, **params)
