from typing import Annotated, Any

from django.conf import settings
from ninja import Query, Router, Status
from pydantic import Field

from modelyard.accounts.auth import UserRequest
from modelyard.core import database_slots
from modelyard.core.schemas import Listing, Page
from modelyard.datasets import grid, schemas
from modelyard.datasets.access import find_upload, find_version
from modelyard.datasets.models import Upload
from modelyard.datasets.reading.readers import TABLE
from modelyard.datasets.services import imports, uploads
from modelyard.projects import access
from modelyard.teams.models import Role

router = Router(tags=["datasets"])

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.post("/projects/{project_id}/uploads", response={201: schemas.UploadOut})
def begin_upload(request: UserRequest, project_id: str, body: schemas.UploadIn) -> Status[Upload]:
    """Then send each chunk that it lacks, and import it. A folder is sent as a tar file."""
    project = access.find_project(request, project_id)
    return Status(201, uploads.begin(project, request.auth, body.filename, body.size, body.fingerprint))


@router.get("/projects/{project_id}/uploads", response=Page[schemas.UploadSummary])
def list_uploads(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """Your own that have not become a version."""
    mine = Upload.objects.filter(project=access.find_project(request, project_id), owner=request.auth)
    return listing.page(mine.prefetch_related("chunks"), "filename")


@router.get("/uploads/{upload_id}", response=schemas.UploadOut)
def get_upload(request: UserRequest, upload_id: str) -> Upload:
    return find_upload(request, upload_id)


@router.put(
    "/uploads/{upload_id}/chunks/{index}",
    response={204: None},
    openapi_extra={"requestBody": {"content": _BYTES, "required": True}},
)
def put_chunk(
    request: UserRequest, upload_id: str, index: int, crc32: Query[Annotated[int, Field(ge=0, lt=2**32)]]
) -> Status[None]:
    """The file's bytes from `index * chunk_size`, with their CRC-32 as zlib computes it. Repeating one is harmless."""
    upload = find_upload(request, upload_id)
    uploads.put_chunk(upload, index, request.read(upload.chunk_size + 1), crc32)
    return Status(204, None)


@router.delete("/uploads/{upload_id}", response={204: None})
def discard_upload(request: UserRequest, upload_id: str) -> Status[None]:
    uploads.discard(find_upload(request, upload_id))
    return Status(204, None)


@router.post("/uploads/{upload_id}/preview", response=schemas.PreviewOut)
def preview_upload(request: UserRequest, upload_id: str, body: schemas.PreviewIn) -> dict[str, Any]:
    """How it would be read. Text can be previewed once its first chunk has arrived, and anything else once all have."""
    upload = find_upload(request, upload_id, Role.VIEWER)
    parts = uploads.parts_to_preview(upload)
    return _preview(parts, upload.filename, upload.size, body.kind, body.options) if parts else {"kind": None}


@router.post("/datasets/{dataset_id}/versions/{number}/preview", response=schemas.PreviewOut)
def preview_original(request: UserRequest, dataset_id: str, number: int, body: schemas.RereadIn) -> dict[str, Any]:
    """How the version's original would be read with these options."""
    version = find_version(request, dataset_id, number)
    return _preview(imports.original_of(version), version.filename, version.size, version.dataset.kind, body.options)


def _preview(parts: list[str], filename: str, size: int, kind: str, options: dict[str, Any]) -> dict[str, Any]:
    if size > settings.MAX_PREVIEW_BYTES and not uploads.starts_as_text(parts[0]):
        return {"kind": None, "too_large": True}
    with database_slots.given_up():
        glance = uploads.preview(parts, filename, size, kind, options)
    if glance.kind != TABLE:
        return {"kind": glance.kind, "other": glance.preview}
    return {"kind": TABLE, "table": glance.preview | {"rows": grid.exactly(glance.preview["rows"])}}
