"""Models of users' own code, from a job's outputs to real endpoints and batch predictions."""

import hashlib
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import onnx
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

from modelyard.client import Client, ModelyardError
from tests.e2e.cli.steps import TOKEN
from tests.support import wheels
from tests.support.code_models import MOODY, code_bundle, model_folder
from tests.support.foreign_models import network_logits, onnx_network
from tests.support.serve import Serve
from tests.support.site import Site, modelyard
from tests.support.tables import flowers_csv, parse_csv
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

COLUMNS = ["sepal length", "sepal width", "petal length", "petal width"]
TRAIN = """
import shutil

import joblib
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

iris = load_iris()
joblib.dump(LogisticRegression(max_iter=500).fit(iris.data, iris.target_names[iris.target]), "model.joblib")
shutil.unpack_archive("exported.zip", "export")
"""
PREDICT = """
import joblib

def load(folder):
    return joblib.load(folder / "model.joblib")

def predict(model, inputs):
    return model.predict_proba(inputs)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = wheels.installed(tmp_path_factory.mktemp("wheels"), "scikit-learn")
    wheels.wheel(folder, "tariff", "1.0", code="RATE = 3")
    with Site(tmp_path_factory.mktemp("site"), TOKEN, variables={"MODELYARD_WHEEL_DIR": str(folder)}) as running:
        running.wheels = folder
        yield running
        assert "Traceback" not in running.output


@pytest.fixture(scope="module")
def client(site):
    with Client(site.url, TOKEN) as client:
        yield client


def caller(site, client, name):
    key = client.endpoints.deploy(name, version=1).key
    client.endpoints.wait(name, timeout=180)
    return httpx.Client(
        base_url=site.gateway_url, headers={"Authorization": f"Bearer {key}"}, timeout=90, trust_env=False
    )


def test_a_jobs_scikit_learn_model_is_served_by_its_predict_py_and_its_onnx_by_itself(site, client, tmp_path):
    # As PyTorch's exporter leaves it.
    network = onnx_network(tmp_path / "net.onnx", (4, 3))
    onnx.save(onnx.load(network), network, save_as_external_data=True, location="net.onnx.data", size_threshold=0)
    code = model_folder(tmp_path / "code", PREDICT, **{"train.py": TRAIN, "requirements.txt": "scikit-learn"})
    with zipfile.ZipFile(code / "exported.zip", "w") as archive:
        for name in ("net.onnx", "net.onnx.data"):
            archive.write(tmp_path / name, name)
    job = client.jobs.submit(code, entry="train.py")
    client.jobs.wait(job.id, timeout=240).require_success()
    assert [(one.path, one.kind) for one in client.models.found(job=job.id)] == [
        (".", "python"),
        ("export/net.onnx", "onnx"),
    ]

    made = site.json("model", "import", "--job", job.id, "--name=iris", "--columns", ",".join(COLUMNS))
    assert (made["source"], made["classes"]) == ("python", ["setosa", "versicolor", "virginica"])
    version = client.models.version("iris")
    assert (version.lock["id"], version.origin["job_id"]) == (client.jobs.details(job.id).lock.id, job.id)
    assert client.models.code("iris") == PREDICT

    iris = load_iris()
    expected = LogisticRegression(max_iter=500).fit(iris.data, iris.target).predict_proba(iris.data)
    (tmp_path / "flowers.csv").write_bytes(flowers_csv())
    client.datasets.upload(tmp_path / "flowers.csv")
    batch = client.batches.start("iris", "flowers", keep=[])
    with caller(site, client, "iris") as http:
        reply = http.post("/v1/models/iris:predict", json={"instances": iris.data[:2].tolist()}).json()
    np.testing.assert_allclose([row["probabilities"] for row in reply["predictions"]], expected[:2], atol=1e-6)
    client.batches.wait(batch.id, timeout=180).require_success()
    assert "checked in a sandbox of its own" in "".join(client.jobs.logs(batch.id))
    stored = client.datasets.get("flowers-predictions").to_polars().to_dicts()
    for rows in (stored, parse_csv(site.cli("predict", "iris", tmp_path / "flowers.csv").stdout)):
        assert [row["prediction"] for row in rows] == iris.target_names[expected.argmax(1)].tolist()
        np.testing.assert_allclose([float(row["probability_virginica"]) for row in rows], expected[:, 2], atol=1e-6)
    client.endpoints.delete("iris")

    assert client.models.register("net", job=job.id, path="export/net.onnx").imported["source"] == "onnx"
    caller(site, client, "net").close()
    outputs = client.endpoints.infer("net", {"input": iris.data})
    np.testing.assert_allclose(outputs["output"], network_logits(iris.data.astype(np.float32), (4, 3)), atol=1e-4)
    client.endpoints.delete("net")


def test_code_that_goes_wrong_is_contained_and_a_version_moves_with_its_exact_packages(site, client, tmp_path):
    broken = site.cli("model", "import", model_folder(tmp_path / "typo", "import tarif"))
    assert "predict.py, line 1: ModuleNotFoundError" in broken.stderr
    log = "".join(client.jobs.logs(broken.stderr.split("modelyard job logs ")[1].split("`")[0]))
    assert 'File "predict.py", line 1, in <module>\n    import tarif' in log

    source = (MOODY % 30).replace("return 2", "return __import__('tariff').RATE")
    folder = model_folder(tmp_path / "prices", source, **{"requirements.txt": "tariff"})
    assert client.models.import_file(folder).lock["versions"] == ["tariff==1.0"]
    exported = client.models.download("prices", tmp_path / "prices.zip")
    wheels.wheel(site.wheels, "tariff", "2.0", code="RATE = 4")
    assert client.models.import_file(exported, "prices").lock["versions"] == ["tariff==1.0"]
    assert client.models.download("prices", tmp_path / "again.zip").read_bytes() == exported.read_bytes()
    run = site.post(f"/projects/{client.project.id}/tracked-runs", name="on a laptop")["id"]
    worse = source.replace("if -1 in xs", "if max(xs) > 3")
    for path, text in {"best/predict.py": worse, "best/requirements.txt": "tariff>=2"}.items():
        site.api.put(f"/tracked-runs/{run}/artifact", params={"path": path}, content=text).raise_for_status()
    assert client.models.register("prices", run=run).imported["sha256"] == hashlib.sha256(worse.encode()).hexdigest()
    assert [(one.name, one.base, one.other) for one in client.models.compare("prices").packages] == [
        ("tariff", "1.0", "2.0")
    ]

    with caller(site, client, "prices") as http, ThreadPoolExecutor(8) as pool:

        def ask(x):
            reply = http.post("/endpoints/prices/predict", json={"rows": [{"x": x}]}).json()
            return reply.get("error") or reply["predictions"][0]["prediction"]

        answers = list(pool.map(ask, [1, 2, -2, 3, 4, -5, 5, 6]))
        assert ("signal 11" in answers.pop(2), answers) == (True, [3, 6, 9, 12, "x cannot be -5", 15, 18])

        def tried():
            assert ask(1) == 3, "A shadow's answers should reach nobody."
            return any(one.version == 3 and one.answered for one in client.endpoints.describe("prices").records)

        client.endpoints.rollout("prices", version=3, shadow=100)
        eventually(tried, timeout=180)
        client.endpoints.rollout("prices", version=3, canary=50)
        eventually(lambda: ask(1) == 4, timeout=180, what="the canary's answer")
        eventually(lambda: ask(10) and client.endpoints.events("prices", kind="rolled_back"), timeout=180)
        assert "line 20: ZeroDivisionError" in client.endpoints.events("prices", kind="rolled_back")[0].text
        eventually(lambda: all(ask(10) == 30 for _ in range(10)))
    client.endpoints.delete("prices")

    (tmp_path / "orders.csv").write_text("x\n" + "1.5\n" * 40 + "-1\n2\n")
    client.datasets.upload(tmp_path / "orders.csv")
    with pytest.raises(ModelyardError, match=r"Row 41: predict\.py, line 20: ZeroDivisionError"):
        client.batches.wait(client.batches.start("prices", "orders", version=1).id, timeout=180).require_success()


def test_without_a_site_a_bundles_code_runs_only_when_that_is_asked_for(tmp_path):
    path, _ = code_bundle(tmp_path, MOODY % 30)
    assert "add --run-code" in modelyard("serve", path).stderr
    with Serve(path, "model", "--run-code") as served:
        reply = served.http.post("/endpoints/model/predict", content=b"x\n4\n", headers={"content-type": "text/csv"})
    assert reply.json()["predictions"] == [{"prediction": 8}]
