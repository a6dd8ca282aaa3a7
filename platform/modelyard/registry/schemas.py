from datetime import datetime
from typing import Annotated, Any

from ninja import Schema
from pydantic import Field, FiniteFloat

from modelyard.bundle import Manifest
from modelyard.bundle.importing import ImportOptions, Source
from modelyard.bundle.signature import Signature, signature_of
from modelyard.cluster.models import State
from modelyard.core.schemas import Input, Name
from modelyard.datasets.models import DatasetVersion
from modelyard.environments.schemas import LockOut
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


class ModelSignature(Signature):
    """A model's inputs and outputs as tensors. Requests are batched only if it is `batchable`."""


class ModelFile(Schema):
    id: str = Field(description="The import's.")
    filename: str
    source: Source
    sha256: str
    user: str
    warnings: list[str]


class ModelOrigin(Schema):
    name: str
    job_id: str | None
    tracked_run_id: str | None


class ModelCodeOut(Schema):
    entry: str
    source: str = Field(description="Its first 256 kB.")


class ModelVersionDetail(ModelVersionOut):
    signature: ModelSignature
    imported: ModelFile | None = Field(description="The file that it came from, if it was not trained here.")
    origin: ModelOrigin | None = Field(description="The job or the tracked run among whose files it was found.")
    lock: LockOut | None = Field(description="What its own code runs in, unless that is the node's Python.")
    pipeline_id: str | None = Field(description="That of its run, unless it has been deleted.")
    pipeline_name: str | None
    datasets: list[DatasetRef]
    aliases: list[str]

    @staticmethod
    def resolve_origin(version: ModelVersion) -> Any:
        return (version.imported or {}).get("origin")

    @staticmethod
    def resolve_signature(version: ModelVersion) -> dict[str, Any]:
        return dict(signature_of(Manifest.model_validate(version.manifest)))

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


class MetricChange(Schema):
    name: str
    base: float | None
    other: float | None
    change: float | None = Field(description="The other's, less the base's.")


class VersionChange(Schema):
    """A side is null where that version has no such thing, or leaves a setting at its default."""

    name: str
    base: Any
    other: Any


class VersionComparison(Schema):
    base: ModelVersionDetail
    other: ModelVersionDetail
    metrics: list[MetricChange]
    same_data: bool | None = Field(description="Whether both learnt from the same versions of datasets, if known.")
    model: list[VersionChange] = Field(description="Of the task, target, runtime, classes, threshold and code.")
    inputs: list[VersionChange]
    outputs: list[VersionChange]
    settings: list[VersionChange] = Field(description="Of the nodes of their runs, if both were trained here.")
    packages: list[VersionChange] = Field(description="Of their environments, if both have code.")
    breaks: list[str] = Field(description="Why a caller of the base may fail with the other.")


class TrainingData(Input):
    dataset_id: str = Field(max_length=200)
    number: int | None = Field(None, ge=1, le=2**31 - 1, description="The latest, if left out.")


class ModelImportIn(Input):
    name: str = Field(max_length=200, description="A model that the project already has gets a new version.")
    options: ImportOptions = ImportOptions()
    alias: str = Field("", max_length=200, description="For the new version.")
    metrics: dict[Name, Annotated[FiniteFloat, Field(ge=-1e300, le=1e300)]] = Field(
        {}, max_length=50, description="As measured elsewhere."
    )
    datasets: list[TrainingData] = Field([], max_length=20, description="The project's datasets that it learnt from.")
    memory_gb: float | None = Field(
        None, ge=0.25, le=65536, description="The import's limit. By default it grows with the file's size."
    )
    environment: Name | None = Field(
        None, description="For a model with a predict.py: a name or an id. By default its requirements.txt."
    )
    gpus: int = Field(0, ge=0, le=16, description="For the import, if `load` needs any.")


class ModelImportOut(Schema):
    id: str = Field(description="Also its workload's, which has its log and can be cancelled.")
    name: str
    filename: str
    upload_id: str = Field(description="Empty if the files are a job's or a tracked run's.")
    state: State = Field(alias="workload.state")
    reason: str = Field(alias="workload.reason")
    model_id: str | None = Field(None, alias="version.model_id")
    version: int | None = Field(None, alias="version.number")
    created_at: datetime
