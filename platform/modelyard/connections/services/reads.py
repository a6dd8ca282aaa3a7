"""From a connection to a dataset."""

from pathlib import PurePosixPath
from typing import Any

import polars as pl

from modelyard.accounts.models import User
from modelyard.connections.drivers.sql import SqlDriver
from modelyard.connections.drivers.targets import Store
from modelyard.connections.models import Connection
from modelyard.connections.services import connections
from modelyard.core.errors import Invalid
from modelyard.datasets.models import Import
from modelyard.datasets.services import imports

SOURCE = "connection"
PREVIEW_ROWS = 20
_LONGEST_CELL = 200


def preview(connection: Connection, path: str | None, query: str | None) -> dict[str, Any]:
    driver = connections.driver_of(connection)
    if not isinstance(driver, SqlDriver):
        raise Invalid("Only a database's rows can be previewed. Import the file to see it.")

    def first_rows() -> list[pl.DataFrame]:
        return list(driver.read(query or f"{driver.select_all(path or '')} LIMIT {PREVIEW_ROWS}", PREVIEW_ROWS))

    (frame,) = connections.ask(driver, first_rows)
    return {"columns": frame.columns, "rows": [list(map(_shown, row)) for row in frame.rows()]}


def _shown(value: object) -> str | None:
    if value is None:
        return None
    text = value.hex() if isinstance(value, bytes) else str(value).lower() if isinstance(value, bool) else str(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"


def start(
    connection: Connection,
    user: User,
    *,
    path: str | None,
    query: str | None,
    name: str | None,
    options: dict[str, Any],
    if_changed: bool,
) -> Import:
    if isinstance(connection.target, Store):
        if path is None:
            raise Invalid("S3 takes no query. Give the path of a file, or of a folder with a slash at its end.")
        filename = PurePosixPath(path).name or connection.target.bucket
        name = name or imports.name_from(filename)
    else:
        if options:
            raise Invalid("A database's columns have their types, so there are no options. Cast them in the query.")
        name = filename = name or (path or "").rpartition(".")[2].strip('"` ')[:100]
        if not name:
            raise Invalid("Give the dataset a name.")
    return imports.start(
        connection.project,
        user,
        name=name,
        source=SOURCE,
        params={"connection_id": connection.pk, "path": path, "query": query},
        description=f"{connection.name}: {query or path or '/'}",
        filename=filename[-255:],
        options=options,
        if_changed=if_changed,
    )
