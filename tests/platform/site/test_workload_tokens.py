"""What a workload's token opens, tried on every route of the API's own description."""

import pytest
from django.db import transaction

from modelyard.accounts.models import User
from modelyard.cluster.models import Outcome
from modelyard.cluster.services import attempts
from modelyard.teams.models import Role, TeamMember
from tests.platform.site.test_access import LISTED, ROUTES, world  # noqa: F401 - a fixture
from tests.support.attempts import start
from tests.support.fixtures import Caller

# The classes of routes that are about something other than a project's contents, with the few exceptions.
_ELSEWHERE = ("FOR_ANY_USER", "FOR_ITS_USER", "FOR_ADMINS", "FOR_TEAM", "FOR_TEAM_ADMINS", "FOR_PROJECT_ADMINS")
_HARMLESS = {"GET /projects", "GET /catalogue", "GET /hardware", "GET /templates", "GET /samples"}
_TRIED = [route for route in ROUTES if route not in LISTED["PUBLIC"]]


@pytest.fixture
def job_in(owner, node):
    """Gives a running job's attempt and its process's view. Its owner is an admin of the site and of every team."""
    User.objects.filter(pk=owner.user.pk).update(is_superuser=True)

    def job_in(project_id):
        TeamMember.objects.filter(user=owner.user).update(role=Role.ADMIN)
        attempt, token = start(owner.post(f"/projects/{project_id}/jobs", script="pass")["id"], node)
        return attempt, Caller(owner.user, token)

    return job_in


def answered(world, caller):  # noqa: F811
    """The routes at which the caller gets past the guard."""
    found = set()
    for route in _TRIED:
        with transaction.atomic():
            if world.send(caller, route).status_code not in (401, 403, 404):
                found.add(route)
            transaction.set_rollback(True)
    return found


def test_a_jobs_token_opens_its_projects_contents_and_nothing_else(world, job_in):  # noqa: F811
    opened = answered(world, job_in(world.project.pk)[1])
    elsewhere = set().union(*(LISTED[name] for name in (*_ELSEWHERE, "FOR_PROCESSES")))
    # An upload is one user's, but lies in a project.
    assert {route for route in opened & elsewhere if "/uploads/" not in route} == _HARMLESS
    assert [route for route in opened if any(word in route for word in ("member", "quota", "token", "capture"))] == []
    assert opened >= {
        "GET /datasets/{dataset_id}/rows",
        "POST /projects/{project_id}/datasets",
        "POST /projects/{project_id}/jobs",
        "POST /pipelines/{pipeline_id}/runs",
        "POST /projects/{project_id}/endpoints",
        "GET /workloads/{workload_id}/logs",
    }
    assert User.objects.get(pk=world.owner.user.pk).is_superuser


def test_to_a_job_its_owners_other_projects_do_not_exist(world, job_in):  # noqa: F811
    own = world.owner.get("/me/project")["id"]
    _, job = job_in(own)
    assert answered(world, job) == _HARMLESS
    assert [project["id"] for project in job.get("/projects")["items"]] == [own]


def test_a_runs_token_opens_only_the_route_that_it_reports_to(world, node):  # noqa: F811
    _, token = start(world.ids["run_id"], node)
    assert {route.split()[1].split("/")[1] for route in answered(world, Caller(token=token))} == {"attempt"}


def test_what_an_admins_job_submits_needs_the_sandbox(project, job_in):
    attempt, job = job_in(project.pk)
    child = job.post(f"/projects/{project.pk}/jobs", script="pass")
    workloads = type(attempt.workload).objects
    assert (attempt.workload.needs_sandbox, workloads.get(pk=child["id"]).needs_sandbox) == (False, True)
    assert child["owner"] == "olive"


@pytest.mark.parametrize("ending", ["attempt", "owner"])
def test_the_token_ends_with_its_attempt_or_its_owner(ending, owner, project, job_in):
    attempt, job = job_in(project.pk)
    assert job.get(f"/projects/{project.pk}")["name"] == "Botany"
    if ending == "attempt":
        attempts.finish(attempt.pk, Outcome.LOST, "The node went away.")
    else:
        User.objects.filter(pk=owner.user.pk).update(is_active=False)
    status, detail = job.refusal("GET", f"/projects/{project.pk}")
    assert (status, ending in detail) == (401, True)
