"""A schedule on a real site and its real clock, scoring a table of a real PostgreSQL."""

import json
import shlex
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import psycopg
import pytest
from typer.testing import CliRunner

from modelyard.client import Client, ModelyardError
from modelyard.client.cli import app
from modelyard_training.graph.builder import Builder
from tests.e2e.cli.steps import TOKEN
from tests.support.servers import Postgres
from tests.support.site import Site
from tests.support.waiting import eventually

pytestmark = [pytest.mark.once, pytest.mark.slow]

# While the test holds lock 1, a commit that added scores has been sent, and is not yet answered.
SLOW_COMMITS = """
CREATE FUNCTION hold() RETURNS trigger AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END' LANGUAGE plpgsql;
CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON scores INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hold()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its own, since a test kills its worker."""
    with Site(tmp_path_factory.mktemp("site"), TOKEN) as running:
        yield running


@pytest.fixture
def client(site):
    with Client(site.url, TOKEN) as client:
        yield client


@pytest.fixture
def cli(site):
    def cli(line, stdin=None):
        variables = {"MODELYARD_URL": site.url, "MODELYARD_TOKEN": TOKEN, "COLUMNS": "200"}
        result = CliRunner().invoke(app, shlex.split(line), stdin, variables, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in line else " ".join(result.stdout.split())

    return cli


@pytest.fixture
def database(cli):
    with Postgres() as server, psycopg.connect(server.url, autocommit=True) as database:
        cli(f"connection hosts --allow 127.0.0.1:{server.port}")
        cli("connection add shop --kind postgresql --host 127.0.0.1 --database postgres --username modelyard", "old\n")
        cli(f"connection update shop --port {server.port} --writable", f"{server.password}\n")
        yield database


def save(site, name, builder):
    graph = builder.graph().model_dump(mode="json")
    site.post(f"/projects/{site.get('/me/project')['id']}/pipelines", name=name, graph=graph)


def training():
    """Its model gives slope * x + 1."""
    p = Builder()
    query = f"SELECT n * 0.25 AS x, {p.parameter('slope', 2)} * n * 0.25 + 1 AS y FROM generate_series(1, 60) n"
    features = p.prepare(p.read_connection(connection="shop", query=query), target="y", task="regression")
    p.register(p.linear(features, l2=0), name="line", alias="production")
    return p


def scoring():
    p = Builder()
    model = p.load_model(model="line", alias="production")
    scored = p.predict(model, p.read_connection(connection="shop", path="customers"), keep=["id"])
    p.write_connection(scored, connection="shop", destination="scores", mode="append")
    return p


@pytest.mark.timeout(600)
def test_new_scores_are_written_back_exactly_once_even_if_the_worker_dies_at_the_commit(site, cli, client, database):
    def scores():
        return database.execute("SELECT id, round(prediction::numeric, 1)::float FROM scores ORDER BY n").fetchall()

    def started_by_the_clock():
        return [each for each in client.schedules.history("nightly") if each.run_id and each.asked_by is None]

    database.execute("CREATE TABLE customers (id int, x float); INSERT INTO customers VALUES (1, 1.5), (2, 4.5)")
    database.execute(f"CREATE TABLE scores (n serial, id int, prediction float); {SLOW_COMMITS}")
    save(site, "training", training())
    save(site, "scoring", scoring())
    cli("schedule add retrain --pipeline training --cron @weekly --paused")
    cli("schedule add nightly --pipeline scoring --cron @daily --paused")
    cli("schedule run retrain")
    cli("schedule run nightly")
    assert scores() == (first := [(1, 4), (2, 10)])

    database.execute("UPDATE customers SET x = 6.5 WHERE id = 2; INSERT INTO customers VALUES (3, 10.5)")
    cli("schedule update retrain --set slope=4")
    cli("schedule run retrain")
    database.execute("SELECT pg_advisory_lock(1)")
    client.schedules.update("nightly", cron="* * * * *", time_zone="Asia/Kathmandu")
    due = client.schedules.resume("nightly").next_due_at
    held = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    eventually(started_by_the_clock, timeout=180, what="the due time")
    client.schedules.pause("nightly")
    eventually(lambda: database.execute(held).fetchone() == (1,), timeout=180, what="the commit")
    assert scores() == first

    site.processes("processes.worker")[0].kill()
    database.execute("SELECT pg_advisory_unlock(1)")
    (fired,) = started_by_the_clock()
    job = client.jobs.wait(fired.run_id, timeout=240)
    assert (fired.due_at, job.state, len(job.attempts)) == (due, "succeeded", 2)
    assert scores() == [*first, (1, 7), (2, 27), (3, 43)]
    assert "an earlier attempt wrote these rows" in "".join(client.jobs.logs(job.id))
    arguments = site.get(f"/runs/{job.id}")["graph"]["arguments"]
    assert arguments["run_time"] == due.astimezone(ZoneInfo("Asia/Kathmandu")).isoformat()


def test_the_commands(site, cli, client):
    p = Builder()
    p.write_dataset(p.dataset(dataset="absent"), name=p.parameter("city", "Oslo"))
    save(site, "copy", p)
    flags = "--time-zone Asia/Tokyo --set city=Lima --overlap queue --pin --cpus 0.5"
    added = cli(f"schedule add leap --pipeline copy --cron '0 9 29 2 *' {flags} --json")
    due = datetime.fromisoformat(added["next_due_at"])
    assert due.utcoffset() == timedelta(0) and f"{due:%m-%d %H:%M}" == "02-29 00:00" and due > datetime.now(UTC)
    assert "city=Lima" in cli("schedule show leap") and "02-29 09:00 JST" in cli("schedule list")

    changed = cli("schedule update leap --unset city --follow --priority 3 --json")
    assert (added["revision"], changed["revision"]) == (1, None)
    assert (changed["parameters"], changed["overlap"]) == ({}, "queue")
    assert (changed["hardware"]["cpus"], changed["hardware"]["priority"]) == (0.5, 3)
    with pytest.raises(ModelyardError, match="NAME=VALUE"):
        cli("schedule update leap --set city")
    with pytest.raises(ModelyardError, match="no dataset"):
        cli("schedule run leap --at 2025-03-31T06:00")
    assert "Mon 2025-03-31 06:00 JST could_not_start" in cli("schedule history leap")

    assert cli("schedule pause leap --json")["paused"] and not cli("schedule resume leap --json")["paused"]
    cli("schedule remove leap")
    assert "leap" not in [each.name for each in client.schedules.list()]
