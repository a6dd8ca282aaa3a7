"""The routes that write, runs of workloads, files, the trash and retention."""

import base64
import io
import math
from datetime import timedelta
from itertools import product

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from modelyard.audit.models import Entry
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import Outcome, Workload
from modelyard.cluster.services import attempts as attempt_services
from modelyard.cluster.services import workloads
from modelyard.core.errors import Refusal
from modelyard.projects import access
from modelyard.projects import services as projects
from modelyard.projects.models import Project, Visibility
from modelyard.storage import files, limits
from modelyard.teams.models import Role
from modelyard_training.tracking import series, variables
from modelyard_training.tracking.models import Block, Experiment, RunStatus, TrackedRun
from modelyard_training.tracking.services import artifacts, deleting, experiments, logging, retention, runs
from tests.support import attempts
from tests.support.fixtures import Caller


@pytest.fixture
def owner(person):
    return person("olive", is_admin=True)  # The node of these tests has no sandbox for anyone else's job.


@pytest.fixture
def run(project):
    return runs.start(project.pk, project.owner)


@pytest.fixture
def workload(project, node):
    return workloads.submit(project, project.owner, kind="job", name="train.py", needs=Needs(millicpus=500))


def picture(width=6, format="PNG"):
    Image.new("RGB", (width, 4)).save(file := io.BytesIO(), format)
    return base64.b64encode(file.getvalue()).decode()


def put(caller, run, path, content):
    return caller.http.put(f"/api/v1/tracked-runs/{run.pk}/artifact", content, query_params={"path": path})


def test_a_batch_is_stored_once_however_often_it_is_sent(owner, project):
    started = owner.post(f"/projects/{project.pk}/tracked-runs", name="first", experiment="tuning")
    batch = {
        "batch_id": "one",
        "params": {"lr": "0.1"},
        "tags": {"by": "hand"},
        "metrics": {"loss": {"steps": [0, 1, 2, 3, 4], "values": [1, "NaN", "Infinity", "-Infinity", None]}},
        "histograms": [{"name": "w", "step": 2, "edges": [0, 1, 2], "counts": [5, 7]}],
        "images": [{"name": "in", "content": picture()}, {"name": "in", "content": picture(8, "JPEG")}],
    }
    for _ in range(2):
        assert owner.call("POST", f"/tracked-runs/{started['id']}/log", batch).status_code == 204
    assert owner.post(f"/tracked-runs/{started['id']}/end", status="failed")["ended_at"]

    run = TrackedRun.objects.get(name="first", experiment__name="tuning", status="failed")
    np.testing.assert_array_equal(series.read(run, "loss").values, [1, math.nan, math.inf, -math.inf, math.nan])
    assert (str(run.params.get()), str(run.tags.get())) == ("lr=0.1", "by=hand")
    assert run.histograms.values_list("step", "edges", "counts").get() == (2, [0, 1, 2], [5, 7])
    assert sorted(run.images.values_list("width", "content_type")) == [(6, "image/png"), (8, "image/jpeg")]


def test_a_bad_batch_names_its_fault_and_leaves_nothing(owner, project, run):
    logging.log(run, params={"lr": "0.1"})
    good = {"tags": {"a": "b"}, "images": [{"name": "in", "content": picture()}]}
    for fault, words in [
        ({"params": {"lr": "0.2"}}, 'cannot change to "0.2"'),
        ({"params": {"": "1"}}, "cannot be empty"),
        ({"tags": {"long": "x" * 20_001}}, "over the limit of 20,000"),
        ({"metrics": {"a\nb": {"steps": [0], "values": [1]}}}, "control characters"),
        ({"metrics": {"loss": {"steps": [0, 1], "values": [1]}}}, "2 steps, 1 values"),
        ({"metrics": {"loss": {"steps": [2**63], "values": [1]}}}, "metrics.loss.steps.0"),
        ({"histograms": [{"name": "w", "edges": [0, 1], "counts": [1, 2]}]}, "one more edge"),
        ({"histograms": [{"name": "w", "edges": [0, "Infinity"], "counts": [1]}]}, "finite edges"),
        ({"images": [{"name": "in", "content": base64.b64encode(b"<svg/>").decode()}]}, "neither a PNG nor a JPEG"),
        ({"images": [{"name": "in", "content": picture()[:24]}]}, "neither a PNG nor a JPEG"),
    ]:
        status, detail = owner.refusal("POST", f"/tracked-runs/{run.pk}/log", good | fault)
        assert (status, words in detail) == (422, True), detail
    assert not (run.tags.exists() or run.images.exists() or limits.used_by(project.team))


def test_an_artifact_needs_a_safe_path_that_is_free_and_room_under_the_limit(owner, project, run):
    assert put(owner, run, "plots/loss.png", b"12345").json()["size"] == 5
    for path in ("", "/etc/passwd", "../up", "a/../b", "a//b", "a/", "a\\..\\b", "a\nb", "x" * 1001):
        assert put(owner, run, path, b"x").status_code == 422, path
    assert "is a folder" in put(owner, run, "plots", b"x").json()["detail"]
    assert "is a file" in put(owner, run, "plots/loss.png/more", b"x").json()["detail"]
    project.team.storage_limit = 8
    project.team.save()
    assert "of its 8 bytes" in put(owner, run, "big", b"abcdef").json()["detail"]
    assert artifacts.entries(run, "") == [("plots", None)]


def test_a_file_is_stored_for_as_long_as_a_path_or_another_holder_needs_it(project, run):
    def used():
        return limits.used_by(project.team)

    for path in ("a", "b"):
        artifacts.store(run, path, io.BytesIO(b"12345"))
    artifacts.store(run, "a", io.BytesIO(b"123"))
    assert used() == 8
    artifacts.unlink(run, ["b"])
    assert used() == 3
    key = files.store(project.pk, io.BytesIO(b"an output"), holder="job:x")
    artifacts.link(run, [("out", key, 9)])
    deleting.delete_experiment(run.experiment)
    assert used() == 9
    assert not Experiment.objects.exists()


def test_a_scripts_first_run_is_its_workloads_own_in_each_attempt(project, workload, node):
    own = runs.of_workload(workload, params={"lr": "0.1", "seed": "1"})
    assert (own.status, own.experiment.name) == ("queued", "train.py")
    attempt, token = attempts.start(workload.pk, node)
    variables.of_workload(Workload.objects.get())
    script, path = Caller(token=token), f"/projects/{project.pk}/tracked-runs"

    assert script.post(path, own=True)["status"] == "running"
    first = script.post(path, name="baseline", experiment="mine")
    nested, second = script.post(path, parent_id=first["id"]), script.post(path)
    assert (first["id"], first["name"]) == (own.pk, "baseline")
    assert len({first["id"], nested["id"], second["id"]}) == 3
    assert {each["workload_id"] for each in (first, nested, second)} == {workload.pk}
    assert [each.name for each in Experiment.objects.all()] == ["mine"]
    logging.log(own, params={"seed": "2"})
    assert script.refusal("POST", f"/tracked-runs/{own.pk}/log", {"params": {"seed": "3"}})[0] == 422

    attempt_services.finish(attempt.pk, Outcome.LOST, "The node went away.")
    assert script.refusal("POST", path, {})[0] == 401
    assert Caller(token=attempts.start(workload.pk, node)[1]).post(path)["id"] == own.pk
    logging.log(own, params={"seed": "3"})
    assert sorted(map(str, own.params.all())) == ["lr=0.1", "seed=3"]


@pytest.mark.parametrize(
    ("by_script", "outcome", "expected"),
    [("running", "cancelled", "cancelled"), ("succeeded", "failed", "failed"), ("failed", "succeeded", "failed")],
)
def test_a_workloads_end_reaches_its_own_run_and_those_left_open(project, workload, by_script, outcome, expected):
    own, left_open, done = (runs.start(project.pk, project.owner, workload=workload) for _ in range(3))
    runs.set_status(own, RunStatus(by_script))
    runs.set_status(done, RunStatus.SUCCEEDED)
    workload.state, workload.finished_at = outcome, timezone.now()

    runs.end_with(workload)

    statuses = dict(TrackedRun.objects.filter(ended_at__isnull=False).values_list("pk", "status"))
    assert statuses == {own.pk: expected, left_open.pk: outcome, done.pk: "succeeded"}


def test_a_run_made_from_a_stale_copy_of_an_ended_workload_is_not_left_open(workload):
    Workload.objects.update(state="cancelled", finished_at=timezone.now())
    assert runs.of_workload(workload).status == "cancelled"


def test_a_workloads_token_writes_to_its_own_project_only(owner, workload, node):
    other = projects.create_project(owner.user, "Other")
    run, script = runs.start(other.pk, owner.user), Caller(token=attempts.start(workload.pk, node)[1])
    assert script.refusal("POST", f"/projects/{other.pk}/tracked-runs", {})[0] == 404
    assert script.refusal("POST", f"/projects/{workload.project_id}/tracked-runs", {"parent_id": run.pk})[0] == 404
    assert script.refusal("POST", f"/tracked-runs/{run.pk}/log", {})[0] == 404
    assert put(script, run, "a", b"x").status_code == 404


def test_the_quick_guard_of_logging_decides_as_the_usual_one_does(person, project, run, rf):
    user, request = person("tom").user, rf.post("/")
    request.auth, roles = user, [None, *Role.values]

    def outcome(guard, rows):
        try:
            return guard(request, rows, run.pk)
        except Refusal as error:
            return str(error)

    admitted = 0
    for listed, in_team, visibility, owner_id in product(roles, roles, Visibility.values, (user.pk, project.owner_id)):
        for rows, role, place in (
            (project.memberships, listed, {}),
            (user.team_memberships, in_team, {"team": project.team}),
        ):
            rows.filter(user=user).delete()
            if role:
                rows.create(user=user, role=role, **place)
        Project.objects.filter(pk=project.pk).update(visibility=visibility, owner=owner_id)
        quick = outcome(access.find_to_log, TrackedRun)
        assert quick == outcome(access.find, TrackedRun.objects.all()), (listed, in_team, visibility)
        admitted += quick == run
    assert 0 < admitted < 64


def test_old_runs_go_to_the_trash_and_later_for_good(settings, project, workload):
    settings.TRACKING_DAYS, settings.TRACKING_SYSTEM_DAYS, settings.TRACKING_TRASH_DAYS = 10, 5, 30
    for name, days in {"site's": None, "short": 1, "for good": 0}.items():
        experiments.set_retention(experiment := experiments.create(project.pk, name), days)
        runs.create(experiment, project.owner, name=name)
    runs.keep(runs.start(project.pk, project.owner, name="kept"), True)
    runs.of_workload(workload)
    for run in TrackedRun.objects.all():
        logging.log(run, points={name: ([0], [1], [0]) for name in ("loss", "system/cpu")})
        artifacts.store(run, "file", io.BytesIO(run.pk.encode()))
    deleting.trash_experiment(experiments.create(project.pk, "dropped"))

    def after(days, **condition):
        retention.sweep(timezone.now() + timedelta(days=days))
        return set(TrackedRun.objects.filter(**condition).values_list("name", flat=True))

    spared = {"for good", "kept", "train.py"}
    assert after(2, deleted_at__isnull=False) == {"short"}
    assert after(6, series__name="system/cpu") == spared
    assert after(11, deleted_at__isnull=False) == {"short", "site's"}
    assert after(33) == spared | {"site's"}
    assert after(42) == spared
    assert (limits.used_by(project.team), Block.objects.count()) == (3 * 12, 3 * 2)
    assert not Experiment.objects.filter(name="dropped").exists()
    assert Entry.objects.filter(action="experiment.expire_runs", team_id=project.team_id).count() == 2


def test_by_default_only_the_trash_is_ever_emptied(project, run):
    deleting.trash_run(runs.start(project.pk, project.owner))
    retention.sweep(timezone.now() + timedelta(days=3650))
    assert list(TrackedRun.objects.filter(deleted_at=None)) == list(TrackedRun.objects.all()) == [run]


@pytest.mark.django_db(transaction=True)
def test_workers_that_start_and_log_at_once_share_one_own_run_and_lose_no_point(project, workload):
    def work(rank):
        started = runs.start(project.pk, project.owner, workload=workload)
        for step in range(20):
            logging.log(runs.of_workload(workload), params={"lr": "1"}, points={"loss": ([step], [rank], [step])})
        return started.pk

    started = attempts.at_once(*(lambda rank=rank: work(rank) for rank in range(4)))

    own = TrackedRun.objects.get(own=True)
    assert len(set(started)) == 4
    assert own.pk in started
    assert sorted(series.read(own, "loss").values) == [0] * 20 + [1] * 20 + [2] * 20 + [3] * 20
    assert own.series.get().count == 80
