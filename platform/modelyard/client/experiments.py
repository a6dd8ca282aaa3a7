"""Reading and tidying what has been tracked. `modelyard.tracker` writes it."""

import builtins
import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from modelyard.client.api import Json, segment
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Listing, Resource, Result

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Experiment(Result):
    id: str
    project_id: str
    name: str
    runs: int
    running: int
    last_run_at: datetime | None
    retention_days: int | None
    """None follows the site, and 0 keeps its runs for good."""
    created_at: datetime


class Link(Result):
    id: str
    name: str


class WorkloadLink(Result):
    id: str
    kind: str


class Summary(Result):
    """Of one metric. `last` is the value at the highest step; `min` and `max` are of the finite values."""

    last: float
    min: float | None
    max: float | None
    step: int
    count: int


class TrackedRun(Result):
    id: str
    project_id: str
    name: str
    experiment: Link
    owner: str
    status: Status
    parent_id: str | None
    workload: WorkloadLink | None
    kept: bool
    started_at: datetime
    ended_at: datetime | None
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, Summary]


class History(Result):
    """Columns of one length, in the order of logging."""

    steps: list[int]
    values: list[float]
    times: list[int]
    """In ms since 1970."""


class Artifact(Result):
    path: str
    size: int


class Experiments(Resource):
    """An `experiment` is a name or an id, and an `id` is a tracked run's."""

    def list(self, *, trash: bool = False, limit: int | None = None) -> Listing[Experiment]:
        """The most recently used first."""
        items = self._api.items(f"{self._home}/experiments", limit=limit, trash=trash)
        return Listing(Experiment.model_validate(item) for item in items)

    def get(self, experiment: str) -> Experiment:
        return Experiment.model_validate(self._api.find(f"{self._home}/experiments", "experiment", experiment))

    def runs(
        self,
        experiment: str | None = None,
        *,
        filter: str = "",
        order: str | Sequence[str] = (),
        job: str | None = None,
        trash: bool = False,
        limit: int | None = 50,
    ) -> Listing[TrackedRun]:
        """Those of an experiment, of a job or a pipeline's run, or of the project. By default the newest come first.

        `filter` is such as `metrics.loss < 0.3 and params.lr >= 1e-3`, and `order` such as `min.val_loss ASC`.
        """
        choice = self._choice(experiment, filter, order, job)
        items = self._api.items(f"{self._home}/tracked-runs", limit=limit, trash=trash, **choice)
        return Listing(TrackedRun.model_validate(item) for item in items)

    def export(
        self,
        destination: str | os.PathLike[str],
        experiment: str | None = None,
        *,
        filter: str = "",
        order: str | Sequence[str] = (),
        columns: Sequence[str] = (),
    ) -> Path:
        """Writes the runs as CSV. `columns` are such as `params.lr` and `max.accuracy`; by default there are all."""
        choice = self._choice(experiment, filter, order, None)
        return self._api.download(f"{self._home}/tracked-runs/export", Path(destination), columns=columns, **choice)

    def run(self, id: str) -> TrackedRun:
        return TrackedRun.model_validate(self._api.get(_path(id)))

    def history(self, id: str, metric: str) -> History:
        """Every point."""
        columns: Json = {name: [] for name in History.model_fields}
        while True:
            page = self._api.get(f"{_path(id)}/history", name=metric, offset=len(columns["steps"]))
            for name, column in columns.items():
                column.extend(page[name])
            if len(columns["steps"]) >= page["count"]:
                return History.model_validate(columns)

    def artifacts(self, id: str) -> Listing[Artifact]:
        return Listing(Artifact.model_validate(item) for item in self._api.items(f"{_path(id)}/artifacts"))

    def download(self, id: str, path: str = "", folder: str | os.PathLike[str] = ".") -> builtins.list[Path]:
        """Saves the artifact at `path`, or all that lie under it, at their own paths inside `folder`."""
        wanted = [each.path for each in self.artifacts(id) if PurePosixPath(each.path).is_relative_to(path)]
        if not wanted:
            raise ModelyardError(f'This run has no artifact "{path}".' if path else "This run has no artifacts.")
        return [self._api.download(f"{_path(id)}/artifact", _place(Path(folder), each), path=each) for each in wanted]

    def change_run(
        self,
        id: str,
        *,
        name: str | None = None,
        tags: Mapping[str, str | None] | None = None,
        kept: bool | None = None,
    ) -> TrackedRun:
        """A tag given as None is removed. Retention spares a run that is `kept`."""
        return TrackedRun.model_validate(self._api.patch(_path(id), name=name, tags=dict(tags or {}), kept=kept))

    def delete_runs(self, *ids: str, for_good: bool = False) -> None:
        """They go to the trash, unless `for_good`."""
        self._api.post(f"{self._home}/tracked-runs/delete", ids=ids, for_good=for_good)

    def restore_runs(self, *ids: str) -> None:
        self._api.post(f"{self._home}/tracked-runs/restore", ids=ids)

    def _choice(self, experiment: str | None, filter: str, order: str | Sequence[str], job: str | None) -> Json:
        return {
            "experiment_id": None if experiment is None else self.get(experiment).id,
            "workload_id": job,
            "filter": filter,
            "order": [order] if isinstance(order, str) else [*order],
        }


def _path(id: str) -> str:
    return f"/tracked-runs/{segment(id)}"


def _place(folder: Path, path: str) -> Path:
    destination = folder / path
    if not destination.resolve().is_relative_to(folder.resolve()):
        raise ModelyardError(f'The artifact "{path}" would be saved outside {folder}.')
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ModelyardError(f"{destination.parent} cannot be made: {error.strerror}.") from error
    return destination
