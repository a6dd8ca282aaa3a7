from datetime import datetime
from typing import Literal

from ninja import Schema
from pydantic import BaseModel, Field

from modelyard.bundle.traits import Measure
from modelyard.core.schemas import MAX_OFFSET, Input


class TrafficFigures(Schema):
    requests: int
    rate: float = Field(description="Requests a second.")
    refused: int = Field(description="Requests that got a 4xx.")
    failed: int = Field(description="Requests that got a 5xx.")
    p50_ms: float | None = Field(description="Latency at the gateway, of the requests that reached a replica.")
    p95_ms: float | None
    p99_ms: float | None
    rows: int
    batch_size: float | None = Field(description="The mean, in rows.")


class StatusCount(Schema):
    status: int
    requests: int


class BatchSizeCount(Schema):
    up_to_rows: int
    batches: int


class VersionTrafficOut(Schema):
    version: int
    shadow: bool = Field(description="These were copies, whose answers nobody got.")
    total: TrafficFigures
    points: list[TrafficFigures] = Field(description="One for each of `times`.")
    statuses: list[StatusCount]
    batches: list[BatchSizeCount]


class TrafficOut(Schema):
    step_seconds: int
    times: list[datetime] = Field(description="When each point starts. The last may not be over yet.")
    versions: list[VersionTrafficOut] = Field(description="Those that had traffic.")


class CaptureFilter(BaseModel):
    version: int | None = Field(None, ge=0, le=MAX_OFFSET)
    errors: bool = Field(False, description="Only those that got a 4xx or a 5xx.")


class CaptureListing(CaptureFilter):
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)


class CaptureOut(Schema):
    id: str
    version: int
    at: datetime
    protocol: str = Field(description="plain, v2, grpc or tensorflow.")
    status: int
    seconds: float
    request_size: int = Field(description="In bytes, before any cut.")
    reply_size: int


class CapturedBody(Schema):
    encoding: Literal["text", "base64"]
    content: str
    is_cut: bool


class CaptureDetail(CaptureOut):
    request: CapturedBody
    reply: CapturedBody


class DriftBin(Schema):
    kind: Literal["range", "label", "other", "missing"]
    label: str | None = None
    low: float | None = Field(None, description="A range holds this and what is above it, up to `high`.")
    high: float | None = None
    expected: float = Field(description="A share of the rows.")
    seen: float


class DriftColumnOut(Schema):
    key: str
    role: Literal["input", "output"]
    name: str
    measure: Measure = Field(description="What is compared. A `time` is in seconds since 1970.")
    score: float | None = Field(description="The population stability index, once there are enough rows.")
    drifted_since: datetime | None
    warns: bool = Field(description="Whether its drift raises a warning.")
    bins: list[DriftBin]


class BaselineProgress(Schema):
    rows: int
    wanted: int


class DriftOut(Schema):
    version: int
    versions: list[int] = Field(description="Those that can be asked about.")
    state: Literal["unprofiled", "waiting", "steady", "drifted"]
    has_profile: bool = Field(description="Whether its bundle holds a training profile.")
    baseline_at: datetime | None = Field(description="If set, traffic is compared with the baseline taken then.")
    gathering: BaselineProgress | None
    rows: int = Field(description="The sampled rows that are compared.")
    fewest_rows: int
    since: datetime | None
    threshold: float
    columns: list[DriftColumnOut] = Field(description="The drifted ones first.")


class DriftWarningOut(Schema):
    endpoint_id: str
    version: int
    inputs: list[str]
    outputs: list[str]


class WatchedVersion(BaseModel):
    version: int | None = Field(None, ge=1, le=MAX_OFFSET, description="The one that answers, if left out.")


class BaselineIn(Input, WatchedVersion):
    rows: int = Field(1000, ge=100, le=2000, description="How many of the next sampled rows to take it from.")


class WarningChoiceIn(Input):
    key: str = Field(max_length=2000, description="A column's, such as `input:age`.")
    warns: bool
