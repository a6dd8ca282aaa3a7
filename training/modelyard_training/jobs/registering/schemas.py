from ninja import Schema
from pydantic import Field

from modelyard.bundle.importing import Source
from modelyard.environments.schemas import LockOut
from modelyard.registry.schemas import DatasetRef, ModelImportIn


class RegisterFilesIn(ModelImportIn):
    path: str | None = Field(
        None, max_length=1000, description="A file or a folder. By default the one model there is."
    )
    predict: str | None = Field(
        None, min_length=1, max_length=2**18, description="The source of a predict.py, for files that have none."
    )


class FoundModelOut(Schema):
    path: str = Field(description="`.` is all the files.")
    kind: Source
    entry: str | None = Field(description="The file that defines its `load` and `predict`.")
    size: int = Field(description="In bytes, with the files that go with it.")
    files: int


class HeldFileOut(Schema):
    path: str
    size: int


class FoundModelsOut(Schema):
    """With what a version would be given by default."""

    name: str = Field(description="The job's or the run's.")
    model_name: str | None = Field(description="The name under which its script registered a model through MLflow.")
    job_id: str | None
    models: list[FoundModelOut] = Field(description="The first 100.")
    largest: list[HeldFileOut] = Field(description="The 100 largest of all the files.")
    file_count: int
    lock: LockOut | None
    metrics: dict[str, float]
    datasets: list[DatasetRef]
