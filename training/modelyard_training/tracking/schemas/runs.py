"""Experiments and runs, as they are listed and changed."""

from datetime import datetime
from typing import Annotated, Literal

from ninja import Schema
from pydantic import BaseModel, Field

from modelyard.core.schemas import Input, Listing
from modelyard_training.tracking.models import RunStatus

NonFinite = Literal["NaN", "Infinity", "-Infinity"]
Ids = Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=200)]


class ExperimentListing(Listing):
    trash: bool = Field(False, description="Lists those in the trash, in place of the others.")


class ExperimentRow(Schema):
    id: str
    project_id: str
    name: str
    runs: int = Field(validation_alias="run_count")
    running: int
    last_run_at: datetime | None
    retention_days: int | None = Field(description="Null follows the site, and 0 keeps its runs for good.")
    site_retention_days: float
    created_at: datetime
    deleted_at: datetime | None = Field(description="When it went to the trash.")


class ExperimentChange(Input):
    name: str | None = None
    retention_days: int | None = Field(None, ge=0, le=36_500, description="Null follows the site; 0 is for good.")


class RunChoice(BaseModel):
    """Which of a project's runs are meant, and in what order."""

    experiment_id: str | None = Field(None, max_length=200)
    workload_id: str | None = Field(None, max_length=200)
    parent_id: str | None = Field(None, max_length=200)
    ids: Ids = []
    status: RunStatus | None = None
    trash: bool = Field(False, description="Means those in the trash, in place of the others.")
    search: str = Field("", max_length=200, description="Part of a name, in any case.")
    filter: str = Field("", description="Such as `metrics.loss < 0.3 and params.optimiser = 'adam'`.")
    order: list[str] = Field([], description="Such as `metrics.loss DESC`. By default the newest comes first.")


class TrackedRunListing(RunChoice, Listing):
    pass


class RunExport(RunChoice):
    columns: list[str] = Field(
        [], max_length=500, description="Each is `params.`, `tags.`, `metrics.`, `min.` or `max.`, and a bare name."
    )


class TrackedLink(Schema):
    id: str
    name: str


class TrackedWorkload(Schema):
    id: str
    kind: str


class MetricSummary(Schema):
    last: float | NonFinite = Field(description="The value at the highest step.")
    min: float | None = Field(description="Of the finite values.")
    max: float | None
    step: int
    count: int


class TrackedRunRow(Schema):
    id: str
    project_id: str
    name: str
    experiment: TrackedLink
    owner: str
    status: RunStatus
    parent_id: str | None
    workload: TrackedWorkload | None
    kept: bool = Field(description="Retention spares it.")
    started_at: datetime
    ended_at: datetime | None
    deleted_at: datetime | None = Field(description="When it went to the trash.")
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, MetricSummary]


class TrackedRunDetail(TrackedRunRow):
    parent: TrackedLink | None
    children: int
    artifacts: int
    images: int
    histograms: int


class TrackedKeys(Schema):
    metrics: list[str]
    params: list[str]
    varying: list[str] = Field(description="The parameters that have more than one value.")
    tags: list[str]


class TrackedRunChange(Input):
    name: str | None = None
    kept: bool | None = None
    tags: dict[str, str | None] = Field(default_factory=dict, max_length=1000, description="Null removes a tag.")


class TrackedRunIds(Input):
    ids: Ids


class TrackedRunDeletion(TrackedRunIds):
    for_good: bool = Field(False, description="Without it, they go to the trash.")
