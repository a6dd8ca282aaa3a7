"""Batch predictions, which turn a dataset into a dataset of predictions."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal, Unpack

from modelyard.client import waiting
from modelyard.client.api import Json, segment
from modelyard.client.errors import ModelyardError
from modelyard.client.hardware import HardwareOptions, to_fields
from modelyard.client.jobs import ENDED, Jobs
from modelyard.client.resource import Listing, Resource, Result


class VersionLink(Result):
    """A version of a model or of a dataset. `id` is the model's or the dataset's, and None once it is deleted."""

    id: str | None
    name: str
    number: int


class Batch(Result):
    id: str
    project_id: str
    name: str
    owner: str
    state: Literal["queued", "starting", "running", "succeeded", "failed", "cancelled"]
    reason: str
    model: VersionLink
    alias: str
    dataset: VersionLink
    result: VersionLink | None
    rows: int
    share: float | None
    created_at: datetime

    @property
    def ended(self) -> bool:
        return self.state in ENDED

    def require_success(self) -> None:
        if self.state != "succeeded":
            outcome = {"failed": "failed", "cancelled": "was cancelled"}.get(self.state, "has not ended")
            raise ModelyardError(f"{self.name} {outcome}. {self.reason}".strip())


class BatchDetail(Batch):
    inputs: dict[str, list[str]]
    """The columns that feed each of the model's inputs."""
    keep: list[str]


class Batches(Resource):
    def start(
        self,
        model: str,
        dataset: str,
        *,
        version: int | None = None,
        alias: str | None = None,
        dataset_version: int | None = None,
        name: str | None = None,
        keep: Sequence[str] | None = None,
        inputs: Mapping[str, str | Sequence[str]] | None = None,
        **hardware: Unpack[HardwareOptions],
    ) -> BatchDetail:
        """Queues the prediction of every row into the dataset `name`. See `wait`.

        `keep` lists the columns to copy, by default all. `inputs` gives the columns for inputs of other names.
        """
        body = {
            "model_id": self._api.find(f"{self._home}/models", "model", model)["id"],
            "dataset_id": self._api.find(f"{self._home}/datasets", "dataset", dataset)["id"],
            "version": version,
            "alias": alias,
            "dataset_version": dataset_version,
            "name": name,
            "keep": None if keep is None else _listed(keep),
            "inputs": {input: _listed(columns) for input, columns in (inputs or {}).items()},
        }
        return BatchDetail.model_validate(self._api.post(f"{self._home}/batches", **body, **to_fields(hardware)))

    def get(self, id: str) -> BatchDetail:
        return BatchDetail.model_validate(self._api.get(_path(id)))

    def list(self, *, limit: int | None = 50) -> Listing[Batch]:
        """The newest first."""
        return Listing(Batch.model_validate(item) for item in self._api.items(f"{self._home}/batches", limit=limit))

    def watch(self, id: str) -> Iterator[BatchDetail]:
        """Its state and progress, again and again until it has ended."""
        return map(BatchDetail.model_validate, waiting.poll(self._api, _path(id), _has_ended))

    def wait(self, id: str, *, timeout: float | None = None) -> BatchDetail:
        """The prediction once it has ended, however it did. After `timeout` seconds comes `TimeoutError`."""
        return BatchDetail.model_validate(waiting.wait(self._api, _path(id), _has_ended, timeout))

    def cancel(self, id: str, *, wait: bool = True) -> BatchDetail:
        """It leaves no dataset. One that had ended stays as it was."""
        Jobs(self._scope).cancel(self.get(id).id, wait=wait)
        return self.get(id)


def _path(id: str) -> str:
    return f"/batches/{segment(id)}"


def _has_ended(batch: Json) -> bool:
    return batch["state"] in ENDED


def _listed(columns: str | Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)
