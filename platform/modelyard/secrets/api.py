from typing import Any

from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.secrets import schemas, services
from modelyard.secrets.models import Secret

router = Router(tags=["secrets"])

_SECRETS = Secret.objects.select_related("updated_by").defer("sealed")


@router.get("/projects/{project_id}/secrets", response=Page[schemas.StoredSecretOut])
def list_secrets(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """Their names. No route gives a value back."""
    return listing.page(_SECRETS.filter(project=access.find_project(request, project_id)))


@router.post("/projects/{project_id}/secrets", response=schemas.StoredSecretOut)
def set_secret(request: UserRequest, project_id: str, body: schemas.SecretIn) -> Secret:
    """Adds it, or replaces its value. Attempts that start from now on get the new one."""
    return services.put(access.find_project(request, project_id), request.auth, **dict(body))


@router.delete("/secrets/{secret_id}", response={204: None})
def delete_secret(request: UserRequest, secret_id: str) -> Status[None]:
    """A waiting job that needs it fails when it starts."""
    services.delete(access.find(request, _SECRETS, secret_id), request.auth)
    return Status(204, None)
