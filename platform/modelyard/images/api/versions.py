"""A version's gallery, profile and files."""

from typing import Any

from django.http import StreamingHttpResponse
from ninja import Query, Router

from modelyard import media
from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.datasets.access import DATASETS, find_version
from modelyard.datasets.models import DatasetVersion
from modelyard.images import downloads, gallery, schemas
from modelyard.images.stored import StoredImages
from modelyard.projects import access
from modelyard.storage import responses
from modelyard.teams.models import Role

router = Router(tags=["images"])

_VERSION = "/datasets/{dataset_id}/versions/{number}"


@router.get(f"{_VERSION}/images", response=schemas.GalleryOut)
def list_images(
    request: UserRequest, dataset_id: str, number: int, query: Query[schemas.GalleryQuery]
) -> dict[str, Any]:
    """A page of the gallery, with its thumbnails."""
    stored = StoredImages(find_version(request, dataset_id, number))
    return gallery.page(stored, [*stored.manifest.classes], stored.labels(), query)


@router.get(f"{_VERSION}/images/{{position}}")
def get_image(request: UserRequest, dataset_id: str, number: int, position: int) -> StreamingHttpResponse:
    """In a form that a browser can show. Opened by itself, it is saved and not shown."""
    blocks, media_type = gallery.large(StoredImages(find_version(request, dataset_id, number)), position)
    response = responses.download(request, blocks, f"{position}.{media_type.removeprefix('image/')}", media_type)
    response["Cache-Control"] = "private, max-age=600"
    return response


@router.get(f"{_VERSION}/image-profile", response=media.ImageProfile)
def get_image_profile(request: UserRequest, dataset_id: str, number: int) -> dict[str, Any]:
    return dict(StoredImages(find_version(request, dataset_id, number)).row.profile)


@router.get(f"{_VERSION}/manifest", response=schemas.ImageManifestOut)
def get_image_manifest(request: UserRequest, dataset_id: str, number: int) -> dict[str, Any]:
    """The classes and the arrays. The index is the version's table."""
    return StoredImages(find_version(request, dataset_id, number)).manifest.model_dump()


@router.get(f"{_VERSION}/zip")
def download_images(request: UserRequest, dataset_id: str, number: int) -> StreamingHttpResponse:
    """Every file as it was uploaded, and this version's labels in labels.csv."""
    version = find_version(request, dataset_id, number)
    blocks = downloads.as_zip(StoredImages(version))
    return responses.download(request, blocks, f"{version.dataset.name}-v{version.number}.zip", "application/zip")


@router.get(f"{_VERSION}/digests", response=schemas.DigestsOut)
def list_image_digests(request: UserRequest, dataset_id: str, number: int) -> dict[str, Any]:
    """The SHA-256 of each file that the next upload need not send."""
    stored = StoredImages(find_version(request, dataset_id, number))
    return {"digests": [*stored.previews["sha256"], *stored.contents.others["sha256"]]}


@router.post(f"{_VERSION}/files")
def fetch_image_files(
    request: UserRequest, dataset_id: str, number: int, body: schemas.DigestsIn
) -> StreamingHttpResponse:
    """The images or arrays with these digests, end to end. The index and the manifest give their sizes."""
    dataset = access.find(request, DATASETS, dataset_id, role=Role.VIEWER)
    version: DatasetVersion | None = dataset.versions.filter(number=number).first()
    if version is None:
        raise NotFound(f'"{dataset.name}" has no version {number}.')
    return responses.download(request, downloads.joined(StoredImages(version), body.digests), "files")
