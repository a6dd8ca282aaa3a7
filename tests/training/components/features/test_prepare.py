from datetime import date, timedelta

import numpy as np
import pytest
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from modelyard_training.components._fitting import input_field
from modelyard_training.components.data.split import SplitParams, split
from modelyard_training.components.features.prepare import PrepareParams, prepare
from modelyard_training.graph.params import Fault
from tests.training.graph.harness import rows_of, step_in


@pytest.fixture
def step(tmp_path):
    return step_in(tmp_path)


def prepared(step, columns, **params):
    return prepare.run(step, PrepareParams(target="y", **params), rows_of(columns))


def test_features_agree_with_scikit_learn(step):
    x = np.random.default_rng(0).normal(50, 5, 40)
    days = [date(2024, 1, 1) + timedelta(3 * i) for i in range(40)]
    colours = ["red", "blue", "green", "red"] * 10
    features = prepared(step, {"x": x, "day": days, "colour": colours, "y": 2 * x})
    numbers = StandardScaler().fit_transform(np.column_stack([x, np.arange(40)]))
    one_hot = OneHotEncoder(sparse_output=False).fit_transform(np.array(colours)[:, None])
    np.testing.assert_allclose(features.encode(), np.hstack([numbers, one_hot]), atol=1e-5)
    np.testing.assert_allclose(features.scaled_y(), numbers[:, 0], atol=1e-5)
    assert [input_field(c, features.rows.values(c.name)).example for c in features.inputs[1:]] == ["2024-03-01", "red"]


def test_a_missing_number_becomes_the_median_and_is_flagged(step):
    features = prepared(step, {"x": [1, 2, 6, None], "y": list("abab")})
    assert features.encode()[3, 0] == features.encode()[1, 0]
    assert features.encode()[:, 1].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("outlier", [1e6, 1e300])
def test_an_outlier_does_not_flatten_the_other_values(step, outlier):
    features = prepared(step, {"x": [*map(float, range(99)), outlier], "y": list("ab") * 50})
    assert np.isfinite(features.encode()).all()
    assert features.encode()[98, 0] - features.encode()[0, 0] > 0.01


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["Yes", "No"], ["No", "Yes"]),
        (["TRUE", "FALSE"], ["FALSE", "TRUE"]),
        (["10", "9", "2"], ["2", "9", "10"]),
        (["1.0", "0.0", "2.0"], ["0.0", "1.0", "2.0"]),
        (["+1", "-1"], ["-1", "+1"]),
        (["01", "1", "b", "B"], ["01", "1", "B", "b"]),
        (["0.5", "1.5", "2.5"], None),
        ([str(i) for i in range(21)], None),
    ],
)
def test_the_task_follows_the_target_and_classes_are_spelt_as_in_the_file(step, labels, classes):
    features = prepared(step, {"x": range(5 * len(labels)), "y": labels * 5})
    assert features.classes == classes
    if classes:
        assert [classes[number] for number in features.y] == labels * 5


def test_what_is_left_out_is_logged(step):
    columns = {
        "x": [i / 2 for i in range(30)],
        "secret": [i % 2 for i in range(30)],
        "key": [f"K{i}" for i in range(30)],
        "note": [f"some words on {i}" for i in range(30)],
        "same": [1] * 30,
        "y": ["a", "b", None] * 10,
    }
    features = prepared(step, columns, exclude=["secret"])
    assert ([column.name for column in features.inputs], len(features.encode())) == (["x"], 20)
    for note in ("10 rows with no value", '"key", which identifies', '"note", which is free text', '"same"'):
        assert note in step.context.text


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [1, 2, 3, 4], "y": ["a", "b", None, None]}, "Too few rows"),
        ({"x": [1, 1, 1, 1, 2], "y": ["a", "b", "a", "b", None]}, "No column varies"),
        ({"x": [1, 2, 3, 4], "y": [0.5, 1.5, 2.5, 1e300]}, r"holds 1e\+300"),
    ],
)
def test_rows_that_cannot_be_learnt_from_are_refused(step, columns, message):
    with pytest.raises(Fault, match=message):
        prepared(step, columns)


def test_a_split_is_a_seeded_partition(step):
    table = rows_of({"x": range(50)})
    train, test = (part.frame["x"].to_list() for part in split.run(step, SplitParams(), table))
    assert (len(test), sorted(train + test)) == (10, list(range(50)))
    assert split.run(step, SplitParams(), table).test.frame["x"].to_list() == test
    assert split.run(step, SplitParams(seed=1), table).test.frame["x"].to_list() != test


def test_scaling_is_learnt_from_the_training_rows_only(step):
    train, _ = split.run(step, SplitParams(), rows_of({"x": np.arange(50) ** 1.5, "y": list("ab") * 25}))
    (encoder,) = prepare.run(step, PrepareParams(target="y"), train).preprocessing.encoders
    assert encoder.scaling.centre == pytest.approx(train.frame["x"].mean())
