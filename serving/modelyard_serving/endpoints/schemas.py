from datetime import datetime
from typing import Any

from ninja import Schema
from pydantic import Field

from modelyard.bundle import Manifest
from modelyard.core.schemas import Input, Name
from modelyard.registry.schemas import ModelRef
from modelyard_serving.endpoints import gateway
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.endpoints.status import EndpointState, status_of
from modelyard_serving.gateway.table import predict_path


class DeployIn(Input):
    model_id: Name
    version: int | None = Field(None, description="The latest, if left out.")
    alias: Name | None = Field(None, description="In place of a version: the one that holds this alias now.")


class EndpointOut(Schema):
    id: str
    project_id: str
    name: str
    version: ModelRef
    state: EndpointState
    reason: str
    workload_id: str = Field(description="The newest replica's, for its log.")
    serving_version: int | None = Field(description="The version that answers now, if any does.")
    url: str = Field(description="The gateway's base address.")
    predict_url: str
    grpc_url: str
    created_at: datetime

    @staticmethod
    def resolve_state(endpoint: Endpoint) -> str:
        return status_of(endpoint).state

    @staticmethod
    def resolve_reason(endpoint: Endpoint) -> str:
        return status_of(endpoint).reason

    @staticmethod
    def resolve_workload_id(endpoint: Endpoint) -> str:
        return status_of(endpoint).workload_id

    @staticmethod
    def resolve_serving_version(endpoint: Endpoint) -> int | None:
        return status_of(endpoint).serving_version

    @staticmethod
    def resolve_url(endpoint: Endpoint, context: dict[str, Any]) -> str:
        return gateway.public_url(context["request"])

    @staticmethod
    def resolve_predict_url(endpoint: Endpoint, context: dict[str, Any]) -> str:
        return gateway.public_url(context["request"]) + predict_path(endpoint.name)

    @staticmethod
    def resolve_grpc_url(endpoint: Endpoint, context: dict[str, Any]) -> str:
        return gateway.public_grpc_url(context["request"])


class EndpointDetail(EndpointOut):
    manifest: Manifest
    max_body_bytes: int
    capture_percent: float

    @staticmethod
    def resolve_manifest(endpoint: Endpoint) -> Any:
        return endpoint.version.manifest


class DeploymentOut(Schema):
    endpoint: EndpointDetail
    key: str = Field(description="Shown this once; only its digest is stored.")


class KeyIn(Input):
    name: Name


class KeyOut(Schema):
    id: str
    name: str
    hint: str = Field(description="How the key starts.")
    created_at: datetime


class NewKeyOut(Schema):
    key: KeyOut
    secret: str = Field(description="Shown this once; only its digest is stored.")


class RowsIn(Input):
    rows: list[dict[str, Any]]
