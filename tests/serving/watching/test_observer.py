import base64
import io
import weakref
from datetime import date
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from PIL import Image

from modelyard.tables import Field
from modelyard_serving.replica.stats import MAX_SAMPLED_ROWS, Observer, ReplicaStats


def observer(classes=None, **types):
    inputs = [Field(name=name, type=type) for name, type in types.items()]
    return Observer(SimpleNamespace(manifest=SimpleNamespace(inputs=inputs, classes=classes, code=None), profile=None))


def taken(watcher):
    stats = ReplicaStats.model_validate_json(watcher.take().model_dump_json())
    return stats, {(one.trait.key, one.trait.measure): one.values for one in stats.sample}


@pytest.mark.parametrize("form", [pl.DataFrame, dict])
def test_each_type_of_column_is_reduced_to_a_number_or_a_label(form):
    Image.new("L", (40, 30), 51).save(png := io.BytesIO(), "PNG")
    watcher = observer(["a", "b"], n="number", c="category", b="boolean", t="text", d="date", i="image")
    frame = form(
        {
            "n": [1.5, None],
            "c": ["x\0" + "y" * 500, None],
            "b": [True, None],
            "t": ["héllo", None],
            "d": [date(1970, 1, 2), None],
            "i": [base64.b64encode(png.getvalue()).decode(), None],
        }
    )
    outputs = {"prediction": np.array(["b", "a"], object), "probabilities": np.array([[0.25, 0.75], [1, 0]])}
    watcher.observe(frame, outputs, 2)
    assert taken(watcher)[1] == {
        ("output:prediction", "category"): ["b", "a"],
        ("output:confidence", "confidence"): [0.75, 1],
        ("input:n", "number"): [1.5, None],
        ("input:c", "category"): ["x\ufffd" + "y" * 98, None],
        ("input:b", "category"): ["true", None],
        ("input:t", "length"): [5, None],
        ("input:d", "time"): [86400, None],
        ("input:i", "brightness"): [0.2, None],
    }


def test_a_narrow_tensor_is_watched_by_element_and_a_wide_one_by_its_mean():
    watcher = observer()
    for value in (1, np.inf):
        inputs = {"x": np.array([[value, 7]]), "image": np.full((1, 9, 9), value), "s": np.array([b"abc"], object)}
        watcher.observe(inputs, {"y": np.array(2 * value)}, 1)
    assert taken(watcher)[1] == {
        ("output:y", "number"): [2, None],
        ("input:x[0]", "number"): [1, None],
        ("input:x[1]", "number"): [7, 7],
        ("input:image", "mean"): [1, None],
        ("input:s", "length"): [3, 3],
    }


def test_every_row_is_as_likely_to_be_sampled_whatever_its_batch_and_stays_with_its_prediction():
    watcher, first = observer(x="number"), 0
    watcher._random.seed(0)
    for rows in [1] * 2000 + [3] * 1000 + [5000]:
        x = np.arange(first, first := first + rows, dtype=float)
        watcher.observe(pl.DataFrame({"x": x}), {"prediction": -x}, rows)
    stats, sample = taken(watcher)
    assert (stats.rows, stats.batches) == (10_000, {0: 2000, 2: 1000, 13: 1})
    x = np.array(sample["input:x", "number"])
    assert len(set(x)) == MAX_SAMPLED_ROWS
    assert sample["output:prediction", "number"] == (-x).tolist()
    np.testing.assert_allclose(np.histogram(x, [0, 2000, 5000, 10_000])[0] / len(x), [0.2, 0.3, 0.5], atol=0.06)
    assert watcher.take() == ReplicaStats()


def test_large_batches_are_not_kept_for_the_sake_of_their_rows():
    watcher, alive = observer(), []
    for number in range(40):
        image = np.full((1, 2**20), number, np.float32)
        alive.append(weakref.ref(image))
        watcher.observe({"image": image}, {}, 1)
    assert sum(reference() is not None for reference in alive) <= 3
    assert sorted(taken(watcher)[1]["input:image", "mean"]) == list(range(40))
