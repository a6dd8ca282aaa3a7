"""Calling an endpoint through the gateway for anyone in its project, who needs no key."""

from functools import cache
from typing import Annotated, Any

import httpx
from django.conf import settings
from django.http import HttpResponse, JsonResponse
from ninja import File, Router, Schema, UploadedFile
from pydantic import BaseModel, ConfigDict, Field

from modelyard.accounts.auth import UserRequest
from modelyard.bundle import Manifest
from modelyard.core import database_slots
from modelyard.core.errors import Unavailable
from modelyard.core.schemas import Input
from modelyard.projects import access
from modelyard.tables.wording import size
from modelyard.teams.models import Role
from modelyard_serving.endpoints import gateway
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.gateway.table import predict_path
from modelyard_serving.protocols import openapi

router = Router(tags=["endpoints"])

Version = Annotated[int | None, Field(ge=1, lt=2**31, description="One that is being served. By default, any.")]

# Beyond the endpoint's own timeout, for a replica to start in.
_WAKING_SECONDS = 120


class RowsIn(Input):
    rows: list[dict[str, Any] | list[Any]]


class TensorsIn(Input):
    inputs: dict[str, Any] = Field(description="Each of the model's inputs whole, as nested lists.")


class Prediction(BaseModel):
    """A class comes with `probabilities`, a cluster with `distance`, and "normal" or "anomaly" with `score`.

    An imported model adds a row of each of its outputs, and without class names gives only those.
    """

    model_config = ConfigDict(extra="allow")

    prediction: str | float
    probabilities: dict[str, float] | None = None
    distance: float | None = None
    score: float | None = None


class _Answer(Schema):
    model: str
    version: int


class PredictionsOut(_Answer):
    predictions: list[Prediction]
    warnings: list[str] | None = Field(None, description="What was assumed in reading a file.")


class TensorsOut(_Answer):
    outputs: dict[str, Any]


def _find(request: UserRequest, endpoint_id: str) -> Endpoint:
    return access.find(request, Endpoint.objects.all(), endpoint_id, role=Role.VIEWER)


@router.post("/endpoints/{endpoint_id}/predict", response=PredictionsOut)
def predict(request: UserRequest, endpoint_id: str, body: RowsIn, version: Version = None) -> HttpResponse:
    """For anyone in the project, with no key. An endpoint that is overloaded answers 429, with `Retry-After`."""
    return _call(_find(request, endpoint_id), body.model_dump_json().encode(), version=version)


@router.post("/endpoints/{endpoint_id}/infer", response=TensorsOut)
def infer(request: UserRequest, endpoint_id: str, body: TensorsIn, version: Version = None) -> HttpResponse:
    """The same for whole tensors."""
    return _call(_find(request, endpoint_id), body.model_dump_json().encode(), version=version)


@router.post("/endpoints/{endpoint_id}/predict-file", response=PredictionsOut | TensorsOut)
def predict_file(request: UserRequest, endpoint_id: str, file: File[UploadedFile]) -> HttpResponse:
    """The same for a table in any format. A model whose rows cannot be joined answers with whole tensors."""
    endpoint = _find(request, endpoint_id)
    if (file.size or 0) > endpoint.max_body_bytes:
        limit = size(endpoint.max_body_bytes)
        return JsonResponse(
            {"detail": f"The file is over the endpoint's {limit}. Predict it as a dataset."}, status=413
        )
    # The replica tells the format from the content.
    return _call(endpoint, file.read(), content_type="text/csv")


@router.get("/endpoints/{endpoint_id}/openapi.json", response=dict[str, Any])
def describe_endpoint(request: UserRequest, endpoint_id: str) -> dict[str, Any]:
    """The OpenAPI description of the endpoint's own routes on the gateway. It needs no replica."""
    endpoint = _find(request, endpoint_id)
    version = endpoint.serving or endpoint.version
    manifest = Manifest.model_validate(version.manifest)
    return openapi.describe(manifest, endpoint.name, version.number, gateway.public_url(request))


@cache
def _client() -> httpx.Client:
    return httpx.Client(trust_env=False)


def _call(
    endpoint: Endpoint, body: bytes, *, content_type: str = "application/json", version: int | None = None
) -> HttpResponse:
    path = predict_path(f"{endpoint.name}/versions/{version}" if version else endpoint.name)
    url = f"http://{settings.LOCAL_HOST}:{settings.INFERENCE_PORT}{path}"
    headers = {"Authorization": f"Bearer {gateway.gateway_secret()}", "Content-Type": content_type}
    try:
        with database_slots.given_up():
            timeout = endpoint.timeout_seconds + _WAKING_SECONDS
            response = _client().post(url, content=body, headers=headers, timeout=timeout)
    except httpx.TransportError as error:
        raise Unavailable(f"The inference gateway does not answer ({error}). Try again in a moment.") from error
    if response.is_success:
        return HttpResponse(response.content, content_type="application/json")
    retry = {"Retry-After": seconds} if (seconds := response.headers.get("Retry-After")) else {}
    return JsonResponse({"detail": response.json()["error"]}, status=response.status_code, headers=retry)
