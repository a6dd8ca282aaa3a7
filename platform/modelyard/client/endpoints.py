"""Endpoints, which answer with a model's predictions."""

import builtins
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from pydantic import AfterValidator, Field

from modelyard.client import addresses, waiting
from modelyard.client.api import Json
from modelyard.client.calls import PATIENCE, Calls
from modelyard.client.calls import Prediction as Prediction
from modelyard.client.errors import ModelyardError
from modelyard.client.models import ModelRef, Models
from modelyard.client.resource import Listing, Resource, Result
from modelyard.client.rollouts import Candidate, Event, Key, NewKey, Replica, Settings, VersionRecord

if TYPE_CHECKING:
    import polars as pl

Address = Annotated[str, AfterValidator(addresses.beside_the_site)]


class Endpoint(Result):
    id: str
    name: str
    version: ModelRef
    state: str
    reason: str
    workload_id: str
    url: Address
    predict_url: Address
    grpc_url: Address
    serving_version: int | None = None
    candidate: Candidate | None = None
    ready_replicas: int = 0


class EndpointDetail(Endpoint):
    settings: dict[str, Any]
    replicas: list[Replica]
    wanted_replicas: int
    concurrency: float
    records: list[VersionRecord]
    rollback_version: int | None


class Deployment(Result):
    endpoint: Endpoint
    key: str = Field(repr=False)
    """A bearer token for the gateway. It is given this once."""


class Endpoints(Resource):
    def deploy(
        self,
        model: str,
        *,
        version: int | None = None,
        alias: str | None = None,
        canary: float | None = None,
        shadow: float | None = None,
        **settings: Unpack[Settings],
    ) -> Deployment:
        """Starts the model's endpoint, or rolls out this version or alias: by default the latest. See `wait`."""
        order = _given(version=version, alias=alias, canary=canary, shadow=shadow, settings=_given(**settings) or None)
        model_id = Models(self._scope).get(model).id
        return Deployment.model_validate(self._api.post(f"{self._home}/endpoints", model_id=model_id, **order))

    def rollout(
        self,
        name_or_id: str,
        *,
        version: int | None = None,
        alias: str | None = None,
        canary: float | None = None,
        shadow: float | None = None,
    ) -> EndpointDetail:
        """As `deploy`, but makes no key. With `canary` or `shadow`, the version gets that percentage, on trial."""
        order = _given(version=version, alias=alias, canary=canary, shadow=shadow)
        return EndpointDetail.model_validate(self._api.post(f"{self._path(name_or_id)}/rollout", **order))

    def promote(self, name_or_id: str) -> EndpointDetail:
        """Gives all the traffic to the canary or shadow."""
        return EndpointDetail.model_validate(self._api.post(f"{self._path(name_or_id)}/promote"))

    def rollback(self, name_or_id: str, *, to: int | None = None) -> EndpointDetail:
        """Ends a trial or an update that is under way, or else returns to the version before.

        With `to`, it is refused unless it leads to that version: the endpoint may just have rolled itself back.
        """
        path = f"{self._path(name_or_id)}/rollback"
        return EndpointDetail.model_validate(self._api.request("POST", path, params=_given(version=to)))

    def configure(self, name_or_id: str, **settings: Unpack[Settings]) -> EndpointDetail:
        return EndpointDetail.model_validate(self._api.patch(self._path(name_or_id), **_given(**settings)))

    def describe(self, name_or_id: str) -> EndpointDetail:
        """As `get`, with its settings and replicas."""
        return EndpointDetail.model_validate(self._api.get(self._path(name_or_id)))

    def events(self, name_or_id: str, *, kind: str | None = None, limit: int = 50) -> Listing[Event]:
        """Newest first."""
        items = self._api.items(f"{self._path(name_or_id)}/events", kind=kind, limit=limit)
        return Listing(Event.model_validate(item) for item in items)

    def keys(self, name_or_id: str) -> Listing[Key]:
        return Listing(Key.model_validate(item) for item in self._api.items(f"{self._path(name_or_id)}/keys"))

    def create_key(self, name_or_id: str, name: str, *, rate_limit: float | None = None) -> NewKey:
        """`rate_limit` is in requests a second."""
        return NewKey.model_validate(self._api.post(f"{self._path(name_or_id)}/keys", name=name, rate_limit=rate_limit))

    def limit_key(self, name_or_id: str, key: str, rate_limit: float | None) -> Key:
        """`key` is a key's name or id. None lifts the limit."""
        return Key.model_validate(self._api.patch(self._key_path(name_or_id, key), rate_limit=rate_limit))

    def revoke_key(self, name_or_id: str, key: str) -> None:
        self._api.delete(self._key_path(name_or_id, key))

    def get(self, name_or_id: str) -> Endpoint:
        return Endpoint.model_validate(self._api.find(f"{self._home}/endpoints", "endpoint", name_or_id))

    def list(self) -> Listing[Endpoint]:
        return Listing(Endpoint.model_validate(item) for item in self._api.items(f"{self._home}/endpoints"))

    def watch(self, name_or_id: str) -> Iterator[Endpoint]:
        """Its state, again and again until it is no longer starting or updating."""
        return map(Endpoint.model_validate, waiting.poll(self._api, self._path(name_or_id), _has_settled))

    def wait(self, name_or_id: str, *, timeout: float | None = None) -> Endpoint:
        """The endpoint once it is ready or asleep. It is an error if it fails or is stopped instead."""
        endpoint = Endpoint.model_validate(waiting.wait(self._api, self._path(name_or_id), _has_settled, timeout))
        if endpoint.state not in ("ready", "asleep"):
            raise ModelyardError(f"{endpoint.name} did not start. {endpoint.reason}".strip())
        return endpoint

    def predict(self, name_or_id: str, rows: Iterable[Any], *, patience: float = PATIENCE) -> builtins.list[Prediction]:
        """One for each row, which has the model's inputs by name. Dates, NumPy's values and images may be among them.

        An image is a `Path`, a file's bytes or a Pillow image. For a model with one input, a row may be just that.
        While the endpoint is overloaded, this waits as it is told, for up to `patience` seconds.
        """
        rows = rows.iter_rows(named=True) if hasattr(rows, "iter_rows") else rows
        return Calls(self._api, self.get(name_or_id).id, patience).predict_rows(rows)

    def predict_frame(self, name_or_id: str, frame: "pl.DataFrame", *, patience: float = PATIENCE) -> "pl.DataFrame":
        """A row for each row, with `prediction` and `probability_<class>`. Only the model's inputs are sent."""
        from modelyard.client.predictions import FileScorer
        from modelyard.tables import TableError

        if not hasattr(frame, "iter_slices"):
            raise ModelyardError(f"predict_frame takes a Polars DataFrame, not a {type(frame).__name__}. See predict.")
        try:
            return FileScorer(self._api, self.get(name_or_id).id, patience).frame(frame)
        except TableError as error:
            raise ModelyardError(str(error)) from error

    def infer(self, name_or_id: str, inputs: Mapping[str, Any], *, patience: float = PATIENCE) -> dict[str, Any]:
        """From the model's inputs by name, as whole arrays, to its outputs as NumPy arrays."""
        return Calls(self._api, self.get(name_or_id).id, patience).infer(inputs)

    def start(self, name_or_id: str) -> Endpoint:
        return Endpoint.model_validate(self._api.post(f"{self._path(name_or_id)}/start"))

    def stop(self, name_or_id: str) -> Endpoint:
        return Endpoint.model_validate(self._api.post(f"{self._path(name_or_id)}/stop"))

    def delete(self, name_or_id: str) -> None:
        self._api.delete(self._path(name_or_id))

    def _path(self, name_or_id: str) -> str:
        return f"/endpoints/{self.get(name_or_id).id}"

    def _key_path(self, name_or_id: str, key: str) -> str:
        keys = f"{self._path(name_or_id)}/keys"
        return f"{keys}/{self._api.find(keys, 'key', key)['id']}"


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _has_settled(endpoint: Json) -> bool:
    return endpoint["state"] not in ("starting", "updating")
