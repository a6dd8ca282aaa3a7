"""A run's artifacts and images."""

from pathlib import PurePosixPath
from typing import Any

from django.http import StreamingHttpResponse
from ninja import Query

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.storage import responses
from modelyard_training.tracking.api.routing import router
from modelyard_training.tracking.models import Artifact, Image, TrackedRun
from modelyard_training.tracking.schemas import series as schemas
from modelyard_training.tracking.services import checks
from modelyard_training.tracking.showing import previews
from modelyard_training.tracking.showing.runs import names_in

_RUN = "/tracked-runs/{tracked_run_id}"


@router.get(f"{_RUN}/artifacts", response=Page[schemas.ArtifactRow])
def list_artifacts(request: UserRequest, tracked_run_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(access.find(request, TrackedRun.objects.all(), tracked_run_id).artifacts.all(), "path")


@router.get(f"{_RUN}/artifact")
def download_artifact(request: UserRequest, tracked_run_id: str, path: str) -> StreamingHttpResponse:
    """Opened by itself, it is saved and not shown, whatever it holds."""
    artifact = _artifact(request, tracked_run_id, path)
    blocks = responses.stored_blocks([artifact.key])
    return responses.download(request, blocks, PurePosixPath(artifact.path).name, size=artifact.size)


@router.get(f"{_RUN}/artifact/preview", response=schemas.ArtifactPreview)
def preview_artifact(request: UserRequest, tracked_run_id: str, path: str) -> schemas.ArtifactPreview:
    return previews.preview(_artifact(request, tracked_run_id, path))


@router.get("/projects/{project_id}/tracked-runs/images", response=Page[schemas.ImageSeries])
def list_tracked_images(request: UserRequest, project_id: str, listing: Query[schemas.ImageListing]) -> dict[str, Any]:
    """The names under which these runs have logged images."""
    images = Image.objects.filter(run__project=access.find_project(request, project_id), run__in=listing.runs)
    page = listing.page(names_in(images))
    steps: dict[str, dict[str, list[int]]] = {name: {} for name in page["items"]}
    for name, run_id, step in images.filter(name__in=steps).order_by("step").values_list("name", "run", "step"):
        steps[name].setdefault(run_id, []).append(step)
    return page | {"items": [{"name": name, "steps": by_run} for name, by_run in steps.items()]}


@router.get(f"{_RUN}/image")
def get_tracked_image(
    request: UserRequest, tracked_run_id: str, query: Query[schemas.TrackedImageQuery]
) -> StreamingHttpResponse:
    run = access.find(request, TrackedRun.objects.all(), tracked_run_id)
    image = run.images.filter(name=query.name, step=query.step).order_by("created_at", "pk")[query.index :].first()
    if image is None:
        raise NotFound(f"This run has no such image {checks.quoted(query.name)} at step {query.step}.")
    filename = f"{image.name}-{image.step}.{image.content_type.removeprefix('image/')}"
    blocks = responses.stored_blocks([image.key])
    response = responses.download(request, blocks, filename, image.content_type, image.size)
    response["Cache-Control"] = "private, max-age=600"
    return response


def _artifact(request: UserRequest, run_id: str, path: str) -> Artifact:
    artifact = access.find(request, TrackedRun.objects.all(), run_id).artifacts.filter(path=path).first()
    if artifact is None:
        raise NotFound(f"This run has no artifact {checks.quoted(path)}.")
    return artifact
