from typing import Any, Literal

from ninja import Schema
from pydantic import Field

from modelyard.cluster.models import Workload
from modelyard.cluster.schemas import WorkloadOut
from modelyard.core.schemas import Input, Listing
from modelyard.registry.models import ModelVersion
from modelyard.registry.schemas import ModelRef
from modelyard_training.graph import Graph, Report
from modelyard_training.runs import progress


class RunIn(Input):
    gpus: int = Field(0, ge=0, le=1024, description="GPUs to hold, all on one node.")


class RunListing(Listing):
    pipeline_id: str | None = None


class NodeStateOut(Schema):
    state: Literal["pending", "running", "succeeded", "failed", "cancelled", "skipped"]
    message: str
    progress: float | None


class RunOut(WorkloadOut):
    pipeline_id: str | None
    models: list[ModelRef]

    @staticmethod
    def resolve_pipeline_id(workload: Workload) -> str | None:
        return workload.run.pipeline_id

    @staticmethod
    def resolve_models(workload: Workload) -> list[ModelVersion]:
        return list(workload.model_versions.all())


class RunDetail(RunOut):
    graph: Graph
    nodes: dict[str, NodeStateOut]
    reports: list[Report]

    @staticmethod
    def resolve_graph(workload: Workload) -> Any:
        return workload.run.graph

    @staticmethod
    def resolve_nodes(workload: Workload) -> dict[str, dict[str, Any]]:
        return progress.node_states(workload)

    @staticmethod
    def resolve_reports(workload: Workload) -> list[Any]:
        return [evaluation.report for evaluation in workload.run.evaluations.all()]


class CurveOut(Schema):
    node: str
    name: str
    steps: list[int]
    values: list[float]
