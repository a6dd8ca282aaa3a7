from datetime import datetime

from ninja import Schema
from pydantic import Field

from modelyard.core.schemas import Input, Name
from modelyard_training.graph import Graph


class PipelineIn(Input):
    name: Name
    graph: Graph = Graph()


class PipelineEdit(Input):
    name: Name
    graph: Graph
    revision: int = Field(description="The revision that this edit started from. Any other gets a 409.")


class TemplateIn(Input):
    template: Name = "mlp"
    dataset_id: Name
    target: str = Field("", max_length=10_000, description="The column to predict, if the template needs one.")
    model_name: Name
    budget_seconds: float | None = Field(None, gt=0)


class AnalysisIn(Input):
    graph: Graph


class PipelineOut(Schema):
    id: str
    project_id: str
    name: str
    revision: int
    created_at: datetime
    updated_at: datetime


class PipelineDetail(PipelineOut):
    graph: Graph
