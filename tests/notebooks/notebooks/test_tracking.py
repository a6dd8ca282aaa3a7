"""Runs that are logged from a notebook."""

from modelyard.cluster.models import Outcome
from modelyard.cluster.services import attempts
from modelyard_training.tracking.models import TrackedRun
from tests.support.fixtures import Caller


def test_stopping_a_notebook_ends_only_the_runs_that_were_left_open(owner, project, running_notebook):
    inside, runs = Caller(token=running_notebook["token"]), f"/projects/{project.pk}/tracked-runs"
    assert inside.refusal("POST", runs, {"own": True})[0] == 422
    assert not TrackedRun.objects.exists()

    first = inside.post(runs, name="first")
    inside.post(f"/tracked-runs/{first['id']}/end", status="succeeded")
    inside.post(runs, name="left open")
    through_mlflow = inside.http.post(
        "/mlflow/api/2.0/mlflow/runs/create", {"experiment_id": "0", "run_name": "mlflow"}, "application/json"
    )
    assert through_mlflow.status_code == 200

    owner.post(f"/notebooks/{running_notebook['id']}/stop")
    attempts.finish(running_notebook["attempt"].pk, Outcome.CANCELLED)
    name = running_notebook["workload"]["name"]
    assert set(TrackedRun.objects.values_list("name", "status", "experiment__name")) == {
        ("first", "succeeded", name),
        ("left open", "cancelled", name),
        ("mlflow", "cancelled", name),
    }
