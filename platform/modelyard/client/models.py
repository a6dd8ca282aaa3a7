"""The registry's models."""

import builtins
from datetime import datetime
from typing import Any

from modelyard.client.resource import Resource, Result


class ModelVersion(Result):
    number: int
    metrics: dict[str, float]
    manifest: dict[str, Any]
    workload_id: str | None
    created_at: datetime


class Model(Result):
    id: str
    name: str
    latest: ModelVersion
    created_at: datetime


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

    def list(self) -> builtins.list[Model]:
        return [Model.model_validate(item) for item in self._api.items(f"{self._home}/models")]
