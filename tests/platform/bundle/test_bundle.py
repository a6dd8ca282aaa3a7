import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import keel
import keel.numpy as knp
from modelyard.bundle import BATCH_SIZES, Bundle, BundleError, Manifest, archive, read_manifest
from modelyard.bundle.preprocessing import CategoryEncoder, NumberEncoder, Preprocessing, Scaling, Squash
from modelyard.tables import Field, TableError

FIELDS = [Field(name="^x$", type="number"), Field(name="*", type="category", categories=["a", "b"])]
ENCODERS = [
    NumberEncoder(column="^x$", fill=12, scaling=Scaling(centre=10, scale=2), flag_missing=True),
    CategoryEncoder(column="*", categories=["a", "b", None]),
]
WEIGHTS = np.array([[1, -1], [0.5, 0], [0, 2], [1, 0], [-1, 1]], np.float32)
ROWS = pl.DataFrame({"*": ["a", "b", None, "new"], "^x$": [14, None, 8, 10]})
FEATURES = np.array([[2, 0, 1, 0, 0], [1, 1, 0, 1, 0], [-1, 0, 0, 0, 1], [0, 0, 0, 0, 0]])


def linear(weights):
    weights = knp.asarray(weights)
    return keel.export.export(lambda x: x @ weights, keel.ShapeDtypeStruct((len(weights),), np.float32)).serialize()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    manifest = Manifest(task="classification", target="y", classes=["No", "Yes"], inputs=FIELDS)
    path = tmp_path_factory.mktemp("bundle") / "model.zip"
    Bundle.create(manifest, Preprocessing(encoders=ENCODERS), linear(WEIGHTS), ROWS).save(path)
    return path


@pytest.fixture(scope="module")
def bundle(path):
    return Bundle.load(path)


def altered(path, folder, name, change, *, resign=True):
    """A copy of the bundle in which `change` has edited one member."""
    with zipfile.ZipFile(path) as source:
        members = {member: source.read(member) for member in source.namelist()}
    content = json.loads(members[name])
    change(content)
    members[name] = json.dumps(content).encode()
    if resign and name != "manifest.json":
        manifest = json.loads(members["manifest.json"])
        manifest["checksums"] |= archive.checksums({name: members[name]})
        members["manifest.json"] = json.dumps(manifest).encode()
    with zipfile.ZipFile(folder / "altered.zip", "w") as target:
        for member, data in members.items():
            target.writestr(member, data)
    return folder / "altered.zip"


def test_a_loaded_classifier_predicts_what_was_worked_out_on_paper(bundle):
    bundle.verify()
    predictions = bundle.predict(ROWS)
    assert predictions.columns == ["prediction", "probability_No", "probability_Yes"]
    assert predictions["prediction"].to_list() == ["No", "No", "Yes", "No"]
    np.testing.assert_allclose(predictions[:, 1:].to_numpy(), softmax(FEATURES @ WEIGHTS, axis=1), rtol=1e-5)


def test_a_regressor_predicts_in_the_targets_units():
    preprocessing = Preprocessing(encoders=ENCODERS, target=Scaling(centre=100, scale=10))
    manifest = Manifest(task="regression", target="y", inputs=FIELDS)
    predictions = Bundle.create(manifest, preprocessing, linear(WEIGHTS[:, :1]), ROWS).predict(ROWS)
    assert predictions.to_dict(as_series=False) == {"prediction": [120, 125, 80, 100]}


@pytest.mark.parametrize("rows", [0, 1, 2, 9, 512, 513, 1100])
def test_every_batch_size_gives_each_row_its_own_answer(bundle, rows):
    x = np.linspace(0, 20, rows)
    predictions = bundle.predict(pl.DataFrame({"^x$": x, "*": pl.Series(["a"] * rows, dtype=pl.String)}))
    assert predictions.schema == bundle.predict(ROWS).schema
    np.testing.assert_allclose(predictions["probability_No"].to_numpy(), 1 / (1 + np.exp(12 - x)), rtol=1e-4)


def test_the_program_only_ever_sees_the_warmed_sizes(path, monkeypatch):
    bundle, sizes = Bundle.load(path), []
    program = bundle.runtime._program._exported
    monkeypatch.setattr(bundle.runtime._program, "_exported", lambda batch: sizes.append(len(batch)) or program(batch))
    bundle.warm_up()
    assert set(sizes) == set(BATCH_SIZES)
    for rows in (3, 10, 77, 700):
        bundle.predict(ROWS.sample(rows, with_replacement=True, seed=0))
    assert set(sizes) == set(BATCH_SIZES)


def test_threads_get_their_own_answers(bundle):
    def ask(x):
        return bundle.predict(pl.DataFrame({"^x$": [x], "*": ["a"]}))["probability_No"][0]

    x = np.linspace(8, 16, 200)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(ask, x)), 1 / (1 + np.exp(12 - x)), rtol=1e-4)


def test_absurd_numbers_give_probabilities(bundle):
    predictions = bundle.predict(pl.DataFrame({"^x$": [1e300, -1.7e308], "*": ["a", "a"]}))
    assert predictions.rows() == [("No", 1, 0), ("Yes", 0, 1)]


def test_squashing_is_asinh_and_never_overflows():
    squashed = Squash(centre=1, scale=0.5)(np.array([1, 2, 1.7e308]))
    np.testing.assert_allclose(squashed[:2], [0, np.log(2 + 5**0.5)])
    assert np.isfinite(squashed[2])


def test_a_missing_column_is_named(bundle):
    with pytest.raises(TableError, match=r'lacks the column "\*"'):
        bundle.predict(pl.DataFrame({"^x$": [1.0]}))


def test_saving_again_gives_the_same_bytes(bundle, path, tmp_path):
    bundle.save(tmp_path / "again.zip")
    assert (tmp_path / "again.zip").read_bytes() == path.read_bytes()


def test_a_bundle_runs_without_the_training_code(path):
    script = """
import sys
from modelyard.bundle import Bundle, read_manifest
assert read_manifest(sys.argv[1]).classes == ["No", "Yes"] and "keel" not in sys.modules
Bundle.load(sys.argv[1]).verify()
print(sorted({"sklearn", "modelyard_training", "django", "jax"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("manifest.json", lambda manifest: manifest.update(format=99, task="new"), "Upgrade"),
        ("manifest.json", lambda manifest: manifest.update(classes=None), "a classifier has classes"),
        ("manifest.json", lambda manifest: manifest["classes"].append("Maybe"), "3 outputs"),
        ("manifest.json", lambda manifest: manifest["inputs"].pop(), "does not suit its inputs"),
        ("preprocessing.json", lambda stored: stored["encoders"].pop(), "2 features"),
        ("preprocessing.json", lambda stored: stored["encoders"][0].update(kind="code"), "invalid"),
        ("preprocessing.json", lambda stored: stored["encoders"][0].update(fill=0), "reference row 2"),
        ("program.json", lambda program: program.clear(), "program cannot be loaded"),
        ("reference.json", lambda reference: reference["outputs"].pop(), "reference outputs"),
        ("reference.json", lambda reference: reference["rows"][0].clear(), "reference rows"),
    ],
)
def test_an_inconsistent_bundle_is_refused(path, tmp_path, name, change, message):
    with pytest.raises(BundleError, match=message):
        Bundle.load(altered(path, tmp_path, name, change)).verify()


def test_a_changed_member_fails_its_checksum(path, tmp_path):
    with pytest.raises(BundleError, match=r"reference\.json does not match its checksum"):
        Bundle.load(altered(path, tmp_path, "reference.json", lambda reference: None, resign=False))


def test_other_files_are_refused(path, tmp_path):
    (tmp_path / "text").write_text("a,b\n")
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-30])
    zipfile.ZipFile(tmp_path / "empty", "w").close()
    for name, message in {"text": "not a model", "cut": "damaged", "empty": "no manifest", "gone": "Cannot"}.items():
        with pytest.raises(BundleError, match=message):
            read_manifest(tmp_path / name)


def test_an_oversized_member_is_not_read(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_WEIGHTS_BYTES", 10)
    with pytest.raises(BundleError, match="is larger than"):
        Bundle.load(path)
