"""Managed notebooks: JupyterLab on the cluster's hardware, with a home that lasts."""

import builtins
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, TypedDict, Unpack

from modelyard.client import waiting
from modelyard.client.api import Json, segment
from modelyard.client.errors import ModelyardError
from modelyard.client.hardware import HardwareOptions, to_fields
from modelyard.client.jobs import Job
from modelyard.client.resource import Resource, Result

_ON_ITS_WAY = ("queued", "starting")
_AT_REST = ("stopped", "failed")


class NotebookOptions(TypedDict, total=False):
    """What is left out, or None, is the site's choice for a new notebook, and stays as it is in an old one."""

    cpus: float | None
    memory_gb: float | None
    gpus: float | None
    gpu_model: str | None
    priority: int | None
    environment: str | None
    """An environment or a preset. An empty name stands for the node's own Python."""
    repository: str | None
    ref: str | None
    secrets: dict[str, str] | None
    """For each variable, the name of the project's secret that it holds."""
    idle_seconds: int | None
    """0 stands for the site's default."""


class NotebookSize(Result):
    cpus: float
    memory_gb: float
    gpus: float
    gpu_model: str
    priority: int


class NotebookActivity(Result):
    busy: bool
    answering: bool
    kernels: int
    terminals: int
    active_at: datetime
    stops_at: datetime | None
    stops_for: str | None
    warning: bool
    lifetime_ends_at: datetime | None
    cpus: float | None
    memory_mb: int | None
    gpu_utilisation: float | None


class NotebookReading(Result):
    at: datetime
    cpus: float
    memory_mb: int
    gpu_utilisation: float | None
    gpu_memory_mb: int | None


class Notebook(Result):
    id: str
    project_id: str
    project: str
    name: str
    owner: str
    mine: bool
    state: Literal["stopped", "queued", "starting", "running", "stopping", "failed"]
    reason: str
    hardware: NotebookSize
    environment: str | None
    repository: str
    ref: str
    secrets: dict[str, str]
    restart_needed: bool
    idle_seconds: int
    network: bool
    node: str | None
    workload: Job | None
    """Its latest stay, whose id is for `client.logs`."""
    activity: NotebookActivity | None
    memory_kills: int
    problems: list[str]
    created_at: datetime
    used_at: datetime

    def require_running(self) -> None:
        if self.state != "running":
            raise ModelyardError(f'The notebook "{self.name}" is not running. {self.reason}'.strip())


class NotebookPolicy(Result):
    default_idle_seconds: int
    longest_idle_seconds: int
    lifetime_seconds: int | None
    network: bool


class Notebooks(Resource):
    def create(self, name: str | None = None, *, start: bool = True, **options: Unpack[NotebookOptions]) -> Notebook:
        """Makes one and queues it. `wait` returns once it runs."""
        body = _body(options, {})
        return Notebook.model_validate(self._api.post(f"{self._home}/notebooks", name=name, start=start, **body))

    def get(self, name_or_id: str) -> Notebook:
        """Your own of that name comes first. An id is found in any project."""
        found = self.find_own(name_or_id) or self.find_by_id(name_or_id)
        return found or Notebook.model_validate(self._api.find(f"{self._home}/notebooks", "notebook", name_or_id))

    def find_by_id(self, id: str) -> Notebook | None:
        try:
            return Notebook.model_validate(self._api.get(_path(id)))
        except ModelyardError as error:
            if error.status != 404:
                raise
            return None

    def find_own(self, name: str) -> Notebook | None:
        found = self._api.get(f"{self._home}/notebooks", name=name, mine=True)["items"]
        return Notebook.model_validate(found[0]) if found else None

    def list(
        self, *, mine: bool = False, active: bool | None = None, whole_site: bool = False
    ) -> builtins.list[Notebook]:
        """The most recently started or stopped come first. `whole_site` is for site admins."""
        items = self._api.items("/notebooks" if whole_site else f"{self._home}/notebooks", mine=mine, active=active)
        return [Notebook.model_validate(item) for item in items]

    def update(self, name_or_id: str, *, name: str | None = None, **options: Unpack[NotebookOptions]) -> Notebook:
        """The name and the idle time hold at once, and the rest from the next start."""
        old = self.get(name_or_id)
        body = _body(options, old.hardware.model_dump()) | ({} if name is None else {"name": name})
        return Notebook.model_validate(self._api.patch(_path(old.id), **body)) if body else old

    def start(self, name_or_id: str) -> Notebook:
        """Queues it, unless it has been started already. One that is stopping is waited for."""
        path = self._path_of(name_or_id)
        waiting.wait(self._api, path, lambda notebook: notebook["state"] != "stopping", None)
        return Notebook.model_validate(self._api.post(f"{path}/start"))

    def watch(self, name_or_id: str) -> Iterator[Notebook]:
        """Its state, again and again, until it is no longer queued or starting."""
        readings = waiting.poll(self._api, self._path_of(name_or_id), _has_arrived)
        return map(Notebook.model_validate, readings)

    def wait(self, name_or_id: str, *, timeout: float | None = None) -> Notebook:
        """Until it runs. Raises with the reason if it stops or fails instead."""
        notebook = Notebook.model_validate(waiting.wait(self._api, self._path_of(name_or_id), _has_arrived, timeout))
        notebook.require_running()
        return notebook

    def link(self, name_or_id: str, path: str | None = None) -> str:
        """An address that lets one browser into your running notebook, once, and soon. `path` is within Jupyter."""
        return str(self._api.post(f"{self._path_of(name_or_id)}/tickets", **({"path": path} if path else {}))["url"])

    def open_in(
        self,
        name_or_id: str,
        kind: Literal["dataset", "pipeline", "run", "tracked_run"],
        subject: str,
        *,
        version: int | None = None,
    ) -> str:
        """Adds a file that loads `subject` to your running notebook, and gives its path, which `link` takes.

        `subject` is an id, or the name of a dataset or a pipeline of the notebook's project.
        """
        notebook = self.get(name_or_id)
        if kind in ("dataset", "pipeline"):
            subject = self._api.find(f"/projects/{notebook.project_id}/{kind}s", kind, subject)["id"]
        return str(self._api.post(f"{_path(notebook.id)}/openings", kind=kind, id=subject, version=version)["path"])

    def extend(self, name_or_id: str, seconds: int | None = None) -> Notebook:
        """It is not stopped as idle for this long from now, which is by default its idle time."""
        return Notebook.model_validate(self._api.post(f"{self._path_of(name_or_id)}/extend", seconds=seconds))

    def stop(self, name_or_id: str, *, wait: bool = True, timeout: float | None = None) -> Notebook:
        """Its files and packages are kept."""
        path = self._path_of(name_or_id)
        notebook = self._api.post(f"{path}/stop")
        if wait:
            notebook = waiting.wait(self._api, path, lambda reading: reading["state"] != "stopping", timeout)
        return Notebook.model_validate(notebook)

    def delete(self, name_or_id: str) -> None:
        """Stops it, and deletes it with its home, for good."""
        notebook = self.get(name_or_id)
        if notebook.state not in _AT_REST:
            self.stop(notebook.id)
        self._api.delete(_path(notebook.id))

    def use(self, name_or_id: str) -> builtins.list[NotebookReading]:
        """Its use of hardware in the last hour of its latest stay."""
        readings = self._api.get(f"{self._path_of(name_or_id)}/use")["readings"]
        return [NotebookReading.model_validate(reading) for reading in readings]

    def policy(self) -> NotebookPolicy:
        return NotebookPolicy.model_validate(self._api.get("/notebook-policy"))

    def set_policy(
        self,
        *,
        default_idle_seconds: int | None = None,
        longest_idle_seconds: int | None = None,
        lifetime_seconds: int | None = None,
        network: bool | None = None,
    ) -> NotebookPolicy:
        """For site admins. What is left out stays, and a lifetime of 0 removes the limit."""
        body: Json = {"default_idle_seconds": default_idle_seconds, "longest_idle_seconds": longest_idle_seconds}
        body = {name: value for name, value in (body | {"network": network}).items() if value is not None}
        if lifetime_seconds is not None:
            body["lifetime_seconds"] = lifetime_seconds or None
        return NotebookPolicy.model_validate(self._api.patch("/notebook-policy", **body))

    def set_network(self, name_or_id: str, network: bool | None) -> Notebook:
        """For site admins: an exception to the policy, which None removes."""
        return Notebook.model_validate(self._api.put(f"{self._path_of(name_or_id)}/network", network=network))

    def _path_of(self, name_or_id: str) -> str:
        return _path(self.get(name_or_id).id)


def _path(notebook_id: str) -> str:
    return f"/notebooks/{segment(notebook_id)}"


def _has_arrived(notebook: Json) -> bool:
    return notebook["state"] not in _ON_ITS_WAY


def _body(options: NotebookOptions, old_size: Json) -> Json:
    if unknown := options.keys() - NotebookOptions.__optional_keys__:
        known = ", ".join(NotebookOptions.__annotations__)
        raise TypeError(f"A notebook has no option {min(unknown)!r}. There are: {known}.")
    body: Json = {name: value for name, value in options.items() if value is not None}
    asked: HardwareOptions = {name: body.pop(name) for name in NotebookSize.model_fields if name in body}  # type: ignore[assignment]
    if asked:
        body["hardware"] = old_size | ({"gpu_model": ""} if asked.get("gpus") == 0 else {}) | to_fields(asked)
    if body.get("idle_seconds") == 0:
        body["idle_seconds"] = None
    return body
