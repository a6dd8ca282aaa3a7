"""Searches over a script's arguments or a pipeline's parameters."""

import builtins
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any, Literal, Unpack, cast

from pydantic_core import to_jsonable_python

from modelyard.client import snapshots, waiting
from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError
from modelyard.client.hardware import HardwareOptions, to_fields
from modelyard.client.job_options import JobOptions, job_body
from modelyard.client.models import Models, VersionDetails
from modelyard.client.pipelines import Pipelines, SavedPipeline
from modelyard.client.resource import Listing, Resource, Result
from modelyard.client.sweep_options import Range, SearchOptions, Space, search_body

__all__ = ["Range", "Sweep", "Sweeps", "Trial"]

_ALL_TRIALS = 2000


class ScriptSweepOptions(SearchOptions, JobOptions, total=False):
    pass


class SweepOptions(SearchOptions, HardwareOptions, total=False):
    pass


class Trial(Result):
    """`workload_id` is its job's or its run's. `value` is final only if it succeeded."""

    number: int
    state: Literal["queued", "starting", "running", "succeeded", "pruned", "failed", "cancelled", "skipped"]
    reason: str
    params: dict[str, Any]
    value: float | None
    workload_id: str | None
    tracked_run_id: str | None
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "starting", "running")


class Objective(Result):
    metric: str
    goal: str
    summary: str


class Sweep(Result):
    id: str
    project_id: str
    name: str
    owner: str
    kind: Literal["job", "run"]
    source_name: str
    state: Literal["running", "succeeded", "failed", "cancelled"]
    reason: str
    space: list[Json]
    objective: Objective
    sampler: str
    pruning: Json
    seed: int
    trials: int
    parallel: int
    counts: dict[str, int]
    best: Trial | None
    experiment_id: str | None
    created_at: datetime
    finished_at: datetime | None

    @property
    def ended(self) -> bool:
        """A sweep that was stopped has ended once its trials have."""
        return self.state != "running" and not self.counts["running"]

    def require_success(self) -> None:
        if self.state != "succeeded":
            outcome = {"failed": "failed", "cancelled": "was stopped"}.get(self.state, "has not ended")
            raise ModelyardError(f"{self.name} {outcome}. {self.reason}".strip())


class Sweeps(Resource):
    def start(
        self,
        source: snapshots.Source,
        arguments: Sequence[object] = (),
        *,
        space: Space,
        progress: snapshots.Say = lambda text: None,
        **options: Unpack[ScriptSweepOptions],
    ) -> Sweep:
        """Sweeps a script, a notebook, a folder or a repository. It takes what `jobs.submit` does."""
        search, rest = search_body(space, options)
        job = job_body(self._api, self._home, source, arguments, cast(JobOptions, rest), progress)
        return self._create(search, job=job)

    def start_from_job(self, job_id: str, *, space: Space, **options: Unpack[SweepOptions]) -> Sweep:
        """With that job's code, packages, data and arguments, and its hardware except for what is given."""
        search, rest = search_body(space, options)
        return self._create(search, job_id=job_id, hardware=to_fields(cast(HardwareOptions, rest)))

    def start_from_pipeline(
        self,
        pipeline: str,
        *,
        space: Space,
        parameters: Mapping[str, bool | int | float | str | date] | None = None,
        **options: Unpack[SweepOptions],
    ) -> Sweep:
        """`pipeline` is a name or an id. `parameters` fixes run parameters that are not swept."""
        search, rest = search_body(space, options)
        return self._create(
            search,
            pipeline_id=self._api.find(f"{self._home}/pipelines", "pipeline", pipeline)["id"],
            parameters=to_jsonable_python(dict(parameters or {})),
            hardware=to_fields(cast(HardwareOptions, rest)),
        )

    def parameters_of(self, pipeline: str) -> Json:
        """What a sweep of this pipeline can vary (`knobs`) and go by (`metrics`)."""
        found = self._api.find(f"{self._home}/pipelines", "pipeline", pipeline)
        return self._api.get(f"/pipelines/{found['id']}/sweep-options")

    def get(self, name_or_id: str) -> Sweep:
        return Sweep.model_validate(self._find(name_or_id))

    def list(self, *, limit: int | None = 50) -> Listing[Sweep]:
        """The newest first."""
        return Listing(Sweep.model_validate(item) for item in self._api.items(f"{self._home}/sweeps", limit=limit))

    def trials(self, name_or_id: str, *, order: Literal["number", "best"] = "number") -> builtins.list[Trial]:
        return list(map(Trial.model_validate, self._api.items(f"{self._path(name_or_id)}/trials", order=order)))

    def importances(self, name_or_id: str) -> dict[str, float]:
        """Shares that add up to 1, the largest first. Empty while there are too few trials to tell."""
        return {each["name"]: each["share"] for each in self._api.get_list(f"{self._path(name_or_id)}/importances")}

    def wait(self, name_or_id: str, *, timeout: float | None = None) -> Sweep:
        """The sweep once it has ended, however it did. After `timeout` seconds comes `TimeoutError`."""
        return Sweep.model_validate(waiting.wait(self._api, self._path(name_or_id), _has_ended, timeout))

    def watch(self, name_or_id: str) -> Iterator[Trial | Sweep]:
        """Each trial as it ends, beginning with those that have, and last of all the sweep."""
        path, counts, told = self._path(name_or_id), None, set()
        for sweep in waiting.poll(self._api, path, _has_ended):
            if sweep["counts"] == counts:
                continue
            counts = sweep["counts"]
            page = next(waiting.poll(self._api, f"{path}/trials", bool, limit=_ALL_TRIALS))
            ended = [trial for trial in map(Trial.model_validate, page["items"]) if trial.ended]
            yield from (trial for trial in ended if trial.number not in told)
            told |= {trial.number for trial in ended}
        yield Sweep.model_validate(sweep)

    def stop(self, name_or_id: str, *, wait: bool = True) -> Sweep:
        """Cancels its running trials, and waits until their processes are gone."""
        sweep = Sweep.model_validate(self._api.post(f"{self._path(name_or_id)}/stop"))
        return self.wait(sweep.id) if wait else sweep

    def add_trials(self, name_or_id: str, trials: int, *, parallel: int | None = None) -> Sweep:
        """A sweep that has ended goes on from what it has learnt."""
        added = self._api.post(f"{self._path(name_or_id)}/trials", trials=trials, parallel=parallel)
        return Sweep.model_validate(added)

    def register(
        self, name_or_id: str, model: str | None = None, *, trial: int | None = None, path: str | None = None
    ) -> VersionDetails:
        """Adds the model of the best trial, or of this one, to the registry. `path` picks one of several."""
        made = self._api.post(f"{self._path(name_or_id)}/register", name=model, trial=trial, path=path)
        models = Models(self._scope)
        return models.wait(made["import_id"]) if made["import_id"] else models.version(made["name"], made["version"])

    def save_as_pipeline(self, name_or_id: str, name: str | None = None, *, trial: int | None = None) -> SavedPipeline:
        """A new pipeline with the values of the best trial, or of this one."""
        made = self._api.post(f"{self._path(name_or_id)}/pipeline", name=name, trial=trial)
        return Pipelines(self._scope).get(made["id"])

    def delete(self, name_or_id: str) -> None:
        """Its trials' jobs or runs stay."""
        self._api.delete(self._path(name_or_id))

    def _create(self, search: Json, **subject: Any) -> Sweep:
        return Sweep.model_validate(self._api.post(f"{self._home}/sweeps", **search, **subject))

    def _find(self, name_or_id: str) -> Json:
        return self._api.find(f"{self._home}/sweeps", "sweep", name_or_id)

    def _path(self, name_or_id: str) -> str:
        return f"/sweeps/{self._find(name_or_id)['id']}"


def _has_ended(sweep: Json) -> bool:
    return Sweep.model_validate(sweep).ended
