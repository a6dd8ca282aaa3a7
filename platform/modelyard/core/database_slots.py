"""A bound on the requests that use the database at once.

Each has a connection of its own. Unbounded, a burst would take all of PostgreSQL's, and leave none for the scheduler
and the agents.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

SLOTS = 24

_slots = threading.BoundedSemaphore(SLOTS)


@contextmanager
def held() -> Iterator[None]:
    with _slots:
        try:
            yield
        finally:
            _disconnect()


@contextmanager
def given_up() -> Iterator[None]:
    """For a request that holds a slot, while it waits for something other than the database."""
    _disconnect()
    _slots.release()
    try:
        yield
    finally:
        _slots.acquire()


def _disconnect() -> None:
    if not connection.in_atomic_block:
        connection.close()
