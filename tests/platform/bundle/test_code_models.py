"""Models of a user's own code, each in a real child process."""

import base64
import io
import pickle
import sys
import tarfile
import zipfile
from types import SimpleNamespace

import numpy as np
import polars as pl
import psutil
import pytest
from PIL import Image

from modelyard.bundle import Bundle, BundleError, columnar, read_manifest
from modelyard.bundle.code.child import CodeError
from modelyard.bundle.importing import packages
from modelyard.bundle.opening import opened
from modelyard.client import ModelyardError
from modelyard.client.model_inspection import read_here
from tests.support.code_models import code_bundle, model_folder
from tests.support.foreign_models import onnx_network
from tests.support.site import is_alive
from tests.support.waiting import eventually


def source(example, result, more=""):
    return f"{more}\nEXAMPLE = {example}\ndef load(folder): return folder\ndef predict(model, x): return {result}\n"


def shapes(summary, side):
    return {spec["name"]: (spec["dtype"], spec["shape"]) for spec in summary[side]}


def test_rows_arrive_with_the_types_of_the_example_and_the_code_is_never_imported_here(tmp_path):
    example = """[
        dict(n=1, x=0.5, ok=True, city="Oslo", day=date(2020, 1, 2)),
        dict(n=2, x=None, ok=False, city="Lima", day=None),
    ]"""
    result = '[{"seen": repr(list(row.values())), "twice": helpers.twice(row["x"])} for row in x]'
    helpers = {"helpers.py": "def twice(x): return x and 2 * x", ".env": "SECRET=1", "__pycache__/old.pyc": ""}
    path, summary = code_bundle(tmp_path, source(example, result, "from datetime import date\nimport helpers"), helpers)
    assert [column["type"] for column in summary["columns"]] == ["integer", "number", "boolean", "category", "date"]
    assert (summary["task"], summary["batchable"], summary["warnings"]) == ("custom", True, [])
    assert [file.path for file in read_manifest(path).code.files] == ["predict.py", "helpers.py"]

    frame = pl.DataFrame({"n": [7, None], "x": [None, 4], "ok": ["yes", "no"], "city": ["Åre", None]})
    frame = frame.with_columns(day=pl.lit("2021-03-04"))
    with opened(path) as model:
        table = columnar.predict(model, frame, {name: [name] for name in frame.columns})
    assert table.rows() == [
        ("[7, None, True, 'Åre', datetime.date(2021, 3, 4)]", None),
        ("[None, 4.0, False, None, datetime.date(2021, 3, 4)]", 8.0),
    ]
    assert "helpers" not in sys.modules
    with pytest.raises(BundleError, match="runs its own Python code"):
        Bundle.load(path)


def test_arrays_keep_their_dtype_and_scores_get_their_classes(tmp_path):
    example = "np.arange(12, dtype='float32').reshape(2, 2, 3)"
    path, summary = code_bundle(tmp_path, source(example, "x.sum(1)", "import numpy as np\nCLASSES = 'a', 'b', 'c'"))
    assert shapes(summary, "inputs") == {"input": ("float32", [-1, 2, 3])}
    rows = np.random.default_rng(0).normal(size=(700, 2, 3))
    with opened(path) as model:
        outputs = model.infer({"input": rows})
    weights = np.exp(rows.sum(1))
    np.testing.assert_allclose(outputs["probabilities"], weights / weights.sum(1, keepdims=True), atol=1e-5)
    assert outputs["prediction"].tolist() == ["abc"[place] for place in rows.sum(1).argmax(1)]


@pytest.mark.parametrize(
    ("example", "seen"),
    [
        (
            "pd.DataFrame({'n': pd.array([1, 2], 'Int32'), 'x': np.float32([1, 2]), 'c': pd.Categorical(['b', 'c'])})",
            "['Int32', 'float32', 'category'] [1, 2]",
        ),
        (
            "pl.DataFrame({'n': [1, 2], 'x': [1., 2.], 'c': ['b', 'c']}).cast({'n': pl.Int32, 'x': pl.Float32})",
            "['Int32', 'Float32', 'String'] None",
        ),
        (
            "{'n': np.int32([1, 2]), 'x': np.float32([1, 2]), 'c': np.array(['b', 'c'])}",
            "['float64', 'float32', 'object'] None",
        ),
    ],
    ids=["pandas", "polars", "arrays"],
)
def test_columns_have_the_dtypes_of_the_example_where_those_hold_their_values(tmp_path, example, seen):
    imports = {"pd": "import pandas as pd", "pl": "import polars as pl"}.get(example[:2], "")
    code = f"""
        import numpy as np
        {imports}
        EXAMPLE = {example}
        def load(folder): pass
        def predict(model, x):
            codes = x["c"].cat.codes.tolist() if x["c"].dtype == "category" else None
            return [f"{{[str(x[name].dtype) for name in 'nxc']}} {{codes}}"] * len(x["c"])
    """
    with opened(code_bundle(tmp_path, code)[0]) as model:
        assert model.infer({"n": [3.0, None], "x": [0.5, None], "c": ["c", "a"]})["prediction"][0] == seen


def test_a_classifiers_own_choice_stands_beside_its_probabilities(tmp_path):
    result = '{"prediction": ["fraud" if p > .1 else "fine" for p in x["p"]], "risk": x["p"]}'
    path, _ = code_bundle(tmp_path, source('{"p": [.05, .7]}', result), classes=["fine", "fraud"])
    with opened(path) as model:
        outputs = model.infer({"p": [0.2]})
    assert (outputs["prediction"].tolist(), outputs["probabilities"].tolist()) == (["fraud"], [[0.8, 0.2]])


class Fitted:
    """As a training script would define it, and pickle it under the name __main__.Fitted."""

    __module__ = "__main__"


def test_a_model_that_states_its_width_needs_no_example_and_its_class_is_found(tmp_path, monkeypatch):
    fitted = Fitted()
    fitted.n_features_in_, fitted.classes_ = 2, [0, 1]
    monkeypatch.setattr(sys.modules["__main__"], "Fitted", Fitted, raising=False)
    code = """
        import pickle
        class Fitted: pass
        def load(folder): return pickle.loads((folder / "model.pkl").read_bytes())
        def predict(model, x): return x / x.sum(axis=1, keepdims=True)
    """
    path, summary = code_bundle(tmp_path, code, {"model.pkl": pickle.dumps(fitted)}, columns=["u", "v"])
    assert (summary["classes"], list(shapes(summary, "inputs"))) == (["0", "1"], ["u", "v"])
    with opened(path) as model:
        assert model.infer({"u": [1.0], "v": [3.0]})["probabilities"].tolist() == [[0.25, 0.75]]


def test_an_example_file_gives_columns_and_the_image_option_gives_files(tmp_path):
    code = "def load(folder): pass\ndef predict(model, x): return x['size'] * (x['kind'] == 'a')"
    path, _ = code_bundle(tmp_path / "table", code, {"example.csv": "size,kind\n1.5,a\n2.5,b\n"})
    with opened(path) as model:
        assert model.infer({"size": [3.0, 4.0], "kind": ["b", "a"]})["prediction"].tolist() == [0, 4]

    code = "def load(folder): pass\ndef predict(model, files): return [len(file) for file in files]"
    path, _ = code_bundle(tmp_path / "images", code, image=True)
    Image.new("RGB", (5, 7)).save(file := io.BytesIO(), "PNG")
    with opened(path) as model:
        assert model.infer({"image": [base64.b64encode(file.getvalue()).decode()]})["prediction"] == file.tell()


@pytest.mark.parametrize(
    ("example", "result", "more", "warning"),
    [
        ("[1., 2.]", "[one - min(x) for one in x]", "", "its rows affect each other"),
        ("[1.]", "x", "", "without two different rows"),
        ("[1., 2.]", "[random.random() for _ in x]", "import random", "random outputs cannot show"),
        ("[[1, 2], [3, 4]]", "list(map(sum, x))", "SHAPES = {'input': (None, None)}", "vary in size"),
        ("['a', 'bc']", "[[0] * max(map(len, x))] * len(x)", "", "vary in size"),
    ],
)
def test_requests_share_a_call_only_if_that_is_shown_to_be_safe(tmp_path, example, result, more, warning):
    _, summary = code_bundle(tmp_path, source(example, result, more))
    assert (summary["batchable"], warning in summary["warnings"][-1]) == (False, True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def load(folder:\n", "predict.py, line 1: SyntaxError"),
        ("import absent", "predict.py, line 1: ModuleNotFoundError: No module named 'absent'"),
        ("def load(folder): pass", r"defines no function predict\(model, inputs\)"),
        ("def load(f): open(f / 'w.pt')\npredict = print", "line 1: FileNotFoundError: .* 'w.pt'"),
        ("import time\nLOAD_TIMEOUT = .1\ndef load(f): time.sleep(60)\npredict = print", "`load` did not .* 0.1 s"),
        ("import os\ndef load(f): os._exit(7)\npredict = print", "exited with code 7 during `load`"),
        ("load = predict = print", "Nothing shows what the model takes"),
        (source("[1, 2]", "x", "TIMEOUT = 'long'"), "TIMEOUT in predict.py is wrong"),
        (source("{'a': 1}", "x"), 'EXAMPLE in predict.py has a single int as "a"'),
        (source("[{'a': 1}, {'a': 'b'}]", "x"), "mixes int and str"),
        (source("[1, 2]", "None"), "`predict` returned None"),
        (source("[1, 2]", "x, x"), "a tuple, whose parts have no names"),
        (source("[1, 2]", "[{3}, {4}]"), "a value of the type set"),
        (source("[1, 2]", "[[1], [2, 3]]"), "differ in length"),
        (source("[1, 2]", "[1, 2, 3]"), r"given 2 rows, and returned .* the shape \[3\]"),
        (source("[1, 2]", "x if x[1:] else x[0]"), "but not one of them alone"),
        (source("[1, 2]", "x", "CLASSES = 'a', 'b', 'c'"), "gives no score for each"),
        (source("[1, 2]", "[one + os.getpid() for one in x]", "import os"), "loaded a second time"),
    ],
)
def test_a_mistake_in_the_code_is_named(tmp_path, code, message):
    with pytest.raises(ModelyardError, match=message):
        code_bundle(tmp_path, code)


def test_an_output_keeps_the_name_type_and_shape_that_callers_were_promised(tmp_path):
    odd = "{3: [0.5], 4: ['four'], 5: [[5, 5]], 6: {'other': [6]}}"
    path, _ = code_bundle(tmp_path, source("[1, 2]", f"{odd}.get(x[0], x)"))
    with opened(path) as model:
        for x, message in {3: "cannot hold it", 4: "returned text", 5: r"shape \[1, 2\]", 6: '"other", but'}.items():
            with pytest.raises(CodeError, match=message):
                model.infer({"input": [x]})
        assert model.infer({"input": [7]})["prediction"].tolist() == [7]


def test_the_helpers_that_load_started_end_with_a_process_that_crashes(tmp_path):
    code = """
        import os, subprocess
        EXAMPLE = [1, 2]
        def load(folder): return subprocess.Popen(["sleep", "600"])
        def predict(helper, x): return os._exit(9) if x == [0] else [helper.pid if one == 3 else one for one in x]
    """
    with opened(code_bundle(tmp_path, code)[0]) as model:
        helper = psutil.Process(model.infer({"input": [3]})["prediction"].item())
        with pytest.raises(CodeError, match="exited with code 9"):
            model.infer({"input": [0]})
        eventually(lambda: not is_alive(helper))


def test_a_slow_model_gets_many_rows_in_calls_that_each_fit_its_timeout(tmp_path, monkeypatch):
    path, _ = code_bundle(tmp_path, source("[1, 2]", "[len(x) if one == 0 else one for one in x]", "TIMEOUT = 400"))
    with opened(path) as model:
        # A row takes a second, by a clock that the rows themselves advance.
        clock, feed = SimpleNamespace(now=0), model._feed
        monkeypatch.setattr("modelyard.bundle.code.model.time", SimpleNamespace(perf_counter=lambda: clock.now))
        model._feed = lambda inputs: setattr(clock, "now", clock.now + len(inputs["input"])) or feed(inputs)
        sizes = model.infer({"input": [0] * 1000})["prediction"]
    assert (len(sizes), sizes.max()) == (1000, 100)


def test_a_bundle_is_imported_again_whole_and_only_if_it_is_whole(tmp_path):
    files = {"weights/w.txt": "3", "requirements.txt": "greeter==1.0\n"}
    code = source("[1, 2]", "[one * int((model / 'weights/w.txt').read_text()) for one in x]")
    path, _ = code_bundle(tmp_path, code, files)
    assert packages.survey(path, path.name, None).requirements == "greeter==1.0\n"
    with pytest.raises(ModelyardError, match="add --run-code"):
        read_here(path, {}, None)
    read_here(path, {}, tmp_path / "again.zip", run_code=True)
    assert (tmp_path / "again.zip").read_bytes() == path.read_bytes()

    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(tmp_path / "changed.zip", "w") as changed:
        for name in whole.namelist():
            changed.writestr(name, b"4" if name.endswith("w.txt") else whole.read(name))
    with pytest.raises(ModelyardError, match=r'"weights/w\.txt" does not match its checksum'):
        read_here(tmp_path / "changed.zip", {}, None, run_code=True)


def test_an_archive_is_code_if_it_has_a_predict_py_and_no_other_model(tmp_path):
    folder = model_folder(tmp_path / "pets", "pass", **{"requirements.txt": "numpy".encode("utf-16")})

    def packed(*links):
        with tarfile.open(tmp_path / "pets.tgz", "w:gz") as archive:
            archive.add(folder, "pets")
            for member in links:
                archive.addfile(member)
        return tmp_path / "pets.tgz"

    assert packages.survey(packed(), "pets.tgz", None) == packages.Package(
        root="pets/", entry="predict.py", requirements="numpy"
    )
    onnx_network(folder / "net.onnx")
    assert packages.survey(packed(), "pets.tgz", None) is None
    assert packages.survey(packed(), "pets.tgz", "predict.py").entry == "predict.py"
    with pytest.raises(BundleError, match="no path within its folder"):
        packages.survey(packed(tarfile.TarInfo("../outside")), "pets.tgz", "predict.py")


def test_a_link_out_of_the_folder_is_not_sent(tmp_path):
    (tmp_path / "private.txt").write_text("mine")
    (model_folder(tmp_path / "model", "pass") / "weights.bin").symlink_to(tmp_path / "private.txt")
    with pytest.raises(ModelyardError, match=r"weights\.bin is a link"):
        read_here(tmp_path / "model", {}, None, run_code=True)
