import numpy as np
import polars as pl
import pytest
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from modelyard_training.graph.params import Fault
from tests.training.components.features.making import dense, made, matrix, rows, served

RANDOM = np.random.default_rng(0)
CITY = [f"c{number}" for number in RANDOM.zipf(1.6, 400) % 12]
EFFECT = np.array([int(city[1:]) for city in CITY]) + RANDOM.normal(0, 3, 400)
NEW = ["c1", "c7", "never seen", "c3"]
TARGETS = {
    "continuous": EFFECT,
    "binary": np.where(EFFECT > 4, "yes", "no"),
    "multiclass": np.array(["a", "b", "c"])[np.digitize(EFFECT, [2, 6])],
}


def column(values):
    return np.array(values, object)[:, None]


@pytest.mark.parametrize(
    ("params", "peer"),
    [
        ({}, {}),
        ({"max_categories": 3}, {"max_categories": 4}),
        ({"min_rows": 20}, {"min_frequency": 20}),
    ],
)
def test_one_hot_agrees_with_scikit_learn(params, peer):
    result = made("one_hot", {"city": CITY}, **params)
    encoder = OneHotEncoder(sparse_output=False, handle_unknown="infrequent_if_exist", **peer).fit(column(CITY))
    np.testing.assert_array_equal(dense(result, "city"), encoder.transform(column(CITY)))
    ours = dense(result, "city", served(result, {"city": NEW})["city"])
    np.testing.assert_array_equal(ours, encoder.transform(column(NEW)))


def test_whole_numbers_are_categories_in_order_and_missing_is_one():
    result = made("one_hot", {"n": [10, 9, None]}, columns=["n"])
    assert dense(result, "n").tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]]


def encoded(result, values=None):
    values = result.values("city") if values is None else values
    return dense(result, "city", values) if result.blocks else matrix({"city": values}, ["city"])


@pytest.mark.parametrize("smoothing", [None, 0, 7])
@pytest.mark.parametrize("kind", TARGETS)
def test_target_encoding_agrees_with_scikit_learn_out_of_fold_and_on_new_rows(kind, smoothing):
    y = TARGETS[kind]
    result = made("target_encode", {"city": CITY, "y": y}, target="y", smoothing=smoothing, seed=3)

    def peer(teaching, asked):
        encoder = TargetEncoder(target_type=kind, smooth="auto" if smoothing is None else smoothing)
        return encoder.fit(column(CITY)[teaching], y[teaching]).transform(asked)

    new = encoded(result, served(result, {"city": NEW})["city"])
    np.testing.assert_allclose(new, peer(slice(None), column(NEW)), atol=1e-6)
    held = np.random.default_rng(3).permutation(400) % 5 == 2
    np.testing.assert_allclose(encoded(result)[held], peer(~held, column(CITY)[held]), atol=1e-6)


def test_a_row_is_never_encoded_from_its_own_label():
    changed = EFFECT.copy()
    changed[17] = 1e6
    before, after = (encoded(made("target_encode", {"city": CITY, "y": y}, target="y")) for y in (EFFECT, changed))
    assert before[17] == after[17]
    assert (before != after).mean() > 0.5


def test_rows_with_no_label_teach_nothing_and_are_encoded_as_new_ones():
    table = {"city": ["a", "a", "b", "b", "a", "z"], "y": [1.0, 3.0, 10.5, 11.5, None, None]}
    assert encoded(made("target_encode", table, target="y", smoothing=0))[4:, 0].tolist() == [2, 6.5]


def test_a_class_that_the_training_rows_lack_keeps_the_width():
    table = rows({"city": list("aabbab"), "y": list("xyxyxz")})
    result = made("target_encode", table.take(np.arange(5)), target="y", smoothing=0)
    assert encoded(result, served(result, {"city": ["b"]})["city"]).tolist() == [[0.5, 0.5, 0]]


def test_the_target_cannot_encode_itself():
    with pytest.raises(Fault, match="cannot be encoded by itself"):
        made("target_encode", {"y": list("abab")}, columns=["y"], target="y")


def test_buckets_are_those_that_b2sum_gives():
    # From `printf VALUE | b2sum -l 64`. A bundle that was stored long ago depends on them.
    digests = {"red": "0de917af2f0a48a3", "北京": "94b75e301ebde866", "42": "57b43cf02666687a"}
    expected = [int.from_bytes(bytes.fromhex(digest), "little") % 1000 for digest in digests.values()]
    result = made("hash", {"v": [*digests, None]}, columns=["v"], buckets=1000)
    assert [np.flatnonzero(row).tolist() for row in dense(result, "v")] == [*([b] for b in expected), []]
    numbers = made("hash", {"v": [42, None]}, columns=["v"], buckets=1000, output="category")
    assert numbers.values("v").to_list() == [str(expected[2]), None]


def test_a_cross_has_one_category_for_each_combination():
    tricky = np.array(["a", "a × b", "b", "b × a", "∅", None, "\\", "\\∅"], object)
    table = {"p": RANDOM.choice(tricky, 600).tolist(), "q": RANDOM.choice(tricky, 600).tolist()}
    result = made("cross", table, columns=["p", "q"])
    assert result.column("p_x_q").distinct == result.frame.n_unique() == pl.DataFrame(table).n_unique()
    named = made("cross", {"city": ["Oslo"], "hour": [7]}, columns=["city", "hour"], name="slot")
    assert served(named, {"city": ["Rome"], "hour": [9]})["slot"].to_list() == ["Rome × 9"]
