from typing import Annotated, Any

from ninja import Schema
from pydantic import AfterValidator, Field

from modelyard.cluster.models import Workload
from modelyard.cluster.schemas import HardwareIn, WorkloadOut
from modelyard.core.schemas import Name

LONGEST_SCRIPT = 2**20


def _file_name(name: str) -> str:
    if "/" in name or name in (".", "..") or len(name.encode()) > 255:
        raise ValueError("it should be the name of a file, without a folder")
    return name


class JobIn(HardwareIn):
    script: str = Field(min_length=1, max_length=LONGEST_SCRIPT, description="The source of a Python program.")
    filename: Annotated[Name, AfterValidator(_file_name)] = "script.py"
    arguments: list[Annotated[str, Field(max_length=10_000)]] = Field([], max_length=1000)
    name: Name | None = Field(None, description="By default the file's.")
    memory_gb: float | None = Field(  # type: ignore[assignment]
        None,
        ge=0,
        le=65536,
        description="By default 4, or 16 with GPUs, but at most a quarter of the largest node's. 0 sets no limit.",
    )


class JobOut(WorkloadOut):
    filename: str
    arguments: list[str]

    @staticmethod
    def resolve_filename(workload: Workload) -> str:
        return workload.job.filename

    @staticmethod
    def resolve_arguments(workload: Workload) -> Any:
        return workload.job.arguments


class OutputOut(Schema):
    path: str
    size: int = Field(description="In bytes.")
