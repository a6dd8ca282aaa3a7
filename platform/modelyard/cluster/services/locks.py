"""The lock under which hardware is handed out, and under which the rules for that are changed."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

_KEY = int.from_bytes(b"yardlock")


@contextmanager
def allocating() -> Iterator[None]:
    """A transaction that excludes every other of its kind. Enter it before locking any row."""
    with transaction.atomic():
        # SQLite's transactions exclude each other anyway.
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_KEY])
        yield
