from datetime import datetime
from typing import Annotated, Literal

from ninja import Schema
from pydantic import BaseModel, Field

from modelyard.core.schemas import MAX_OFFSET

_Path = Annotated[str, Field(max_length=4096, description="From the top of the folder, with / between its parts.")]


class AtPath(BaseModel):
    path: _Path = ""


class FileListing(AtPath):
    search: str = Field("", max_length=200, description="Part of a name, in any case, here or in a folder below.")
    hidden: bool = Field(False, description="Include names that start with a dot.")
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)


class LastingFolderOut(Schema):
    node: str | None = Field(alias="node_name", description="The one node on which it can be used, if there is one.")
    on_site_volume: bool
    size: int | None = Field(description="In bytes. Null until it has been used.")
    measured_at: datetime | None


class FolderEntryOut(Schema):
    path: str
    name: str
    type: Literal["folder", "file", "link", "other"]
    size: int | None = Field(description="Of a file, in bytes.")
    modified_at: datetime | None
    target: str | None = Field(description="What a link says. It is never followed.")


class FolderListingOut(Schema):
    folder: LastingFolderOut
    entry: FolderEntryOut = Field(description="What is at the path itself.")
    items: list[FolderEntryOut] = Field(description="Folders first, then by name. Empty unless the path is a folder.")
    count: int
    partial: bool = Field(description="There were too many names to look at them all.")


class NodeFoldersOut(Schema):
    """What is on a node's own disk, and nowhere else."""

    homes: int
    shared: int
    size: int = Field(description="In bytes.")
