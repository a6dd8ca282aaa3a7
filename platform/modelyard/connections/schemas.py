from datetime import datetime
from typing import Annotated, Any, Literal, Self

from ninja import Schema
from pydantic import BaseModel, Field, model_validator

from modelyard.cluster.models import State
from modelyard.connections.drivers.base import Mode
from modelyard.connections.drivers.targets import Target
from modelyard.connections.models import Connection
from modelyard.core.schemas import Input, Name

Secret = Annotated[
    str | None,
    Field(max_length=4000, description="The password or the secret key. If left out, the stored one is kept."),
]


class HostIn(Input):
    pattern: Annotated[str, Field(max_length=300, description="A name, `*.domain` or a network; `:port` may follow.")]


class HostOut(Schema):
    id: str | None = Field(description="Null for one from MODELYARD_CONNECTION_HOSTS, which only that can remove.")
    pattern: str


class ConnectionIn(Input):
    name: Name
    target: Target
    secret: Secret = None
    writable: bool = False


class TrialIn(Input):
    target: Target
    secret: Secret = None
    connection_id: str | None = Field(None, description="Whose stored secret to use.")


class TrialOut(Schema):
    ok: bool
    message: str


class ConnectionOut(Schema):
    id: str
    project_id: str
    name: str
    target: Target
    address: str
    writable: bool
    author: str = Field(alias="created_by.username")
    created_at: datetime

    @staticmethod
    def resolve_address(connection: Connection) -> str:
        return str(connection.target)


class BrowseQuery(BaseModel):
    path: str = Field("", max_length=1024, description="A folder of a bucket.")
    search: str = Field("", max_length=200, description="Part of a table's name, or the start of a file's.")
    after: str = Field("", max_length=4000, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)


class SourceEntryOut(Schema):
    name: str
    path: str
    type: Literal["folder", "table", "view", "file"]
    rows: int | None = Field(description="The server's estimate.")
    size: int | None


class EntriesOut(Schema):
    entries: list[SourceEntryOut]
    next: str = Field(description="Empty on the last page.")


class SelectionIn(Input):
    path: str | None = Field(None, max_length=1024, description="A table, a file, or a folder with its last slash.")
    query: str | None = Field(None, min_length=1, max_length=100_000)

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.path is None) == (self.query is None):
            raise ValueError("give either a path or a query")
        return self


class FirstRowsOut(Schema):
    columns: list[str]
    rows: list[list[str | None]]


class ConnectionImportIn(SelectionIn):
    name: Name | None = Field(None, description="The dataset's; by default the table's or the file's.")
    options: dict[str, Any] = Field({}, description="For a file, as for an upload.")
    if_changed: bool = Field(False, description="Add no version if the latest has the same contents.")


class WriteIn(Input):
    dataset_id: str
    version: int | None = Field(None, ge=1, lt=2**31, description="The latest, if left out.")
    destination: str = Field(min_length=1, max_length=1024, description="A table, or the key of a file.")
    mode: Mode
    keys: list[str] = Field([], max_length=16)
    columns: list[str] = Field([], max_length=10_000, description="All, if empty.")


class WriteOut(Schema):
    id: str
    workload_id: str = Field(description="For cancelling. It is the same as `id`, unless a run makes the write.")
    node: str = Field(description="The node of that run, or empty.")
    source: str
    destination: str
    mode: Mode
    keys: list[str]
    rows: int
    share: float | None
    state: State
    reason: str
    author: str = Field(alias="workload.owner.username")
    created_at: datetime
