import bz2
import gzip
import io
import json
import pickle
import re
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from modelyard.bundle import Bundle, BundleError
from modelyard.bundle.importing import import_model, parse_options
from modelyard.bundle.importing.texts import read_names
from tests.support.foreign_models import lightgbm_model, network_logits, onnx_network

RELEASED = Path(__file__).parents[2] / "formats/release-0.1/flowers.bundle.zip"
_GENERATOR = np.random.default_rng(0)
# The first column's values differ only past the precision of a 32-bit float.
X = np.column_stack([1e9 + _GENERATOR.integers(0, 20, 200), _GENERATOR.normal(size=200), np.arange(200) % 4])
X[::9, 1] = np.nan
Y = (X[:, 0] - 1e9) / 10 + np.nan_to_num(X[:, 1]) ** 2 + X[:, 2] % 2 + 0.1
NAMES = ["stamp", "größe cm", "kind"]
FRAME = pl.DataFrame(X, schema=NAMES, nan_to_null=True)


def reloaded(path, **options):
    import_model(path, parse_options(options)).bundle.save(path.with_name("bundle.zip"))
    return Bundle.load(path.with_name("bundle.zip"))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(name, data=b"", **fields):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        for key, value in {"size": len(data), **fields}.items():
            setattr(entry, key, value)
        archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    path = tmp_path_factory.mktemp("trees") / "model.txt"
    booster = lightgbm_model(path, X, Y, names=NAMES, categorical=[2], rounds=8)
    return path.read_text(encoding="utf-8"), booster.predict(X)


@pytest.mark.parametrize(
    ("labels", "parameters"),
    [
        *((Y, {"objective": name}) for name in ("regression", "l1", "huber", "fair", "quantile", "mape")),
        *((Y, {"objective": name}) for name in ("poisson", "gamma", "tweedie")),
        (Y, {"reg_sqrt": True}),
        (Y, {"linear_tree": True}),
        (Y, {"min_data_in_leaf": 500}),
        (Y, {"zero_as_missing": True}),
        (Y > 2, {"objective": "binary", "sigmoid": 0.7}),
        (Y > 2, {"objective": "binary", "boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1}),
        (Y / Y.max(), {"objective": "cross_entropy"}),
        (Y.astype(int) % 3, {"objective": "multiclass", "num_class": 3}),
        (Y.astype(int) % 3, {"objective": "multiclassova", "num_class": 3}),
    ],
    ids=lambda value: ",".join(map(str, value.values())) if isinstance(value, dict) else "",
)
def test_imported_trees_predict_what_lightgbm_does(tmp_path, labels, parameters):
    booster = lightgbm_model(tmp_path / "m.txt", X, labels, names=NAMES, categorical=[2], **parameters)
    bundle, expected = reloaded(tmp_path / "m.txt"), booster.predict(X).reshape(len(X), -1)
    np.testing.assert_allclose(bundle.outputs(FRAME)[:, -expected.shape[1] :], expected, rtol=1e-12)
    for rows in (1, 3):
        given = list(bundle.infer(FRAME[:rows].rename({"größe cm": "größe_cm"})).values())[-1]
        np.testing.assert_allclose(given.reshape(rows, -1)[:, -expected.shape[1] :], expected[:rows], rtol=1e-12)


def test_pandas_categories_are_taken_by_name(trees, tmp_path):
    text, expected = trees
    kinds = ["red", "green", "blue", "grey"]
    (tmp_path / "m.txt").write_text(text.replace("categorical:null", f"categorical:{json.dumps([kinds])}"), "utf-8")
    bundle = reloaded(tmp_path / "m.txt", columns=["a", "b", "colour"], target="y")
    assert bundle.manifest.inputs[2].categories == kinds
    frame = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "colour": kinds * 50})
    np.testing.assert_array_equal(bundle.predict(frame)["prediction"], expected)
    unknown = bundle.predict(frame[[1, 1]].with_columns(colour=pl.Series(["mauve", None])))["prediction"]
    assert unknown[0] == unknown[1]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", " \n\n").encode("utf-16"),
        lambda text: text.replace("end of trees", "end\xa0of\ttrees").encode("cp1252"),
        lambda text: text.replace("version=v4", "version=v3").encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: tarred("./out/model.txt", text.encode()),
        lambda text: zipped({"out/model.txt": text, "out/README.txt": "tree planting"}),
    ],
)
def test_trees_are_read_however_they_were_saved(trees, tmp_path, saved):
    (tmp_path / "model").write_bytes(saved(trees[0]))
    np.testing.assert_array_equal(reloaded(tmp_path / "model").predict(FRAME)["prediction"], trees[1])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda text: text[: text.index("Tree=5")], {}, 'lacks the line "end of trees"'),
        (lambda text: re.sub(r"(?s)Tree=7.*(?=end of trees)", "", text), {}, "should have 8 trees in order, and has 7"),
        (lambda text: text + text, {}, "several LightGBM models"),
        (lambda text: re.sub(r"split_feature=\d", "split_feature=9", text), {}, "feature that is not there"),
        (lambda text: text.replace("=regression", "=multiclass num_class:3"), {}, "header"),
        (lambda text: text.replace("=regression", "=divination"), {}, '"divination", is not one'),
        (lambda text: text.replace("stamp", "kind"), {}, 'Two features are called "kind"'),
        (str, {"classes": ["a", "b"]}, "gives no probabilities"),
        (str, {"columns": ["a", "b"]}, "has 3 features"),
        (str, {"image": {}}, '"image" does not apply to a LightGBM model'),
    ],
)
def test_damaged_trees_and_wrong_options_are_refused(trees, tmp_path, change, options, message):
    (tmp_path / "m.txt").write_text(change(trees[0]), "utf-8")
    with pytest.raises(BundleError, match=message):
        import_model(tmp_path / "m.txt", parse_options(options))


def test_a_linear_leaf_cannot_read_past_the_features(tmp_path):
    text = lightgbm_model(tmp_path / "m.txt", X, Y, linear_tree=True).model_to_string()
    (tmp_path / "m.txt").write_text(re.sub(r"leaf_features= *\d", "leaf_features=3", text))
    with pytest.raises(BundleError, match="a leaf reads a feature that is not there"):
        import_model(tmp_path / "m.txt")


def test_a_released_bundle_is_imported_even_after_it_was_unzipped_and_zipped_in_a_folder(tmp_path):
    with zipfile.ZipFile(RELEASED) as old:
        members = {f"flowers/{name}": old.read(name) for name in old.namelist()}
    (tmp_path / "m.zip").write_bytes(zipped(members | {"__MACOSX/flowers/._manifest.json": "x"}))
    original = Bundle.load(RELEASED)
    assert reloaded(tmp_path / "m.zip").predict(original.example()).equals(original.predict(original.example()))
    with pytest.raises(BundleError, match="does not apply to a bundle"):
        import_model(RELEASED, parse_options({"classes": ["a", "b"]}))


def test_a_model_is_known_by_its_content_and_not_its_name(tmp_path):
    bundle = reloaded(onnx_network(tmp_path / "model.pkl", (2, 2)))
    np.testing.assert_allclose(bundle.infer({"input": [[1, 2]]})["output"], network_logits([[1, 2]], (2, 2)), 1e-5)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("protocol", [0, 2, 5])
@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("model.pkl", bytes),
        ("model.onnx", bytes),
        ("model.joblib", zlib.compress),
        ("model.joblib", gzip.compress),
        ("model.joblib.bz2", bz2.compress),
        ("model.pt", lambda data: zipped({"model/data.pkl": data, "model/version": "3"})),
    ],
)
def test_a_pickle_is_refused_unopened_with_the_way_to_onnx(tmp_path, protocol, name, pack):
    (tmp_path / name).write_bytes(pack(pickle.dumps(Trap(tmp_path / "sprung"), protocol)))
    with pytest.raises(BundleError, match=r"a pickle can run any code.*torch\.onnx\.export"):
        import_model(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.onnx", b"", "empty"),
        ("m.onnx", b"\x08\x09\x3a\x80\x01cut short", "damaged or incomplete"),
        ("m.onnx", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("m.onnx", b"<!DOCTYPE html>", "web page"),
        ("m.h5", b"\x89HDF\r\n", "tf2onnx"),
        ("saved_model.pb", b"\x08\x01\x12\x00", "tf2onnx"),
        ("m.pdmodel", b"\x0a\x00", "paddle2onnx"),
        ("m.safetensors", b'\x40\0\0\0\0\0\0\0{"w":', "weights, but not the program"),
        ("m.json", b'{"learner":{', "XGBoost"),
        ("m.json", b'{"name": "tree", "version": "v4"', "save_model"),
        ("m.csv", b"a,b\n1,2\n", "not a model of a known kind"),
        ("m.zip", zipped({"a.onnx": "x", "b.onnx": "x"}), 'several models: "a.onnx", "b.onnx"'),
        ("m.zip", zipped({"a.txt": "x", "b.txt": "x"}), "holds no model"),
        ("m.zip", zipped({"../m.onnx": "x"}), "points outside"),
        ("m.zip", zipped({"m.onnx": "x"})[:-9], "damaged or incomplete"),
        ("m.zip", zipped({"m.onnx": "x"}, zipfile.ZIP_BZIP2), "other than deflate"),
        ("m.keel", zipped({"program.json": "{}", "weights.safetensors": ""}), "The keel export cannot be loaded"),
        ("m.tgz", tarred("m.onnx", type=tarfile.SYMTYPE, linkname="elsewhere"), "points outside"),
        ("m.gz", gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"x")))), "too many archives"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BundleError, match=message):
        import_model(tmp_path / name)


def test_a_small_file_cannot_unpack_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr("modelyard.bundle.importing.reading.HARMLESS_BYTES", 1000)
    for content in (gzip.compress(bytes(10**6)), zipped({"m.onnx": bytes(10**6)})):
        (tmp_path / "bomb").write_bytes(content)
        with pytest.raises(BundleError, match="unpacks to more than"):
            import_model(tmp_path / "bomb")


@pytest.mark.parametrize(
    "content",
    [
        "tench, Tinca\r\ncafé\r\n\r\n".encode("utf-16"),
        "0 tench,\xa0Tinca\n1 cafe\u0301".encode(),
        '"tench, Tinca"\ncafé\n'.encode("cp1252"),
        '"tench, Tinca", café'.encode(),
        b'["tench, Tinca", "caf\\u00e9"]',
        b'{"id2label": {"1": "caf\\u00e9", "0": "tench, Tinca"}}',
        b'{"caf\\u00e9": 1, "tench, Tinca": 0}',
        b'{"0": ["n01", "tench, Tinca"], "1": ["n02", "caf\\u00e9"]}',
    ],
)
def test_class_names_are_read_from_the_usual_files(tmp_path, content):
    (tmp_path / "labels").write_bytes(content)
    assert read_names(tmp_path / "labels") == ["tench, Tinca", "café"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("a\n\nb\n", "Line 2 .* is empty"), ('{"0": "a", "2": "b"}', "each number"), ('\n["a",\n]', "Line 3 .* not JSON")],
)
def test_a_gap_among_class_names_is_refused(tmp_path, content, message):
    (tmp_path / "labels").write_text(content)
    with pytest.raises(BundleError, match=message):
        read_names(tmp_path / "labels")
