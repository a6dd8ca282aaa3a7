"""Workloads of every kind: script jobs, pipeline runs and replicas."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from modelyard.client import waiting
from modelyard.client.api import segment
from modelyard.client.resource import Resource, Result


class Job(Result):
    id: str
    project_id: str
    kind: str
    name: str
    owner: str
    state: Literal["queued", "starting", "running", "succeeded", "failed", "cancelled"]
    reason: str
    attempt: int
    cancel_requested: bool
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Jobs(Resource):
    def get(self, id: str) -> Job:
        return Job.model_validate(self._api.get(f"/workloads/{segment(id)}"))

    def logs(self, id: str, *, follow: bool = False) -> Iterator[str]:
        """The log in pieces: what there is, or with `follow` everything up to the workload's end."""
        return filter(None, waiting.read_log(self._api, id, follow=follow))

    def list(self, *, limit: int | None = 50) -> list[Job]:
        """The newest first."""
        return [Job.model_validate(item) for item in self._api.items(f"{self._home}/workloads", limit=limit)]
