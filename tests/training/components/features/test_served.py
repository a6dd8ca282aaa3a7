"""Each step between a split and a model: what it learns from, and what its bundle asks for and answers."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

from modelyard.bundle import Bundle
from modelyard.tables import read_inputs
from modelyard_training.components.judging import cross_validate
from modelyard_training.graph.builder import Builder
from tests.training.components.features.making import made
from tests.training.components.learners.learning import call
from tests.training.graph.harness import chain, rows_of, run_graph, table_of

ROWS, TRAINING = 120, 90
STEPS = {
    "fill": {"method": "mean", "flag": True, "exclude": ["y"]},
    "clip": {"columns": ["a"], "tail": 0.1},
    "scale": {"columns": ["a"], "method": "rank"},
    "bin": {"columns": ["a"], "bins": 3},
    "pca": {"columns": ["a", "b"], "components": 1},
    "one_hot": {"columns": ["town"], "max_categories": 2},
    "target_encode": {"columns": ["town"], "target": "y"},
    "tfidf": {"column": "note", "terms": "words", "longest_words": 1},
    "select_features": {"target": "y", "keep": 2, "exclude": ["day"]},
    "balance": {"target": "town"},
    "hash": {"columns": ["town"], "buckets": 3},
    "cross": {"columns": ["town", "open"]},
    "date_parts": {"parts": ["hour"], "cyclic": True},
}


def shop(seed=0):
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(seed, 1 + seed, (3, ROWS)).round(3)
    town = random.choice(["Oslo", "北京", "Lima", f"Town {seed}"], ROWS)
    words = ["good", "poor", "late", "好", "坏", "ok" * (seed + 1)]
    return pl.DataFrame(
        {
            "day": [datetime(2024, 1, 1) + timedelta(hours=7 * row) for row in range(ROWS)],
            "a": pl.Series(a).set(pl.Series(random.random(ROWS) < 0.1), None),
            "b": b,
            "town": town,
            "open": random.random(ROWS) < 0.5,
            "note": [" ".join(random.choice(words, 12)) for _ in range(ROWS)],
            "y": (a + b + noise + (town == "Oslo")).round(3),
        }
    )


def with_other_test_rows():
    return pl.concat([shop()[:TRAINING], shop(3)[TRAINING:]])


@pytest.mark.parametrize("component", STEPS)
def test_a_bundle_answers_raw_rows_as_scikit_learn_does_on_the_steps_output(tmp_path, component):
    rows = made(component, rows_of(shop()), **STEPS[component])
    features = call("prepare", tmp_path, rows, target="y")
    bundle = Bundle.load(call("linear", tmp_path, features, l2=0).path)
    bundle.verify()
    assert {field.name for field in bundle.manifest.inputs} <= set(shop().columns) - {"y"}

    x = features.encode().astype(float)
    peer = LinearRegression(tol=1e-5).fit(x, features.y)
    if component == "target_encode":
        # Training rows were encoded out of fold, and a request is encoded from all of them.
        (learnt,) = (step.transform for step in rows.steps)
        means = dict(zip(learnt.categories, np.ravel(learnt.means), strict=True))
        columns = rows.frame.with_columns(town=rows.raw()["town"].replace_strict(means))
        x = replace(features, rows=rows_of(columns)).encode()
    request = read_inputs(rows.raw().drop("y").write_csv().encode(), bundle.manifest.inputs)
    assert bundle.predict(request)["prediction"].to_numpy() == pytest.approx(peer.predict(x), abs=0.01)


@pytest.mark.slow
def test_tokens_reach_a_served_network_as_they_reached_training(tmp_path):
    p = Builder()
    features = p.prepare(p.tokens(p.dataset(dataset="data"), column="note", length=5), target="y")
    architecture = chain(("tokens_input", {"column": "note"}), ("embedding", {}), ("flatten", {}))
    architecture["layers"][0]["inputs"] = []
    p.train(p.network(features, architecture=architecture), epochs=1)
    run_graph(p, tmp_path, data=table_of(shop().select("note", "y")))
    bundle = Bundle.load(tmp_path / "train.bundle.zip")
    bundle.verify()
    notes = ["good 好 late", "GOOD好 late", "good 坏 late", "good 好 new", "good 好 unheard"]
    first, respelt, changed, unknown, also_unknown = bundle.predict(pl.DataFrame({"note": notes}))["prediction"]
    assert first == pytest.approx(respelt) and unknown == pytest.approx(also_unknown)
    assert first != pytest.approx(changed) and first != pytest.approx(unknown)


def learnt_by(path):
    (predictor,) = Bundle.load(path).predictors
    return predictor.recipe, predictor.preprocessing


@pytest.mark.slow
def test_nothing_is_learnt_from_the_test_rows_of_a_split_or_of_a_fold(tmp_path, monkeypatch):
    """The last rows are the test rows of the split and of the last fold. Changing them must change neither model."""
    p = Builder()
    data = p.dataset(dataset="data")
    train, _ = p.split(data, method="time", column="day", test_fraction=0.25)
    order = ["fill", "clip", "scale", "pca", "bin", "target_encode", "tfidf", "one_hot", "select_features"]
    changes = {"pca": {"keep": True}, "one_hot": {"columns": ["a"]}, "select_features": {"keep": 4}}
    for name, rows in (("after_split", train), ("in_folds", data)):
        for component in order:
            rows = p.add(component, rows, **STEPS[component] | changes.get(component, {}))
        model = p.linear(p.prepare(rows, target="y"), id=name)
    p.cross_validate(model, data, folds=3, method="time", column="day")

    folds, trial_of = [], cross_validate.trial_of

    def spy(step, model, *others, **named):
        folds.append(learnt_by(model.path))
        return trial_of(step, model, *others, **named)

    monkeypatch.setattr(cross_validate, "trial_of", spy)
    found = []
    for number, frame in enumerate([shop(), with_other_test_rows()]):
        (folder := tmp_path / str(number)).mkdir()
        run_graph(p, folder, data=table_of(frame))
        found.append([learnt_by(folder / f"{name}.bundle.zip") for name in ("after_split", "in_folds")])
    (split, whole), (other_split, other_whole) = found
    assert split == other_split and len(folds) == 6 and folds[:3] == folds[3:]
    assert whole != other_whole and folds[0] != folds[1] != folds[2]
