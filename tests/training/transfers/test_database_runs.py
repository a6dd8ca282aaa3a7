"""Pipelines that read and write a real PostgreSQL and a real MariaDB, checked through connections of the test's own."""

from datetime import date

import psycopg
import pytest

from modelyard.cluster.services import workloads
from modelyard.connections.drivers.mysql import MySql
from modelyard.connections.drivers.postgresql import Postgres as PostgresDriver
from modelyard.connections.models import Connection
from modelyard.projects import services as projects
from modelyard.storage.models import Hold
from modelyard_training.graph.builder import Builder
from tests.support.servers import MariaDb, Postgres

pytestmark = pytest.mark.once

HOSTILE = "x'); DROP TABLE people; -- \\' %s \"`小🌸\\"
PEOPLE = [(1, "Ann"), (2, "Bo")]


@pytest.fixture(scope="module", params=["postgresql", pytest.param("mysql", marks=pytest.mark.slow)])
def server(request):
    with Postgres() if request.param == "postgresql" else MariaDb() as running:
        running.kind, running.is_postgres = request.param, request.param == "postgresql"
        yield running


@pytest.fixture
def sql(server, yard, settings):
    settings.CONNECTION_HOSTS = [f"127.0.0.1:{server.port}"]
    target = {"kind": server.kind, "host": "127.0.0.1", "port": server.port, "username": "modelyard"}
    yard.connect(target | {"database": "postgres" if server.is_postgres else "shop"}, server.password)
    with psycopg.connect(server.url, autocommit=True) if server.is_postgres else server.connect() as connection:

        def sql(statement):
            with connection.cursor() as cursor:
                cursor.execute(statement)
                return sorted(tuple(row) for row in cursor.fetchall()) if cursor.description else None

        sql("DROP TABLE IF EXISTS people, one, two")
        sql("CREATE TABLE people (id int PRIMARY KEY, name varchar(60))")
        sql("INSERT INTO people VALUES (1, 'Ann'), (2, 'Bo')")
        yield sql


def copying(*destinations, mode="append", keys=(), **source):
    p = Builder()
    table = p.read_connection(id="read", connection="shop", **source or {"path": "people"})
    for name in destinations:
        p.write_connection(table, id=name, connection="shop", destination=name, mode=mode, keys=keys)
    return p


def states(run):
    return {node: shown["state"] for node, shown in run["nodes"].items()}


def test_each_run_reads_afresh_and_its_process_gets_no_credentials(server, yard, sql):
    p = copying("one", mode="upsert", keys=["id"])
    assert yard.transfers(yard.run(p)) == [("read", 2, "done"), ("upsert", 2, "done")]
    assert b"Ann" in yard.staged and server.password.encode() not in yard.staged
    sql("UPDATE people SET name = 'Bob' WHERE id = 2")
    yard.run(p)
    assert sql("SELECT * FROM one") == [(1, "Ann"), (2, "Bob")]
    sql("DELETE FROM people WHERE id = 1")
    yard.run(copying("one", mode="replace"))
    assert sql("SELECT * FROM one") == [(2, "Bob")]
    assert not Hold.objects.filter(holder__startswith="run ").exists()


def test_a_parameter_reaches_the_server_as_a_value(yard, sql):
    query = "SELECT ${text} AS alone, '<${short}%>' AS inside, 1-${n} AS n, ${run_date - 1} AS day -- it's ${n}"
    p = copying("one", query=query)
    p.parameter("text", ""), p.parameter("short", ""), p.parameter("n", 0)
    given = {"text": HOSTILE, "short": "' OR '1", "n": -2, "run_date": "2024-03-01"}
    run = yard.run(p, parameters=given)
    assert run["state"] == "succeeded", run["reason"]
    assert sql("SELECT * FROM one") == [(HOSTILE, "<' OR '1%>", 3, date(2024, 2, 29))]


def test_a_retry_works_on_the_same_rows_and_repeats_no_write(yard, sql):
    p = copying("one")
    p.write_dataset(p.read_connection(connection="shop", query="SELECT * FROM people"), name="kept")
    run_id = yard.queue(p)
    assert yard.attempt(run_id, before_ending=yard.die)["state"] == "queued"
    sql("INSERT INTO people VALUES (3, 'Cy')")
    run = yard.attempt(run_id)
    assert (run["state"], sql("SELECT * FROM one")) == ("succeeded", PEOPLE)
    assert yard.transfers(run)[2:] == [("append", 2, "done"), ("save", 2, "done")]


@pytest.mark.parametrize("commits", [True, False])
def test_a_node_that_dies_at_the_commit_never_appends_twice(server, yard, sql, monkeypatch, commits):
    driver, run_id = PostgresDriver if server.is_postgres else MySql, yard.queue(copying("one"))
    commit = driver._commit

    def dying(self, committing):
        commit(self, committing if commits else lambda receipt: (committing(receipt), yard.die()))
        yard.die()

    sql("CREATE TABLE one (id int, name text)")
    with monkeypatch.context() as patch:
        patch.setattr(driver, "_commit", dying)
        assert yard.attempt(run_id)["state"] == "queued"
    run = yard.attempt(run_id)
    if server.is_postgres:
        assert (run["state"], sql("SELECT * FROM one")) == ("succeeded", PEOPLE)
    else:
        assert (run["state"], sql("SELECT * FROM one")) == ("failed", PEOPLE if commits else [])
        assert "either all of the rows or none" in run["reason"]
        assert yard.transfers(run)[1] == ("append", 2, "unknown")


def test_a_run_that_fails_on_its_second_write_owns_up_to_the_first(yard, sql):
    sql("CREATE TABLE two (id int)")
    run = yard.run(copying("one", "two"))
    assert (run["state"], states(run)) == ("failed", {"read": "succeeded", "one": "succeeded", "two": "failed"})
    assert 'two has no column "name"' in run["reason"]
    assert run["reason"].endswith('It had already written 2 rows to "one", and they stay.')
    assert (sql("SELECT * FROM one"), sql("SELECT * FROM two")) == (PEOPLE, [])
    assert yard.transfers(run)[1:] == [("append", 2, "done"), ("append", 2, "unchanged")]


def test_a_cancel_says_whether_it_came_in_time(yard, sql):
    sql("CREATE TABLE one (id int, name text)")
    early, late, between = (yard.queue(copying("one")) for _ in range(3))
    run = yard.attempt(early, before_writing=lambda: workloads.cancel(early, "Cancelled."))
    assert (run["state"], run["reason"], sql("SELECT * FROM one")) == ("cancelled", "Cancelled.", [])
    assert yard.attempt(late, before_ending=lambda: workloads.cancel(late, "Cancelled."))["state"] == "succeeded"
    yard.attempt(between, before_ending=yard.die)
    workloads.cancel(between, "Cancelled.")
    assert yard.owner.get(f"/runs/{between}")["reason"].startswith('Cancelled. It had already written 2 rows to "one"')
    assert len(sql("SELECT * FROM one")) == 4


def test_a_source_that_fails_or_is_empty_ends_the_run_with_the_cause(yard, sql):
    run = yard.run(copying("one", path="absent"))
    assert (run["state"], states(run)) == ("failed", {"read": "failed", "one": "skipped"})
    assert run["reason"].startswith("Read connection: ") and "absent" in run["reason"]
    nobody = "SELECT * FROM people WHERE id < 0"
    assert yard.run(copying("one", query=nobody))["reason"] == "Read connection: The query gave no rows."
    run = yard.run(copying("one", query=nobody, when_empty="stop"))
    assert (run["state"], run["reason"]) == ("cancelled", "Read connection found no rows, so there was nothing to do.")


def test_pickers_know_the_columns_without_asking_the_server(yard, sql, settings):
    def offered(p):
        return [column["name"] for column in yard.ask("analysis", p)["nodes"]["one"]["columns"]]

    p = copying("one", query="SELECT *, ${run_date} AS day FROM people")
    assert offered(p) == []
    shape = yard.ask("source-columns", p, node="read")
    assert ([column["type"] for column in shape["columns"]][::2], shape["rows"]) == (["id", "date"], 2)
    hosts, settings.CONNECTION_HOSTS = settings.CONNECTION_HOSTS, []
    assert offered(p) == ["id", "name", "day"]

    # What is remembered never holds a run back, and the run renews it.
    settings.CONNECTION_HOSTS = hosts
    sql("ALTER TABLE people ADD age int DEFAULT 7")
    p.write_connection(
        p.read_connection(**p.graph().nodes[0].params), connection="shop", destination="two", columns=["age"]
    )
    assert yard.run(p)["state"] == "succeeded"
    assert (offered(p), sql("SELECT * FROM two")) == (["id", "name", "age", "day"], [(7,), (7,)])


def test_a_graph_reaches_only_its_own_projects_connections_and_only_as_they_allow(yard):
    target = {"kind": "postgresql", "host": "127.0.0.1", "database": "d", "username": "u"}
    yard.connect(target, "secret", writable=False)
    (problem,) = yard.ask("analysis", copying("one"))["problems"]
    assert (problem["node"], problem["param"]) == ("one", "connection") and "reading only" in problem["message"]

    yard.project, p = projects.create_project(yard.owner.user, "Other"), Builder()
    p.read_connection(id="read", connection=Connection.objects.get().pk, path="people")
    for asking in (lambda: yard.queue(p), lambda: yard.ask("source-columns", p, node="read")):
        with pytest.raises(AssertionError, match="no connection"):
            asking()
