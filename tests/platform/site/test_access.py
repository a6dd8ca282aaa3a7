"""Generated from the API's own description, so that a new route cannot go unchecked."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from modelyard.site.api import api
from tests.support.fixtures import PASSWORD, Caller

_PATHS = api.get_openapi_schema(path_prefix="/")["paths"]
ROUTES = [(method.upper(), path) for path, operations in _PATHS.items() for method in operations]

PUBLIC = {("GET", "/session"), ("POST", "/setup"), ("POST", "/login")}
FOR_ADMINS = {("GET", "/users"), ("POST", "/users"), ("GET", "/nodes")}
FOR_PROCESSES = {("POST", "/attempt/progress"), ("GET", "/gateway/routes")}
# These give only the caller's own things, or what is the same for everyone.
FOR_ANY_USER = {
    *(("GET", path) for path in ("/me", "/me/project", "/tokens", "/projects", "/samples", "/catalogue", "/templates")),
    ("POST", "/tokens"),
    ("POST", "/projects"),
}
GUARDED = [route for route in ROUTES if route not in PUBLIC | FOR_ADMINS | FOR_PROCESSES | FOR_ANY_USER]


@pytest.fixture
def send(owner, teammate, project, dataset, pipeline, register):
    """Sends a well-formed request about the owner's things, so that only the sender's rights can refuse it."""
    run = owner.post(f"/pipelines/{pipeline['id']}/runs")
    model = register().model
    endpoint = owner.post(f"/projects/{project.pk}/endpoints", model_id=model.pk)["endpoint"]
    ids = {
        "project_id": project.pk,
        "user_id": teammate.user.pk,
        "token_id": owner.user.tokens.get().pk,
        "dataset_id": dataset["id"],
        "number": 1,
        "pipeline_id": pipeline["id"],
        "run_id": run["id"],
        "workload_id": run["id"],
        "node": "evaluate",
        "model_id": model.pk,
        "endpoint_id": endpoint["id"],
        "key_id": owner.get(f"/endpoints/{endpoint['id']}/keys")["items"][0]["id"],
    }
    bodies = {
        "members": {"username": "ada"},
        "users": {"username": "new", "password": PASSWORD},
        "sample": {"sample": "iris"},
        "analysis": {"graph": {}},
        "template": {"dataset_id": dataset["id"], "target": "species", "model_name": "m"},
        "{pipeline_id}": {"name": "n", "graph": {}, "revision": 1},
        "runs": {},
        "endpoints": {"model_id": model.pk},
        "predict": {"rows": []},
    }

    def send(caller, method, path):
        if (method, path) == ("POST", "/projects/{project_id}/datasets"):
            return caller.upload(project, b"a,b\n1,2\n")
        body = bodies.get(path.rpartition("/")[2], {"name": "n"}) if method in ("POST", "PUT") else None
        return caller.call(method, path.format(**ids), body)

    return send


def statuses(send, caller, routes):
    return {route: send(caller, *route).status_code for route in routes}


@pytest.mark.parametrize("token", [None, "myt_wrong"])
def test_every_route_but_the_public_ones_refuses_a_stranger(send, token):
    routes = [route for route in ROUTES if route not in PUBLIC]
    assert statuses(send, Caller(token=token), routes) == dict.fromkeys(routes, 401)


def test_to_an_outsider_nothing_in_the_project_exists(send, outsider):
    assert len(GUARDED) > 30
    assert statuses(send, outsider, GUARDED) == dict.fromkeys(GUARDED, 404)


def test_a_teammate_reads_what_the_outsider_could_not(send, teammate):
    routes = [(method, path) for method, path in GUARDED if method == "GET" and not path.endswith(".csv")]
    assert statuses(send, teammate, routes) == dict.fromkeys(routes, 200)


def test_only_admins_reach_the_admin_routes(send, owner, site_admin):
    assert set(statuses(send, owner, FOR_ADMINS).values()) == {403}
    assert set(statuses(send, site_admin, FOR_ADMINS).values()) == {200, 201}


def test_no_user_reaches_the_routes_of_the_sites_own_processes(send, site_admin):
    assert set(statuses(send, site_admin, FOR_PROCESSES).values()) == {401}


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


def test_a_longer_list_takes_no_more_queries(send, owner, project, dataset, pipeline, register, person):
    lists = [path for method, path in ROUTES if method == "GET" and re.fullmatch(r"/projects/{project_id}/\w+", path)]

    def count_queries():
        counts = {}
        for path in lists:
            with CaptureQueriesContext(connection) as queries:
                send(owner, "GET", path)
            counts[path] = len(queries)
        return counts

    before = count_queries()
    for name in ("second", "third"):
        person(name)
        owner.post(f"/projects/{project.pk}/members", username=name)
        owner.upload(project, b"a,b\n1,2\n", name=name)
        owner.post(f"/projects/{project.pk}/pipelines", name=name)
        owner.post(f"/pipelines/{pipeline['id']}/runs")
        owner.post(f"/projects/{project.pk}/endpoints", model_id=register(name).model_id)
    assert len(lists) == 7
    assert count_queries() == before
