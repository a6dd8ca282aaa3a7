"""Processes are killed with SIGKILL, and nothing is lost."""

import signal

import httpx
import pytest

from tests.e2e.cli import steps
from tests.support.site import Site, is_alive
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

# Long enough to be interrupted on any machine, and bounded on any machine.
LONG = {"epochs": 100_000, "patience": 100_000, "budget_seconds": 6}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), steps.TOKEN) as running:
        yield running


@pytest.fixture(scope="module")
def deployment(site, tmp_path_factory):
    return steps.deploy_flowers(site, tmp_path_factory.mktemp("flowers"))[1]


def assert_all_end(processes):
    eventually(lambda: not any(map(is_alive, processes)), timeout=15, what=f"the end of {processes}")


def gateway_is_up(site):
    try:
        return httpx.get(f"{site.gateway_url}/healthz", trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_killing_up_during_training_loses_nothing_and_leaves_nothing(site, deployment):
    id = steps.start_training(site, "survivor", **LONG)
    steps.wait_until_training(site, id)
    assert len(site.processes("runner.start")) == len(site.processes("replica.process")) == 1
    before = site.processes()
    site.stop(signal.SIGKILL)
    assert_all_end(before)

    site.start()
    assert steps.species_of(deployment) == "setosa"
    job = site.json("job", "wait", id)
    assert (job["state"], job["attempt"]) == ("succeeded", 2)
    (model,) = site.get(f"/runs/{id}")["models"]
    assert (model["name"], model["number"]) == ("survivor", 1)
    assert len(site.processes("replica.process")) == 1


def test_killing_the_web_app_leaves_training_and_serving_alone(site, deployment):
    id = steps.start_training(site, "undisturbed", **LONG)
    steps.wait_until_training(site, id)
    web = site.processes("processes.web")
    web[0].kill()
    assert steps.species_of(deployment) == "setosa"
    assert_all_end(web)

    eventually(lambda: site.cli("job", "show", id).returncode == 0)
    assert site.json("job", "wait", id)["attempt"] == 1
    epochs = site.get(f"/runs/{id}/curves")[0]["steps"]
    assert epochs[0] == 1
    assert len(epochs) > 1000 or epochs == list(range(1, len(epochs) + 1))


def test_a_request_waits_for_the_replacement_of_a_killed_replica(site, deployment):
    (replica,) = site.processes("replica.process")
    replica.kill()
    assert steps.species_of(deployment) == "setosa"
    assert site.processes("replica.process") != [replica]


def test_workloads_die_with_their_worker_and_come_back(site, deployment):
    replicas = site.processes("replica.process")
    site.processes("processes.worker")[0].kill()
    assert_all_end(replicas)
    assert steps.species_of(deployment) == "setosa"


def test_a_gateway_that_starts_while_the_web_app_hangs_serves_from_its_saved_routes(site, deployment):
    assert steps.species_of(deployment) == "setosa"
    web, gateway = site.processes("processes.web"), site.processes("gateway.process")
    for process in web:
        process.suspend()
    try:
        gateway[0].kill()
        assert_all_end(gateway)
        eventually(lambda: gateway_is_up(site))
        assert steps.species_of(deployment) == "setosa"
    finally:
        for process in web:
            process.resume()
