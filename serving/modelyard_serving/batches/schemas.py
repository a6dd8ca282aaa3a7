from datetime import datetime
from typing import Annotated, Any, Self

from ninja import Schema
from pydantic import Field, model_validator

from modelyard.cluster.schemas import HardwareIn
from modelyard.cluster.schemas.workloads import StateName
from modelyard.core.schemas import Listing, Name
from modelyard_serving.batches.models import BatchPrediction

_Number = Annotated[int | None, Field(ge=1, lt=2**31, description="The latest, if left out.")]


class BatchIn(HardwareIn):
    model_id: Name
    version: _Number = None
    alias: Name | None = Field(None, description="In place of a version: the one that holds this alias now.")
    dataset_id: Name
    dataset_version: _Number = None
    name: Name | None = Field(None, description="Of the new dataset. An existing table gets a new version.")
    keep: list[str] | None = Field(None, description="The columns to copy to the result. By default, all.")
    inputs: dict[str, list[str]] = Field({}, description="The columns for each input that their names do not settle.")

    @model_validator(mode="after")
    def _is_one_job(self) -> Self:
        if self.version and self.alias:
            raise ValueError("give a version or an alias, and not both")
        if self.workers > 1:
            raise ValueError("a batch prediction has one worker")
        return self


class BatchLink(Schema):
    """A version of a model or of a dataset."""

    id: str | None = Field(description="The model's or the dataset's; null once the version has been deleted.")
    name: str
    number: int


class BatchOut(Schema):
    id: str = Field(description="Also its workload's, for the log and for cancelling.")
    project_id: str
    name: str
    owner: str = Field(alias="workload.owner.username")
    state: StateName = Field(alias="workload.state")
    reason: str = Field(alias="workload.reason", description="Why it waits, or why it did not succeed.")
    model: BatchLink
    alias: str = Field(description="By which the model's version was chosen, if it was.")
    dataset: BatchLink
    result: BatchLink | None = Field(description="Null until it has succeeded, and once that version is deleted.")
    rows: int
    share: float | None = Field(description="Of the rows that are done, from 0 to 1.")
    created_at: datetime

    @staticmethod
    def resolve_model(batch: BatchPrediction) -> dict[str, Any]:
        return {"id": batch.version and batch.version.model_id, "name": batch.model_name, "number": batch.model_number}

    @staticmethod
    def resolve_dataset(batch: BatchPrediction) -> dict[str, Any]:
        id = batch.source and batch.source.dataset_id
        return {"id": id, "name": batch.source_name, "number": batch.source_number}

    @staticmethod
    def resolve_result(batch: BatchPrediction) -> dict[str, Any] | None:
        result = batch.result
        return {"id": result.dataset_id, "name": batch.name, "number": result.number} if result else None


class BatchDetail(BatchOut):
    inputs: dict[str, list[str]] = Field(description="The columns that feed each of the model's inputs.")
    keep: list[str]


class BatchListing(Listing):
    model_id: str | None = Field(None, max_length=200, description="Only those of this model.")
