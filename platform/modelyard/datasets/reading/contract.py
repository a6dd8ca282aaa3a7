"""What a reader is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from modelyard.tables import Ambiguity, Column, Profile

M = TypeVar("M", bound=BaseModel)

# In a workload's inputs.
JOB_FILE = "job.json"
SOURCE = "source"
# In its outputs.
RESULT_FILE = "result.json"
TABLE_FILE = "table.parquet"

PROGRESS_ROUTE = "/api/v1/attempt/import-progress"

# Takes the share that is done, from 0 to 1, or None if that is unknown, and a few words on the current step.
Progress = Callable[[float | None, str], None]


class Unreadable(ValueError):
    """The source cannot become a version. The message is for the person who supplied it."""


class Job(BaseModel):
    filename: str
    kind: str = Field(default="", description="Detected, if empty.")
    options: dict[str, Any] = {}
    limits: dict[str, int]
    truncated: bool = Field(default=False, description="For a preview: this is only the start of a text file.")
    reader: str = Field(default="", description="The dotted name of a reader to use in place of the kind's own.")

    def options_as(self, shape: type[M]) -> M:
        try:
            return shape.model_validate(self.options)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise Unreadable(f"Option {where}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}.") from error


class Reading(BaseModel):
    """A version's contents. With `columns`, there is a table beside it in TABLE_FILE; an image set's is its index."""

    kind: str
    digest: str = Field(pattern="^[0-9a-f]{64}$", description="Equal for equal contents, however they were packed.")
    rows: int = Field(ge=0)
    columns: list[Column] = []
    warnings: list[str] = []
    ambiguities: list[Ambiguity] = []
    profile: Profile | None = None
    summary: dict[str, Any] = Field(default={}, description="The kind's own. Lists carry it, so keep it small.")


class Glance(BaseModel):
    """A preview of any kind."""

    kind: str
    preview: dict[str, Any]


class Reader(ABC):
    """`source` is a file, or a folder if an import's source staged one. An uploaded folder arrives as a tar file.

    Methods raise `Unreadable` or `TableError` for what the user can mend.
    """

    @abstractmethod
    def recognises(self, source: Path, job: Job) -> bool:
        """Quick. It is not asked about plain text, which is a table."""

    @abstractmethod
    def preview(self, source: Path, job: Job) -> dict[str, Any]:
        """What the upload page shows before the user confirms. It has a few seconds."""

    @abstractmethod
    def read(self, source: Path, outputs: Path, job: Job, progress: Progress) -> Reading: ...


class ImportProgress(BaseModel):
    """A workload's word on how far it is."""

    share: float | None = Field(ge=0, le=1)
    step: str = Field(max_length=200)
