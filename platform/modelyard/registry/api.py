from typing import Annotated, Any

from django.http import StreamingHttpResponse
from ninja import Query, Router, Status
from pydantic import Field

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.registry import aliases, schemas
from modelyard.registry.models import Model
from modelyard.storage import responses

router = Router(tags=["registry"])

_MODELS = Model.objects.select_related("latest").prefetch_related("aliases__version")
_DETAILS = _MODELS.prefetch_related("versions__datasets__dataset", "versions__aliases")


@router.get("/projects/{project_id}/models", response=Page[schemas.ModelOut])
def list_models(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_MODELS.filter(project=access.find_project(request, project_id)))


@router.get("/models/{model_id}", response=schemas.ModelDetail)
def get_model(request: UserRequest, model_id: str) -> Model:
    return access.find(request, _DETAILS, model_id)


@router.get("/models/{model_id}/bundle")
def download_bundle(
    request: UserRequest, model_id: str, version: Annotated[int | None, Field(ge=1, lt=2**31)] = None
) -> StreamingHttpResponse:
    """A version as one file that predicts without the site. By default it is the latest."""
    model = access.find(request, Model.objects.all(), model_id)
    found = aliases.require_version(model, version)
    name = f"{model.name}-{found.number}.bundle.zip"
    return responses.download(request, responses.stored_blocks([found.bundle_key]), name, "application/zip")


@router.put("/models/{model_id}/aliases/{alias}", response=schemas.ModelDetail)
def set_alias(request: UserRequest, model_id: str, alias: str, body: schemas.AliasIn) -> Model:
    """Gives the alias to a version, taking it from any other. Runs that have started keep the version that they had."""
    model = access.find(request, Model.objects.all(), model_id)
    aliases.point(aliases.require_version(model, body.version), alias, request.auth)
    return _DETAILS.get(pk=model.pk)


@router.delete("/models/{model_id}/aliases/{alias}", response={204: None})
def remove_alias(request: UserRequest, model_id: str, alias: str) -> Status[None]:
    aliases.remove(access.find(request, Model.objects.all(), model_id), alias, request.auth)
    return Status(204, None)
