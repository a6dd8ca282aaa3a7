from datetime import datetime
from typing import Annotated, Literal

from ninja import Schema
from pydantic import Base64Bytes, Field

from modelyard.core.schemas import Input
from modelyard_training.tracking.models import RunStatus

Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Value = Annotated[float | None, Field(description='A number, "NaN", "Infinity" or "-Infinity". Null is NaN.')]


class TrackedRunIn(Input):
    name: str | None = None
    experiment: str | None = Field(None, description="Its name. It is made on first use.")
    parent_id: str | None = None
    own: bool = Field(False, description="With a workload's token: gives the workload's own run, and starts none.")


class StartedRunOut(Schema):
    id: str
    name: str
    project_id: str
    experiment_id: str
    parent_id: str | None
    workload_id: str | None
    status: RunStatus
    started_at: datetime
    ended_at: datetime | None


class PointsIn(Input):
    steps: list[Whole]
    values: list[Value]
    times: list[Whole] | None = Field(None, description="In ms since 1970. The default is now.")


class HistogramIn(Input):
    name: str
    step: Whole = 0
    edges: list[float]
    counts: list[float]


class LoggedImageIn(Input):
    name: str
    step: Whole = 0
    content: Base64Bytes = Field(description="A PNG or JPEG file, in base64.")


class LogBatchIn(Input):
    batch_id: str | None = Field(None, max_length=100, description="A repeat within a day is ignored.")
    params: dict[str, str] = Field(default_factory=dict)
    tags: dict[str, str] = Field(default_factory=dict)
    metrics: dict[str, PointsIn] = Field(default_factory=dict)
    histograms: list[HistogramIn] = Field(default_factory=list)
    images: list[LoggedImageIn] = Field(default_factory=list, max_length=1000)


class RunEndIn(Input):
    status: Literal["succeeded", "failed", "cancelled"] = "succeeded"


class StoredArtifactOut(Schema):
    id: str
    path: str
    size: int
