"""Environments: named lists of requirements, and the presets."""

from collections.abc import Sequence
from datetime import datetime

from modelyard.client import waiting
from modelyard.client.api import segment
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Listing, Resource, Result

_ENDED = ("succeeded", "failed", "cancelled")

Requirements = str | Sequence[str]


class Lock(Result):
    id: str
    name: str
    requirements: list[str]
    versions: list[str] | None
    python: str
    locked_at: datetime | None
    problem: str


class Environment(Result):
    id: str
    name: str
    preset: bool
    requirements: list[str]
    state: str
    lock: Lock | None

    @property
    def versions(self) -> list[str] | None:
        """Each package as `name==version`, once it has been built."""
        return self.lock.versions if self.lock else None


class Environments(Resource):
    def create(self, name: str, requirements: Requirements) -> Environment:
        """`requirements` are lines, or the text of a requirements.txt."""
        made = self._api.post(f"{self._home}/environments", name=name, requirements=_lines(requirements))
        return Environment.model_validate(made)

    def get(self, name_or_id: str) -> Environment:
        return Environment.model_validate(self._api.find(f"{self._home}/environments", "environment", name_or_id))

    def list(self) -> Listing[Environment]:
        """The project's own, and then the presets."""
        return Listing(Environment.model_validate(item) for item in self._api.items(f"{self._home}/environments"))

    def update(
        self, name_or_id: str, *, name: str | None = None, requirements: Requirements | None = None
    ) -> Environment:
        """The next build keeps each locked version that still fits."""
        old = self.get(name_or_id)
        lines = old.requirements if requirements is None else _lines(requirements)
        changed = self._api.put(self._path(old), name=old.name if name is None else name, requirements=lines)
        return Environment.model_validate(changed)

    def delete(self, name_or_id: str) -> None:
        """Jobs and models that were made with it still run."""
        self._api.delete(self._path(self.get(name_or_id)))

    def build(self, name_or_id: str, *, upgrade: bool = False, timeout: float | None = None) -> Environment:
        """Waits for the build, and raises with the installer's reason if it fails.

        With `upgrade`, it moves to the newest versions that the requirements allow.
        """
        path = f"/workloads/{self.begin_build(name_or_id, upgrade=upgrade)}"
        ended = waiting.wait(self._api, path, lambda workload: workload["state"] in _ENDED, timeout)
        if ended["state"] != "succeeded":
            raise ModelyardError(ended["reason"])
        return self.get(name_or_id)

    def begin_build(self, name_or_id: str, *, upgrade: bool = False) -> str:
        """Gives the id of a workload, for `client.jobs`."""
        return str(self._api.post(f"{self._path(self.get(name_or_id))}/builds", upgrade=upgrade)["id"])

    def _path(self, environment: Environment) -> str:
        return f"{self._home}/environments/{segment(environment.id)}"


def _lines(requirements: Requirements) -> list[str]:
    return requirements.splitlines() if isinstance(requirements, str) else list(requirements)
