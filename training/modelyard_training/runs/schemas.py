from typing import Any, Literal

from ninja import Schema
from pydantic import Field, field_validator

from modelyard.cluster.models import Workload
from modelyard.cluster.schemas import HardwareIn, WorkloadOut
from modelyard.core.schemas import Listing
from modelyard.registry.models import ModelVersion
from modelyard.registry.schemas import ModelRef
from modelyard_training.graph import Graph, Report
from modelyard_training.runs import progress


class RunIn(HardwareIn):
    preemptible: bool = Field(True, description="It may borrow idle GPUs. If it is preempted, it resumes later.")

    @field_validator("workers")
    @classmethod
    def _is_one(cls, workers: int) -> int:
        if workers != 1:
            raise ValueError("a pipeline runs in one process, so it takes one worker")
        return workers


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
