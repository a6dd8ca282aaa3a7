"""Which of a job's files become a model. tests/e2e/cli/test_custom_models.py has the imports themselves."""

import io
import zipfile

import pytest

from modelyard.cluster.models import Workload
from modelyard.environments import services as environments
from modelyard.registry.models import ModelImport
from modelyard.storage import files
from modelyard.storage.models import StoredFile
from modelyard_training.jobs import registering
from modelyard_training.jobs.models import Job, Output, Snapshot, SnapshotFile
from modelyard_training.tracking.services import artifacts, logging, runs

PREDICT = b"def load(folder): ...\ndef predict(model, rows): ...\n"


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, "{}")
    return content.getvalue()


@pytest.fixture
def job(owner, project, node):
    def stored(content, holder):
        return {"size": len(content), "key": files.store(project.pk, io.BytesIO(content), holder=holder)}

    def job(outputs, code=None):
        id = owner.post(f"/projects/{project.pk}/jobs", script="class Net: ...", filename="train.py")["id"]
        for path, content in outputs.items():
            Output.objects.create(job_id=id, path=path, **stored(content, f"job:{id}"))
        if code:
            snapshot = Snapshot.objects.create(project=project, created_by=owner.user, name="code", state="ready")
            for path, content in code.items():
                SnapshotFile.objects.create(snapshot=snapshot, path=path, **stored(content, snapshot.holder))
            Job.objects.filter(pk=id).update(snapshot=snapshot, lock=environments.pin(project, "scikit-learn"))
        return id

    return job


def taken(owner, route, **body):
    task = ModelImport.objects.get(pk=owner.post(route, name="m", **body)["id"])
    return [member[0] for member in task.members] or task.filename, task


def test_models_are_found_by_name_or_by_their_first_bytes_with_the_files_that_they_need(owner, job):
    outputs = {
        "best/model.onnx": b"graph",
        "best/model.onnx.data": b"weights",
        "best/optimizer.bin": b"moments",
        "old/net.onnx": b"location",
        "old/fc.weight": b"w",
        "old/state.pt": b"pickle",
        "exported.keel": b"k",
        "saved.zip": zipped("manifest.json"),
        "plots.zip": zipped("loss.png"),
        "trees.txt": b"tree\nversion=v4\n",
        "notes.txt": b"A tree grows.",
    }
    route = f"/jobs/{job(outputs)}/models"
    assert [(one["path"], one["kind"], one["files"]) for one in owner.get(route)["models"]] == [
        ("best/model.onnx", "onnx", 2),
        ("exported.keel", "keel", 1),
        ("old/net.onnx", "onnx", 2),
        ("saved.zip", "bundle", 1),
        ("trees.txt", "lightgbm", 1),
    ]
    assert taken(owner, route, path="best/")[0] == ["model.onnx", "model.onnx.data"]
    assert taken(owner, route, path="old/net.onnx")[0] == ["net.onnx", "fc.weight"]
    assert taken(owner, route, path="./saved.zip")[0] == "saved.zip"
    status, detail = owner.refusal("POST", route, {"name": "m"})
    assert (status, 'several models among the job\'s outputs: "best/model.onnx"' in detail) == (422, True)
    status, detail = owner.refusal("POST", route, {"name": "m", "path": "trees.text"})
    assert (status, 'Did you mean "trees.txt"' in detail) == (404, True)


def test_predict_py_comes_from_the_outputs_or_else_the_code_and_the_lock_from_the_job(owner, job):
    code = {"train.py": b"", "predict.py": b"print('a command')", "serving/predict.py": PREDICT, "data.csv": b"1"}
    id = job({"model.joblib": b"m", "net.onnx": b"n", "runs/events.out.tfevents.1": b"e"}, code)
    paths, task = taken(owner, f"/jobs/{id}/models")
    assert paths == ["model.joblib", "net.onnx", "predict.py", "serving/predict.py", "train.py"]
    assert (task.options, task.lock_id) == ({"entry": "serving/predict.py"}, Job.objects.get(pk=id).lock_id)
    assert taken(owner, f"/jobs/{id}/models", path="net.onnx")[1].lock is None
    assert taken(owner, f"/jobs/{id}/models", path="model.joblib", environment="jax")[1].lock.name == "jax"

    id = job({"final/predict.py": PREDICT, "final/w.pt": b"w", "epoch-1.pt": b"old"}, code)
    paths, task = taken(owner, f"/jobs/{id}/models")
    assert (paths, task.options["entry"]) == (["predict.py", "serving/predict.py", "train.py", "w.pt"], "predict.py")


def test_files_without_a_predict_py_say_so_and_take_one_with_the_request(owner, job):
    route = f"/jobs/{job({'model.pkl': b'm'})}/models"
    status, detail = owner.refusal("POST", route, {"name": "m"})
    assert (status, 'which hold "model.pkl". To serve these, give a predict.py' in detail) == (422, True)
    assert taken(owner, route, predict=PREDICT.decode())[0] == ["model.pkl", "predict.py", "train.py"]
    assert "no files among" in owner.refusal("POST", f"/jobs/{job({})}/models", {"name": "m"})[1]


def test_a_runs_artifacts_and_last_metrics_make_the_version(owner, job):
    workload = Workload.objects.get(pk=job({}))
    run = runs.of_workload(workload)
    artifacts.store(run, "export/net.onnx", io.BytesIO(b"graph"))
    points = {"loss": [3.0, 1.0], "diverged": [1.0, float("nan")], "system/cpu": [9.0, 9.0]}
    logging.log(run, points={name: ([0, 1], values, [0, 0]) for name, values in points.items()})
    paths, task = taken(owner, f"/tracked-runs/{run.pk}/models")
    assert (paths, task.metrics) == ("export/net.onnx", {"loss": 1.0})
    assert task.origin == {"name": workload.name, "job_id": workload.pk, "tracked_run_id": run.pk}
    assert registering.register(workload, owner.user, name="m") == task, "Asking again should give the same import."


def test_an_import_keeps_its_files_when_the_outputs_are_deleted(owner, job):
    id = job({"net.onnx": b"graph"})
    task = owner.post(f"/jobs/{id}/models", name="m")
    owner.call("DELETE", f"/jobs/{id}/outputs")
    assert StoredFile.objects.filter(state="stored").count() == 1
    owner.post(f"/workloads/{task['id']}/cancel")
    assert not StoredFile.objects.filter(state="stored").exists()


def test_a_members_files_need_a_sandbox_even_when_an_admin_registers_them(site_admin, job):
    workload = Workload.objects.get(pk=job({"predict.py": PREDICT}))
    assert registering.register(workload, site_admin.user, name="m").workload.needs_sandbox
