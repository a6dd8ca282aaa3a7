"""Generated from the API's own description, so that a new route cannot go unchecked. See `routes/__init__.py`."""

import re

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from modelyard.audit.models import Entry
from modelyard.projects.models import Project, Visibility
from modelyard.site.api import api
from modelyard.teams import services as teams
from modelyard.teams.models import Role
from tests.platform.site.routes import World, listed, subjects
from tests.support.fixtures import Caller

_PATHS = api.get_openapi_schema(path_prefix="/")["paths"]
ROUTES = [f"{method.upper()} {path}" for path, operations in _PATHS.items() for method in operations]

# Any request may note when its token was last used.
_CHANGE = re.compile(r'INSERT|DELETE|UPDATE (?!"accounts_apitoken" SET "last_used_at")')

OK = "answered"
# What each caller gets. The outsider is an admin of another team, and the site admin is in neither.
CLASSES = {
    "FOR_ANY_USER": {"outsider": OK},
    "FOR_ITS_USER": {"outsider": 404, "viewer": 404, "site admin": 404, "owner": OK},
    "FOR_ITS_OWNER": {"outsider": 404, "site admin": 404, "viewer": 403, "member": 403, "team admin": 403, "owner": OK},
    "FOR_ADMINS": {"outsider": 403, "viewer": 403, "team admin": 403, "site admin": OK},
    "FOR_PROCESSES": {"viewer": 401, "site admin": 401},
    "FOR_TEAM": {"outsider": 404, "viewer": OK, "site admin": OK},
    "FOR_TEAM_ADMINS": {"outsider": 404, "viewer": 403, "member": 403, "team admin": OK, "site admin": OK},
    "FOR_ANY_TEAMS_ADMIN": {"viewer": 403, "member": 403, "team admin": OK, "site admin": OK},
    "FOR_VIEWERS": {"outsider": 404, "site admin": 404, "viewer": OK},
    "FOR_MEMBERS": {"outsider": 404, "site admin": 404, "viewer": 403},
    "FOR_PROJECT_ADMINS": {"outsider": 404, "site admin": 404, "viewer": 403, "member": 403, "team admin": OK},
}
LISTED = {name: listed(name) for name in [*CLASSES, "PUBLIC", "OVERSEEN", "NOT_READY", "UNAUDITED"]}


def expected(route):
    if route in LISTED["PUBLIC"]:
        return {}
    default = "FOR_VIEWERS" if route.startswith("GET ") else "FOR_MEMBERS"
    answers = {"stranger": 401, "wrong token": 401} | CLASSES[next((c for c in CLASSES if route in LISTED[c]), default)]
    if route in LISTED["OVERSEEN"]:
        answers["site admin"] = OK
    return {who: answer for who, answer in answers.items() if answer != OK or route not in LISTED["NOT_READY"]}


@pytest.fixture
def world(request, owner, project):
    team = teams.create_team("Botanists")
    for user in (owner.user, request.getfixturevalue("teammate").user):
        teams.set_member(team, user)
    Project.objects.filter(pk=project.pk).update(team=team, visibility=Visibility.TEAM)
    project.refresh_from_db()
    world = World(request.getfixturevalue, owner, team, project)
    for subject in subjects():
        if hasattr(subject, "prepare"):
            subject.prepare(world)
    return world


@pytest.fixture
def callers(world, person, outsider, site_admin):
    teams.set_member(teams.create_team("Zoologists"), outsider.user, Role.ADMIN)
    callers = {"stranger": Caller(), "wrong token": Caller(token="myt_wrong"), "outsider": outsider}
    for who, role in (("viewer", Role.VIEWER), ("member", Role.MEMBER), ("team admin", Role.ADMIN)):
        callers[who] = person(f"the-{role}")
        teams.set_member(world.team, callers[who].user, role)
    return callers | {"site admin": site_admin, "owner": world.owner}


def test_a_listed_route_exists_and_has_one_class():
    assert set().union(*LISTED.values()) - set(ROUTES) == set()
    assert [route for route in ROUTES if sum(route in LISTED[name] for name in [*CLASSES, "PUBLIC"]) > 1] == []


def test_every_route_answers_those_it_should_and_refuses_the_rest(world, callers):
    faults = []
    for route in ROUTES:
        for who, wanted in expected(route).items():
            with transaction.atomic():
                response = world.send(callers[who], route)
                transaction.set_rollback(True)
            status = response.status_code
            # A conflict comes from a service, and so from behind the guard.
            if wanted != (OK if status < 400 or status == 409 else status):
                faults.append(f"{route} as {who}: {status}, not {wanted}. {getattr(response, 'content', b'')[:150]}")
    assert len(ROUTES) > 40
    assert not faults, "\n".join(faults)


def test_every_route_that_writes_is_audited_under_its_caller_and_its_team(world, callers):
    untried = LISTED["PUBLIC"] | LISTED["FOR_PROCESSES"] | LISTED["NOT_READY"] | LISTED["UNAUDITED"]
    of_no_team = LISTED["FOR_ANY_USER"] | LISTED["FOR_ITS_USER"] | LISTED["FOR_ADMINS"]
    recorded = {}
    for route in (route for route in ROUTES if not route.startswith("GET ") and route not in untried):
        caller = callers[next((who for who, answer in expected(route).items() if answer == OK), "owner")]
        with transaction.atomic():
            Entry.objects.all().delete()
            with CaptureQueriesContext(connection) as queries:
                status = world.send(caller, route).status_code
            assert status < 400 or status == 409, route
            if status < 400 and any(_CHANGE.match(query["sql"]) for query in queries):
                entries = Entry.objects.filter(actor=caller.user)
                recorded[route] = (entries if route in of_no_team else entries.filter(team_id=world.team.pk)).exists()
            transaction.set_rollback(True)
    assert len(recorded) > 40
    assert [route for route, found in recorded.items() if not found] == []


def test_a_graph_cannot_read_another_projects_dataset(outsider, pipeline):
    home = f"/projects/{outsider.get('/me/project')['id']}"
    copy = outsider.post(f"{home}/pipelines", name="copy", graph=pipeline["graph"])
    analysis = outsider.post(f"{home}/analysis", graph=pipeline["graph"])
    assert [problem["node"] for problem in analysis["problems"]] == ["dataset"]
    assert "petal" not in str(analysis)
    assert outsider.call("POST", f"/pipelines/{copy['id']}/runs", {}).status_code == 422


def test_another_projects_model_cannot_be_deployed(outsider, register):
    path = f"/projects/{outsider.get('/me/project')['id']}/endpoints"
    assert outsider.call("POST", path, {"model_id": register().model_id}).status_code == 404


def test_a_longer_list_takes_no_more_queries(world, owner, project, pipeline, register, person):
    pattern = r"GET /(projects|teams|users|audit|(projects/{project_id}|teams/{team_id})/\w+)"
    lists = [route for route in ROUTES if re.fullmatch(pattern, route) and route not in LISTED["NOT_READY"]]
    owner.user.is_superuser = True
    owner.user.save()

    def count_queries():
        counts = {}
        for route in lists:
            with CaptureQueriesContext(connection) as queries:
                assert world.send(owner, route).status_code == 200
            counts[route] = len(queries)
        return counts

    owner.get("/me/project")
    before = count_queries()
    for name in ("second", "third"):
        teams.set_member(world.team, person(name).user)
        teams.create_team(name)
        owner.post("/projects", name=name)
        owner.post(f"/projects/{project.pk}/members", username=name)
        owner.upload(project, b"a,b\n1,2\n", name=name)
        owner.post(f"/projects/{project.pk}/pipelines", name=name)
        owner.post(f"/pipelines/{pipeline['id']}/runs")
        owner.post(f"/projects/{project.pk}/endpoints", model_id=register(name).model_id)
    assert len(lists) >= 9
    assert count_queries() == before
