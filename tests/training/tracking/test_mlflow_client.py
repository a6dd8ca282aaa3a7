"""The stock MLflow client against a real site."""

import json
import math
import os
import subprocess
import sys
import textwrap
import uuid

import numpy as np
import pytest

from tests.support.site import Site, clean_environment

TOKEN = "a-token-for-the-mlflow-tests"
# With no retries, a 500 fails a test at once and not after minutes.
VARIABLES = {"MLFLOW_TRACKING_TOKEN": TOKEN, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_DISABLE_TELEMETRY": "true"}

pytestmark = pytest.mark.xdist_group("mlflow")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), TOKEN) as site:
        yield site
    assert "Traceback" not in site.output


@pytest.fixture
def connect(site, monkeypatch):
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    from mlflow import MlflowClient

    return lambda path="/mlflow": MlflowClient(site.url + path, site.url + path)


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def experiment(client):
    return client.create_experiment(uuid.uuid4().hex)


@pytest.fixture
def run(client, experiment):
    return client.create_run(experiment).info.run_id


def refused(code, words):
    from mlflow.exceptions import MlflowException

    return pytest.raises(MlflowException, match=f"(?s){code}.*{words}")


def test_experiments_are_named_tagged_searched_deleted_and_restored(site, connect):
    site.post("/projects", name="Vision lab")
    client = connect("/mlflow/projects/Vision lab")
    cats = client.create_experiment("猫 / cats", tags={"team": "vision", "1": "null"})
    dogs = client.create_experiment("Dogs")
    client.rename_experiment(dogs, "dogs")
    client.set_experiment_tag(dogs, "team", "Pets")

    def names(text="", **options):
        return [each.name for each in client.search_experiments(filter_string=text, **options)]

    assert client.get_experiment_by_name("猫 / cats").tags == {"team": "vision", "1": "null"}
    assert connect().get_experiment_by_name("dogs") is None  # That address is the personal project's.
    assert names() == ["dogs", "猫 / cats"]
    assert names("name LIKE '%cats'") == names("tags.`1` = 'null' AND creation_time > 0") == ["猫 / cats"]
    assert names("tags.team ILIKE 'p_t%'") == names("tags.`1` IS NULL") == ["dogs"]
    first = client.search_experiments(max_results=1, order_by=["creation_time ASC"])
    assert [first[0].name, *names(page_token=first.token, order_by=["creation_time ASC"])] == ["猫 / cats", "dogs"]
    with refused("RESOURCE_ALREADY_EXISTS", "dogs"):
        client.create_experiment("dogs")

    kept, dropped = (client.create_run(cats).info.run_id for _ in range(2))
    client.delete_run(dropped)
    client.delete_experiment(cats)
    assert (names(), names(view_type=2)) == (["dogs"], ["猫 / cats"])
    with refused("INVALID_STATE", "has been deleted"):
        client.create_run(cats)
    with refused("INVALID_STATE", "has been deleted"):
        client.log_metric(kept, "loss", 1)
    client.restore_experiment(cats)
    assert [each.info.run_id for each in client.search_runs([cats])] == [kept]
    client.restore_run(dropped)
    assert len(client.search_runs([cats])) == 2


def test_a_run_gives_back_what_was_logged(client, experiment):
    from mlflow.entities import Metric, Param, RunTag

    run = client.create_run(experiment, start_time=1234, tags={"a": "1", "b": "2"}, run_name="first").info.run_id
    client.log_param(run, "text", "<b>'é\n\\u0000")
    client.log_batch(run, params=[Param("lr", "0.1"), Param("empty", "")], tags=[RunTag("a", "3")])
    client.log_param(run, "lr", 0.1)
    with refused("INVALID_PARAMETER_VALUE", '"lr" is "0.1" in this run'):
        client.log_batch(run, metrics=[Metric("lost", 1, 0, 0)], params=[Param("lr", "0.2")])
    client.delete_tag(run, "b")
    client.set_tag(run, "mlflow.runName", "renamed")
    values = [0.1, math.nan, math.inf, -math.inf, 5e-324, 0.0]
    client.log_batch(run, [Metric("loss", value, 100 + step, step) for step, value in enumerate(values)])
    for name, value in (("nan", math.nan), ("low", -math.inf)):
        client.log_metric(run, name, value, step=-3)
    client.set_terminated(run, "KILLED", end_time=5678)

    found = client.get_run(run)
    assert (found.info.run_name, found.info.status, found.info.user_id) == ("renamed", "KILLED", "admin")
    assert (found.info.start_time, found.info.end_time) == (1234, 5678)
    assert found.data.params == {"text": "<b>'é\n\\u0000", "lr": "0.1", "empty": ""}
    assert found.data.tags == {"a": "3", "mlflow.runName": "renamed"}
    assert found.data.metrics == pytest.approx({"loss": 0.0, "nan": math.nan, "low": -math.inf}, nan_ok=True)
    history = client.get_metric_history(run, "loss")
    np.testing.assert_array_equal([each.value for each in history], values)
    assert [(each.step, each.timestamp) for each in history] == [(step, 100 + step) for step in range(6)]
    assert client.get_metric_history(run, "never") == []


def test_a_history_of_several_pages_comes_back_whole(site, client, run):
    steps = list(range(26_000))
    batch = {"metrics": {"loss": {"steps": steps, "values": steps}}}
    site.api.post(f"/tracked-runs/{run}/log", json=batch).raise_for_status()
    assert [each.value for each in client.get_metric_history(run, "loss")] == steps


def test_runs_are_searched_in_order_and_in_pages(client, experiment):
    for number in range(7):
        run = client.create_run(experiment, run_name=f"run {number}").info.run_id
        client.log_metric(run, "val loss", (number * 3) % 7)
    found, token = [], None
    while token or not found:
        page = client.search_runs(
            [experiment],
            "metrics.`val loss` >= 2",
            max_results=2,
            order_by=["metrics.`val loss` DESC"],
            page_token=token,
        )
        found, token = [*found, *page], page.token
    assert [each.info.run_name for each in found] == ["run 2", "run 4", "run 6", "run 1", "run 3"]
    with refused("INVALID_PARAMETER_VALUE", "at character 16"):
        client.search_runs([experiment], "metrics.loss < low")


def test_artifacts_are_uploaded_listed_downloaded_and_deleted(site, client, run, tmp_path):
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    files = {
        "empty": b"",
        "a b/100% 猫+?.txt": b"cat",
        "a b/deep/deep": b"same name",
        "A B/big": os.urandom(5 * 2**20),
    }
    for path, content in files.items():
        (tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / path).write_bytes(content)
    client.log_artifacts(run, tmp_path / "in", "out")
    client.log_dict(run, {"a": 1}, "config.json")
    client.log_dict(run, {"a": 2}, "config.json")

    def listed(path=None):
        return [(each.path, each.file_size) for each in client.list_artifacts(run, path)]

    assert listed("out") == [("out/A B", None), ("out/a b", None), ("out/empty", 0)]
    assert listed("out/a b") == [("out/a b/100% 猫+?.txt", 3), ("out/a b/deep", None)]
    assert listed("out/empty") == listed("nowhere") == []
    (copy := tmp_path / "copy").mkdir()
    client.download_artifacts(run, "", copy)
    assert {path: (copy / "out" / path).read_bytes() for path in files} == files
    assert json.loads((copy / "config.json").read_text()) == {"a": 2}

    get_artifact_repository(client.get_run(run).info.artifact_uri, f"{site.url}/mlflow").delete_artifacts("out/a b")
    assert listed("out") == [("out/A B", None), ("out/empty", 0)]


def test_what_is_not_served_is_refused_with_the_reason(connect, client, monkeypatch):
    with refused("ENDPOINT_NOT_FOUND", "registered-models/rename"):
        client._get_registry_client().rename_registered_model("prices", "costs")
    with refused("ENDPOINT_NOT_FOUND", "traces"):
        client.delete_traces("0", trace_ids=["tr-1"])
    with refused("ENDPOINT_NOT_FOUND", "must end in /mlflow"):
        connect("").create_experiment("lost")
    with refused("RESOURCE_DOES_NOT_EXIST", 'no project "Nowhere"'):
        connect("/mlflow/projects/Nowhere").create_experiment("lost")
    monkeypatch.delenv("MLFLOW_TRACKING_TOKEN")
    with refused("UNAUTHENTICATED", "MLFLOW_TRACKING_TOKEN"):
        client.search_experiments()


SCRIPT = """
    import sys

    import mlflow
    import numpy as np
    from sklearn.linear_model import Ridge

    x = np.arange(40.0).reshape(20, 2)
    y = x @ [1.0, 2.0]
    mlflow.set_experiment(sys.argv[1])
    with mlflow.start_run(run_name="outer"):
        mlflow.log_input(mlflow.data.from_numpy(x, name="rows"), context="training")
        mlflow.log_image(np.zeros((4, 6, 3), np.uint8), key="samples/first", step=3, synchronous=True)
        mlflow.log_metric("r2", 0.5)
        fitted = Ridge().fit(x, y)
        logged = mlflow.sklearn.log_model(
            fitted, name="ridge", params={"alpha": 1}, pip_requirements=["scikit-learn"], registered_model_name="line"
        )
        mlflow.log_metric("mae", 0.25, model_id=logged.model_id)
        with mlflow.start_run(run_name="inner", nested=True):
            mlflow.sklearn.autolog(log_models=False)
            Ridge(alpha=7).fit(x, y)
            mlflow.sklearn.autolog(disable=True)
        for uri in (logged.model_uri, f"runs:/{logged.run_id}/ridge", "models:/line/1"):
            assert (mlflow.sklearn.load_model(uri).predict(x) == fitted.predict(x)).all()
"""


def assert_script_was_tracked(site, client, name):
    experiment = client.get_experiment_by_name(name).experiment_id
    inner, outer = client.search_runs([experiment], order_by=["run_name"])
    assert [(each.info.run_name, each.info.status) for each in (inner, outer)] == [
        ("inner", "FINISHED"),
        ("outer", "FINISHED"),
    ]
    assert client.get_parent_run(inner.info.run_id).info.run_id == outer.info.run_id
    assert inner.data.params["alpha"] == "7"
    assert inner.data.metrics["training_r2_score"] > 0.99
    assert [each.info.run_name for each in client.search_runs([experiment], "datasets.context = 'training'")] == [
        "outer"
    ]
    assert outer.inputs.dataset_inputs[0].dataset.name == "rows"
    assert len(client.get_metric_history(outer.info.run_id, "r2")) == 1  # `log_model` sends it again.

    (model,) = client.search_logged_models(
        [experiment], "metrics.mae < 0.3 AND params.alpha = '1' AND status = 'READY'"
    )
    assert (model.name, model.source_run_id) == ("ridge", outer.info.run_id)
    assert {each.key: each.value for each in model.metrics}.items() >= {"r2": 0.5, "mae": 0.25}.items()
    assert [each.model_id for each in outer.outputs.model_outputs] == [model.model_id]
    assert "models/ridge/MLmodel" in [each.path for each in client.list_artifacts(outer.info.run_id, "models/ridge")]
    image = site.api.get(f"/tracked-runs/{outer.info.run_id}/image", params={"name": "samples/first", "step": 3})
    assert (image.status_code, image.headers["Content-Type"]) == (200, "image/png")
    return outer.info.run_id, inner.info.run_id


@pytest.mark.slow
def test_an_unmodified_script_logs_from_anywhere(site, client, tmp_path):
    (tmp_path / "train.py").write_text(textwrap.dedent(SCRIPT))
    variables = clean_environment(MLFLOW_TRACKING_URI=f"{site.url}/mlflow", **VARIABLES)
    done = subprocess.run(
        [sys.executable, "train.py", "laptop"], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert_script_was_tracked(site, client, "laptop")


@pytest.mark.slow
def test_the_same_script_logs_from_a_job_to_the_jobs_own_run(site, connect, tmp_path):
    project = site.post("/projects", name="Jobs")["id"]
    (tmp_path / "train.py").write_text(textwrap.dedent(SCRIPT))
    job = json.loads(
        site.cli("job", "submit", "--json", "--project", project, tmp_path / "train.py", "--", "sandbox").stdout
    )
    assert job["state"] == "succeeded", job["reason"]

    client = connect(f"/mlflow/projects/{project}")
    outer, inner = assert_script_was_tracked(site, client, "sandbox")
    found = site.get(f"/projects/{project}/tracked-runs", workload_id=job["id"])
    assert {each["id"] for each in found["items"]} == {outer, inner}
    assert [each.name for each in client.search_experiments()] == ["sandbox"]
    assert site.get(f"/jobs/{job['id']}/models")["model_name"] == "line"
    assert 'Version 1 of "line" is registered for MLflow\'s client only' in site.cli("job", "logs", job["id"]).stdout


def test_logged_models_are_tagged_ordered_and_deleted_with_their_files(client, experiment, run, tmp_path):
    (tmp_path / "weights").write_text("1 2 3")
    models = [client.create_logged_model(experiment, "net", source_run_id=run).model_id for _ in range(2)]
    models.append(client.create_logged_model(experiment, "alone", tags={"a/b": "1", "c": "2"}).model_id)
    for model, loss in zip(models, (0.2, 0.1, 0.3), strict=True):
        client.log_model_artifact(model, tmp_path / "weights")
        client.log_metric(run, "loss", loss, model_id=model, dataset_name="test", dataset_digest="d")
    client.delete_logged_model_tag(models[2], "a/b")
    client.set_logged_model_tags(models[2], {"d": "3"})

    def found(**options):
        return [models.index(each.model_id) for each in client.search_logged_models([experiment], **options)]

    assert client.get_logged_model(models[2]).tags == {"c": "2", "d": "3"}
    assert found(order_by=[{"field_name": "metrics.loss"}], datasets=[{"dataset_name": "test"}]) == [1, 0, 2]
    assert found(datasets=[{"dataset_name": "train"}]) == []
    assert found(filter_string=f"model_id = '{models[1]}'") == [1]
    assert [each.path for each in client.list_artifacts(run, "models")] == ["models/net", "models/net-2"]
    client.delete_logged_model(models[0])
    assert [each.path for each in client.list_artifacts(run, "models")] == ["models/net-2"]
    assert [each.path for each in client.list_logged_model_artifacts(models[1])] == ["weights"]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_registered_versions_are_numbered_staged_and_found_by_their_aliases(site, client, experiment, run, tmp_path):
    (tmp_path / "weights").write_text("1 2 3")
    logged = client.create_logged_model(experiment, "net", source_run_id=run)
    client.log_artifact(run, tmp_path / "weights", "old")
    client.create_registered_model("prices")
    with refused("RESOURCE_ALREADY_EXISTS", "prices"):
        client.create_registered_model("prices")
    with refused("INVALID_PARAMETER_VALUE", "no files at"):
        client.create_model_version("prices", f"runs:/{run}/lost")
    sources = (logged.model_uri, f"runs:/{run}/net", f"runs:/{run}/old")
    assert [client.create_model_version("prices", source).version for source in sources] == ["1", "2", "3"]

    client.set_registered_model_alias("prices", "champion", "2")
    client.set_model_version_tag("prices", "2", "checked", "yes")
    client.update_model_version("prices", "2", "The second.")
    for number in "12":
        client.transition_model_version_stage("prices", number, "production", archive_existing_versions=True)
    best = client.get_model_version_by_alias("prices", "champion")
    assert (best.version, best.tags, best.description, best.run_id) == ("2", {"checked": "yes"}, "The second.", run)
    stages = {each.version: each.current_stage for each in client.get_latest_versions("prices")}
    assert stages == {"1": "Archived", "2": "Production", "3": "None"}
    assert [each.version for each in client.search_model_versions("name = 'prices'")] == ["3", "2", "1"]
    assert client.get_model_version_download_uri("prices", "2") == logged.artifact_location
    assert client.get_model_version_download_uri("prices", "3") == f"{client.get_run(run).info.artifact_uri}/old"
    assert site.get(f"/tracked-runs/{run}")["kept"]

    client.delete_logged_model(logged.model_id)
    assert client.get_registered_model("prices").aliases == {}
    client.delete_registered_model("prices")
    assert client.search_model_versions("name = 'prices'") == []
