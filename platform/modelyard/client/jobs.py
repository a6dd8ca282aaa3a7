"""Script jobs, and watching workloads of every kind."""

import builtins
import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib.util import decode_source
from pathlib import Path
from typing import Literal, Unpack

from modelyard.client import waiting
from modelyard.client.api import segment
from modelyard.client.errors import ModelyardError
from modelyard.client.failures import Failure
from modelyard.client.hardware import Hardware, HardwareOptions, to_fields
from modelyard.client.resource import Resource, Result

ENDED = ("succeeded", "failed", "cancelled")
_LARGEST_SCRIPT = 2**20


class Attempt(Result):
    """One worker's stay on a node."""

    number: int
    rank: int
    node: str
    gpu_model: str
    outcome: str | None
    failure: str | None = None
    reason: str
    created_at: datetime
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


class Jobs(Resource):
    def submit(
        self,
        script: str | os.PathLike[str],
        arguments: Sequence[object] = (),
        *,
        name: str | None = None,
        **hardware: Unpack[HardwareOptions],
    ) -> Job:
        """Queues the Python file at `script`, as it is now."""
        if isinstance(arguments, str):
            raise TypeError('The arguments are a list, such as ["--epochs", 3], and not one string.')
        path = Path(script)
        body = {"script": _read_script(path), "filename": path.name, "arguments": [*map(str, arguments)], "name": name}
        return Job.model_validate(self._api.post(f"{self._home}/jobs", **body, **to_fields(hardware)))

    def get(self, id: str) -> Job:
        return Job.model_validate(self._api.get(_path(id)))

    def list(self, *, limit: int | None = 50) -> builtins.list[Job]:
        """The project's workloads of every kind, the newest first."""
        return [Job.model_validate(item) for item in self._api.items(f"{self._home}/workloads", limit=limit)]

    def wait(self, id: str, *, timeout: float | None = None) -> Job:
        """The workload once it has ended, however it did. After `timeout` seconds comes `TimeoutError`."""
        return Job.model_validate(waiting.wait(self._api, _path(id), lambda job: job["state"] in ENDED, timeout))

    def logs(self, id: str, *, follow: bool = False) -> Iterator[str]:
        """The log in pieces: what there is, or with `follow` everything up to the workload's end."""
        return filter(None, waiting.read_log(self._api, id, follow=follow))

    def watch(self, id: str) -> Iterator[str | Job]:
        """The log's pieces up to the end, and the workload's state whenever the log is quiet, and last of all."""
        for piece in waiting.read_log(self._api, id, follow=True):
            yield piece or Job.model_validate(waiting.read_workload(self._api, id))
        yield Job.model_validate(waiting.read_workload(self._api, id))

    def cancel(self, id: str, *, wait: bool = True) -> Job:
        """Waits until the process is gone. Work that had ended stays as it was."""
        job = Job.model_validate(self._api.post(f"{_path(id)}/cancel"))
        return self.wait(id) if wait and not job.ended else job

    def outputs(self, id: str) -> builtins.list[Output]:
        return [Output.model_validate(item) for item in self._api.items(f"/jobs/{segment(id)}/outputs")]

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


def _read_script(path: Path) -> str:
    try:
        with path.open("rb") as file:
            source = file.read(_LARGEST_SCRIPT + 1)
    except OSError as error:
        raise ModelyardError(f"{path} cannot be read: {error.strerror}.") from error
    if not source.strip():
        raise ModelyardError(f"{path} is empty.")
    if len(source) > _LARGEST_SCRIPT:
        raise ModelyardError(f"{path} is over 1 MB, the most for a script. Upload its data as a dataset.")
    if path.suffix == ".ipynb":
        raise ModelyardError(f"{path} is a notebook. Export it as a Python script first.")
    try:
        return decode_source(source)
    except (SyntaxError, ValueError, LookupError) as error:
        raise ModelyardError(f"{path} is not a Python script in UTF-8 or in an encoding that it declares.") from error
