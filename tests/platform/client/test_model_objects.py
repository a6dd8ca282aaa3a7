"""A model in memory becomes a file that the registry's own importer reads, and that predicts what the model does."""

import json
import subprocess
import sys

import lightgbm
import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import keel
from keel import nn
from modelyard import ModelyardError
from modelyard.bundle import Bundle
from modelyard.bundle.importing import ImportOptions, import_model
from modelyard.client import model_objects

X = np.random.default_rng(0).normal(size=(40, 3))


def imported(model, folder, example=None, **options):
    file = model_objects.save(model, folder, example, options.get("columns"))
    return import_model(file, ImportOptions(**options)).bundle


class ForBatches(nn.Module):
    """It would misread a single row, and insists on being told that it is not in training."""

    layers: nn.Sequential

    def __call__(self, x, *, key, training):
        return self.layers(x.reshape(len(x), -1), key=key, training=training)


def test_a_network_is_called_as_keel_predict_calls_it(tmp_path):
    model = ForBatches(nn.Sequential([nn.BatchNorm(3), nn.Dropout(0.5), nn.Dense(3, 2, key=keel.random.key(0))]))
    frame = pl.DataFrame(X, schema=["a", "b", "c"]).with_columns(a=14.23, note=pl.lit("unused"))
    columns = ["c", "a", "b"]
    row = model_objects.example_row(frame, columns)
    bundle = imported(model, tmp_path, frame, columns=columns, classes=["no", "yes"], example_row=row)
    wanted = nn.softmax(keel.predict(model, frame[columns].to_numpy().astype("float32")))
    np.testing.assert_allclose(bundle.predict(frame)["probability_yes"], wanted[:, 1], atol=1e-5)
    assert [field.name for field in bundle.manifest.inputs] == columns
    assert bundle.manifest.inputs[1].example == 14.23

    again = Bundle.load(model_objects.save(bundle, tmp_path, None, None))
    assert again.predict(frame).equals(bundle.predict(frame))


def test_a_function_of_several_inputs_keeps_their_shapes_and_takes_keels_dtypes(tmp_path):
    table = keel.numpy.arange(10.0)
    ids = np.arange(40) % 10
    bundle = imported(lambda inputs: {"y": inputs[0].sum(1) + table[inputs[1]]}, tmp_path, (X, ids))
    assert [(spec.dtype, spec.shape) for spec in bundle.manifest.tensors.inputs] == [
        ("float32", (-1, 3)),
        ("int32", (-1,)),
    ]
    np.testing.assert_allclose(bundle.infer({"input_0": X, "input_1": ids})["y"], X.sum(1) + ids, atol=1e-5)


def test_lightgbm_needs_no_example(tmp_path):
    trees = lightgbm.LGBMRegressor(n_estimators=3, min_child_samples=2, n_jobs=1, verbose=-1).fit(X, X[:, 0])
    bundle = imported(trees, tmp_path, columns=["a", "b", "c"])
    found = bundle.predict(pl.DataFrame(X, schema=["a", "b", "c"]))["prediction"]
    np.testing.assert_allclose(found, trees.booster_.predict(X), atol=1e-5)


@pytest.mark.parametrize(
    ("model", "example", "message"),
    [
        (lambda x: x, None, "does not say what it takes"),
        (lambda x: x, X[:0], "has no rows"),
        (lambda x: x, ["a", "b"], "rows of numbers"),
        (lambda x: x, pl.DataFrame({"a": [1], "city": ["Oslo"]}), "these columns are not: city"),
        (lambda x: x @ np.ones((4, 2)), X, r"for a batch of float32\[8, 3\]"),
        (lambda x: x.sum(), X, "an entry for each row"),
        (lambda x: x - x.mean(0), X, "depends on the other rows"),
        (LinearRegression(), X, "A LinearRegression cannot be registered from memory"),
        ("model.onnx", None, "`import_file` takes a path"),
    ],
)
def test_what_cannot_be_served_is_refused_with_the_cause(tmp_path, model, example, message):
    with pytest.raises(ModelyardError, match=message):
        model_objects.save(model, tmp_path, example, None)
    assert not list(tmp_path.iterdir())


def test_a_model_can_be_sent_from_an_environment_with_only_the_sdks_own_packages(tmp_path):
    (tmp_path / "predict.py").write_text("def load(folder): ...\ndef predict(model, inputs): ...\n")
    (tmp_path / "model.pt").write_bytes(b"weights")
    script = """import sys, httpx, modelyard
sys.modules.update(dict.fromkeys(["polars", "numpy", "PIL", "keel"]))
def site(request):
    if request.url.path.endswith("/model-import"):
        print(request.content.decode())
    project = {"id": "x", "name": "p", "personal": True, "created_at": 0}
    return httpx.Response(200, json=project | {"chunks": [], "chunk_size": 2**20})
client = modelyard.Client("http://127.0.0.1:1", "token")
client.api._http = httpx.Client(base_url=client.api.url, transport=httpx.MockTransport(site))
client.models.begin_import("model.pt", predict="predict.py", classes=(0, 1))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["options"] == {"classes": ["0", "1"], "entry": "predict.py"}
