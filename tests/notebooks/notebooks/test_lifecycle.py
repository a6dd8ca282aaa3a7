import functools

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from modelyard.cluster.failures import Failure
from modelyard.cluster.models import FailureKind, Outcome, Workload
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import attempts
from modelyard.projects import services as projects
from modelyard.teams.models import Role
from modelyard.volumes.models import Volume
from modelyard_notebooks.notebooks.models import Notebook
from modelyard_notebooks.notebooks.services import lifecycle
from tests.support.attempts import at_once, start
from tests.support.fixtures import Caller


def path(notebook, action=""):
    return f"/notebooks/{notebook['id']}{action and '/'}{action}"


def test_a_notebook_queues_with_a_reason_and_takes_its_turn(owner, project, node):
    home = f"/projects/{project.pk}/notebooks"
    first, second = (owner.post(home, hardware={"gpus": 2, "cpus": 0.5}) for _ in range(2))
    assert (first["name"], second["name"], second["state"]) == ("notebook", "notebook-2", "queued")
    scheduler = Scheduler(nudge=lambda *_: None)
    scheduler.run_pass(timezone.now())
    assert owner.get(path(first))["node"] == "first"
    waiting = owner.get(path(second))
    assert waiting["state"] == "queued"
    assert "2 GPUs" in waiting["reason"]

    assert owner.post(path(first, "stop"))["reason"] == "Stopped by olive."
    scheduler.run_pass(timezone.now())
    assert [owner.get(path(each))["state"] for each in (first, second)] == ["stopped", "starting"]


def test_each_start_is_one_new_workload(owner, outsider, running_notebook):
    notebook, stay = running_notebook, running_notebook["workload"]["id"]
    assert owner.post(path(notebook, "start"))["workload"]["id"] == stay
    assert owner.post(path(notebook, "stop"))["state"] == "stopping"
    assert "still stopping" in owner.refusal("POST", path(notebook, "start"))[1]
    assert "not running" in owner.refusal("POST", path(notebook, "extend"))[1]
    attempts.finish(notebook["attempt"].pk, Outcome.CANCELLED)
    latest = owner.post(path(notebook, "start"))["workload"]["id"]
    assert owner.get(f"/workloads/{notebook['id']}")["id"] == latest != stay
    assert latest not in outsider.refusal("GET", f"/workloads/{notebook['id']}")[1]
    assert owner.get(f"/notebooks/{stay}")["id"] == notebook["id"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"hardware": {"gpus": 3}}, "no node has more than 2. Ask for fewer."),
        ({"hardware": {"gpus": 0.3}}, "0.25, 0.5"),
        ({"hardware": {"workers": 2}}, "one worker"),
        ({"hardware": {"preemptible": True}}, "cannot be preemptible"),
        ({"hardware": {"memory_gb": 0.1}}, "at least 0.25 GB"),
        ({"environment": "nowhere"}, 'no environment "nowhere"'),
        ({"repository": "git@example.com:a/b.git"}, "https://example.com/a/b.git"),
        ({"repository": "https://me:pw@example.com/b.git"}, "your account's git credentials"),
        ({"repository": "https://example.com/b.git", "ref": "--upload-pack=x"}, "branch or a tag"),
        ({"secrets": {"KEY": "ABSENT"}}, 'no secret "ABSENT"'),
        ({"secrets": {"MODELYARD_TOKEN": "A"}}, "set by the node"),
        ({"ref": "main"}, "needs a repository"),
        ({"idle_seconds": 86401}, "at most 24 h"),
    ],
)
def test_a_notebook_that_could_not_start_is_not_made(owner, project, node, body, cause):
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/notebooks", body)
    assert status == 422
    assert cause in detail
    assert not Notebook.objects.exists()
    assert not Volume.objects.exists()


def test_a_change_keeps_the_rest_and_waits_for_the_next_start(owner, project, running_notebook):
    def change(**body):
        return owner.call("PATCH", path(running_notebook), body).json()

    changed = change(name="试验", idle_seconds=120, repository="https://example.com/a.git", ref="dev")
    assert (changed["name"], changed["idle_seconds"], changed["restart_needed"]) == ("试验", 120, False)
    changed = change(hardware={"gpus": 0.5, "memory_gb": 0.7}, environment="jax")
    assert (changed["restart_needed"], changed["ref"], changed["workload"]["hardware"]["gpus"]) == (True, "dev", 0)
    changed = change(idle_seconds=None, repository="https://example.com/b.git")
    assert (changed["idle_seconds"], changed["own_idle_seconds"], changed["ref"]) == (3600, None, "")

    owner.post(path(changed, "stop"))
    attempts.finish(running_notebook["attempt"].pk, Outcome.CANCELLED)
    again = owner.post(path(changed, "start"))
    assert (again["restart_needed"], again["workload"]["hardware"]["gpus"]) == (False, 0.5)
    assert {"jax", "ipykernel"} <= set(Workload.objects.get(pk=again["workload"]["id"]).stay.lock.requirements)
    assert owner.refusal("POST", f"/projects/{project.pk}/notebooks", {"name": "试验"})[0] == 409


def test_a_deleted_environment_is_named_at_the_next_start(owner, project, node):
    environment = owner.post(f"/projects/{project.pk}/environments", name="mine", requirements=["rich"])
    notebook = owner.post(f"/projects/{project.pk}/notebooks", environment=environment["id"], start=False)
    owner.call("DELETE", f"/projects/{project.pk}/environments/{environment['id']}")
    status, detail = owner.refusal("POST", path(notebook, "start"))
    assert (status, 'no environment "mine"' in detail) == (422, True)


def test_deleting_needs_a_stop_and_leaves_the_ledger(owner, running_notebook):
    assert owner.refusal("DELETE", path(running_notebook)) == (409, '"notebook" is running. Stop it first.')
    owner.post(path(running_notebook, "stop"))
    attempts.finish(running_notebook["attempt"].pk, Outcome.CANCELLED)
    assert owner.call("DELETE", path(running_notebook)).status_code == 204
    assert Volume.objects.get(kind="home").deleted_at
    assert owner.get(f"/workloads/{running_notebook['workload']['id']}")["state"] == "cancelled"


def test_a_teammate_sees_a_notebook_but_cannot_stop_it_until_an_admin(owner, teammate, project, running_notebook):
    stay = f"/workloads/{running_notebook['workload']['id']}"
    seen = teammate.get(path(running_notebook))
    assert (seen["state"], seen["mine"], seen["can_manage"]) == ("running", False, False)
    for route in (path(seen, "stop"), f"{stay}/cancel"):
        assert teammate.refusal("POST", route)[0] == 403

    projects.add_member(project, "tom", Role.ADMIN)
    assert teammate.post(path(seen, "stop"))["reason"] == "Stopped by tom."
    assert teammate.call("POST", f"{stay}/cancel").status_code == 200
    assert owner.get("/notices")["items"][0]["title"] == "notebook was stopped by an admin"


def test_only_its_owner_reads_a_notebooks_log(owner, teammate, project, running_notebook):
    stay = f"/workloads/{running_notebook['workload']['id']}"
    failure = Failure(FailureKind.EXIT, 1, "private words")
    attempts.finish(running_notebook["attempt"].pk, Outcome.FAILED, "It exited with 1.", failure=failure)
    for route in (stay, f"/projects/{project.pk}/workloads", path(running_notebook)):
        assert "private words" in str(owner.get(route))
        assert "private words" not in str(teammate.get(route))
    for route in ("logs", "logs/lines", "logs/search?query=a", "logs/download"):
        assert owner.call("GET", f"{stay}/{route}").status_code == 200
        assert teammate.call("GET", f"{stay}/{route}").status_code == 403


def test_a_notebooks_token_opens_its_project_but_no_notebook_and_no_account(project, teammate, running_notebook):
    inside = Caller(token=running_notebook["token"])
    assert inside.get(f"/projects/{project.pk}/datasets")["count"] == 0
    anothers = teammate.post(f"/projects/{project.pk}/notebooks")["workload"]["id"]
    closed = [
        ("GET", f"/projects/{project.pk}/notebooks"),
        ("POST", path(running_notebook, "extend")),
        ("GET", "/git-credentials"),
        ("POST", f"/workloads/{anothers}/cancel"),
        ("GET", f"/workloads/{anothers}/logs"),
    ]
    assert [inside.call(method, route).status_code for method, route in closed] == [403] * len(closed)


def test_a_notebook_passes_on_only_the_secrets_that_it_started_with(owner, project, node):
    home = f"/projects/{project.pk}"
    for name in ("GIVEN", "LATER"):
        owner.post(f"{home}/secrets", name=name, value="a value")
    notebook = owner.post(f"{home}/notebooks", secrets={"KEY": "GIVEN"})
    inside = Caller(token=start(notebook["workload"]["id"], node)[1])
    assert owner.call("PATCH", path(notebook), {"secrets": {"KEY": "LATER"}}).json()["restart_needed"]
    assert inside.post(f"{home}/jobs", script="pass", secrets={"A": "GIVEN"})["state"] == "queued"
    status, detail = inside.refusal("POST", f"{home}/jobs", {"script": "pass", "secrets": {"A": "LATER"}})
    assert (status, 'was not given "LATER"' in detail) == (403, True)


def test_lists_are_filtered_in_a_fixed_number_of_queries(owner, teammate, site_admin, project, running_notebook):
    def names(caller, route):
        with CaptureQueriesContext(connection) as queries:
            return [f"{each['owner']}/{each['name']}" for each in caller.get(route)["items"]], len(queries)

    home = f"/projects/{project.pk}/notebooks"
    _, few = names(owner, home)
    teammate.post(home)
    owner.post(home, name="old", start=False)
    assert names(owner, home) == (["olive/old", "tom/notebook", "olive/notebook"], few)
    assert names(owner, f"{home}?mine=true&active=true")[0] == ["olive/notebook"]
    assert names(owner, f"{home}?active=false")[0] == ["olive/old"]
    assert names(site_admin, "/notebooks?search=TOM")[0] == ["tom/notebook"]


@pytest.mark.django_db(transaction=True)
def test_two_starts_at_once_make_one_workload(notebook):
    rows = [Notebook.objects.select_related("project").get() for _ in range(2)]
    at_once(*(functools.partial(lifecycle.start, row) for row in rows))
    assert Workload.objects.count() == 1
