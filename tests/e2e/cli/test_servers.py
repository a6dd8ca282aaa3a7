"""The same site on Redis and PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest
import redis

from tests.e2e.cli import steps
from tests.support.servers import Postgres, Redis
from tests.support.site import Site
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def database():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def broker():
    with Redis() as server:
        yield server


@pytest.fixture(scope="module")
def site(database, broker, tmp_path_factory):
    variables = {"MODELYARD_DATABASE_URL": database.url, "MODELYARD_BROKER_URL": broker.url}
    with Site(tmp_path_factory.mktemp("site"), steps.TOKEN, variables=variables) as running:
        yield running


@pytest.fixture(scope="module")
def deployment(site, tmp_path_factory):
    return steps.deploy_flowers(site, tmp_path_factory.mktemp("flowers"))[1]


def test_real_data_meets_its_targets_on_redis_and_postgresql(real_data, site, database, broker, tmp_path):
    for name in steps.REAL_TARGETS:
        steps.assert_meets_its_target(site, name, real_data, tmp_path)
    with psycopg.connect(database.url) as connection, redis.Redis.from_url(broker.url) as client:
        assert {name for (name,) in connection.execute("SELECT name FROM registry_model")} >= set(steps.REAL_TARGETS)
        assert client.info("commandstats")["cmdstat_lpush"]["calls"] >= 4
    assert not list(site.data_dir.glob("*.sqlite3"))
    assert not (site.data_dir / "broker").exists()


def test_an_outage_of_both_servers_stops_neither_training_nor_serving(site, database, broker, deployment):
    assert steps.species_of(deployment) == "setosa"
    id = steps.start_training(site, "patient", epochs=100_000, patience=100_000, budget_seconds=4)
    steps.wait_until_training(site, id)
    database.stop()
    broker.stop()
    assert steps.species_of(deployment) == "setosa"
    assert site.api.get(f"/runs/{id}").status_code == 503
    database.start()
    assert site.json("job", "wait", id)["attempt"] == 1

    later = steps.start_training(site, "later")
    eventually(lambda: "broker" in site.get(f"/runs/{later}")["reason"])
    broker.start()
    assert site.json("job", "wait", later)["reason"] == ""


def test_a_burst_of_requests_does_not_exhaust_postgresqls_connections(site, deployment):
    path = f"/endpoints/{deployment['id']}/predict"
    options = {"base_url": site.api.base_url, "headers": site.api.headers, "timeout": 120, "trust_env": False}
    with httpx.Client(limits=httpx.Limits(max_connections=None), **options) as api, ThreadPoolExecutor(150) as pool:
        statuses = set(pool.map(lambda _: api.post(path, json={"rows": [steps.SETOSA]}).status_code, range(300)))
    assert statuses == {200}
