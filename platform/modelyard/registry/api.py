from typing import Any

from ninja import Query, Router

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.registry import schemas
from modelyard.registry.models import Model

router = Router(tags=["registry"])

_MODELS = Model.objects.select_related("latest")


@router.get("/projects/{project_id}/models", response=Page[schemas.ModelOut])
def list_models(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_MODELS.filter(project=access.find_project(request, project_id)))


@router.get("/models/{model_id}", response=schemas.ModelDetail)
def get_model(request: UserRequest, model_id: str) -> Model:
    return access.find(request, _MODELS.prefetch_related("versions__datasets__dataset"), model_id)
