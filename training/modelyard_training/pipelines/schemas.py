from datetime import datetime

from ninja import Schema
from pydantic import BaseModel, Field

from modelyard.cluster.schemas import HardwareIn
from modelyard.core.schemas import MAX_OFFSET, Input, Name
from modelyard_training.graph import Graph
from modelyard_training.pipelines.changes import PipelineChanges
from modelyard_training.pipelines.documents import ImportedSource
from modelyard_training.pipelines.models import Revision


class PipelineIn(Input):
    name: Name
    graph: Graph = Graph()


class PipelineEdit(Input):
    name: Name
    graph: Graph
    revision: int = Field(description="The revision that this edit started from. Any other gets a 409.")
    session: str = Field(
        "", max_length=64, description="Names one open editor, whose close saves share an entry in the history."
    )


class TemplateIn(Input):
    template: Name = "mlp"
    dataset_id: Name
    target: str = Field("", max_length=10_000, description="The column to predict, if the template needs one.")
    model_name: Name
    budget_seconds: float | None = Field(None, gt=0)
    workers: int = Field(1, ge=1, le=256, description="For the Train node, which only a network's template has.")


class AnalysisIn(Input):
    graph: Graph
    hardware: HardwareIn | None = Field(
        None, description="What each of a Train node's workers would have: by default 1 CPU."
    )


class PipelineOut(Schema):
    id: str
    project_id: str
    name: str
    revision: int
    created_at: datetime
    updated_at: datetime


class PipelineDetail(PipelineOut):
    graph: Graph


class NewName(Input):
    name: Name | None = None


class PipelineImported(Schema):
    pipeline: PipelineDetail
    sources: list[ImportedSource]


class RestoreIn(Input):
    revision: int = Field(description="The pipeline's present revision. Any other gets a 409.")


class RevisionListing(BaseModel):
    limit: int = Field(100, ge=1, le=200)
    offset: int = Field(0, ge=0, le=MAX_OFFSET)


class RevisionOut(Schema):
    number: int
    name: str
    author: str | None
    changes: PipelineChanges | None = Field(description="What differs from the revision before. The first has none.")
    restored_from: int | None
    saved_at: datetime

    @staticmethod
    def resolve_author(revision: Revision) -> str | None:
        return revision.author.username if revision.author else None


class RevisionDetail(RevisionOut):
    graph: Graph
