"""What the platform stages for a run's process, and what that process reports back."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat

from modelyard.tables import Column
from modelyard_training.graph import DatasetInfo, Graph, NodeState
from modelyard_training.graph.cache.signature import Cause, Signature
from modelyard_training.graph.endings import Ending
from modelyard_training.graph.findings import ModelInfo
from modelyard_training.graph.format import Id

PLAN_FILE = "plan.json"
PROGRESS_ROUTE = "/api/v1/attempt/progress"
MAX_POINTS_PER_REPORT = 5000
MAX_HISTOGRAMS_PER_REPORT = 400


class StagedDataset(BaseModel):
    info: DatasetInfo
    warnings: list[str]
    digest: str

    @property
    def holds_images(self) -> bool:
        return self.info.kind != "table"

    def path(self, inputs: Path) -> Path:
        """A table's file, or the folder of a set of images."""
        return inputs / f"{self.info.id}-{self.info.version}.{'images' if self.holds_images else 'parquet'}"


class StagedModel(BaseModel):
    info: ModelInfo

    def path(self, inputs: Path) -> Path:
        return inputs / f"{self.info.id}-{self.info.version}.bundle.zip"


class StagedSource(BaseModel):
    node: Id
    columns: list[Column]
    warnings: list[str]

    def path(self, inputs: Path) -> Path:
        return inputs / f"source.{self.node}.parquet"


class Plan(BaseModel):
    """`previous` has each node's signature from the pipeline's earlier runs, to say why it runs again.

    Of several workers only the first `leads`. The others are staged nothing but images, and get their rows from it.
    """

    graph: Graph
    leads: bool = True
    use_cache: bool = True
    untrusted_scripts: bool = True
    previous: dict[str, Signature] = {}
    datasets: list[StagedDataset] = []
    sources: list[StagedSource] = []
    models: list[StagedModel] = []


class NodeUpdate(BaseModel):
    state: NodeState
    message: str = ""
    progress: Annotated[float, Field(ge=0, le=1)] | None = None
    causes: list[Cause] = []
    ending: Ending | None = None


class CurvePoint(BaseModel):
    node: Id
    name: str = Field(max_length=100)
    step: int = Field(ge=0, lt=2**63)
    value: FiniteFloat


class Binned(BaseModel):
    name: str
    step: int = Field(ge=0, lt=2**63)
    edges: list[float]
    counts: list[float]


class Progress(BaseModel):
    """Sending one twice changes nothing, so a report whose answer was lost is simply sent again."""

    nodes: dict[Id, NodeUpdate] = {}
    points: list[CurvePoint] = Field([], max_length=MAX_POINTS_PER_REPORT)
    histograms: list[Binned] = Field([], max_length=MAX_HISTOGRAMS_PER_REPORT)
