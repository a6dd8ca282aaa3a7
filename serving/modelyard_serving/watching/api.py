from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from ninja import Query, Router, Status
from pydantic import ValidationError

from modelyard.accounts.auth import UserRequest
from modelyard.audit import services as audit
from modelyard.core.errors import Invalid, NotFound
from modelyard.core.schemas import Page
from modelyard.projects import access
from modelyard.registry import aliases
from modelyard.registry.models import ModelVersion
from modelyard.storage.responses import download
from modelyard.tables.wording import quote
from modelyard.teams.models import Role
from modelyard_serving.endpoints.gateway import GatewayAuth
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.gateway.reports import Measurements
from modelyard_serving.watching import captures, drift, findings, intake, schemas, traffic
from modelyard_serving.watching.models import Capture

router = Router(tags=["monitoring"])


def _find(request: UserRequest, endpoint_id: str, role: Role | None = None) -> Endpoint:
    return access.find(request, Endpoint.objects.select_related("version", "serving"), endpoint_id, role=role)


def _version(endpoint: Endpoint, number: int | None) -> ModelVersion:
    if number is None:
        return endpoint.serving or endpoint.version
    return aliases.require_version(endpoint.version.model, number, None)


def _chosen(endpoint: Endpoint, wanted: schemas.CaptureFilter) -> QuerySet[Capture]:
    rows = endpoint.captures.filter(status__gte=400) if wanted.errors else endpoint.captures.all()
    return rows if wanted.version is None else rows.filter(version=wanted.version)


@router.get("/endpoints/{endpoint_id}/traffic", response=schemas.TrafficOut)
def get_traffic(request: UserRequest, endpoint_id: str, span: traffic.Span = "1h") -> dict[str, Any]:
    """Each version's rate, latency, errors and batch size, up to a few seconds ago."""
    return traffic.history(_find(request, endpoint_id), span, timezone.now())


@router.get("/endpoints/{endpoint_id}/drift", response=schemas.DriftOut)
def get_drift(request: UserRequest, endpoint_id: str, wanted: Query[schemas.WatchedVersion]) -> dict[str, Any]:
    """How each input and output has lately been spread, against training or a baseline."""
    endpoint = _find(request, endpoint_id)
    return findings.report(endpoint, _version(endpoint, wanted.version))


@router.get("/endpoints/{endpoint_id}/drift/warnings", response=Page[schemas.DriftWarningOut])
def list_drift_warnings(request: UserRequest, endpoint_id: str) -> dict[str, Any]:
    """One for each drifted version that is deployed, answering or on trial."""
    items = findings.warnings(Q(endpoint=_find(request, endpoint_id)))
    return {"items": items, "count": len(items)}


@router.get("/projects/{project_id}/endpoints/drift-warnings", response=Page[schemas.DriftWarningOut])
def list_project_drift_warnings(request: UserRequest, project_id: str) -> dict[str, Any]:
    """The same for all of a project's endpoints."""
    items = findings.warnings(Q(endpoint__project=access.find_project(request, project_id)))
    return {"items": items, "count": len(items)}


@router.put("/endpoints/{endpoint_id}/drift/warnings", response={204: None})
def choose_drift_warning(request: UserRequest, endpoint_id: str, body: schemas.WarningChoiceIn) -> Status[None]:
    """Whether a column's drift raises a warning, in every version."""
    endpoint = _find(request, endpoint_id)
    profiles = filter(None, map(drift.expected_by, endpoint.watches.all()))
    if not any(histogram.trait.key == body.key for profile in profiles for histogram in profile.histograms):
        raise Invalid(f"No column with the key {quote(body.key)} is watched yet. A key is like input:age.")
    drift.choose(endpoint, body.key, body.warns, timezone.now())
    audit.record(request.auth, "drift.warn" if body.warns else "drift.mute", endpoint, column=body.key)
    return Status(204, None)


@router.post("/endpoints/{endpoint_id}/drift/baseline", response=schemas.DriftOut)
def take_baseline(request: UserRequest, endpoint_id: str, body: schemas.BaselineIn) -> dict[str, Any]:
    """Makes a profile of the rows that come next, and from then on compares the version's traffic with that."""
    endpoint = _find(request, endpoint_id)
    version = _version(endpoint, body.version)
    drift.begin_baseline(endpoint, version.number, body.rows, timezone.now())
    audit.record(request.auth, "baseline.take", endpoint, version=version.number, rows=body.rows)
    return findings.report(endpoint, version)


@router.delete("/endpoints/{endpoint_id}/drift/baseline", response=schemas.DriftOut)
def drop_baseline(request: UserRequest, endpoint_id: str, wanted: Query[schemas.WatchedVersion]) -> dict[str, Any]:
    """Stops taking a baseline or, if none is being taken, goes back to the training profile."""
    endpoint = _find(request, endpoint_id)
    chosen = _version(endpoint, wanted.version)
    drift.drop_baseline(endpoint, chosen.number, timezone.now())
    audit.record(request.auth, "baseline.drop", endpoint, version=chosen.number)
    return findings.report(endpoint, chosen)


@router.get("/endpoints/{endpoint_id}/captures", response=Page[schemas.CaptureOut])
def list_captures(request: UserRequest, endpoint_id: str, listing: Query[schemas.CaptureListing]) -> dict[str, Any]:
    """Newest first. Captured requests are callers' data, so a viewer may not read them."""
    rows = _chosen(_find(request, endpoint_id, Role.MEMBER), listing).defer("request", "reply")
    return {"items": list(rows[listing.offset : listing.offset + listing.limit]), "count": rows.count()}


@router.get("/endpoints/{endpoint_id}/captures.jsonl")
def download_captures(
    request: UserRequest, endpoint_id: str, wanted: Query[schemas.CaptureFilter]
) -> StreamingHttpResponse:
    """A line of JSON for each, with its bodies, oldest first."""
    endpoint = _find(request, endpoint_id, Role.MEMBER)
    audit.record(request.auth, "captures.download", endpoint)
    lines = captures.json_lines(_chosen(endpoint, wanted))
    return download(request, lines, f"{endpoint.name}-requests.jsonl", "application/jsonl")


@router.get("/endpoints/{endpoint_id}/captures/{capture_id}", response=schemas.CaptureDetail)
def get_capture(request: UserRequest, endpoint_id: str, capture_id: str) -> dict[str, Any]:
    capture = _find(request, endpoint_id, Role.MEMBER).captures.filter(pk=capture_id).first()
    if capture is None:
        raise NotFound(f"This endpoint has no captured request {quote(capture_id)}. Only the newest are kept.")
    return captures.whole(capture)


@router.delete("/endpoints/{endpoint_id}/captures", response={204: None})
def delete_captures(request: UserRequest, endpoint_id: str) -> Status[None]:
    captures.clear(_find(request, endpoint_id))
    return Status(204, None)


@router.post("/gateway/measurements", auth=GatewayAuth(), response={204: None}, tags=["internal"])
def receive_measurements(request: HttpRequest) -> Status[None]:
    """For the gateway."""
    try:
        report = Measurements.model_validate_json(request.body)
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(f"The report is invalid at {quote('.'.join(map(str, first['loc'])))}: {first['msg']}.") from error
    intake.receive(report, timezone.now())
    return Status(204, None)
