from typing import Any

from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Listing, Page
from modelyard.environments import overview, schemas, services
from modelyard.environments.models import Build, Environment
from modelyard.projects import access

router = Router(tags=["environments"])

_ALL = "/projects/{project_id}/environments"
_ONE = _ALL + "/{environment_id}"


@router.get(_ALL, response=Page[schemas.EnvironmentOut])
def list_environments(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """The project's own, by name, and after them the presets."""
    project = access.find_project(request, project_id)
    own = listing.page(Environment.objects.filter(project=project).select_related("created_by"))
    presets = [
        each
        for each in services.presets(project)
        if listing.search.lower() in each.name and {listing.name, listing.id} <= {None, each.name}
    ]
    items = [*own["items"], *presets[max(listing.offset - own["count"], 0) :]][: listing.limit]
    return {"items": overview.of(project, items), "count": own["count"] + len(presets)}


@router.post(_ALL, response={201: schemas.EnvironmentOut})
def create_environment(request: UserRequest, project_id: str, body: schemas.EnvironmentIn) -> Status[dict[str, Any]]:
    new = Environment(project=access.find_project(request, project_id), created_by=request.auth)
    return Status(201, _shown(services.save(new, request.auth, **dict(body))))


@router.get(_ONE, response=schemas.EnvironmentOut)
def get_environment(request: UserRequest, project_id: str, environment_id: str) -> dict[str, Any]:
    """A preset's id is its name. Its lock, like any other, is this project's alone."""
    return _shown(_find(request, project_id, environment_id))


@router.put(_ONE, response=schemas.EnvironmentOut)
def update_environment(
    request: UserRequest, project_id: str, environment_id: str, body: schemas.EnvironmentIn
) -> dict[str, Any]:
    """Earlier work keeps its lock. The next build keeps each version that still fits."""
    return _shown(services.save(_find(request, project_id, environment_id), request.auth, **dict(body)))


@router.delete(_ONE, response={204: None})
def delete_environment(request: UserRequest, project_id: str, environment_id: str) -> Status[None]:
    """Jobs and models that were made with it keep their locks, and still run."""
    services.delete(_find(request, project_id, environment_id), request.auth)
    return Status(204, None)


@router.post(_ONE + "/builds", response={201: schemas.EnvironmentBuildOut})
def build_environment(
    request: UserRequest, project_id: str, environment_id: str, body: schemas.EnvironmentBuildIn
) -> Status[Build]:
    """Queues a build, or gives the one that is under way. Work builds what it needs without this."""
    return Status(201, services.build(_find(request, project_id, environment_id), request.auth, upgrade=body.upgrade))


def _find(request: UserRequest, project_id: str, environment_id: str) -> Environment:
    return services.find(access.find_project(request, project_id), environment_id)


def _shown(environment: Environment) -> dict[str, Any]:
    return overview.of(environment.project, [environment])[0]
