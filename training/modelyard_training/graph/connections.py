"""What analysis may know of a project's connections. It never reaches their servers."""

from typing import Literal, Protocol

from pydantic import BaseModel

from modelyard.tables import Column


class ConnectionInfo(BaseModel):
    id: str
    name: str
    kind: Literal["postgresql", "mysql", "s3"]
    writable: bool


class SourceShape(BaseModel):
    """A table, query or file as it was last read. Unless it is `whole`, only its first rows were."""

    columns: list[Column]
    rows: int
    whole: bool


class ConnectionLookup(Protocol):
    def find(self, name_or_id: str, /) -> ConnectionInfo | None: ...

    def shape(self, connection_id: str, path: str, query: str, /) -> SourceShape | None:
        """`path` and `query` are as they were typed, so a parameter's new value does not lose the columns."""
