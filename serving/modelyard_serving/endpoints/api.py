from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.audit import services as audit
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.registry.models import Model
from modelyard_serving.endpoints import calls, gateway, keys, routing, schemas, services
from modelyard_serving.endpoints.control import demand
from modelyard_serving.endpoints.models import Endpoint, EndpointKey
from modelyard_serving.endpoints.settings import EndpointSettingsIn
from modelyard_serving.endpoints.status import endpoints_with_replicas
from modelyard_serving.gateway.reports import Demand

router = Router(tags=["endpoints"])
router.add_router("", calls.router)


def _find(request: UserRequest, endpoint_id: str) -> Endpoint:
    return access.find(request, endpoints_with_replicas(), endpoint_id)


def _find_key(request: UserRequest, endpoint_id: str, key_id: str) -> EndpointKey:
    key = _find(request, endpoint_id).keys.filter(pk=key_id).first()
    if key is None:
        raise NotFound(f'This endpoint has no key "{key_id}".')
    return key


@router.get("/projects/{project_id}/endpoints", response=Page[schemas.EndpointOut])
def list_endpoints(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(endpoints_with_replicas().filter(project=access.find_project(request, project_id)))


@router.post("/projects/{project_id}/endpoints", response={201: schemas.DeploymentOut})
def deploy_model(request: UserRequest, project_id: str, body: schemas.DeployIn) -> Status[dict[str, Any]]:
    """A model has one endpoint. Deploying again rolls out another version at the same address, and makes a key."""
    project = access.find_project(request, project_id)
    model = access.find(request, Model.objects.filter(project=project), body.model_id)
    endpoint, key = services.deploy(model, body, request.auth)
    return Status(201, {"endpoint": _find(request, endpoint.pk), "key": key})


@router.get("/endpoints/{endpoint_id}", response=schemas.EndpointDetail)
def get_endpoint(request: UserRequest, endpoint_id: str) -> Endpoint:
    return _find(request, endpoint_id)


@router.patch("/endpoints/{endpoint_id}", response=schemas.EndpointDetail)
def configure_endpoint(request: UserRequest, endpoint_id: str, body: EndpointSettingsIn) -> Endpoint:
    """Changes the settings that are named. Other hardware replaces the replicas one by one."""
    services.configure(_find(request, endpoint_id), body, request.auth)
    return _find(request, endpoint_id)


@router.delete("/endpoints/{endpoint_id}", response={204: None})
def delete_endpoint(request: UserRequest, endpoint_id: str) -> Status[None]:
    services.delete(_find(request, endpoint_id), request.auth)
    return Status(204, None)


@router.post("/endpoints/{endpoint_id}/start", response=schemas.EndpointDetail)
def start_endpoint(request: UserRequest, endpoint_id: str) -> Endpoint:
    services.start(_find(request, endpoint_id), request.auth)
    return _find(request, endpoint_id)


@router.post("/endpoints/{endpoint_id}/stop", response=schemas.EndpointDetail)
def stop_endpoint(request: UserRequest, endpoint_id: str) -> Endpoint:
    services.stop(_find(request, endpoint_id), request.auth)
    return _find(request, endpoint_id)


@router.post("/endpoints/{endpoint_id}/rollout", response=schemas.EndpointDetail)
def roll_out(request: UserRequest, endpoint_id: str, body: schemas.RolloutIn) -> Endpoint:
    """As deploying, but makes no key. Naming the candidate again changes its share."""
    services.roll_out(_find(request, endpoint_id), body, request.auth)
    return _find(request, endpoint_id)


@router.post("/endpoints/{endpoint_id}/promote", response=schemas.EndpointDetail)
def promote(request: UserRequest, endpoint_id: str, version: int | None = None) -> Endpoint:
    """Gives all the traffic to the canary or shadow. With `version`, only if that is the one on trial."""
    services.promote(_find(request, endpoint_id), request.auth, version)
    return _find(request, endpoint_id)


@router.post("/endpoints/{endpoint_id}/rollback", response=schemas.EndpointDetail)
def roll_back(request: UserRequest, endpoint_id: str, version: int | None = None) -> Endpoint:
    """Ends a trial or an update that is under way, or else returns to the version before.

    With `version`, only if that is where it leads: the endpoint may just have rolled itself back.
    """
    services.roll_back(_find(request, endpoint_id), request.auth, version)
    return _find(request, endpoint_id)


@router.get("/endpoints/{endpoint_id}/events", response=Page[schemas.EndpointEventOut])
def list_events(request: UserRequest, endpoint_id: str, listing: Query[schemas.EventListing]) -> dict[str, Any]:
    """Newest first."""
    events = _find(request, endpoint_id).events.select_related("user")
    return listing.page(events.filter(kind=listing.kind) if listing.kind else events, "text")


@router.get("/endpoints/{endpoint_id}/keys", response=Page[schemas.KeyOut])
def list_keys(request: UserRequest, endpoint_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_find(request, endpoint_id).keys.all())


@router.post("/endpoints/{endpoint_id}/keys", response={201: schemas.NewKeyOut})
def create_key(request: UserRequest, endpoint_id: str, body: schemas.KeyIn) -> Status[dict[str, Any]]:
    key, secret = keys.create(_find(request, endpoint_id), body.name, body.rate_limit)
    audit.record(request.auth, "key.create", key, endpoint=key.endpoint.name)
    return Status(201, {"key": key, "secret": secret})


@router.patch("/endpoints/{endpoint_id}/keys/{key_id}", response=schemas.KeyOut)
def limit_key(request: UserRequest, endpoint_id: str, key_id: str, body: schemas.KeyLimitIn) -> EndpointKey:
    key = _find_key(request, endpoint_id, key_id)
    keys.limit(key, body.rate_limit)
    audit.record(request.auth, "key.limit", key, endpoint=key.endpoint.name, rate_limit=body.rate_limit)
    return key


@router.delete("/endpoints/{endpoint_id}/keys/{key_id}", response={204: None})
def revoke_key(request: UserRequest, endpoint_id: str, key_id: str) -> Status[None]:
    """The gateway stops accepting the key within about a second."""
    key = _find_key(request, endpoint_id, key_id)
    audit.record(request.auth, "key.revoke", key, endpoint=key.endpoint.name)
    keys.revoke(key)
    return Status(204, None)


@router.get("/gateway/routes", auth=gateway.GatewayAuth(), tags=["internal"])
def get_routes(request: HttpRequest) -> HttpResponse:
    """For the gateway."""
    return HttpResponse(routing.routing_table().model_dump_json(), content_type="application/json")


@router.post("/gateway/demand", auth=gateway.GatewayAuth(), response={204: None}, tags=["internal"])
def report_demand(request: HttpRequest, body: Demand) -> Status[None]:
    """From the gateway."""
    demand.receive(body, timezone.now())
    return Status(204, None)
