"""The entry point of a run: executes the staged plan."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
import polars as pl

from modelyard.media import ImageSet, cells
from modelyard.tables import Table
from modelyard.workspace import Workspace
from modelyard_training.graph import DatasetInfo, NodeFailure, NodeState, execute
from modelyard_training.graph.endings import Ending
from modelyard_training.graph.findings import ModelInfo
from modelyard_training.runner.protocol import PLAN_FILE, CurvePoint, NodeUpdate, Plan, StagedDataset
from modelyard_training.runner.reporter import Reporter


@dataclass(frozen=True)
class RunContext:
    workspace: Workspace
    plan: Plan
    reporter: Reporter

    @property
    def outputs(self) -> Path:
        return self.workspace.outputs

    def describe_dataset(self, id: str, version: int | None, /) -> DatasetInfo:
        return self._staged(id, version).info

    def dataset_digest(self, id: str, version: int | None, /) -> str:
        return self._staged(id, version).digest

    def load_dataset(self, id: str, version: int | None, /) -> Table:
        staged = self._staged(id, version)
        if staged.holds_images:
            return cells.table_of(ImageSet.open(staged.path(self.workspace.inputs)), staged.warnings)
        frame = pl.read_parquet(staged.path(self.workspace.inputs), glob=False)
        return Table(frame, staged.info.columns, staged.warnings)

    def _staged(self, id: str, version: int | None) -> StagedDataset:
        return next(staged for staged in self.plan.datasets if (staged.info.id, staged.info.version) == (id, version))

    def load_model(self, name_or_id: str, version: int | None, /) -> tuple[ModelInfo, Path]:
        numbered = [model for model in self.plan.models if model.info.version == version]
        staged = next(model for model in numbered if name_or_id in (model.info.id, model.info.name))
        return staged.info, staged.path(self.workspace.inputs)

    def node_state(self, node: str, state: NodeState, message: str = "", /) -> None:
        self.reporter.node(node, NodeUpdate(state=state, message=message))

    def node_ended(self, node: str, ending: Ending, /) -> None:
        self.reporter.node(node, NodeUpdate(state="succeeded", ending=ending))

    def log(self, line: str, /) -> None:
        print(line)

    def metric(self, node: str, name: str, step: int, value: float, /) -> None:
        self.reporter.point(CurvePoint(node=node, name=name, step=step, value=value))

    def progress(self, node: str, fraction: float, /) -> None:
        self.reporter.node(node, NodeUpdate(state="running", progress=min(max(fraction, 0.0), 1.0)))


def main() -> None:
    workspace = Workspace.from_environment()
    plan = Plan.model_validate_json((workspace.inputs / PLAN_FILE).read_bytes())
    for staged in plan.datasets:
        if staged.holds_images:
            # A table that comes from the cache names its images too.
            cells.offer(partial(ImageSet.open, staged.path(workspace.inputs)))
    api = httpx.Client(
        transport=httpx.HTTPTransport(uds=str(workspace.api_socket)),
        base_url="http://localhost",
        headers={"Authorization": f"Bearer {workspace.token}"},
        timeout=30,
    )
    with api, Reporter(api) as reporter:
        try:
            execute(plan.graph, RunContext(workspace, plan, reporter))
        except NodeFailure as failure:
            workspace.fail(failure.message)
