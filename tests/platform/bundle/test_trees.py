import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from modelyard.bundle import Bundle, BundleError, Manifest, archive
from modelyard.bundle.openmp import import_lightgbm
from modelyard.bundle.preprocessing import CodeEncoder, PlainEncoder, Preprocessing
from modelyard.bundle.tree_text import Trees
from modelyard.tables import Field
from tests.support.requirements import require_program

KINDS = list("abcdef")
X = np.column_stack([np.random.default_rng(0).normal(size=300), np.arange(300) % 6 + 1]).astype(np.float32)
ROWS = pl.DataFrame({"x": X[:, 0].astype(float), "kind": KINDS * 50})


@pytest.fixture(scope="module")
def booster():
    lightgbm = import_lightgbm()
    rows = lightgbm.Dataset(X, X[:, 0] + 3 * (X[:, 1] % 2), categorical_feature=[1])
    return lightgbm.train({"num_leaves": 4, "min_data_per_group": 5, "verbosity": -1, "num_threads": 1}, rows, 3)


@pytest.fixture(scope="module")
def path(booster, tmp_path_factory):
    inputs = [Field(name="x", type="number"), Field(name="kind", type="category", categories=KINDS)]
    encoders = [PlainEncoder(column="x"), CodeEncoder(column="kind", categories=KINDS)]
    manifest, trees = Manifest(task="regression", target="y", inputs=inputs), Trees.parse(booster.model_to_string())
    path = tmp_path_factory.mktemp("trees") / "model.zip"
    Bundle.create(manifest, Preprocessing(encoders=encoders), trees, ROWS[:5]).save(path)
    return path


def rewritten(path, folder, change):
    """A copy with other trees, and checksums to match."""
    manifest, files = archive.read_members(path, ["trees.txt", "preprocessing.json", "reference.json"])
    files["trees.txt"] = change(files["trees.txt"].decode()).encode()
    archive.write_members(folder / "m.zip", manifest.model_copy(update={"checksums": archive.checksums(files)}), files)
    return folder / "m.zip"


def test_the_stored_trees_predict_as_the_booster_did_and_lightgbm_can_open_them(path, booster):
    bundle = Bundle.load(path)
    np.testing.assert_array_equal(bundle.predict(ROWS)["prediction"], booster.predict(X))
    assert bundle.predict(ROWS[:0]).shape == (0, 1)
    opened = import_lightgbm().Booster(model_str=zipfile.ZipFile(path).read("trees.txt").decode())
    np.testing.assert_array_equal(opened.predict(X), booster.predict(X))


@pytest.mark.parametrize(
    ("pattern", "replacement", "complaint"),
    [
        (r"split_feature=\d", "split_feature=2", "feature that is not there"),
        (r"left_child=-?\d", "left_child=0", "back on itself"),
        (r"left_child=-?\d", "left_child=3", "leads nowhere"),
        (r"right_child=-?\d", "right_child=-5", "leads nowhere"),
        (r"right_child=-?\d", "right_child=4294967297", "not a list of numbers"),
        (r"num_leaves=4", "num_leaves=40", "too few or too many"),
        (r"leaf_value=\S+", "leaf_value=nan", "not a list of numbers"),
        (r"leaf_value=.*\n", "", "field is missing"),
        (r"num_cat=1", "num_cat=0", "categories that are not there"),
        (r"cat_boundaries=0 1", "cat_boundaries=0 9", "categories that are not there"),
        (r"threshold=0 ", "threshold=7 ", "categories that are not there"),
        (r"objective=regression", "objective=multiclass num_class:3", "header"),
        (r"max_feature_idx=1", "max_feature_idx=5", "do not take the 2 features"),
        (r"end of trees", "", "some are missing"),
    ],
)
def test_damaged_trees_are_refused_before_lightgbm_sees_them(path, tmp_path, pattern, replacement, complaint):
    with pytest.raises(BundleError, match=complaint):
        Bundle.load(rewritten(path, tmp_path, lambda text: re.sub(pattern, replacement, text, count=1)))


def test_random_damage_gives_a_bundle_error_or_a_model_that_runs(path, tmp_path):
    random, ran = np.random.default_rng(0), 0

    def damage(text):
        place = random.integers(len(text))
        return text[:place] + random.choice(list("0179- \ne.")) + text[place + random.integers(2) :]

    for _ in range(150):
        with suppress(BundleError):
            ran += Bundle.load(rewritten(path, tmp_path, damage)).contributions(ROWS[:6]).shape == (6, 2)
    assert 0 < ran < 150


@pytest.mark.slow
def test_trees_run_on_a_machine_without_libgomp(path, tmp_path):
    libraries = sorted({library.resolve() for library in Path("/usr/lib").glob("*/libgomp.so.1")})
    (tmp_path / "empty").touch()
    hidden = [word for library in libraries for word in ("--ro-bind", tmp_path / "empty", library)]
    command = [require_program("bwrap"), "--dev-bind", "/", "/", *hidden, sys.executable, "-c"]
    assert subprocess.run([*command, "import ctypes; ctypes.CDLL('libgomp.so.1')"], capture_output=True).returncode
    script = "import sys; from modelyard.bundle import Bundle; Bundle.load(sys.argv[1]).verify()"
    result = subprocess.run([*command, script, path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
