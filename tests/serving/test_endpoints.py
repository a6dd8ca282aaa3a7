"""An endpoint's states, with replicas that start and end when the test says."""

from functools import partial

import pytest
from django.utils import timezone

from modelyard.cluster.models import Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard.core.credentials import digest
from modelyard.projects.services import personal_project
from modelyard_serving.endpoints.control.loop import tend_all
from modelyard_serving.endpoints.routing import routing_table
from tests.support.attempts import at_once, start
from tests.support.waiting import free_ports


@pytest.fixture
def deploy(owner, project):
    return lambda version: owner.post(
        f"/projects/{project.pk}/endpoints", model_id=version.model_id, version=version.number
    )


@pytest.fixture
def serving(deploy, register, node):
    """An endpoint with version 1 running, and that replica's attempt."""
    endpoint = deploy(register())["endpoint"]
    return endpoint, start(endpoint["workload_id"], node)[0]


def status(owner, endpoint):
    now = owner.get(f"/endpoints/{endpoint['id']}")
    return now["state"], now["serving_version"]


def targets():
    return [target.attempt for target in routing_table().routes["prices"].targets]


def test_the_old_version_serves_until_the_new_one_runs(owner, serving, deploy, register, node):
    endpoint, old = serving
    assert status(owner, endpoint) == ("ready", 1)
    updated = deploy(register())["endpoint"]
    assert (updated["id"], status(owner, endpoint), targets()) == (endpoint["id"], ("updating", 1), [old.pk])
    new, _ = start(updated["workload_id"], node)
    assert (status(owner, endpoint), targets()) == (("updating", 2), [new.pk])
    tend_all(timezone.now())
    attempts.finish(old.pk, Outcome.LOST)
    tend_all(timezone.now())
    assert status(owner, endpoint) == ("ready", 2)


def test_the_old_version_stays_if_the_new_one_fails(owner, serving, deploy, register, node):
    endpoint, old = serving
    workload = Workload.objects.get(pk=deploy(register())["endpoint"]["workload_id"])
    attempts.finish(attempts.place(workload.pk, node.pk, [], workload.created_at).pk, Outcome.FAILED, "Bad bundle.")
    assert (status(owner, endpoint), targets()) == (("failed", 1), [old.pk])
    assert owner.get(f"/endpoints/{endpoint['id']}")["reason"] == "Bad bundle."


def test_an_update_that_is_cancelled_does_not_pass_for_a_stop(owner, serving, deploy, register):
    endpoint, old = serving
    owner.post(f"/workloads/{deploy(register())['endpoint']['workload_id']}/cancel")
    assert (status(owner, endpoint), targets()) == (("failed", 1), [old.pk])
    assert owner.post(f"/endpoints/{endpoint['id']}/stop")["state"] == "stopped"


def test_deploying_the_same_version_again_only_adds_a_key(deploy, register):
    version = register()
    first, second = deploy(version), deploy(version)
    assert first["endpoint"] == second["endpoint"]
    assert routing_table().routes["prices"].key_digests == {digest(first["key"]), digest(second["key"])}


@pytest.mark.django_db(transaction=True)
def test_simultaneous_deployments_start_one_replica(deploy, register):
    version = register()
    at_once(*[lambda: deploy(version)] * 4)
    assert Workload.objects.count() == 1


def test_a_stopped_endpoint_can_be_started_again(owner, serving):
    endpoint, attempt = serving
    assert owner.post(f"/endpoints/{endpoint['id']}/stop")["state"] == "stopped"
    assert (targets(), routing_table().routes["prices"].down) == ([], "is stopped.")
    attempts.finish(attempt.pk, Outcome.LOST)
    assert owner.post(f"/endpoints/{endpoint['id']}/start")["state"] == "starting"


def test_deleting_an_endpoint_ends_its_replica_and_its_route(owner, serving):
    endpoint, _ = serving
    assert owner.call("DELETE", f"/endpoints/{endpoint['id']}").status_code == 204
    assert owner.get(f"/workloads/{endpoint['workload_id']}")["cancel_requested"]
    assert routing_table().routes == {}


def test_two_projects_can_deploy_models_of_one_name(serving, outsider, register):
    theirs = register(project=personal_project(outsider.user)).model
    name = outsider.post(f"/projects/{theirs.project_id}/endpoints", model_id=theirs.pk)["endpoint"]["name"]
    assert name.startswith("prices-")
    assert set(routing_table().routes) == {"prices", name}


def test_an_unknown_version_is_named(owner, project, register):
    body = {"model_id": register().model_id, "version": 7}
    answer = owner.refusal("POST", f"/projects/{project.pk}/endpoints", body)
    assert answer == (422, '"prices" has no version 7; its latest is 1.')


def test_a_gateway_that_is_down_is_named(owner, serving, settings):
    (settings.INFERENCE_PORT,) = free_ports(1)
    code, detail = owner.refusal("POST", f"/endpoints/{serving[0]['id']}/predict", {"rows": []})
    assert (code, "gateway does not answer" in detail) == (503, True)


@pytest.mark.django_db(transaction=True)
def test_requests_that_race_a_deletion_get_an_answer_or_a_404(owner, project, deploy, register):
    version = register()
    for _ in range(10):
        path = f"/endpoints/{deploy(version)['endpoint']['id']}"
        requests = [
            ("DELETE", path),
            ("DELETE", path),
            ("POST", f"{path}/stop"),
            ("POST", f"{path}/keys", {"name": "k"}),
        ]
        requests += [("GET", path), ("GET", f"/projects/{project.pk}/endpoints")]
        statuses = [answer.status_code for answer in at_once(*(partial(owner.call, *each) for each in requests))]
        assert sorted(statuses[:2]) == [204, 404]
        assert set(statuses[2:]) <= {200, 201, 404}
