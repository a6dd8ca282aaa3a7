"""The same behaviour on a real PostgreSQL and a real MariaDB, checked through connections of the test's own."""

import threading
from datetime import date, datetime

import psycopg
import pytest
from django.db import connection as site_database

from modelyard.cluster.services import workloads
from modelyard.connections.drivers.mysql import MySql
from modelyard.connections.drivers.postgresql import Postgres as PostgresDriver
from modelyard.connections.models import WriteBack
from tests.support.certificates import self_signed
from tests.support.servers import MariaDb, Postgres
from tests.support.waiting import eventually

pytestmark = pytest.mark.once

DONE = ("succeeded", "")
HOSTILE = "x'); DROP TABLE people; -- \\ %s \"`\t\n小🌸"


@pytest.fixture(scope="module", params=["postgresql", "mysql"])
def server(request):
    with Postgres(tls=True) if request.param == "postgresql" else MariaDb() as running:
        running.kind, running.is_postgres = request.param, request.param == "postgresql"
        yield running


@pytest.fixture
def sql(server):
    with psycopg.connect(server.url, autocommit=True) if server.is_postgres else server.connect() as connection:

        def sql(statement):
            with connection.cursor() as cursor:
                cursor.execute(statement)
                return [tuple(row) for row in cursor.fetchall()] if cursor.description else None

        sql("DROP VIEW IF EXISTS adults")
        sql("DROP TABLE IF EXISTS fresh, people")
        sql("CREATE TABLE people (id int PRIMARY KEY, name varchar(60), age int CHECK (age >= 0))")
        sql("INSERT INTO people VALUES (1, 'Ann', 30), (2, 'Bo', NULL)")
        yield sql


@pytest.fixture
def link(server, sql, link_to):
    database = "postgres" if server.is_postgres else "shop"
    target = {"kind": server.kind, "host": "127.0.0.1", "port": server.port, "username": "modelyard"}
    return link_to(server.port, target | {"database": database}, server.password)


def people(sql):
    return sql("SELECT * FROM people ORDER BY id")


def test_the_test_says_what_answered_or_why_nothing_did(server, link, settings):
    works, message = link.test(tls="verify", ca_certificate=server.certificate)
    assert works and message.startswith("PostgreSQL" if server.is_postgres else "MariaDB")
    assert message.endswith("with TLS") and link.test()[1].endswith("with TLS")
    assert link.test(tls="off")[1].endswith("without TLS")
    for change, cause in [
        ({"secret": "wrong"}, "password"),
        ({"database": "absent"}, "absent"),
        ({"tls": "verify", "ca_certificate": self_signed()[0]}, "certificate"),
    ]:
        works, message = link.test(**change)
        assert not works and cause in message and server.password not in message
    settings.CONNECTION_HOSTS = ["127.0.0.1:1"]
    assert link.test() == (
        False,
        f"127.0.0.1:{server.port} is not among the hosts that this site may connect to. "
        "A site admin can allow it on the Connections page.",
    )


def test_tables_are_browsed_and_previewed_whatever_their_names(server, link, sql, owner):
    odd = '"a.b ""c"" %s"' if server.is_postgres else '`a.b "c" %s`'
    sql(f"CREATE TABLE {odd} AS SELECT 7 AS n")
    sql("CREATE VIEW adults AS SELECT * FROM people WHERE age > 17")
    first = owner.get(f"{link.path}/entries?limit=2")
    rest = owner.get(f"{link.path}/entries?limit=2&after={first['next']}")
    entries = {each["name"].removeprefix("public."): each for each in first["entries"] + rest["entries"]}
    assert {name: each["type"] for name, each in entries.items()} == {
        'a.b "c" %s': "table",
        "adults": "view",
        "people": "table",
    }
    assert rest["next"] == "" and len(owner.get(f"{link.path}/entries?search=PEO")["entries"]) == 1
    assert owner.post(f"{link.path}/preview", path=entries['a.b "c" %s']["path"])["rows"] == [["7"]]
    twice = owner.post(f"{link.path}/preview", query="SELECT age, age FROM people WHERE name LIKE 'B%';")
    assert twice == {"columns": ["age", "age_2"], "rows": [[None, None]]}
    sql(f"DROP TABLE {odd}")


def test_a_query_streams_into_a_version_with_its_values_unchanged(server, link, sql):
    moment = "timestamp" if server.is_postgres else "datetime(6)"
    sql(f"CREATE TABLE fresh (zip text, big bigint, price decimal(8, 2), ok boolean, day date, seen {moment})")
    sql("""INSERT INTO fresh VALUES ('02116', 9007199254740993123, 12.50, true, '2024-04-03', '2024-04-03 10:00:00.25'),
        ('None', 1, NULL, false, NULL, NULL)""")
    first, second = link.read(path="fresh").rows()
    assert (first[0], str(first[1])) == ("02116", "9007199254740993123")
    assert first[2:] == (12.5, True, date(2024, 4, 3), datetime(2024, 4, 3, 10, 0, 0, 250_000))
    assert (second[0], *second[2:]) == ("None", None, False, None, None)

    numbers = "generate_series(1, 30000) AS seq" if server.is_postgres else "seq_1_to_30000"
    frame = link.read(query=f"SELECT seq AS n, CASE WHEN seq > 29998 THEN seq * 0.5 END AS late FROM {numbers}")
    assert frame["n"].to_list() == list(range(1, 30_001))
    assert frame["late"].drop_nulls().to_list() == [14999.5, 15000]


def test_dates_that_python_lacks_arrive_as_text(server, link, sql):
    odd = "infinity" if server.is_postgres else "0000-00-00"
    sql("CREATE TABLE fresh (day date)")
    sql(f"INSERT INTO fresh VALUES ('2024-04-03'), ('{odd}')")
    assert link.read(path="fresh")["day"].to_list() == ["2024-04-03", odd]


def test_a_query_cannot_write_and_its_faults_are_named(link, sql, owner):
    for query in [
        "DELETE FROM people",
        "DROP TABLE people",
        "SELECT 1; COMMIT; DELETE FROM people",
        "WITH gone AS (DELETE FROM people RETURNING id) SELECT * FROM gone",
    ]:
        assert owner.refusal("POST", f"{link.path}/preview", {"query": query})[0] == 422
    assert len(people(sql)) == 2
    assert "nmae" in link.import_(query="SELECT nmae FROM people", name="n")["reason"]
    assert link.import_(query="SELECT * FROM people WHERE id < 0", name="n")["reason"] == "The query gave no rows."
    assert owner.get(f"/projects/{link.project.pk}/datasets")["count"] == 0


def test_a_slow_query_is_stopped_on_the_server_too(server, link, sql, owner, settings):
    settings.CONNECTION_PATIENCE = 1.0
    query = "SELECT pg_sleep(200)" if server.is_postgres else "SELECT SLEEP(200)"
    assert "no answer within 1 s" in owner.refusal("POST", f"{link.path}/preview", {"query": query})[1]
    running = "pg_stat_activity WHERE wait_event = 'PgSleep'"
    running = running if server.is_postgres else "information_schema.processlist WHERE info LIKE 'SELECT SLEEP%'"
    eventually(lambda: sql(f"SELECT count(*) FROM {running}") == [(0,)], timeout=30)


def test_append_upsert_and_replace(link, sql):
    assert link.write({"ID": [3], "name": [HOSTILE], "extra": [0]}, "people", "append", columns=["ID", "name"]) == DONE
    assert people(sql) == [(1, "Ann", 30), (2, "Bo", None), (3, HOSTILE, None)]
    assert link.write({"id": [2, 4], "age": [41, 5]}, "people", "upsert", keys=["id"]) == DONE
    assert people(sql) == [(1, "Ann", 30), (2, "Bo", 41), (3, HOSTILE, None), (4, None, 5)]
    assert link.write({"id": [9], "name": ["Cy"]}, "people", "replace") == DONE
    assert people(sql) == [(9, "Cy", None)]


def test_a_missing_table_is_made_and_gives_back_what_was_written(link):
    rows = {
        'a "b" `c` %s': ["x", "X"],
        "score": [0.1, None],
        "ok": [True, False],
        "day": [date(2024, 2, 29), None],
        "at": [datetime(2024, 2, 29, 1, 2, 3, 4), None],
    }
    for _ in range(2):
        assert link.write(rows, "fresh", "upsert", keys=['a "b" `c` %s']) == DONE
    assert link.read(query="SELECT * FROM fresh ORDER BY ok DESC").to_dict(as_series=False) == rows


def test_a_write_that_fails_changes_nothing(server, link, sql):
    before, count = people(sql), 30_000
    bad_at_the_end = {"id": list(range(1, count + 1)), "age": [1] * (count - 1) + [-1]}
    for rows, mode, how, cause in [
        (bad_at_the_end, "replace", {}, "age"),
        ({"id": [1, 7], "age": [2, -1]}, "upsert", {"keys": ["id"]}, "age"),
        ({"id": [7], "name": ["n" * 61]}, "append", {}, "too long"),
        ({"id": [7], "height": [1]}, "replace", {}, 'has no column "height"'),
        ({"id": [7, 7]}, "upsert", {"keys": ["id"]}, "The key of row 1 (7) is in the dataset more than once."),
        ({"id": [7, None], "age": [1, 2]}, "upsert", {"keys": ["id"]}, 'Row 2 has no "id"'),
    ]:
        state, reason = link.write(rows, "people", mode, **how)
        assert state == "failed" and cause in reason and reason.endswith("Nothing was changed.")
        assert people(sql) == before
    if not server.is_postgres:
        sql("CREATE TABLE fresh (id int) ENGINE = MyISAM")
        assert "could not be undone" in link.write({"id": [1]}, "fresh", "append")[1]


def test_a_cancel_before_the_commit_leaves_not_even_a_new_table(link, sql):
    attempt = link.queue_write({"id": [1]}, "fresh", "append")
    workloads.cancel(attempt.workload_id, "Cancelled.")
    assert link.perform(attempt)[0] == "cancelled"
    assert sql("SELECT count(*) FROM information_schema.tables WHERE table_name = 'fresh'") == [(0,)]


def test_a_write_that_waits_for_a_lock_can_be_cancelled(link, sql):
    attempt = link.queue_write({"id": [5]}, "people", "replace")

    def cancel():
        eventually(lambda: WriteBack.objects.exclude(share=None).exists())
        workloads.cancel(attempt.workload_id, "Cancelled.")
        site_database.close()

    sql("BEGIN")
    sql("UPDATE people SET age = 1")
    (canceller := threading.Thread(target=cancel)).start()
    assert link.perform(attempt)[0] == "cancelled"
    canceller.join()
    sql("ROLLBACK")
    assert people(sql) == [(1, "Ann", 30), (2, "Bo", None)]


def test_a_node_that_dies_just_after_the_commit_does_not_append_twice(server, link, sql, monkeypatch):
    sql("CREATE TABLE fresh (n int)")
    attempt, driver = (
        link.queue_write({"n": [1, 2]}, "fresh", "append"),
        PostgresDriver if server.is_postgres else MySql,
    )
    commit = driver._commit

    def commit_and_die(*arguments):
        commit(*arguments)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(driver, "_commit", commit_and_die)
        link.perform(attempt)
    state, reason = link.perform(attempt)
    assert sql("SELECT n FROM fresh ORDER BY n") == [(1,), (2,)]
    assert state == "succeeded" if server.is_postgres else "either all of the rows or none" in reason


def test_a_servers_own_ways_change_no_value(server, link, sql):
    if server.is_postgres:
        sql("ALTER ROLE modelyard SET extra_float_digits = 0")
        assert link.read(query="SELECT 0.1::float8 + 0.2::float8 AS sum")["sum"].to_list() == [0.1 + 0.2]
        sql("ALTER ROLE modelyard RESET extra_float_digits")
    else:
        sql("CREATE TABLE fresh (id int PRIMARY KEY, zip int(5) ZEROFILL, opens time, level tinyint(1), since year)")
        sql("INSERT INTO fresh SELECT seq, 2116, '01:00:00', IF(seq = 150, 2, seq % 2), 2024 FROM seq_1_to_150")
        rows = link.read(query="SELECT * FROM fresh ORDER BY id").rows()
        assert (rows[0], rows[-1]) == ((1, "02116", "01:00:00", 1, 2024), (150, "02116", "01:00:00", 2, 2024))


def test_keys_that_only_the_table_takes_for_equal_lose_no_row(server, link, sql):
    # decimal(5, 2) rounds, and MySQL's usual collation ignores case.
    keys = [1.001, 1.002] if server.is_postgres else ["ann", "ANN"]
    sql(f"CREATE TABLE fresh (k {'decimal(5, 2)' if server.is_postgres else 'varchar(9)'} PRIMARY KEY, n int)")
    sql(f"INSERT INTO fresh VALUES ('{keys[0]}', 0)")
    state, reason = link.write({"k": keys, "n": [1, 2]}, "fresh", "upsert", keys=["k"])
    assert state == "failed" and "the same key" in reason
    assert sql("SELECT n FROM fresh") == [(0,)]


def test_a_fraction_is_not_rounded_into_a_column_of_whole_numbers(link, sql):
    state, reason = link.write({"id": [1], "age": [0.7]}, "people", "upsert", keys=["id"])
    assert state == "failed" and "0.7" in reason
    assert people(sql) == [(1, "Ann", 30), (2, "Bo", None)]


def test_a_replace_does_not_delete_the_rows_of_other_tables(link, sql):
    sql("CREATE TABLE fresh (person int, FOREIGN KEY (person) REFERENCES people (id) ON DELETE CASCADE)")
    sql("INSERT INTO fresh VALUES (1)")
    state, reason = link.write({"id": [1, 2]}, "people", "replace")
    assert state == "failed" and "fresh" in reason
    assert sql("SELECT * FROM fresh") == [(1,)]


def test_a_long_name_does_not_lead_to_another_table(server, link, sql):
    name = "n" * 63
    sql(f"CREATE TABLE {name} AS SELECT 7 AS id")
    state, _ = link.write({"id": [1]}, f"{name}_2025", "replace")
    rows = sql(f"SELECT id FROM {name}")
    sql(f"DROP TABLE {name}")
    assert (state, rows) == ("failed", [(7,)])


def test_names_of_columns_are_not_patterns(link, sql):
    rows = {"^a.*$": [1, 1], "*": [1, 2], "ab": [3, 4]}
    assert link.write(rows, "fresh", "upsert", keys=["*"], columns=["*", "^a.*$"]) == DONE
    assert sql("SELECT * FROM fresh ORDER BY 1") == [(1, 1), (2, 1)]
