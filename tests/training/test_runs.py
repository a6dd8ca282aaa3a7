import json
import shutil
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import UnixStreamServer
from tempfile import TemporaryDirectory
from threading import Thread

import pytest

from modelyard.cluster.models import Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard.registry.models import Model
from modelyard_training.runner.protocol import CurvePoint, NodeUpdate
from modelyard_training.runner.reporter import Reporter
from modelyard_training.runs.kind import PipelineRun
from modelyard_training.tracking import series
from modelyard_training.tracking.models import TrackedRun
from tests.support.attempts import start
from tests.support.fixtures import Caller


@pytest.fixture
def run(owner, pipeline):
    return owner.post(f"/pipelines/{pipeline['id']}/runs")


def report(token, nodes=None, values=()):
    points = [{"node": "train", "name": "loss", "step": step, "value": value} for step, value in enumerate(values)]
    nodes = {node: {"state": state} for node, state in (nodes or {}).items()}
    return Caller(token=token).call("POST", "/attempt/progress", {"nodes": nodes, "points": points}).status_code


def states(owner, run):
    return {node: shown["state"] for node, shown in owner.get(f"/runs/{run['id']}")["nodes"].items()}


def test_a_run_keeps_its_graph_and_dataset_version(owner, project, pipeline, run):
    owner.upload(project, b"a,b\n1,2\n")
    owner.call("DELETE", f"/pipelines/{pipeline['id']}")
    kept = owner.get(f"/runs/{run['id']}")
    assert (kept["pipeline_id"], kept["graph"]["nodes"][0]["params"]["version"]) == (None, 1)


def test_a_repeated_report_changes_nothing(owner, run, node):
    _, token = start(run["id"], node)
    assert [report(token, {"train": "running"}, [0.9, 0.5]) for _ in range(2)] == [204, 204]
    curve = {"node": "train", "name": "loss", "steps": [0, 1], "values": [0.9, 0.5]}
    assert owner.get(f"/runs/{run['id']}/curves") == [curve]


def test_a_new_attempt_starts_clean_and_the_old_token_is_dead(owner, run, node):
    attempt, token = start(run["id"], node)
    report(token, {"train": "running"}, [0.9])
    attempts.finish(attempt.pk, Outcome.LOST)
    start(run["id"], node)
    assert report(token, {"train": "succeeded"}) == 401
    assert set(states(owner, run).values()) == {"pending"}
    assert owner.get(f"/runs/{run['id']}/curves") == []


def test_the_tracked_run_gets_each_point_once_across_reports_and_attempts_and_ends_with_the_run(owner, run, node):
    attempt, token = start(run["id"], node)
    for _ in range(2):
        report(token, values=[0.9, 0.5])
    attempts.finish(attempt.pk, Outcome.LOST)
    attempt, token = start(run["id"], node)
    report(token, values=[0.9, 0.5, 0.25])
    attempts.finish(attempt.pk, Outcome.FAILED)

    tracked = TrackedRun.objects.get(workload=run["id"])
    assert (series.read(tracked, "train/loss").values.tolist(), tracked.status) == ([0.9, 0.5, 0.25], "failed")


def test_a_runs_token_is_not_a_users(run, node):
    assert Caller(token=start(run["id"], node)[1]).refusal("GET", f"/runs/{run['id']}")[0] == 401


def test_a_cancelled_run_shows_no_node_as_running(owner, run, node):
    attempt, token = start(run["id"], node)
    report(token, {"network": "succeeded", "train": "running"})
    owner.post(f"/workloads/{run['id']}/cancel")
    attempts.finish(attempt.pk, Outcome.LOST)
    shown = states(owner, run)
    assert [shown[node] for node in ("network", "train", "evaluate")] == ["succeeded", "cancelled", "skipped"]


def test_a_long_curve_is_thinned_without_losing_its_spike(owner, run, node):
    values = [1.0] * 5000
    values[1234] = 9.0
    report(start(run["id"], node)[1], values=values)
    (curve,) = owner.get(f"/runs/{run['id']}/curves")
    assert len(curve["steps"]) <= 2002
    assert (curve["steps"][curve["values"].index(9.0)], curve["steps"][-1]) == (1234, 4999)


def test_an_output_that_leads_out_of_the_runs_folder_is_not_read(run, tmp_path):
    (tmp_path / "elsewhere.json").write_text('{"models": [], "reports": []}')
    (tmp_path / "outputs").mkdir()
    (tmp_path / "outputs" / "results.json").symlink_to(tmp_path / "elsewhere.json")
    with pytest.raises(ValueError, match="outside the run's folder"):
        PipelineRun().collect(Workload.objects.get(pk=run["id"]), tmp_path / "outputs")


def test_a_finished_run_keeps_its_model_past_the_storage_limit(run, project, tmp_path, request):
    project.team.storage_limit = 1
    project.team.save()
    shutil.copy(request.config.rootpath / "tests/formats/release-0.1/flowers.bundle.zip", tmp_path / "model")
    results = {"models": [{"node": "register", "name": "kept", "file": "model", "metrics": {}}], "reports": []}
    (tmp_path / "results.json").write_text(json.dumps(results))
    PipelineRun().collect(Workload.objects.get(pk=run["id"]), tmp_path)()
    assert Model.objects.get().name == "kept"


def test_the_reporter_keeps_what_the_web_app_missed():
    answers, delivered = [None, 500], []

    class WebApp(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = answers.pop(0) if answers else 204
            if status == 204 and self.headers["Authorization"] == "Bearer secret":
                delivered.append(body)
            if status:
                self.send_response_only(status)
                self.end_headers()

    with TemporaryDirectory() as folder, UnixStreamServer(f"{folder}/api", WebApp) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        reporter = Reporter(Path(folder, "api"), "secret")
        reporter.point(CurvePoint(node="train", name="loss", step=1, value=0.25))
        reporter.node("train", NodeUpdate(state="succeeded"))
        with reporter:
            pass
        server.shutdown()
    assert len(delivered) == 1
    assert b"0.25" in delivered[0]
    assert b"succeeded" in delivered[0]


def test_a_run_takes_hardware_and_is_preemptible_unless_it_says_otherwise(owner, pipeline, run, node):
    path = f"/pipelines/{pipeline['id']}/runs"
    asked = {"cpus": 0.5, "memory_gb": 1, "gpus": 0.5, "priority": 3, "preemptible": False, "time_limit_seconds": 60}
    usual = {"gpu_model": "", "workers": 1, "retries": 0, "min_workers": None, "hang_timeout_seconds": None}
    assert owner.post(path, **asked)["hardware"] == asked | usual
    assert run["hardware"]["preemptible"]


def test_a_preempted_runs_curve_stands_until_the_next_attempt_reports_its_own(owner, run, node):
    attempt, token = start(run["id"], node)
    report(token, values=[0.9, 0.5])
    attempts.finish(attempt.pk, Outcome.PREEMPTED)
    _, token = start(run["id"], node)
    assert [curve["values"] for curve in owner.get(f"/runs/{run['id']}/curves")] == [[0.9, 0.5]]
    report(token, values=[0.9, 0.4, 0.3])
    assert [curve["values"] for curve in owner.get(f"/runs/{run['id']}/curves")] == [[0.9, 0.4, 0.3]]
