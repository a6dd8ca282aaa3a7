import json
import re
import signal
from itertools import accumulate

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from modelyard import Client
from modelyard.client.sweeps import Range
from tests.e2e.cli.steps import TOKEN
from tests.support.foreign_models import onnx_network
from tests.support.site import Site
from tests.support.sweeps import DESCENT, residual_graph
from tests.support.tables import flowers_csv
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Of its four GPUs, the team may use two."""
    with Site(tmp_path_factory.mktemp("site"), TOKEN, arguments=["--simulate-gpus=4"]) as running:
        eventually(lambda: running.get("/hardware")["gpu_models"])
        running.json("quota", "set", "Default", "--guaranteed=2", "--borrow-limit=0")
        yield running
        assert "Traceback" not in running.output


def most_gpus_at_once(jobs):
    stays = [(attempt, len(attempt["gpu_indices"])) for job in jobs for attempt in job["attempts"]]
    changes = [change for stay, gpus in stays for change in ((stay["created_at"], gpus), (stay["ended_at"], -gpus))]
    return max(accumulate(gpus for _, gpus in sorted(changes)))


def test_twenty_trials_stay_within_two_gpus_are_pruned_and_finish_across_a_restart(site, tmp_path):
    (tmp_path / "train.py").write_text(DESCENT)
    onnx_network(tmp_path / "untrained.onnx")
    space = ["--param=rate=0.002..0.4:log", "--param=start=-1.0..1.0", "--param=mood=calm,eager,broken,tired"]
    # With this seed, three of the first four trials converge at once, and the fifth would take 150 epochs.
    search = ["--minimize=loss", "--trials=20", "--parallel=4", "--seed=148", "--name=descent"]
    made = site.json("sweep", "start", tmp_path, *space, *search, "--gpus=1", "--cpus=0.1", "--memory=0.25", "--detach")

    def trials():
        return site.get(f"/sweeps/{made['id']}/trials")["items"]

    eventually(lambda: any("its 2" in trial["reason"] for trial in trials()), what="a trial to wait for the quota")
    eventually(lambda: any(trial["state"] == "running" for trial in trials()[7:]))
    before = trials()
    site.stop(signal.SIGKILL)
    site.start()
    waited = site.cli("sweep", "wait", "descent", "--json")
    assert waited.returncode == 0, waited.stderr

    sweep, after = json.loads(waited.stdout), trials()
    assert len(before) < 20
    assert [trial["number"] for trial in after] == list(range(1, 21))
    assert [(t["params"], t["workload_id"]) for t in after[: len(before)]] == [
        (trial["params"], trial["workload_id"]) for trial in before
    ]
    assert len(re.findall(r"(?m)^#\d+ ", waited.stderr)) == 20

    jobs = [site.get(f"/jobs/{trial['workload_id']}") for trial in after]
    assert site.get(f"/projects/{sweep['project_id']}/workloads", search="descent")["count"] == 20
    assert most_gpus_at_once(jobs) == 2

    by_state = {state: [t for t in after if t["state"] == state] for state in ("succeeded", "pruned", "failed")}
    assert sum(map(len, by_state.values())) == 20
    assert {trial["params"]["mood"] for trial in by_state["failed"]} == {"broken"}
    assert "This trial is broken." in by_state["failed"][0]["reason"]
    assert by_state["pruned"]
    assert {jobs[trial["number"] - 1]["state"] for trial in by_state["pruned"]} == {"cancelled"}

    best = sweep["best"]
    rate, start = best["params"]["rate"], best["params"]["start"]
    losses = ((start - 3) ** 2 * (1 - 2 * rate) ** (2 * epoch) for epoch in range(6, 1000))
    assert best["value"] == pytest.approx(next(loss for loss in losses if loss < 0.01), rel=1e-6)
    assert best["value"] == min(trial["value"] for trial in by_state["succeeded"])
    assert next(iter(site.json("sweep", "show", "descent")["importances"])) == "rate"

    with Client(site.url, TOKEN) as client:
        version = client.sweeps.register("descent", "quadratic")
        assert (version.number, version.metrics) == (1, {"loss": best["value"]})
        assert client.sweeps.register("descent").number == 1


def test_a_canvas_is_swept_over_widths_and_repeats_and_only_its_best_model_is_registered(site, tmp_path):
    (tmp_path / "flowers.csv").write_bytes(flowers_csv())
    with Client(site.url, TOKEN) as client:
        client.pipelines.create("Residual", residual_graph(client.datasets.upload(tmp_path / "flowers.csv").dataset_id))
        space = {("stem.units", "unit.dense.units"): [4, 16], "repeat": Range(1, 2)}
        made = client.sweeps.start_from_pipeline(
            "Residual", space=space, minimize="evaluate/log_loss", sampler="grid", pruner="none"
        )
        sweep = client.sweeps.wait(made.id)
        sweep.require_success()

        sizes = {}
        for trial in client.sweeps.trials(sweep.id):
            log = "".join(client.jobs.logs(trial.workload_id))
            inputs, weights = re.search(r"Network: (\d+) → .* with ([\d,]+) weights", log).groups()
            sizes[trial.params["network.stem.units"], trial.params["network.body.repeat"]] = int(
                weights.replace(",", "")
            )
            assert trial.value == site.get(f"/runs/{trial.workload_id}")["reports"][0]["metrics"]["log_loss"]
        assert sizes == {
            (width, repeat): (int(inputs) + 1) * width + repeat * (width + 1) * width + (width + 1) * 3
            for width in (4, 16)
            for repeat in (1, 2)
        }
        assert "residual" not in [model.name for model in client.models.list()]
        assert [dataset.name for dataset in client.datasets.list()] == ["flowers"]

        registered = site.json("sweep", "register", sweep.id)
        version = client.models.version("residual")
        assert (registered["model"], registered["metrics"]["log_loss"]) == ("residual", sweep.best.value)
        assert (version.number, version.workload_id, version.aliases) == (1, sweep.best.workload_id, [])
        assert client.sweeps.register(sweep.id).number == 1


FIT = """
import numpy as np, keel
from keel import nn, optim
x = np.ones((8, 1), "float32")
model = nn.Dense(1, 2, key=keel.random.key(0))
keel.fit(model, (x, np.ones(8, "int32")), loss=nn.losses.cross_entropy, optimizer=optim.adam(rate), epochs=3)
"""
EVENT_FILES = """
from tensorboardX import SummaryWriter
with SummaryWriter("runs/first") as writer:
    writer.add_scalar("loss", 9, 0)
    writer.add_scalar("loss", rate, 1)
"""
MLFLOW = """
import mlflow
mlflow.set_experiment("The script's own")
with mlflow.start_run(run_name="same for all"):
    mlflow.log_param("rate", rate)
    mlflow.log_metric("loss", 9)
    mlflow.log_metric("loss", rate)
"""
NOTEBOOK = """
import modelyard
modelyard.current_run().log({"loss": 9})
modelyard.current_run().log({"loss": rate})
"""


def test_a_trial_can_log_by_fit_event_files_mlflow_or_from_a_notebook(site, tmp_path):
    for name, source in {"fit": FIT, "events": EVENT_FILES, "moved": MLFLOW}.items():
        (tmp_path / f"{name}.py").write_text(f"import sys\nrate = float(sys.argv[2])\n{source}")
    cells = [new_code_cell("rate = 1.0", metadata={"tags": ["parameters"]}), new_code_cell(NOTEBOOK)]
    nbformat.write(new_notebook(cells=cells), tmp_path / "cells.ipynb")

    with Client(site.url, TOKEN) as client:
        search = {"space": {"rate": [0.25, 0.125]}, "minimize": "loss", "cpus": 0.1, "memory_gb": 1}
        started = {file.stem: client.sweeps.start(file, **search) for file in tmp_path.iterdir()}
        ended = {name: client.sweeps.wait(sweep.id) for name, sweep in started.items()}
    trials = {name: site.get(f"/sweeps/{sweep.id}/trials")["items"] for name, sweep in ended.items()}
    for name in ("events", "moved", "cells"):
        assert [trial["value"] for trial in trials[name]] == [t["params"]["rate"] for t in trials[name]], trials[name]
    assert [trial["state"] for trial in trials["fit"]] == ["succeeded"] * 2, trials["fit"]
    for trial in trials["fit"]:
        loss = site.get(f"/tracked-runs/{trial['tracked_run_id']}")["metrics"]["loss"]
        assert (loss["count"], loss["last"]) == (3, trial["value"])
    moved = site.get(f"/tracked-runs/{trials['moved'][0]['tracked_run_id']}")
    assert (moved["name"], moved["experiment"]["name"]) == ("moved.py sweep #1", "The script's own")
    assert moved["parent"]["name"] == "moved.py sweep"
