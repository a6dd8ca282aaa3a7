from datetime import datetime

from ninja import Schema
from pydantic import Field

from modelyard.bundle import Manifest
from modelyard.datasets.models import DatasetVersion
from modelyard.registry.models import ModelVersion


class DatasetRef(Schema):
    dataset_id: str
    name: str
    number: int

    @staticmethod
    def resolve_name(version: DatasetVersion) -> str:
        return version.dataset.name


class ModelRef(Schema):
    model_id: str
    name: str
    number: int
    metrics: dict[str, float]

    @staticmethod
    def resolve_name(version: ModelVersion) -> str:
        return version.model.name


class ModelVersionOut(Schema):
    number: int
    manifest: Manifest
    metrics: dict[str, float]
    workload_id: str | None = Field(description="The run that trained it.")
    created_at: datetime


class ModelVersionDetail(ModelVersionOut):
    datasets: list[DatasetRef]


class ModelOut(Schema):
    id: str
    project_id: str
    name: str
    created_at: datetime
    latest: ModelVersionOut


class ModelDetail(ModelOut):
    versions: list[ModelVersionDetail]
