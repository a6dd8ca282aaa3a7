"""Endpoints, which answer with a model's predictions."""

import builtins
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import Field

from modelyard.client import waiting
from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError
from modelyard.client.models import ModelRef, Models
from modelyard.client.resource import Resource, Result


class Endpoint(Result):
    id: str
    name: str
    version: ModelRef
    state: str
    reason: str
    workload_id: str
    url: str
    predict_url: str
    grpc_url: str


class Deployment(Result):
    endpoint: Endpoint
    key: str = Field(repr=False)
    """A bearer token for the gateway. It is given this once."""


class Prediction(Result):
    prediction: Any
    probabilities: dict[str, float] | None = None
    distance: float | None = None
    score: float | None = None


class Endpoints(Resource):
    def deploy(self, model: str, *, version: int | None = None, alias: str | None = None) -> Deployment:
        """Starts the model's endpoint, or moves it to this version or alias: by default the latest. See `wait`."""
        model_id = Models(self._scope).get(model).id
        answer = self._api.post(f"{self._home}/endpoints", model_id=model_id, version=version, alias=alias)
        return Deployment.model_validate(answer)

    def get(self, name_or_id: str) -> Endpoint:
        return Endpoint.model_validate(self._api.find(f"{self._home}/endpoints", "endpoint", name_or_id))

    def list(self) -> builtins.list[Endpoint]:
        return [Endpoint.model_validate(item) for item in self._api.items(f"{self._home}/endpoints")]

    def watch(self, name_or_id: str) -> Iterator[Endpoint]:
        """Its state, again and again until it is no longer starting or updating."""
        return map(Endpoint.model_validate, waiting.poll(self._api, self._path(name_or_id), _has_settled))

    def wait(self, name_or_id: str, *, timeout: float | None = None) -> Endpoint:
        """The endpoint once it is ready. It is an error if it fails or is stopped instead."""
        endpoint = Endpoint.model_validate(waiting.wait(self._api, self._path(name_or_id), _has_settled, timeout))
        if endpoint.state != "ready":
            raise ModelyardError(f"{endpoint.name} did not start. {endpoint.reason}".strip())
        return endpoint

    def predict(self, name_or_id: str, rows: Iterable[Mapping[str, Any]]) -> builtins.list[Prediction]:
        """One for each row, which has the model's inputs by name. Dates and NumPy's numbers may be among them."""
        plain = [{name: _plain(value) for name, value in row.items()} for row in rows]
        answer = self._api.post(f"{self._path(name_or_id)}/predict", rows=plain)
        return [Prediction.model_validate(item) for item in answer["predictions"]]

    def start(self, name_or_id: str) -> Endpoint:
        return Endpoint.model_validate(self._api.post(f"{self._path(name_or_id)}/start"))

    def stop(self, name_or_id: str) -> Endpoint:
        return Endpoint.model_validate(self._api.post(f"{self._path(name_or_id)}/stop"))

    def delete(self, name_or_id: str) -> None:
        self._api.delete(self._path(name_or_id))

    def _path(self, name_or_id: str) -> str:
        return f"/endpoints/{self.get(name_or_id).id}"


def _has_settled(endpoint: Json) -> bool:
    return endpoint["state"] not in ("starting", "updating")


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    if value != value:  # NaN, which is how NumPy and pandas write a missing value.
        return None
    return value.isoformat() if hasattr(value, "isoformat") else value
