"""Django's backend, with connections that one request can leave for the next.

A new connection parses the whole schema, which takes longer than most requests' queries. Django keeps a connection
only for its thread, and under ASGI each request has a new thread.
"""

import contextlib
import queue
import sqlite3
import weakref
from typing import Any

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    spares: "queue.LifoQueue[sqlite3.Connection] | None" = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: weakref.WeakSet[sqlite3.Cursor] = weakref.WeakSet()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if self.spares is not None:
            with contextlib.suppress(queue.Empty):
                return self.spares.get_nowait()
        return super().get_new_connection(conn_params)

    def create_cursor(self, name: Any = None) -> Any:
        self._cursors.add(cursor := super().create_cursor(name))
        return cursor

    def _close(self) -> None:
        cursors, self._cursors = list(self._cursors), weakref.WeakSet()
        if self.spares is not None and self.connection and not (self.errors_occurred or self.connection.in_transaction):
            # One that has rows left to read would show the next request the database as it was.
            for cursor in cursors:
                cursor.close()
            with contextlib.suppress(queue.Full):
                self.spares.put_nowait(self.connection)
                return
        super()._close()  # type: ignore[misc]


def keep_spares(most: int) -> None:
    """For a process that has one database and will not fork."""
    DatabaseWrapper.spares = queue.LifoQueue(most)
