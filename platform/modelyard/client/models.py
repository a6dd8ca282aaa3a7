"""The registry's models."""

import builtins
import math
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import model_validator

from modelyard.client import model_files, uploads, waiting
from modelyard.client.api import Json, segment
from modelyard.client.datasets import DatasetVersion, Progress
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Resource, Result

_ENDED = ("succeeded", "failed", "cancelled")


class ModelVersion(Result):
    number: int
    metrics: dict[str, float]
    manifest: dict[str, Any]
    workload_id: str | None
    created_at: datetime
    aliases: list[str] = []


class VersionDetails(ModelVersion):
    """With its signature and its lineage. `workload_id` is its run's; `imported` describes its file."""

    model_id: str
    name: str
    signature: Json
    datasets: list[Json]
    pipeline_id: str | None
    pipeline_name: str | None
    imported: Json | None


class Change(Result):
    name: str
    base: Any
    other: Any
    change: float | None = None


class Comparison(Result):
    """`breaks` says why a caller of `base` may fail with `other`."""

    base: VersionDetails
    other: VersionDetails
    metrics: list[Change]
    same_data: bool | None
    model: list[Change]
    inputs: list[Change]
    outputs: list[Change]
    settings: list[Change]
    breaks: list[str]


class Model(Result):
    id: str
    name: str
    latest: ModelVersion
    created_at: datetime
    aliases: dict[str, int] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_aliases_of_the_latest(cls, model: dict[str, Any]) -> dict[str, Any]:
        latest = dict(model["latest"])
        held = [name for name, number in model.get("aliases", {}).items() if number == latest["number"]]
        return model | {"latest": latest | {"aliases": held}}


class ModelRef(Result):
    """One version of a model, as a run or an endpoint names it."""

    model_id: str
    name: str
    number: int
    metrics: dict[str, float]


class Models(Resource):
    def get(self, name_or_id: str) -> Model:
        return Model.model_validate(self._api.find(f"{self._home}/models", "model", name_or_id))

    def versions(self, name_or_id: str) -> builtins.list[ModelVersion]:
        versions = self._api.get(f"/models/{self.get(name_or_id).id}")["versions"]
        return [ModelVersion.model_validate(version) for version in versions]

    def version(self, name_or_id: str, version: int | str | None = None) -> VersionDetails:
        """`version` is a number or an alias. By default it is the latest."""
        model = self.get(name_or_id)
        return self._version(model.id, model.name, version)

    def compare(self, name_or_id: str, base: int | str | None = None, other: int | str | None = None) -> Comparison:
        """By default `other` is the latest, and `base` the version before `other`."""
        model = self.get(name_or_id)
        found = self._api.get(f"/models/{model.id}/comparison", base=base, other=other)
        named = {side: found[side] | {"model_id": model.id, "name": model.name} for side in ("base", "other")}
        return Comparison.model_validate(found | named)

    def download(self, name_or_id: str, path: str | os.PathLike[str], *, version: int | str | None = None) -> Path:
        """A version's bundle, by default the latest's, which `modelyard.bundle.Bundle.load` opens."""
        model = self.get(name_or_id)
        number = self._version(model.id, model.name, version).number if isinstance(version, str) else version
        return self._api.download(f"/models/{model.id}/bundle", Path(path), version=number)

    def import_file(
        self, path: str | os.PathLike[str], name: str | None = None, *, progress: Progress | None = None, **options: Any
    ) -> VersionDetails:
        """Adds a bundle, a keel export, a LightGBM text model or an ONNX file. It takes what `begin_import` does."""
        return self.wait(self.begin_import(path, name, progress=progress, **options), progress=progress)

    def begin_import(
        self,
        path: str | os.PathLike[str],
        name: str | None = None,
        *,
        alias: str | None = None,
        metrics: Mapping[str, float] | None = None,
        datasets: Iterable[DatasetVersion] = (),
        memory_gb: float | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> str:
        """Returns once the file has arrived, with the id to `wait` for. A name that exists gets a new version.

        `options` are those of `modelyard.bundle.importing.ImportOptions`. `classes` and `columns` may also be the
        path of a file of names, and `image` may be True.
        """
        body = {
            "name": name or _name_from(Path(path)),
            "alias": alias or "",
            "metrics": _finite(metrics or {}),
            "datasets": [{"dataset_id": one.dataset_id, "number": one.number} for one in datasets],
            "memory_gb": memory_gb,
            "options": model_files.checked_options(options),
        }
        payload, report = model_files.model_payload(Path(path)), progress or (lambda step, share: None)
        upload = uploads.send(self._api, self._home, payload, lambda sent: report("Uploading", sent / payload.size))
        try:
            return str(uploads.patiently(lambda: self._api.post(f"/uploads/{upload['id']}/model-import", **body))["id"])
        except ModelyardError as error:
            if error.status == 422:
                self._discard_if_small(upload["id"])
            raise

    def wait(self, import_id: str, *, progress: Progress | None = None) -> VersionDetails:
        """The version that an import makes, once it has."""
        path = f"/model-imports/{segment(import_id)}"
        for task in waiting.poll(self._api, path, lambda task: task["state"] in _ENDED):
            if progress and task["state"] not in _ENDED:
                progress(task["reason"] or "Trying the model", None)
        if task["state"] != "succeeded":
            self._discard_if_small(task["upload_id"])
            raise ModelyardError(task["reason"] or f"The import {task['state']}.")
        return self._version(task["model_id"], task["name"], task["version"])

    def set_alias(self, name_or_id: str, alias: str, *, version: int | None = None) -> Model:
        """Gives the alias to a version, by default the latest, taking it from any other."""
        return Model.model_validate(self._api.put(self._alias_path(name_or_id, alias), version=version))

    def remove_alias(self, name_or_id: str, alias: str) -> None:
        self._api.delete(self._alias_path(name_or_id, alias))

    def _version(self, model_id: str, name: str, version: int | str | None) -> VersionDetails:
        found = self._api.get(f"/models/{model_id}/version", version=version)
        return VersionDetails.model_validate(found | {"model_id": model_id, "name": name})

    def _discard_if_small(self, upload_id: str) -> None:
        """A large one stays, so that another try with other options need not send it again."""
        with suppress(ModelyardError):
            upload = self._api.get(f"/uploads/{upload_id}")
            if upload["size"] <= upload["chunk_size"]:
                self._api.delete(f"/uploads/{upload_id}")

    def _alias_path(self, name_or_id: str, alias: str) -> str:
        return f"/models/{self.get(name_or_id).id}/aliases/{segment(alias)}"

    def list(self) -> builtins.list[Model]:
        return [Model.model_validate(item) for item in self._api.items(f"{self._home}/models")]


def _name_from(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", path.name.partition(".")[0]).strip("_-")[:64] or "model"


def _finite(metrics: Mapping[str, float]) -> dict[str, float]:
    for name, value in metrics.items():
        if not math.isfinite(value):
            raise ModelyardError(f'The metric "{name}" is {value}, and must be a finite number.')
    return {name: float(value) for name, value in metrics.items()}
