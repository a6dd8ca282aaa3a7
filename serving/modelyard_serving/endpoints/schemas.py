from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal

from django.utils import timezone
from ninja import Schema
from pydantic import Field, field_validator

from modelyard.bundle import Manifest
from modelyard.core.schemas import Input, Listing, Name
from modelyard.registry.schemas import ModelRef
from modelyard_serving.endpoints import gateway
from modelyard_serving.endpoints.control import versions
from modelyard_serving.endpoints.control.views import EventKind
from modelyard_serving.endpoints.models import Endpoint, Event
from modelyard_serving.endpoints.settings import EndpointSettings, EndpointSettingsIn
from modelyard_serving.endpoints.status import EndpointState, status_of
from modelyard_serving.gateway.table import predict_path

RateLimit = Annotated[float, Field(ge=0.01, le=1e6)]
_RATE = "Requests a second, at each gateway. Null for no limit."


class RolloutIn(Input):
    version: int | None = Field(None, description="The latest, if left out.")
    alias: Name | None = Field(None, description="In place of a version: the one that holds this alias now.")
    canary: float | None = Field(None, gt=0, le=100, description="It answers only this percentage of the requests.")
    shadow: float | None = Field(None, gt=0, le=100, description="It gets a copy of this percentage, and answers none.")


class DeployIn(RolloutIn):
    model_id: Name
    settings: EndpointSettingsIn | None = None


class CandidateOut(Schema):
    version: int
    trial: Literal["canary", "shadow"]
    percent: float


class ReplicaOut(Schema):
    id: str = Field(description="Its workload's, for its log.")
    version: int
    state: Literal["queued", "starting", "running", "draining"]
    reason: str


class VersionRecordOut(Schema):
    """A version's requests since its rollout began."""

    version: int
    answered: int
    failed: int
    last_error: str


class EndpointEventOut(Schema):
    id: int
    at: datetime
    kind: EventKind
    text: str
    user: str | None = Field(description="Null for what the endpoint did by itself.")

    @staticmethod
    def resolve_user(event: Event) -> str | None:
        return event.user.username if event.user else None


class EventListing(Listing):
    kind: EventKind | None = None

    @field_validator("id")
    @classmethod
    def _is_a_number(cls, id: str | None) -> str | None:
        if id is not None and not (id.isascii() and id.isdigit() and len(id) < 19):
            raise ValueError("an event's id is a whole number")
        return id


class EndpointOut(Schema):
    id: str
    project_id: str
    name: str
    version: ModelRef = Field(description="The one that was deployed, or rolled back to.")
    state: EndpointState
    reason: str
    workload_id: str = Field(description="The newest replica's, for its log.")
    serving_version: int | None = Field(description="The version that answers now, if any does.")
    candidate: CandidateOut | None = Field(description="A version on trial beside it.")
    ready_replicas: int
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
    def resolve_candidate(endpoint: Endpoint) -> dict[str, Any] | None:
        now = status_of(endpoint).view.standing
        return {"version": now.candidate, "trial": now.trial, "percent": now.trial_percent} if now.candidate else None

    @staticmethod
    def resolve_ready_replicas(endpoint: Endpoint) -> int:
        return sum(replica.is_ready for replica in status_of(endpoint).view.replicas)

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
    settings: EndpointSettings
    replicas: list[ReplicaOut]
    wanted_replicas: int = Field(description="What the load calls for, within the bounds. A candidate's are extra.")
    concurrency: float = Field(description="Requests held at once, over the last few seconds.")
    records: list[VersionRecordOut]
    rollback_version: int | None = Field(description="Where a rollback would lead.")
    watched_until: datetime | None = Field(description="Until then, errors roll the serving version back.")

    @staticmethod
    def resolve_settings(endpoint: Endpoint) -> EndpointSettings:
        return EndpointSettings.of(endpoint)

    @staticmethod
    def resolve_replicas(endpoint: Endpoint) -> list[dict[str, Any]]:
        return [
            asdict(replica) | ({"state": "draining"} if not replica.is_live else {})
            for replica in status_of(endpoint).view.replicas
            if not replica.has_ended
        ]

    @staticmethod
    def resolve_wanted_replicas(endpoint: Endpoint) -> int:
        standing = status_of(endpoint).view.standing
        return 0 if standing.stopped else standing.wanted

    @staticmethod
    def resolve_concurrency(endpoint: Endpoint) -> float:
        return round(status_of(endpoint).view.standing.traffic.load_at(timezone.now()), 2)

    @staticmethod
    def resolve_records(endpoint: Endpoint) -> list[dict[str, Any]]:
        tallies = status_of(endpoint).view.standing.traffic.tallies
        return [{"version": version} | tally.model_dump() for version, tally in sorted(tallies.items())]

    @staticmethod
    def resolve_rollback_version(endpoint: Endpoint) -> int | None:
        return versions.rollback_target(status_of(endpoint).view.standing)

    @staticmethod
    def resolve_watched_until(endpoint: Endpoint) -> datetime | None:
        until = status_of(endpoint).view.standing.watched_until
        return until if until and endpoint.auto_rollback and until > timezone.now() else None

    @staticmethod
    def resolve_manifest(endpoint: Endpoint) -> Any:
        return endpoint.version.manifest


class DeploymentOut(Schema):
    endpoint: EndpointDetail
    key: str = Field(description="Shown this once; only its digest is stored.")


class KeyIn(Input):
    name: Name
    rate_limit: RateLimit | None = Field(None, description=_RATE)


class KeyLimitIn(Input):
    rate_limit: RateLimit | None = Field(description=_RATE)


class KeyOut(Schema):
    id: str
    name: str
    hint: str = Field(description="How the key starts.")
    rate_limit: float | None = Field(description=_RATE)
    created_at: datetime


class NewKeyOut(Schema):
    key: KeyOut
    secret: str = Field(description="Shown this once; only its digest is stored.")
