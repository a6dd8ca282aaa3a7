from typing import Any, Literal

from ninja import Schema
from pydantic import ConfigDict, Field

from modelyard.cluster.models import Workload
from modelyard.cluster.schemas import HardwareIn, WorkloadOut
from modelyard.core.schemas import Listing
from modelyard.registry.models import ModelVersion
from modelyard.registry.schemas import ModelRef
from modelyard_training.graph import Graph, Report, Results
from modelyard_training.graph.cache.signature import Cause
from modelyard_training.graph.format import Id, Scalars
from modelyard_training.graph.previews import OutputPreview
from modelyard_training.runs import progress


class RunHardwareIn(HardwareIn):
    preemptible: bool = Field(True, description="It may borrow idle GPUs. If it is preempted, it resumes later.")
    workers: int = Field(1, ge=1, le=256, description="If more than 1, it replaces the number in each Train node.")

    def train_workers(self) -> int | None:
        """None leaves the nodes as they are. What was stored with a schedule or a sweep has 1 unless it says more."""
        return self.workers if self.workers > 1 else None


class RunIn(RunHardwareIn):
    workers: int = Field(
        default_factory=lambda: 1,
        ge=1,
        le=256,
        description="If it is given, it replaces the number in each Train node.",
    )
    up_to: Id | None = Field(
        None, description="Runs only this node and those that feed it. The rest may be unfinished."
    )
    use_cache: bool = Field(True, description="If false, every node is computed again, and its new result is kept.")
    parameters: Scalars = Field(default_factory=dict, description="Values for this run, in place of the defaults.")

    def train_workers(self) -> int | None:
        return self.workers if "workers" in self.model_fields_set else None


class RunListing(Listing):
    pipeline_id: str | None = None


class NodeStateOut(Schema):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    state: Literal["pending", "running", "succeeded", "failed", "cancelled", "skipped"]
    message: str
    progress: float | None
    cached: bool = Field(False, description="Its result came from the cache.")
    reason: str = Field(description="Why it ran and was not taken from the cache: `causes`, in words.")
    causes: list[Cause] = Field([])
    seconds: float | None = Field(None, description="How long it took to compute, in an earlier run if it is cached.")
    warnings: list[str] = Field([])


class NodePreview(Schema):
    outputs: list[OutputPreview]


class RunOut(WorkloadOut):
    pipeline_id: str | None
    models: list[ModelRef]
    up_to: str | None
    use_cache: bool

    @staticmethod
    def resolve_up_to(workload: Workload) -> str | None:
        return workload.run.up_to or None

    @staticmethod
    def resolve_use_cache(workload: Workload) -> bool:
        return workload.run.use_cache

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
    results: Results = Field(description="All that its nodes found. It is empty until the run succeeds.")

    @staticmethod
    def resolve_graph(workload: Workload) -> Any:
        return workload.run.graph

    @staticmethod
    def resolve_nodes(workload: Workload) -> dict[str, dict[str, Any]]:
        return progress.node_states(workload)

    @staticmethod
    def resolve_reports(workload: Workload) -> Any:
        return workload.run.results.get("reports", [])

    @staticmethod
    def resolve_results(workload: Workload) -> Results:
        return Results.model_validate(workload.run.results)


class CurveOut(Schema):
    node: str
    name: str
    steps: list[int]
    values: list[float]
