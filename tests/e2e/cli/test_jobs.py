import json
import re
from pathlib import Path

import numpy as np
import pytest

import modelyard
from tests.e2e.cli.steps import SETOSA, TOKEN

_INSIDE = """
import json, os, sys
from pathlib import Path
import modelyard

client = modelyard.Client()
try:
    client.api.post("/tokens", name="for ever")
except modelyard.ModelyardError as error:
    refusal = error.status
own = client.jobs.get(os.environ["MODELYARD_WORKLOAD"])
print("rank", os.environ["MODELYARD_RANK"], "says hello")
seen = [sys.argv[1:], own.name, "flowers" in [model.name for model in client.models.list()], refusal, sys.stdin.read()]
(Path(os.environ["MODELYARD_OUTPUT_DIR"]) / "seen.json").write_text(json.dumps(seen))
"""


@pytest.fixture
def client(site):
    with modelyard.Client(site.url, TOKEN) as client:
        yield client


def test_a_script_runs_signed_in_on_each_worker_and_its_outputs_come_back(site, flowers, tmp_path):
    (script := tmp_path / "inside.py").write_text(_INSIDE)
    hardware = ["--workers", 2, "--cpus", 0.5, "--memory", "512M", "--time-limit", "1h30m", "--priority", -5]
    hardware += ["--min-workers", 1, "--hang-timeout", "20m"]
    result = site.cli("job", "submit", "--json", "--name", "a pair", *hardware, script, "--", "--json", "a b")
    assert result.returncode == 0, result.stderr
    job = json.loads(result.stdout)
    assert sorted(re.findall(r"rank (\d) says hello", result.stderr)) == ["0", "1"]
    asked = {"cpus": 0.5, "memory_gb": 0.5, "workers": 2, "priority": -5, "time_limit_seconds": 5400, "retries": 0}
    asked |= {"min_workers": 1, "hang_timeout_seconds": 1200}
    assert (job["state"], job["hardware"]) == ("succeeded", asked | {"gpus": 0, "gpu_model": "", "preemptible": False})

    assert "0.5 CPU, 512 MB" in site.cli("job", "show", job["id"]).stdout

    files = site.json("job", "download", job["id"], "--to", tmp_path / "got")["files"]
    assert files == [str(tmp_path / "got" / f"worker-{rank}" / "seen.json") for rank in (0, 1)]
    assert json.loads(Path(files[1]).read_text()) == [["--json", "a b"], "a pair", True, 403, ""]


def test_a_waiting_job_says_why_and_a_failed_one_where(site, client, tmp_path):
    (sleeper := tmp_path / "sleeper.py").write_text("import time\ntime.sleep(600)")
    (faulty := tmp_path / "faulty.py").write_text(
        "import sys; sys.tracebacklimit = 0; open('outputs/so-far', 'w')\n1 / 0"
    )
    holder = client.jobs.submit(sleeper, gpus=1, time_limit_seconds=600, workers=1)
    try:
        assert holder.hardware.min_workers == 1  # By which the node knows a gang of one.
        next(news for news in client.jobs.watch(holder.id) if getattr(news, "state", "") == "running")
        job = client.jobs.submit(faulty, gpus=1)
        next(news for news in client.jobs.watch(job.id) if getattr(news, "estimated_start", None))
        with pytest.raises(TimeoutError, match=r"faulty\.py is queued after 0\.1 s\. Waiting for 1"):
            client.jobs.wait(job.id, timeout=0.1)
        shown = site.cli("job", "show", job.id).stdout
        assert re.search(r"reason +Waiting for 1.*\n(.*\n)*place +1\nestimated_start .*\d\d:\d\d\n", shown), shown
    finally:
        assert client.jobs.cancel(holder.id).state == "cancelled"

    result = site.cli("job", "wait", job.id)
    assert (result.returncode, "simulated GPU" in result.stdout) == (1, True)
    assert "Error: faulty.py failed. faulty.py, line 2: ZeroDivisionError: division by zero" in result.stderr
    assert "division by zero" not in result.stdout
    assert [output.path for output in client.jobs.outputs(job.id)] == ["so-far"]


def test_the_sdk_predicts_what_the_run_learnt_and_names_what_it_refuses(client, flowers, tmp_path):
    run = client.runs.wait(flowers.run["id"])
    assert run.models[0].metrics == client.models.versions("flowers")[-1].metrics
    assert {curve.name for curve in client.runs.curves(run.id)} == {"loss", "validation_loss"}
    client.endpoints.wait("flowers")
    row = SETOSA | {"petal length": np.float32(1.4), "sepal width": np.nan}
    (answer,) = client.endpoints.predict("flowers", [row])
    assert answer.prediction == max(answer.probabilities, key=answer.probabilities.get) == "setosa"

    pipelines = f"/projects/{client.project.id}/pipelines"
    before = client.api.get(pipelines)["count"]
    with pytest.raises(modelyard.ModelyardError, match="no node has more than 1") as refusal:
        client.runs.train("flowers", target="species", name="large", gpus=8)
    assert (refusal.value.status, client.api.get(pipelines)["count"]) == (422, before)
    with pytest.raises(modelyard.ModelyardError, match="would lie outside"):
        client.jobs.download(run.id, tmp_path, ["../escape"])
    with pytest.raises(modelyard.ModelyardError, match="cannot be read: No such file"):
        client.jobs.submit(tmp_path / "absent.py")
    with pytest.raises(TypeError, match="no hardware option 'gpu'"):
        client.runs.train("flowers", target="species", name="typo", gpu=1)
