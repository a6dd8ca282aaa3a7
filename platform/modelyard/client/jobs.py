"""Script jobs, and watching workloads of every kind."""

import builtins
import logging
import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, Unpack

from modelyard.client import waiting
from modelyard.client.api import segment
from modelyard.client.environments import Lock
from modelyard.client.errors import ModelyardError
from modelyard.client.failures import Failure
from modelyard.client.hardware import Hardware
from modelyard.client.job_options import JobOptions, job_body
from modelyard.client.resource import Listing, Resource, Result
from modelyard.client.snapshots import Say, Snapshot, Source

logger = logging.getLogger(__name__)

ENDED = ("succeeded", "failed", "cancelled")


class Attempt(Result):
    """One worker's stay on a node."""

    number: int
    rank: int
    workers: int = 1
    size_reason: str = ""
    """Why it has fewer workers than were asked for."""

    node: str
    gpu_indices: list[int]
    gpu_model: str
    outcome: str | None
    failure: str | None = None
    reason: str
    cores_busy: float | None = None
    memory_used_mb: int | None = None
    gpu_utilisation: float | None = None
    stall: str | None = None
    """working, polling, waiting, asleep or frozen, if a worker of a gang has printed nothing for a while."""

    created_at: datetime
    running_at: datetime | None = None
    ended_at: datetime | None


class Job(Result):
    id: str
    project_id: str
    kind: str
    name: str
    owner: str
    team: str
    state: Literal["queued", "starting", "running", "succeeded", "failed", "cancelled"]
    reason: str
    place: int | None
    estimated_start: datetime | None
    hardware: Hardware
    borrowing: bool
    simulated: bool
    attempt: int
    attempts: list[Attempt]
    failure: Failure | None = None
    retried: int = 0
    hung_since: datetime | None = None
    cancel_requested: bool
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.state in ENDED

    def require_success(self) -> None:
        if self.state != "succeeded":
            outcome = {"failed": "failed", "cancelled": "was cancelled"}.get(self.state, "has not ended")
            raise ModelyardError(f"{self.name} {outcome}. {self.reason}".strip())


class Output(Result):
    path: str
    size: int


class MountedDataset(Result):
    name: str
    number: int
    path: str


class ScriptJob(Job):
    """A job, with all that it was given."""

    filename: str
    module: str
    arguments: list[str]
    snapshot: Snapshot | None
    variables: dict[str, str]
    secrets: dict[str, str]
    datasets: list[MountedDataset]
    shared: bool = False
    keep: list[str]
    lock: Lock | None
    repeats_id: str | None


class Jobs(Resource):
    def submit(
        self,
        script: Source,
        arguments: Sequence[object] = (),
        *,
        name: str | None = None,
        say: Say = logger.warning,
        **options: Unpack[JobOptions],
    ) -> ScriptJob:
        """Queues a script, a notebook, a folder or a `Repository`, as it is now. `say` is told what was left out."""
        body = job_body(self._api, self._home, script, arguments, options, say)
        return ScriptJob.model_validate(self._api.post(f"{self._home}/jobs", name=name, **body))

    def again(self, id: str, *, name: str | None = None) -> ScriptJob:
        """A new job with the same code, package versions, dataset versions, arguments and hardware."""
        return ScriptJob.model_validate(self._api.post(f"/jobs/{segment(id)}/again", name=name))

    def details(self, id: str) -> ScriptJob:
        """Unlike `get`, only for a script job, and only in its project."""
        return ScriptJob.model_validate(self._api.get(f"/jobs/{segment(id)}"))

    def download_code(self, id: str, destination: str | os.PathLike[str] | None = None) -> Path:
        """Saves a job's code as a zip or, if it was sent as text, as its one file."""
        job = self.details(id)
        if job.snapshot is None:
            return self._api.download(
                f"/jobs/{job.id}/script", Path(destination or f"code-{job.id}{Path(job.filename).suffix}")
            )
        return self._api.download(f"/snapshots/{job.snapshot.id}/download", Path(destination or f"code-{job.id}.zip"))

    def get(self, id: str) -> Job:
        return Job.model_validate(self._api.get(_path(id)))

    def list(self, *, limit: int | None = 50) -> Listing[Job]:
        """The project's workloads of every kind, the newest first."""
        return Listing(Job.model_validate(item) for item in self._api.items(f"{self._home}/workloads", limit=limit))

    def wait(self, id: str, *, timeout: float | None = None) -> Job:
        """The workload once it has ended, however it did. After `timeout` seconds comes `TimeoutError`."""
        return Job.model_validate(waiting.wait(self._api, _path(id), lambda job: job["state"] in ENDED, timeout))

    def logs(self, id: str, *, follow: bool = False, rank: int | None = None) -> Iterator[str]:
        """The log in pieces, or one worker's: what there is, or with `follow` everything up to the workload's end."""
        return filter(None, waiting.read_log(self._api, id, follow=follow, rank=rank))

    def watch(self, id: str) -> Iterator[str | Job]:
        """The log's pieces up to the end, and the workload's state whenever the log is quiet, and last of all."""
        for piece in waiting.read_log(self._api, id, follow=True):
            yield piece or Job.model_validate(waiting.read_workload(self._api, id))
        yield Job.model_validate(waiting.read_workload(self._api, id))

    def cancel(self, id: str, *, wait: bool = True) -> Job:
        """Waits until the process is gone. Work that had ended stays as it was."""
        job = Job.model_validate(self._api.post(f"{_path(id)}/cancel"))
        return self.wait(id) if wait and not job.ended else job

    def outputs(self, id: str) -> Listing[Output]:
        return Listing(Output.model_validate(item) for item in self._api.items(f"/jobs/{segment(id)}/outputs"))

    def download(
        self, id: str, folder: str | os.PathLike[str], paths: Sequence[str] | None = None
    ) -> builtins.list[Path]:
        """Copies a job's outputs, or those at `paths`, to the same paths under `folder`."""
        wanted = [output.path for output in self.outputs(id)] if paths is None else paths
        saved = []
        for path in [wanted] if isinstance(wanted, str) else wanted:
            destination = Path(folder, path)
            if Path(folder).resolve() not in destination.resolve().parents:
                raise ModelyardError(f'The output "{path}" would lie outside {folder}.')
            try:
                destination.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise ModelyardError(f"{destination.parent} cannot be made: {error.strerror}.") from error
            saved.append(self._api.download(f"/jobs/{segment(id)}/output", destination, path=path))
        return saved


def _path(id: str) -> str:
    return f"/workloads/{segment(id)}"
