import base64
import io
import json
import zipfile

import numpy as np
import onnx
import polars as pl
import pytest
from PIL import Image
from scipy.special import expit, softmax

import keel
import keel.export
from modelyard.bundle import Bundle, BundleError, archive
from modelyard.bundle.importing import import_model, parse_options
from modelyard.bundle.signature import TensorError, signature_of
from modelyard.tables import TableError
from tests.support.foreign_models import keel_network, network_logits, onnx_model, onnx_network

SMALL = (4, 8, 3)
X = np.random.default_rng(1).normal(size=(5, 4)).astype(np.float32)
ROWS = {"x": ("float32", ["n", 4])}


@pytest.fixture
def imported(tmp_path):
    """Through a saved bundle, as a replica gets it."""

    def run(model, **options):
        if isinstance(model, onnx.ModelProto):
            (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
            model = tmp_path / "m.onnx"
        result = import_model(model, parse_options(options))
        result.bundle.save(tmp_path / "bundle.zip")
        run.warnings = " ".join(result.warnings)
        bundle = Bundle.load(tmp_path / "bundle.zip")
        bundle.verify()
        return bundle

    return run


@pytest.fixture
def network(tmp_path):
    return onnx_network(tmp_path / "network.onnx", SMALL)


def shapes(specs):
    return {spec.name: (spec.dtype, list(spec.shape)) for spec in specs}


@pytest.mark.parametrize("write", [onnx_network, keel_network])
def test_a_network_gives_its_own_tensors_and_with_names_its_classes(imported, tmp_path, write):
    bundle = imported(write(tmp_path / "network", SMALL), classes=["a", "b", "c"])
    signature, logits = signature_of(bundle.manifest), network_logits(X, SMALL)
    assert signature.batchable
    assert shapes(signature.inputs) == {"input": ("float32", [-1, 4])}
    assert shapes(signature.outputs) == {
        "output": ("float32", [-1, 3]),
        "prediction": ("bytes", [-1]),
        "probabilities": ("float64", [-1, 3]),
    }
    outputs = bundle.infer({"input": X})
    assert list(outputs) == ["output", "prediction", "probabilities"]
    np.testing.assert_allclose(outputs["output"], logits, atol=1e-5)
    np.testing.assert_allclose(outputs["probabilities"], softmax(logits, axis=1), atol=1e-5)
    assert outputs["prediction"].tolist() == ["abc"[index] for index in logits.argmax(1)]
    assert bundle.infer({"input": [X[0], [np.inf, -np.inf] * 2]})["prediction"].tolist() == [
        outputs["prediction"][0],
        "",
    ]
    assert bundle.infer({"input": X[:0]})["probabilities"].shape == (0, 3)
    assert bundle.predict(pl.DataFrame(X))["prediction"].to_list() == outputs["prediction"].tolist()


def test_a_keel_export_with_several_tensors_takes_more_rows_than_a_batch(imported, tmp_path):
    specs = keel.ShapeDtypeStruct((), "int32"), keel.ShapeDtypeStruct((2,), "float32")
    keel.export.export(lambda n, x: {"sum": x + n, "odd": n % 2 == 1}, *specs).save(tmp_path / "m.keel")
    bundle, n = imported(tmp_path / "m.keel"), np.arange(513)
    outputs = bundle.infer({"input_1": np.ones((513, 2)), "input_0": n})
    np.testing.assert_array_equal(outputs["sum"], np.column_stack([n + 1, n + 1]))
    np.testing.assert_array_equal(outputs["odd"], n % 2 == 1)
    with pytest.raises(TensorError, match="same number of rows"):
        bundle.infer({"input_0": [1], "input_1": np.ones((2, 2))})
    with pytest.raises(TensorError, match=r"Row 2: .*\"input_0\".* cannot hold 2\.5"):
        bundle.infer({"input_0": [1, 2.5], "input_1": np.ones((2, 2))})


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, r'"input" \(float32 \[-1, 4\]\) is missing'),
        ({"input": X, "other": X}, 'no input "other"'),
        ({"input": X[:, :3]}, r"cannot have the shape \[5, 3\]"),
        ({"input": X[0]}, r"cannot have the shape \[4\]"),
        ({"input": [["a", "b", "c", "d"]]}, "must hold numbers"),
        ({"input": [[1, 2, 3, 4], [1]]}, "rows of equal length"),
        (pl.DataFrame(X[:, :3]), "takes 4 values a row.*has 3 columns"),
    ],
)
def test_bad_tensors_are_named(imported, network, inputs, message):
    with pytest.raises(TensorError, match=message):
        imported(network).infer(inputs)


def test_text_and_integers_pass_and_an_index_out_of_range_is_the_callers_fault(imported):
    nodes = [("Identity", ["text"], ["echo"]), ("Gather", ["table", "id"], ["found"])]
    inputs, outputs = {"text": ("O", ["n"]), "id": ("int64", ["n"])}, {"echo": ("O", ["n"]), "found": ("int64", None)}
    bundle = imported(onnx_model(nodes, inputs, outputs, {"table": np.array([2**60 + 1, 7])}))
    given = bundle.infer({"text": ["é".encode(), "二"], "id": [0, 1]})
    assert (given["echo"].tolist(), given["found"].tolist()) == (["é", "二"], [2**60 + 1, 7])
    assert bundle.predict(pl.DataFrame({"id": [1], "text": ["a"]})).rows() == [("a", 7)]
    with pytest.raises(TensorError, match=r"cannot run on these inputs.*out of data bounds"):
        bundle.infer({"text": ["a"], "id": [5]})


@pytest.mark.parametrize(
    ("node", "shape", "reason"),
    [
        (("Softmax", ["x"], ["y"], {"axis": 0}), ["n", 4], "its rows affect each other"),
        (("Relu", ["x"], ["y"]), [1, 4], "is not free"),
        (("Relu", ["x"], ["y"]), ["n", "length"], "vary in size"),
    ],
)
def test_rows_that_cannot_be_joined_are_not_batched(imported, node, shape, reason):
    bundle = imported(onnx_model([node], {"x": ("float32", shape)}, {"y": ("float32", shape)}))
    assert not signature_of(bundle.manifest).batchable
    assert reason in imported.warnings


def test_a_model_that_needs_a_certain_shape_is_imported_with_one(imported):
    inputs, outputs = {"x": ("float32", ["n", "m"])}, {"y": ("float32", ["k", 17])}
    model = onnx_model([("Reshape", ["x", "to"], ["y"])], inputs, outputs, {"to": np.array([-1, 17])})
    with pytest.raises(BundleError, match=r'cannot be reshaped.*option "shapes"'):
        imported(model)
    assert imported(model, shapes={"x": [1, 34]}).infer({"x": np.ones((2, 17))})["y"].shape == (2, 17)


def test_random_outputs_and_nan_do_not_fail_the_check(imported):
    nodes = [("RandomUniformLike", ["x"], ["noise"]), ("Neg", ["x"], ["minus"]), ("Log", ["minus"], ["nan"])]
    bundle = imported(onnx_model(nodes, ROWS, {"noise": ROWS["x"], "nan": ROWS["x"]}))
    assert list(bundle.tensor_model.reference.outputs) == ["nan"]
    assert 'not checked: "noise"' in imported.warnings


def test_other_weights_do_not_reproduce_the_reference(imported, network, tmp_path):
    imported(network)
    manifest, files = archive.read_members(tmp_path / "bundle.zip", ["model.onnx", "reference.json"])
    files["model.onnx"] = onnx_network(tmp_path / "other.onnx", (4, 9, 3)).read_bytes()
    archive.write_members(
        tmp_path / "m.zip", manifest.model_copy(update={"checksums": archive.checksums(files)}), files
    )
    with pytest.raises(BundleError, match='does not reproduce its reference output "output"'):
        import_model(tmp_path / "m.zip")


@pytest.mark.parametrize(
    ("last", "width", "expected"),
    [
        ("Softmax", 2, lambda z: softmax(z, axis=1)),
        ("LogSoftmax", 2, lambda z: softmax(z, axis=1)),
        ("Sigmoid", 1, lambda z: np.hstack([1 - expit(z), expit(z)])),
        ("Identity", 1, lambda z: np.hstack([1 - expit(z), expit(z)])),
    ],
)
def test_scores_become_probabilities_once(imported, last, width, expected):
    weight = np.arange(4 * width, dtype=np.float32).reshape(4, width) / 20
    nodes = [("MatMul", ["x", "w"], ["z"]), (last, ["z"], ["y"])]
    bundle = imported(onnx_model(nodes, ROWS, {"y": ("float32", ["n", width])}, {"w": weight}), classes=["no", "yes"])
    np.testing.assert_allclose(bundle.infer({"x": X})["probabilities"], expected(X @ weight), atol=1e-6)


def test_a_scikit_learn_classifier_keeps_its_probabilities_and_its_labels(imported):
    zip_map = {"domain": "ai.onnx.ml", "classlabels_strings": list("wxyz")}
    model = onnx_model([("Softmax", ["x"], ["p"]), ("ZipMap", ["p"], ["output_probability"], zip_map)], ROWS, {})
    floats = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [])
    dicts = onnx.helper.make_sequence_type_proto(onnx.helper.make_map_type_proto(onnx.TensorProto.STRING, floats))
    model.graph.output.append(onnx.helper.make_value_info("output_probability", dicts))
    outputs = imported(model).infer({"x": X})
    np.testing.assert_allclose(outputs["output_probability"], softmax(X, axis=1), atol=1e-6)
    assert outputs["prediction"].tolist() == ["wxyz"[index] for index in X.argmax(1)]


@pytest.mark.parametrize("rows", ["n", 1, 2])
def test_with_columns_a_network_takes_a_table_whatever_its_batch(imported, tmp_path, rows):
    bundle = imported(onnx_network(tmp_path / "n.onnx", (4, 1), rows=rows), columns=list("abcd"), target="price")
    frame = pl.DataFrame(X, schema=list("abcd"))
    assert (bundle.manifest.task, bundle.manifest.target) == ("regression", "price")
    bundle.warm_up()
    predicted = bundle.predict(frame.select("d", "c", "b", "a"))["prediction"]
    np.testing.assert_allclose(predicted, network_logits(X, (4, 1))[:, 0], atol=1e-5)
    for call in (bundle.predict, bundle.infer):
        with pytest.raises(TableError, match='Row 2: column "c" is empty'):
            call(frame[:2].with_columns(c=pl.Series([1.0, None])).cast(pl.Float64))


@pytest.mark.parametrize(
    ("shape", "image", "prepare"),
    [
        (
            [3, 4, 4],
            {"pixels": "imagenet", "resize": 8},
            lambda p: ((p[2:6, 2:6] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1),
        ),
        ([8, 8, 3], {"pixels": "caffe"}, lambda p: p[..., ::-1] - [103.939, 116.779, 123.68]),
        (["h", "w", 3], {"height": 8, "width": 8, "mean": [0.5], "std": [0.25]}, lambda p: (p / 255 - 0.5) / 0.25),
        ([8, 8], {}, lambda p: np.asarray(Image.fromarray(p).convert("L")) / 255),
    ],
)
def test_an_image_reaches_the_model_as_its_training_code_prepared_it(imported, shape, image, prepare):
    pixels, file = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8), io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    features = prepare(pixels).reshape(1, -1)
    weight = np.random.default_rng(1).normal(size=(features.size, 2)).astype(np.float32) / np.abs(features).sum()
    nodes = [("Flatten", ["x"], ["flat"]), ("MatMul", ["flat", "w"], ["y"])]
    inputs, outputs = {"x": ("float32", ["n", *shape])}, {"y": ("float32", ["n", 2])}
    bundle = imported(
        onnx_model(nodes, inputs, outputs, {"w": weight.astype("f")}), image=image, classes=["cat", "dog"]
    )
    assert shapes(signature_of(bundle.manifest).inputs) == {"image": ("bytes", [-1])}
    given = bundle.infer({"image": [base64.b64encode(file.getvalue()).decode()] * 2})
    np.testing.assert_allclose(given["probabilities"], softmax(features @ weight, axis=1).repeat(2, 0), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["a", "b"]}, 'There are 2 class names, but the output "output" has 3 scores'),
        ({"classes": ["a", "b", "a"]}, '"a" is both name 1 and name 3'),
        ({"classes": ["a", "b", "c"], "output": "y"}, 'no output "y"'),
        ({"columns": ["a"]}, "takes 4 numbers a row"),
        ({"image": {}}, "does not show the size of its images"),
        ({"image": {"height": 3, "width": 3}}, "3×3 pixels do not fit"),
        ({"shapes": {"input": [1, 5]}}, r"cannot have the shape \[1, 5\]"),
        ({"scores": "logits"}, '"scores" does not apply'),
        ({"clases": []}, '"clases" is wrong'),
    ],
)
def test_options_that_do_not_suit_the_model_are_refused(imported, network, options, message):
    with pytest.raises(BundleError, match=message):
        imported(network, **options)


def with_external_weights(location):
    model = onnx_model([("Add", ["x", "w"], ["y"])], ROWS, {"y": ROWS["x"]}, {"w": np.zeros(4, np.float32)})
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location, offset=4, length=16)
    model.graph.initializer[0].ClearField("raw_data")
    return model.SerializeToString()


WEIGHTS = np.arange(5, dtype=np.float32).tobytes()


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as file:
        for name, data in members.items():
            file.writestr(name, data)
    return path


def test_weights_in_the_same_archive_are_taken_into_the_model(imported, tmp_path):
    members = {"net/m.onnx": with_external_weights("m.onnx.data"), "net/m.onnx.data": WEIGHTS, "__MACOSX/._m.onnx": ""}
    bundle = imported(zipped(tmp_path / "m.zip", members))
    np.testing.assert_array_equal(bundle.infer({"x": np.zeros((1, 4))})["y"], [[1, 2, 3, 4]])
    with pytest.raises(BundleError, match='lacks the weights "w"'):
        imported(zipped(tmp_path / "m.zip", members | {"net/m.onnx.data": WEIGHTS[:-1]}))


def test_no_weights_are_read_from_the_disk(imported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_bytes(WEIGHTS)
    refusals = {
        "secret": "zip archive of both",
        f"../{tmp_path.name}/secret": "outside",
        f"{tmp_path}/secret": "outside",
    }
    for location, message in refusals.items():
        (tmp_path / "m.onnx").write_bytes(with_external_weights(location))
        with pytest.raises(BundleError, match=message):
            import_model(tmp_path / "m.onnx")

    imported(onnx_model([("Relu", ["x"], ["y"])], ROWS, {"y": ROWS["x"]}))
    manifest, files = archive.read_members(tmp_path / "bundle.zip", ["reference.json"])
    files["model.onnx"] = with_external_weights("secret")
    archive.write_members(
        tmp_path / "m.zip", manifest.model_copy(update={"checksums": archive.checksums(files)}), files
    )
    with pytest.raises(BundleError, match='reads weights from "secret"'):
        Bundle.load(tmp_path / "m.zip")


def test_an_unknown_operator_is_named(imported):
    with pytest.raises(BundleError, match=r"ONNX Runtime .* cannot load the model.*Frobnicate"):
        imported(onnx_model([("Frobnicate", ["x"], ["y"])], ROWS, {"y": ROWS["x"]}))


def test_an_imported_bundle_tells_older_releases_to_upgrade(imported, network, tmp_path):
    imported(network)
    assert json.loads(zipfile.ZipFile(tmp_path / "bundle.zip").read("manifest.json"))["format"] == 3


def test_a_file_as_the_installed_onnx_writes_it_by_default_is_imported(imported):
    graph = onnx_model([("Relu", ["x"], ["y"])], ROWS, {"y": ROWS["x"]}).graph
    for model in (onnx.helper.make_model(graph), onnx.helper.make_model(graph, ir_version=99)):
        np.testing.assert_array_equal(imported(model).infer({"x": X})["y"], np.maximum(X, 0))
    with pytest.raises(BundleError, match="Export it with an earlier one"):
        imported(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 999)]))


def test_a_name_that_is_not_text_is_damage(network):
    network.write_bytes(network.read_bytes().replace(b"rows", b"r\xffws"))
    with pytest.raises(BundleError, match="damaged"):
        import_model(network)


def test_a_column_for_an_integer_input_is_not_rounded(imported):
    model = onnx_model([("Cast", ["x"], ["y"], {"to": 1})], {"x": ("int64", ["n", 1])}, {"y": ("float32", ["n", 1])})
    with pytest.raises(TableError, match=r"Row 2: .* cannot hold 2\.5"):
        imported(model, columns=["count"]).infer({"count": [1.0, 2.5]})


@pytest.mark.parametrize(("dtype", "served"), [("float64", "float64"), ("int64", "int64"), ("bfloat16", "float32")])
def test_a_keel_export_keeps_its_precision(imported, tmp_path, dtype, served):
    with keel.enable_x64():
        keel.export.export(lambda x: x + x, keel.ShapeDtypeStruct((), dtype)).save(tmp_path / "m.keel")
    value = 3 if dtype == "bfloat16" else 2**40 + 1
    output = imported(tmp_path / "m.keel").infer({"input": [value]})["output"]
    assert (output.dtype, output.tolist()) == (served, [2 * value])
