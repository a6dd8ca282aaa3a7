"""Every call under /mlflow, made by those who must be refused, and with every field made wrong."""

import copy
import io
import json
import re
from urllib.parse import quote, urlencode

import pytest
from django.db import OperationalError, transaction
from django.test import Client
from PIL import Image

from modelyard.audit.models import Entry
from modelyard.cluster.hardware import Needs
from modelyard.cluster.services import workloads
from modelyard.projects import services as projects
from modelyard.teams.models import Role
from modelyard_training.tracking.mlflow.server import CALLS
from modelyard_training.tracking.models import Experiment
from modelyard_training.tracking.services import artifacts, experiments, logged_models, logging, named_models, runs
from tests.support import attempts
from tests.support.fixtures import Caller

SEARCHES = {f"POST mlflow/{what}/search" for what in ("experiments", "runs", "logged-models")}
SEARCHES.add("POST mlflow/registered-models/get-latest-versions")


def send(caller, route, message, project=None):
    method, path = route.split()
    message = dict(message)
    path = re.sub(r"\{(\w+)\*?\}", lambda part: quote(str(message.pop(part[1], "")), errors="surrogatepass"), path)
    address = f"/mlflow/{f'projects/{project.pk}/' if project else ''}api/2.0/{path}"
    if method == "GET":
        return caller.http.get(f"{address}?{urlencode(message, doseq=True, errors='surrogatepass')}")
    return caller.http.generic(method, address, json.dumps(message), content_type="application/json")


def tried(*arguments):
    """Leaves the database as it was, for the next call."""
    with transaction.atomic():
        response = send(*arguments)
        transaction.set_rollback(True)
    return response


@pytest.fixture
def run(project):
    experiment = experiments.create(project.pk, "secret plans", {"k": "v"})
    run = runs.create(experiment, project.owner, name="secret run")
    logging.log(run, tags={"k": "v"}, points={"loss": ([0], [1.0], [0])})
    artifacts.store(run, "a/b.txt", io.BytesIO(b"secret"))
    return run


@pytest.fixture
def examples(run):
    pairs, model = [{"key": "k", "value": "v"}], f"m-{logged_models.create(run, 'secret model', '', {}, {'k': 'v'}).pk}"
    its, experiment, of_model = {"run_id": run.pk}, {"experiment_id": run.experiment_id}, {"model_id": model}
    point = {
        "key": "loss",
        "value": 1.5,
        "timestamp": 1,
        "step": 1,
        "dataset_name": "d",
        "dataset_digest": "1",
    } | of_model
    page, among = {"max_results": 5, "page_token": "0"}, {"experiment_ids": [run.experiment_id]}
    dataset = {"name": "d", "digest": "1", "source_type": "code", "source": "{}", "schema": "{}"}
    file, naming = {"path": f"runs/{run.pk}/a/b.txt"}, [{"key": "mlflow.runName", "value": "n"}]
    listing = {"filter": "name != 'x'", "order_by": ["name DESC"], "view_type": "ALL"} | page
    by_loss = [{"field_name": "metrics.loss", "ascending": False, "dataset_name": "d"}]
    named = named_models.create(run.project_id, "secret name", "", {})
    named_models.set_alias(named_models.add_version(named, run, "a", None, "", {}), "best")
    name, version = {"name": named.name}, {"name": named.name, "version": "1"}
    return {
        "POST mlflow/registered-models/create": {"name": "new", "description": "d", "tags": pairs},
        "GET mlflow/registered-models/get": name,
        "PATCH mlflow/registered-models/update": name | {"description": "d"},
        "POST mlflow/registered-models/set-tag": name | pairs[0],
        "GET mlflow/registered-models/get-latest-versions": name,
        "POST mlflow/registered-models/get-latest-versions": name | {"stages": ["none"]},
        "POST mlflow/registered-models/alias": version | {"alias": "new"},
        "GET mlflow/registered-models/alias": name | {"alias": "best"},
        "DELETE mlflow/registered-models/delete": name,
        "POST mlflow/model-versions/create": name | {"source": f"models:/{model}", "description": "d", "tags": pairs},
        "GET mlflow/model-versions/get": version,
        "GET mlflow/model-versions/get-download-uri": version,
        "GET mlflow/model-versions/search": page | {"filter": "version_number > 0", "order_by": ["name"]},
        "PATCH mlflow/model-versions/update": version | {"description": "d"},
        "POST mlflow/model-versions/set-tag": version | pairs[0],
        "POST mlflow/model-versions/transition-stage": version | {"stage": "Staging"},
        "POST mlflow/experiments/create": {"name": "new", "tags": pairs},
        "GET mlflow/experiments/get": experiment,
        "GET mlflow/experiments/get-by-name": {"experiment_name": "secret plans"},
        "GET mlflow/experiments/search": listing,
        "POST mlflow/experiments/search": listing,
        "POST mlflow/experiments/update": experiment | {"new_name": "new"},
        "POST mlflow/experiments/delete": experiment,
        "POST mlflow/experiments/restore": experiment,
        "POST mlflow/experiments/set-experiment-tag": experiment | pairs[0],
        "POST mlflow/experiments/delete-experiment-tag": experiment | {"key": "k"},
        "POST mlflow/runs/create": experiment
        | {"run_name": "n", "start_time": 1, "tags": [{"key": "mlflow.parentRunId", "value": run.pk}]},
        "GET mlflow/runs/get": its,
        "POST mlflow/runs/search": among
        | page
        | {"filter": "metrics.loss > 0", "order_by": ["params.a"], "run_view_type": 1},
        "POST mlflow/runs/update": its | {"status": 3, "end_time": "1", "run_name": "n"},
        "POST mlflow/runs/delete": its,
        "POST mlflow/runs/restore": its,
        "POST mlflow/runs/log-batch": its | {"metrics": [point], "params": pairs, "tags": naming},
        "POST mlflow/runs/log-metric": its | point,
        "POST mlflow/runs/log-parameter": its | pairs[0],
        "POST mlflow/runs/set-tag": its | pairs[0],
        "POST mlflow/runs/delete-tag": its | {"key": "k"},
        "POST mlflow/runs/log-inputs": its | {"datasets": [{"dataset": dataset, "tags": pairs}], "models": [of_model]},
        "POST mlflow/runs/outputs": its | {"models": [of_model | {"step": 1}]},
        "POST mlflow/runs/log-model": its | {"model_json": '{"artifact_path": "model"}'},
        "GET mlflow/metrics/get-history": its | page | {"metric_key": "loss"},
        "GET mlflow/artifacts/list": its | {"path": "a"},
        "GET mlflow-artifacts/artifacts": {"path": f"runs/{run.pk}"},
        "GET mlflow-artifacts/artifacts/{path*}": file,
        "PUT mlflow-artifacts/artifacts/{path*}": {"path": f"models/{model}/weights"},
        "DELETE mlflow-artifacts/artifacts/{path*}": file,
        "POST mlflow/logged-models": experiment | {"name": "n", "model_type": "t", "params": pairs, "tags": pairs},
        "POST mlflow/logged-models/search": among | page | {"filter": "tags.k = 'v'", "order_by": by_loss},
        "GET mlflow/logged-models/{model_id}": of_model,
        "PATCH mlflow/logged-models/{model_id}": of_model | {"status": "LOGGED_MODEL_READY"},
        "DELETE mlflow/logged-models/{model_id}": of_model,
        "POST mlflow/logged-models/{model_id}/params": of_model | {"params": pairs},
        "PATCH mlflow/logged-models/{model_id}/tags": of_model | {"tags": pairs},
        "DELETE mlflow/logged-models/{model_id}/tags/{tag_key*}": of_model | {"tag_key": "k"},
        "GET mlflow/logged-models/{model_id}/artifacts/directories": of_model | {"artifact_directory_path": "a"},
    }


def job_in(project, node):
    workload = workloads.submit(project, project.owner, kind="job", name="train.py", needs=Needs(millicpus=500))
    return Caller(token=attempts.start(workload.pk, node)[1])


@pytest.fixture
def owner(person):
    return person("olive", is_admin=True)  # The node of these tests has no sandbox for anyone else's job.


def test_every_call_is_open_to_members_read_only_to_viewers_and_closed_to_the_rest(
    examples, owner, project, person, outsider, node
):
    assert set(examples) == {f"{call.method} {call.route}" for call in CALLS}
    viewer, browser = person("vic"), Caller()
    projects.add_member(project, "vic", Role.VIEWER)
    browser.http = Client()
    browser.http.force_login(owner.user)
    job, job_elsewhere = job_in(project, node), job_in(projects.create_project(owner.user, "Other"), node)

    for route, message in examples.items():
        reads = route.startswith("GET") or route in SEARCHES
        statuses = [tried(who, route, message, project).status_code for who in (owner, job, viewer, browser, Caller())]
        assert statuses == [200, 200, 200 if reads else 403, 401, 401], route
        for who in (outsider, job_elsewhere):
            response = tried(who, route, message, project)
            assert response.status_code == 404 or (route in SEARCHES and not any(response.json().values())), route
    assert tried(job_elsewhere, "GET mlflow/runs/get", examples["GET mlflow/runs/get"]).status_code == 404


def test_a_run_cannot_be_tied_to_what_another_project_has(examples, owner, run):
    other = runs.start(projects.personal_project(owner.user).pk, owner.user)
    parent = {"run_id": other.pk, "key": "mlflow.parentRunId", "value": run.pk}
    assert "same project" in send(owner, "POST mlflow/runs/set-tag", parent).json()["message"]
    assert "nested in itself" in send(owner, "POST mlflow/runs/set-tag", parent | {"value": other.pk}).json()["message"]
    for route in ("POST mlflow/runs/log-metric", "POST mlflow/runs/outputs"):
        assert send(owner, route, examples[route] | {"run_id": other.pk}).status_code == 404
    named_models.create(other.project_id, "secret name", "", {})
    route = "POST mlflow/model-versions/create"
    assert "project of its run" in send(owner, route, examples[route]).json()["message"]


WRONG = [None, "", "\0", "\ud800", "../'\"%\n", "猫" * 30_000, "NaN", -1, 2**63 - 1, 10**400, 1.5, [[]], {"a": {}}]


def spoiled(message):
    """Copies in which one value, at any depth, is wrong or missing."""
    for key in message if isinstance(message, dict) else range(len(message)):
        inner = spoiled(message[key]) if isinstance(message[key], dict | list) else ()
        for value in (*WRONG, *inner):
            changed = copy.copy(message)
            changed[key] = value
            yield changed
        changed = copy.copy(message)
        del changed[key]
        yield changed


@pytest.mark.slow
def test_no_wrong_field_gets_an_answer_that_the_client_would_retry(examples, owner, project):
    statuses = set()
    for route, example in examples.items():
        for message in spoiled(example):
            response = tried(owner, route, message, project)
            statuses.add(response.status_code)
            assert response.status_code in (200, 400, 404, 409), (route, message)
            assert response.status_code == 200 or len(response.content) < 2000, (route, response.content[:200])
    assert statuses >= {200, 400, 404}


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{", 400, "not usable JSON"),
        (b"[" * 5000, 400, "not usable JSON"),
        (b"[]", 400, "must be a JSON object"),
        (b"", 400, "run_id: Field required"),
        (b'{"run_id": "\\\\\\u0000"}', 400, "NUL"),
        (b'{"run_id": "x", "metrics": [{"key": "a", "value": "high", "timestamp": 0}]}', 400, "metrics.0.value"),
        (b" " * (2**24 + 1), 413, "over the limit of 16 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_is_refused_with_its_cause(owner, body, status, words):
    response = owner.http.post("/mlflow/api/2.0/mlflow/runs/log-batch", body, content_type="application/json")
    assert response.status_code == status
    assert words in response.json()["message"]


def test_only_an_absent_database_is_worth_a_retry(owner, run, monkeypatch):
    def away(*arguments, **options):
        raise OperationalError("connection refused")

    monkeypatch.setattr(logging, "touch", away)
    assert send(owner, "POST mlflow/runs/set-tag", {"run_id": run.pk, "key": "a", "value": "b"}).status_code == 503


def test_the_default_experiment_is_the_projects_or_the_workloads(owner, project, node):
    def experiment_of(caller, *project):
        info = send(caller, "POST mlflow/runs/create", {"experiment_id": "0"}, *project).json()["run"]["info"]
        found = send(caller, "POST mlflow/runs/search", {"experiment_ids": ["0"]}, *project).json()["runs"]
        assert [each["info"] for each in found] == [info]
        return Experiment.objects.values_list("project__name", "name").get(pk=info["experiment_id"])

    assert experiment_of(owner) == ("Personal", "Default")
    assert experiment_of(owner, project) == ("Botany", "Default")
    assert experiment_of(job_in(project, node)) == ("Botany", "train.py")


def test_a_name_that_two_projects_share_selects_neither(owner, project, outsider):
    projects.add_member(projects.create_project(outsider.user, "Botany"), "olive")
    response = owner.http.get("/mlflow/projects/Botany/api/2.0/mlflow/experiments/search")
    assert response.status_code == 400
    assert project.pk in response.json()["message"]


def test_a_stepped_image_is_shown_and_a_file_that_only_has_such_a_name_is_kept(owner, run):
    Image.new("RGB", (6, 4)).save(png := io.BytesIO(), "PNG")
    for step, content in enumerate([png.getvalue(), b"<script>"]):
        path = quote(f"runs/{run.pk}/images/val~samples+step+{step}+timestamp+17+c0ffee.png")
        assert owner.http.put(f"/mlflow/api/2.0/mlflow-artifacts/artifacts/{path}", content).status_code == 200
    assert list(run.images.values_list("name", "step", "width", "height")) == [("val/samples", 0, 6, 4)]
    assert artifacts.under(run, "images").count() == 2


def test_making_and_deleting_is_in_the_teams_audit_log(examples, owner, project):
    for call in ("experiments/create", "runs/create", "runs/log-batch", "runs/delete", "experiments/delete"):
        assert send(owner, f"POST mlflow/{call}", examples[f"POST mlflow/{call}"], project).status_code == 200
    entries = Entry.objects.filter(team_id=project.team_id, action__regex="^(experiment|tracked)").order_by("pk")
    assert [each.action for each in entries] == [
        "experiment.create",
        "tracked_run.start",
        "tracked_run.trash",
        "experiment.trash",
    ]
