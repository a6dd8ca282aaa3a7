from datetime import datetime

from ninja import Schema
from pydantic import Field

from modelyard.bundle import Manifest
from modelyard.core.schemas import Input
from modelyard.datasets.models import DatasetVersion
from modelyard.registry.models import Model, ModelVersion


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
    aliases: list[str]

    @staticmethod
    def resolve_aliases(version: ModelVersion) -> list[str]:
        return [alias.name for alias in version.aliases.all()]


class ModelOut(Schema):
    id: str
    project_id: str
    name: str
    created_at: datetime
    latest: ModelVersionOut
    aliases: dict[str, int] = Field(description="The number of the version that holds each alias.")

    @staticmethod
    def resolve_aliases(model: Model) -> dict[str, int]:
        return {alias.name: alias.version.number for alias in model.aliases.all()}


class ModelDetail(ModelOut):
    versions: list[ModelVersionDetail]


class AliasIn(Input):
    version: int | None = Field(None, ge=1, le=2**31 - 1, description="The latest, if left out.")
