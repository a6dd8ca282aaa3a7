"""Scripts that know nothing of Modelyard, from a job to an endpoint."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import modelyard
from tests.e2e.cli.steps import TOKEN, call, start_training
from tests.support import wheels
from tests.support.site import Site

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[3] / "examples"

_KEEL_AND_TENSORBOARD = """
import time, numpy as np, keel, modelyard
from keel import nn, optim
from tensorboardX import SummaryWriter

x = np.random.default_rng(0).normal(size=(64, 4)).astype("float32")
for epochs in (3, 2):
    model, loss = nn.Dense(4, 1, key=keel.random.key(0)), lambda got, wanted: ((got - wanted) ** 2)[:, 0]
    run = keel.fit(model, (x, x[:, :1]), loss=loss, optimizer=optim.sgd(0.1), epochs=epochs)
    modelyard.tracker.current_run().set_tags({f"after {epochs}": run.history["loss"][-1]})

experiments = modelyard.Client().experiments
with SummaryWriter() as board:
    board.add_scalar("live", 1.5, 7)
    while not {"live", "system/gpu_utilisation"} <= set(experiments.run(modelyard.tracker.current_run().id).metrics):
        board.flush()
        time.sleep(0.2)
    board.add_scalar("live", 2.5, 8)
"""


def test_a_jobs_fits_event_files_and_hardware_reach_its_one_run(site, tmp_path):
    (script := tmp_path / "train.py").write_text(_KEEL_AND_TENSORBOARD)
    job = site.json("job", "submit", script, "--gpus", 1, "--time-limit", "90s")

    with modelyard.Client(site.url, TOKEN) as client:
        [run] = client.experiments.runs(job=job["id"])
        curves = {name: client.experiments.history(run.id, name) for name in ("loss", "fit-2/loss", "live")}
    assert run.status == "succeeded"
    assert (curves["loss"].steps, curves["loss"].values[-1]) == ([1, 2, 3], float(run.tags["after 3"]))
    assert (curves["fit-2/loss"].steps, curves["fit-2/loss"].values[-1]) == ([1, 2], float(run.tags["after 2"]))
    assert (curves["live"].steps, curves["live"].values) == ([7, 8], [1.5, 2.5])
    assert 20 < run.metrics["system/memory_mb"].last < 2000


def test_a_pipeline_run_is_tracked_with_its_parameters_curves_scores_and_histograms(site, flowers):
    id = start_training(site, "tracked", epochs=3, seed=5)
    with modelyard.Client(site.url, TOKEN) as client:
        accuracy = client.runs.wait(id).metrics["accuracy"]
        [run] = client.experiments.runs(job=id)
        losses, artifacts = client.experiments.history(run.id, "train/loss"), client.experiments.artifacts(run.id)

    assert (run.status, run.params["train.epochs"], run.params["train.optimizer"]) == ("succeeded", "3", "adam")
    assert losses.values == next(each for each in site.get(f"/runs/{id}/curves") if each["name"] == "loss")["values"]
    assert run.metrics["evaluate/accuracy"].last == accuracy
    assert any("predictions" in each.path for each in artifacts)
    histograms = json.dumps(site.get(f"/tracked-runs/{run.id}/histograms"))
    assert "weights/train/" in histograms
    assert "gradients/train/" in histograms


def train_and_deploy(site, example, *options):
    result = site.cli("job", "submit", "--json", EXAMPLES / example, *options)
    assert result.returncode == 0, result.stderr
    job = json.loads(result.stdout)
    site.json("model", "import", "--job", job["id"], "--name", example)
    with modelyard.Client(site.url, TOKEN) as client:
        [run] = client.experiments.runs(job=job["id"])
        return run, {each.path for each in client.experiments.artifacts(run.id)}, site.json("deploy", example)


def predictions(site, deployment, inputs):
    url = f"{site.gateway_url}/v1/models/{deployment['endpoint']}:predict"
    response = call(deployment | {"predict_url": url}, json={"instances": inputs.tolist()})
    assert response.status_code == 200, response.text
    return response.json()["predictions"]


def test_a_scikit_learn_script_logs_through_mlflow_and_is_served_by_its_predict_py(tmp_path):
    packages = ["scikit-learn", "mlflow-skinny"]
    wheels.installed(folder := wheels.wheel_folder(tmp_path / "wheels"), *packages)
    (requirements := tmp_path / "requirements.txt").write_text("\n".join(packages))
    x, x_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    forest = RandomForestClassifier(20, random_state=0).fit(x, y)

    with Site(tmp_path / "site", TOKEN, variables={"MODELYARD_WHEEL_DIR": str(folder)}) as site:
        options = "--requirements", requirements, "--", "--trees", 20
        run, artifacts, deployment = train_and_deploy(site, "scikit_learn", *options)
        served = predictions(site, deployment, x_test)

    assert (run.name, run.status, run.params["trees"]) == ("forest", "succeeded", "20")
    assert run.metrics["accuracy"].last == forest.score(x_test, y_test)
    assert {"pixels.json", "model.joblib"} <= artifacts
    assert [int(row["prediction"]) for row in served] == forest.predict(x_test).tolist()


@pytest.mark.timeout(3600)
@pytest.mark.skipif("MODELYARD_TEST_PYTORCH" not in os.environ, reason="It installs PyTorch; see CONTRIBUTING.md.")
def test_a_pytorch_script_logs_through_mlflow_and_is_served_from_its_onnx_output(tmp_path):
    radius, arm = np.tile(np.linspace(0.3, 1, 20), 3), np.repeat([0, 1, 2], 20)
    angle = 4 * radius + arm * 2 * np.pi / 3
    sources = {
        name: os.environ[name] for name in ("MODELYARD_PACKAGE_INDEX", "MODELYARD_WHEEL_DIR") if name in os.environ
    }

    with Site(tmp_path / "site", TOKEN, variables=sources) as site:
        run, artifacts, deployment = train_and_deploy(site, "pytorch", "--environment", "pytorch")
        served = predictions(site, deployment, (radius * np.stack([np.cos(angle), np.sin(angle)])).T)

    assert (run.status, run.params["width"]) == ("succeeded", "64")
    assert run.metrics["accuracy"].last > 0.97
    assert run.metrics["loss"].count == 20
    assert "model.onnx" in artifacts
    assert np.argmax(served, 1).tolist() == arm.tolist()
