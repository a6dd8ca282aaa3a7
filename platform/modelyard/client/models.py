"""The registry's models."""

import builtins
import os
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import model_validator

from modelyard.client.api import segment
from modelyard.client.resource import Resource, Result


class ModelVersion(Result):
    number: int
    metrics: dict[str, float]
    manifest: dict[str, Any]
    workload_id: str | None
    created_at: datetime
    aliases: list[str] = []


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

    def download(self, name_or_id: str, path: str | os.PathLike[str], *, version: int | None = None) -> Path:
        """A version's bundle, by default the latest's, which `modelyard.bundle.Bundle.load` opens."""
        return self._api.download(f"/models/{self.get(name_or_id).id}/bundle", Path(path), version=version)

    def set_alias(self, name_or_id: str, alias: str, *, version: int | None = None) -> Model:
        """Gives the alias to a version, by default the latest, taking it from any other."""
        return Model.model_validate(self._api.put(self._alias_path(name_or_id, alias), version=version))

    def remove_alias(self, name_or_id: str, alias: str) -> None:
        self._api.delete(self._alias_path(name_or_id, alias))

    def _alias_path(self, name_or_id: str, alias: str) -> str:
        return f"/models/{self.get(name_or_id).id}/aliases/{segment(alias)}"

    def list(self) -> builtins.list[Model]:
        return [Model.model_validate(item) for item in self._api.items(f"{self._home}/models")]
