"""Connections that one request leaves for the next."""

import queue

import pytest
from django.db.utils import ConnectionHandler


@pytest.fixture
def connect(tmp_path, django_db_blocker):
    database = {"ENGINE": "modelyard.site.sqlite3", "NAME": tmp_path / "db"}
    handler, spares = ConnectionHandler({"default": database}), queue.LifoQueue(1)

    def connect():
        wrapper = handler.create_connection("default")
        wrapper.spares = spares
        wrapper.ensure_connection()
        return wrapper

    with django_db_blocker.unblock():
        first = connect()
        first.connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1),(2),(3)")
        first.close()
        yield connect
    while not spares.empty():
        spares.get().close()


def test_a_spare_does_not_carry_an_unfinished_read_over(connect):
    reader, writer = connect(), connect()
    left, cursor = reader.connection, reader.cursor()
    cursor.execute("SELECT n FROM t").fetchone()
    reader.close()
    writer.cursor().execute("INSERT INTO t VALUES (4)")
    writer.close()
    later = connect()
    assert later.connection is left
    assert later.cursor().execute("SELECT count(*) FROM t").fetchone() == (4,)
    later.close()


def test_a_connection_in_a_transaction_is_closed_and_its_writes_are_undone(connect):
    writer = connect()
    left = writer.connection
    left.executescript("BEGIN; DELETE FROM t")
    writer.close()
    later = connect()
    assert later.connection is not left
    assert later.cursor().execute("SELECT count(*) FROM t").fetchone() == (3,)
    later.close()
