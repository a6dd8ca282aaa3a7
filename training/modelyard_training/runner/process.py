"""A run's process, which executes the staged plan or, as one of several workers, helps the one that does."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import polars as pl

from modelyard.media import ImageSet, cells
from modelyard.tables import Table
from modelyard.workspace import Workspace
from modelyard_training.components.data._scripts import UNTRUSTED_VARIABLE
from modelyard_training.graph import DatasetInfo, NodeFailure, NodeState, execute
from modelyard_training.graph.cache.results import Cache
from modelyard_training.graph.cache.signature import Cause
from modelyard_training.graph.endings import Ending
from modelyard_training.graph.findings import ModelInfo
from modelyard_training.graph.gangs.gang import Gang
from modelyard_training.graph.gangs.ranks import Follower, join
from modelyard_training.runner.protocol import PLAN_FILE, Binned, CurvePoint, NodeUpdate, Plan, StagedDataset
from modelyard_training.runner.reporter import Reporter


@dataclass(frozen=True)
class RunContext:
    workspace: Workspace
    plan: Plan
    reporter: Reporter
    causes: dict[str, list[Cause]] = field(default_factory=dict)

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

    def load_source(self, node: str, /) -> Table:
        staged = next(staged for staged in self.plan.sources if staged.node == node)
        return Table(pl.read_parquet(staged.path(self.workspace.inputs), glob=False), staged.columns, staged.warnings)

    def node_state(self, node: str, state: NodeState, message: str = "", /) -> None:
        self.reporter.node(node, NodeUpdate(state=state, message=message, causes=self.causes.get(node, [])))

    def node_started(self, node: str, causes: list[Cause], /) -> None:
        self.causes[node] = causes
        self.node_state(node, "running")

    def node_ended(self, node: str, ending: Ending, /) -> None:
        self.reporter.node(node, NodeUpdate(state="succeeded", ending=ending))

    def log(self, line: str, /) -> None:
        print(line)

    def metric(self, node: str, name: str, step: int, value: float, /) -> None:
        self.reporter.point(CurvePoint(node=node, name=name, step=step, value=value))

    def log_arrays(self, arrays: Mapping[str, Any], step: int, /) -> None:
        from modelyard.tracker.encoding import histogram_of

        for name, values in arrays.items():
            if bins := histogram_of(values):
                self.reporter.histogram(Binned(name=name, step=step, **bins))

    def progress(self, node: str, fraction: float, /) -> None:
        done = min(max(fraction, 0.0), 1.0)
        self.reporter.node(node, NodeUpdate(state="running", progress=done, causes=self.causes.get(node, [])))


def _cache(plan: Plan) -> Cache | None:
    if folder := os.environ.get("MODELYARD_RESULT_CACHE_DIR"):
        return Cache(Path(folder), int(os.environ["MODELYARD_RESULT_CACHE_BYTES"]), plan.use_cache, plan.previous)
    return None


def main() -> None:
    workspace = Workspace.from_environment()
    plan = Plan.model_validate_json((workspace.inputs / PLAN_FILE).read_bytes())
    if plan.untrusted_scripts:
        os.environ[UNTRUSTED_VARIABLE] = "1"
    for staged in plan.datasets:
        if staged.holds_images:
            # A table that comes from the cache names its images too.
            cells.offer(partial(ImageSet.open, staged.path(workspace.inputs)))
    part = join()
    if isinstance(part, Follower):
        try:
            part.follow(workspace.outputs, print)
        except NodeFailure as failure:
            _fail_at_once(workspace, failure.message)
    elif plan.leads:
        _lead(workspace, plan, part)


def _lead(workspace: Workspace, plan: Plan, gang: Gang) -> None:
    try:
        with Reporter(workspace.api_socket, workspace.token) as reporter:
            execute(plan.graph, RunContext(workspace, plan, reporter), _cache(plan), gang)
    except NodeFailure as failure:
        if not gang.in_step:
            _fail_at_once(workspace, failure.message)
        gang.dismiss(workspace.outputs)
        workspace.fail(failure.message)
    gang.dismiss(workspace.outputs)


def _fail_at_once(workspace: Workspace, reason: str) -> NoReturn:
    """An orderly exit would wait until the workers that are still training had failed too, and taken the blame."""
    try:
        workspace.fail(reason)
    finally:
        sys.stdout.flush()
        os._exit(1)
