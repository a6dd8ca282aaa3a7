"""Endpoints, which answer with a model's predictions."""

from modelyard.client.models import ModelRef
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


class Endpoints(Resource):
    def get(self, name_or_id: str) -> Endpoint:
        return Endpoint.model_validate(self._api.find(f"{self._home}/endpoints", "endpoint", name_or_id))

    def list(self) -> list[Endpoint]:
        return [Endpoint.model_validate(item) for item in self._api.items(f"{self._home}/endpoints")]
