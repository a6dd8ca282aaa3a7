"""Imported models on tables and on images, against NumPy."""

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy.special import softmax

from modelyard.bundle import Manifest, columnar, matching
from modelyard.bundle.importing import ImportOptions, import_model
from modelyard.tables import Column, TableError
from tests.support import foreign_models, uploads
from tests.support.batches import work
from tests.support.images import encoded, zipped

SIZES = (3, 4, 2)
X = np.random.default_rng(0).normal(size=(20, 3)).round(3)
TABLE = pl.DataFrame(X, ["p", "q", "r"]).with_columns(note=pl.lit("a note")).write_csv().encode()


def imported(folder, model=None, **options):
    if model:
        (folder / "model.onnx").write_bytes(model.SerializeToString())
    bundle = import_model(folder / "model.onnx", ImportOptions(**options)).bundle
    bundle.save(folder / "bundle.zip")
    return bundle


def columns(**types):
    return [Column(name=name, type=type, missing=0, distinct=1) for name, type in types.items()]


def taking(**shapes):
    inputs = [{"name": name, "dtype": "float32", "shape": shape} for name, shape in shapes.items()]
    tensors = {"inputs": inputs, "outputs": inputs, "batchable": False}
    return Manifest(runtime="onnx", task="tensors", target="", inputs=[], tensors=tensors)


@pytest.mark.parametrize("rows", ["rows", 1])
def test_a_network_reads_the_columns_of_numbers(owner, node, add_model, upload, begin, result_of, tmp_path, rows):
    foreign_models.onnx_network(tmp_path / "model.onnx", SIZES, rows=rows)
    imported(tmp_path, classes=["no", "yes"])
    batch = work(owner, begin(add_model(tmp_path / "bundle.zip"), upload(TABLE), keep=["note"]), node)
    _, found = result_of(batch)
    logits = foreign_models.network_logits(X, SIZES)
    assert batch["inputs"] == {"input": ["p", "q", "r"]}
    assert list(found[0]) == ["note", "prediction", "probability_no", "probability_yes", "output_0", "output_1"]
    assert [row["prediction"] for row in found] == [("no", "yes")[best] for best in logits.argmax(1)]
    numbers = [list(row.values())[2:] for row in found]
    np.testing.assert_allclose(numbers, np.hstack([softmax(logits, axis=1), logits]), atol=1e-5)


def test_a_missing_value_reaches_a_network_as_nan_with_a_warning(
    owner, node, add_model, upload, begin, result_of, tmp_path
):
    tensor = ("float32", ["rows", 2])
    imported(tmp_path, foreign_models.onnx_model([("Neg", ["x"], ["y"])], {"x": tensor}, {"y": tensor}))
    queued = begin(add_model(tmp_path / "bundle.zip"), upload(b"^a$,*\n1,2\n3,\n"), inputs={"x": ["*", "^a$"]})
    version, found = result_of(work(owner, queued, node))
    assert found == [{"^a$": 1, "*": 2, "y_0": -2, "y_1": -1}, {"^a$": 3, "*": None, "y_0": None, "y_1": -3}]
    assert version["warnings"] == ["In 1 row, the model was given NaN or empty text for a missing value."]


def test_scores_that_are_not_numbers_give_no_label(tmp_path):
    tensor = ("float32", ["rows", 2])
    model = foreign_models.onnx_model([("Neg", ["x"], ["y"])], {"x": tensor}, {"y": tensor})
    bundle = imported(tmp_path, model, classes=["no", "yes"])
    found = columnar.predict(bundle, pl.DataFrame({"a": [5, None], "b": [1, 1]}), {"x": ["a", "b"]})
    assert found["prediction"].to_list() == ["yes", None]


def test_a_row_that_the_runtime_refuses_is_found(owner, node, add_model, upload, begin, tmp_path):
    weights = {"table": np.arange(50, dtype="float32")}
    nodes, inputs = [("Gather", ["table", "n"], ["y"])], {"n": ("int64", ["rows"])}
    imported(tmp_path, foreign_models.onnx_model(nodes, inputs, {"y": ("float32", ["rows"])}, weights))
    batch = work(owner, begin(add_model(tmp_path / "bundle.zip"), upload(b"n\n1\n2\n3\n4\n5\n99\n7\n")), node)
    assert (batch["state"], batch["reason"][:7], "99" in batch["reason"]) == ("failed", "Row 6: ", True)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2.5], 'Row 2: column "n" needs a whole number from -128 to 127 but has 2.5.'),
        ([300, 1], 'Row 1: column "n" needs a whole number from -128 to 127 but has 300.'),
        ([1, None], 'Row 2: column "n" needs a whole number from -128 to 127 but has no value.'),
        (["1", "x"], 'Row 2: column "n" needs a number but has "x".'),
    ],
)
def test_a_value_that_a_tensor_cannot_hold_is_named(tmp_path, values, message):
    tensor = ("int8", ["rows"])
    bundle = imported(tmp_path, foreign_models.onnx_model([("Neg", ["n"], ["y"])], {"n": tensor}, {"y": tensor}))
    assert columnar.predict(bundle, pl.DataFrame({"n": ["3", "3.0"]}), {"n": ["n"]})["y"].to_list() == [-3, -3]
    with pytest.raises(TableError) as caught:
        columnar.predict(bundle, pl.DataFrame({"n": values}, strict=False), {"n": ["n"]})
    assert str(caught.value) == message


def test_tensors_find_their_columns_by_name_or_by_number():
    table = columns(Age="integer", x2="number", x1="number", v_0="number", v_1="number", v_2="number", y="number")
    matched = matching.match(taking(age=[-1, 1], x=[-1, 2], v=[-1, -1]), table)
    assert matched == {"age": ["Age"], "x": ["x1", "x2"], "v": ["v_0", "v_1", "v_2"]}


@pytest.mark.parametrize(
    ("shape", "chosen", "message"),
    [
        ([-1, 3], {}, "takes 3 columns, and the table has 2 of numbers. Choose its columns."),
        ([-1, -1], {}, "Choose its columns."),
        ([-1, 2, 2], {"x": ["a", "b"]}, "takes 4 columns, and not 2."),
        ([5, 2], {}, "has no axis for rows"),
        ([-1, -1, -1], {"x": ["a"]}, "several free axes"),
    ],
)
def test_a_tensor_that_the_columns_cannot_feed_is_named(shape, chosen, message):
    with pytest.raises(TableError, match='The input "x" of shape') as caught:
        matching.match(taking(x=shape), columns(a="number", b="integer", c="text"), chosen)
    assert message in str(caught.value)


def test_images_are_predicted_with_their_paths_and_labels(
    owner, project, node, add_model, begin, refusal, result_of, tmp_path
):
    colours = {"red/1.png": (200, 9, 9), "green/2.png": (9, 200, 9), "red/looks blue.png": (9, 9, 200)}
    files = {name: encoded(Image.new("RGB", (9, 7), colour)) for name, colour in colours.items()}
    dataset = {"id": uploads.import_file(owner, project, node, zipped(files), "colours.zip")["dataset_id"]}
    imported(tmp_path, foreign_models.strongest_colour())
    status, detail = refusal(add_model(tmp_path / "bundle.zip", "raw"), dataset)
    assert (status, detail.endswith("Import the model with image preprocessing.")) == (422, True)

    imported(tmp_path, classes=["red", "green", "blue"], image={})
    _, found = result_of(work(owner, begin(add_model(tmp_path / "bundle.zip"), dataset), node))
    assert {row["path"]: (row["label"], row["prediction"]) for row in found} == {
        "red/1.png": ("red", "red"),
        "green/2.png": ("green", "green"),
        "red/looks blue.png": ("red", "blue"),
    }
