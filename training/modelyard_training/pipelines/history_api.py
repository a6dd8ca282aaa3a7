from typing import Any

from ninja import Query, Router

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard_training.pipelines import history, schemas, services
from modelyard_training.pipelines.models import Pipeline, Revision

router = Router(tags=["pipelines"])


@router.get("/pipelines/{pipeline_id}/revisions", response=Page[schemas.RevisionOut])
def list_revisions(request: UserRequest, pipeline_id: str, listing: Query[schemas.RevisionListing]) -> dict[str, Any]:
    """The pipeline's history, newest first. The first is the pipeline as it is."""
    pipeline = access.find(request, Pipeline.objects.defer("graph"), pipeline_id)
    return Listing(**listing.model_dump()).page(pipeline.revisions.select_related("author").defer("graph"))


@router.get("/pipelines/{pipeline_id}/revisions/{number}", response=schemas.RevisionDetail)
def get_revision(request: UserRequest, pipeline_id: str, number: int) -> Revision:
    return _find(access.find(request, Pipeline.objects.defer("graph"), pipeline_id), number)


@router.post("/pipelines/{pipeline_id}/revisions/{number}/restore", response=schemas.PipelineDetail)
def restore_pipeline(request: UserRequest, pipeline_id: str, number: int, body: schemas.RestoreIn) -> Pipeline:
    """Saves an earlier graph as a new revision. The pipeline keeps its name, and the history what came between."""
    pipeline = access.find(request, Pipeline.objects.all(), pipeline_id)
    return services.restore(pipeline, _find(pipeline, number), request.auth, revision=body.revision)


def _find(pipeline: Pipeline, number: int) -> Revision:
    if found := pipeline.revisions.filter(number=number).first():
        return found
    raise NotFound(
        f"This pipeline's history has no revision {number}. It keeps the last {history.KEPT}, "
        "and saves that follow each other closely share one."
    )
