from typing import Any

from django.conf import settings
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.connections import schemas
from modelyard.connections.drivers import base, driver_for
from modelyard.connections.models import AllowedHost, Connection, WriteBack
from modelyard.connections.services import connections, hosts, reads, writes
from modelyard.core.errors import Invalid, NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.datasets.access import find_version
from modelyard.datasets.models import Import
from modelyard.datasets.schemas import ImportOut
from modelyard.projects import access
from modelyard.teams.models import Role

router = Router(tags=["connections"])

_CONNECTIONS = Connection.objects.select_related("created_by")
_WRITES = WriteBack.objects.select_related("workload__owner")


@router.get("/connection-hosts", response=list[schemas.HostOut])
def list_hosts(request: UserRequest) -> list[Any]:
    """The only hosts that connections may reach."""
    return [*({"id": None, "pattern": each} for each in settings.CONNECTION_HOSTS), *AllowedHost.objects.all()]


@router.post("/connection-hosts", response={201: schemas.HostOut})
def allow_host(request: UserRequest, body: schemas.HostIn) -> Status[AllowedHost]:
    require_admin(request.auth)
    return Status(201, hosts.allow(body.pattern, request.auth))


@router.delete("/connection-hosts/{host_id}", response={204: None})
def disallow_host(request: UserRequest, host_id: str) -> Status[None]:
    require_admin(request.auth)
    if (host := AllowedHost.objects.filter(pk=host_id).first()) is None:
        raise NotFound(f'There is no allowed host "{host_id}".')
    hosts.disallow(host, request.auth)
    return Status(204, None)


@router.get("/projects/{project_id}/connections", response=Page[schemas.ConnectionOut])
def list_connections(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_CONNECTIONS.filter(project=access.find_project(request, project_id)))


@router.post("/projects/{project_id}/connections", response={201: schemas.ConnectionOut})
def create_connection(request: UserRequest, project_id: str, body: schemas.ConnectionIn) -> Status[Connection]:
    new = Connection(project=access.find_project(request, project_id), created_by=request.auth)
    return Status(201, connections.save(new, request.auth, **dict(body)))


@router.post("/projects/{project_id}/connections/test", response=schemas.TrialOut)
def test_connection(request: UserRequest, project_id: str, body: schemas.TrialIn) -> dict[str, Any]:
    """Tries settings, saved or not. A server's refusal is an answer, not an error."""
    within = _CONNECTIONS.filter(project=access.find_project(request, project_id))
    stored = access.find(request, within, body.connection_id) if body.connection_id else None
    driver = driver_for(body.target, connections.secret_for(stored, body.target, body.secret), hosts.allowlist())
    try:
        return {"ok": True, "message": connections.ask(driver, driver.greet)}
    except Invalid as failure:
        return {"ok": False, "message": str(failure)}


@router.get("/connections/{connection_id}", response=schemas.ConnectionOut)
def get_connection(request: UserRequest, connection_id: str) -> Connection:
    return access.find(request, _CONNECTIONS, connection_id)


@router.put("/connections/{connection_id}", response=schemas.ConnectionOut)
def update_connection(request: UserRequest, connection_id: str, body: schemas.ConnectionIn) -> Connection:
    return connections.save(access.find(request, _CONNECTIONS, connection_id), request.auth, **dict(body))


@router.delete("/connections/{connection_id}", response={204: None})
def delete_connection(request: UserRequest, connection_id: str) -> Status[None]:
    """Datasets that were read through it stay."""
    connections.delete(access.find(request, _CONNECTIONS, connection_id), request.auth)
    return Status(204, None)


@router.get("/connections/{connection_id}/entries", response=schemas.EntriesOut)
def browse_connection(request: UserRequest, connection_id: str, query: Query[schemas.BrowseQuery]) -> base.Listing:
    """A database's tables, or one folder of a bucket. It uses the credentials, so it needs a member."""
    driver = connections.driver_of(access.find(request, _CONNECTIONS, connection_id, role=Role.MEMBER))
    return connections.ask(driver, lambda: driver.browse(query.path, query.search, query.after, query.limit))


@router.post("/connections/{connection_id}/preview", response=schemas.FirstRowsOut)
def preview_query(request: UserRequest, connection_id: str, body: schemas.SelectionIn) -> dict[str, Any]:
    """The first rows of a table or a query, as text."""
    return reads.preview(access.find(request, _CONNECTIONS, connection_id), body.path, body.query)


@router.post("/connections/{connection_id}/imports", response={201: ImportOut})
def import_from_connection(
    request: UserRequest, connection_id: str, body: schemas.ConnectionImportIn
) -> Status[Import]:
    return Status(201, reads.start(access.find(request, _CONNECTIONS, connection_id), request.auth, **dict(body)))


@router.post("/connections/{connection_id}/writes", response={201: schemas.WriteOut})
def write_dataset(request: UserRequest, connection_id: str, body: schemas.WriteIn) -> Status[WriteBack]:
    """Queues a write, which changes the destination in one transaction or not at all."""
    connection = access.find(request, _CONNECTIONS, connection_id)
    version = find_version(request, body.dataset_id, body.version)
    if version.dataset.project_id != connection.project_id:
        raise Invalid("The dataset and the connection are in different projects.")
    how = body.model_dump(exclude={"dataset_id", "version"})
    return Status(201, writes.start(connection, version, request.auth, **how))


@router.get("/connections/{connection_id}/writes", response=Page[schemas.WriteOut])
def list_writes(request: UserRequest, connection_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_WRITES.filter(connection=access.find(request, _CONNECTIONS, connection_id)), "destination")


@router.get("/writes/{write_id}", response=schemas.WriteOut)
def get_write(request: UserRequest, write_id: str) -> WriteBack:
    return access.find(request, _WRITES, write_id)
