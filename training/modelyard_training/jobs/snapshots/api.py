from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.http import StreamingHttpResponse
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import Invalid, NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.datasets.access import find_upload
from modelyard.projects import access
from modelyard.storage import files, responses, zips
from modelyard.viewing.schemas import FileView
from modelyard.volumes.browsing import view_of
from modelyard_training.jobs.models import Snapshot, SnapshotFile
from modelyard_training.jobs.services import delegation
from modelyard_training.jobs.snapshots import contents, schemas, services

router = Router(tags=["jobs"])

_SNAPSHOTS = Snapshot.objects.select_related("checkout")
_MOST_ENTRIES = 200


@router.post("/projects/{project_id}/snapshots/preview", response=schemas.SnapshotPlanOut)
def preview_snapshot(request: UserRequest, project_id: str, body: schemas.SnapshotPlanIn) -> dict[str, Any]:
    """The limits, and which of these files the project stores already."""
    stored = files.find(access.find_project(request, project_id).pk, body.digests)
    return {"stored": sorted(stored), "most_files": schemas.MOST_FILES, "most_bytes": settings.SNAPSHOT_BYTES}


@router.post("/projects/{project_id}/snapshots", response={201: schemas.SnapshotOut})
def create_snapshot(request: UserRequest, project_id: str, body: schemas.SnapshotIn) -> Status[Snapshot]:
    """Makes code for jobs out of an upload. Unless a job uses it, it lapses after a day."""
    project = access.find_project(request, project_id)
    upload = find_upload(request, body.upload_id) if body.upload_id else None
    if upload and upload.project_id != project.pk:
        raise Invalid("The upload belongs to another project.")
    return Status(201, services.from_upload(project, request.auth, body, upload))


@router.post("/projects/{project_id}/snapshots/checkout", response={201: schemas.SnapshotOut})
def fetch_snapshot(request: UserRequest, project_id: str, body: schemas.CheckoutIn) -> Status[Snapshot]:
    """Queues the fetching of one commit of a git repository. Wait until the snapshot is `ready`."""
    project = access.find_project(request, project_id)
    delegation.check_may_use(request.auth, [body.secret] if body.secret else [])
    return Status(201, services.from_repository(project, request.auth, body))


@router.get("/snapshots/{snapshot_id}", response=schemas.SnapshotOut)
def get_snapshot(request: UserRequest, snapshot_id: str) -> Snapshot:
    return access.find(request, _SNAPSHOTS, snapshot_id)


@router.get("/snapshots/{snapshot_id}/entries", response=schemas.RunnableOut)
def list_snapshot_entries(request: UserRequest, snapshot_id: str) -> dict[str, Any]:
    snapshot = access.find(request, _SNAPSHOTS, snapshot_id)
    entries = contents.entries(snapshot)
    return {
        "entries": entries[:_MOST_ENTRIES],
        "default": contents.default_entry(snapshot, entries),
        "has_requirements": snapshot.files.filter(path=contents.REQUIREMENTS).exists(),
    }


@router.get("/snapshots/{snapshot_id}/files", response=Page[schemas.SnapshotFileOut])
def list_snapshot_files(request: UserRequest, snapshot_id: str, listing: Query[Listing]) -> dict[str, Any]:
    listing.id = None  # Files are known by their paths.
    return listing.page(access.find(request, _SNAPSHOTS, snapshot_id).files.all(), "path")


@router.get("/snapshots/{snapshot_id}/file")
def download_snapshot_file(request: UserRequest, snapshot_id: str, path: str) -> StreamingHttpResponse:
    file = _file(request, snapshot_id, path)
    return responses.download(request, responses.stored_blocks([file.key]), PurePosixPath(path).name, size=file.size)


@router.get("/snapshots/{snapshot_id}/file/view", response=FileView)
def view_snapshot_file(request: UserRequest, snapshot_id: str, path: str) -> FileView:
    file = _file(request, snapshot_id, path)
    return view_of(path, responses.stored_blocks([file.key]), file.size)


@router.get("/snapshots/{snapshot_id}/download")
def download_snapshot(request: UserRequest, snapshot_id: str) -> StreamingHttpResponse:
    """All of its files, as a zip."""
    snapshot = _ready(request, snapshot_id)
    members = [zips.Member(*row) for row in snapshot.files.values_list("path", "key", "executable")]
    filename = f"{snapshot.name}-{snapshot.pk if snapshot.dirty is not False else snapshot.commit[:7]}.zip"
    return responses.download(request, zips.blocks(members), filename, "application/zip")


@router.delete("/snapshots/{snapshot_id}", response={204: None})
def delete_snapshot(request: UserRequest, snapshot_id: str) -> Status[None]:
    """Deletes its files, after which its jobs cannot be run again."""
    services.delete_files(access.find(request, _SNAPSHOTS, snapshot_id), request.auth)
    return Status(204, None)


def _ready(request: UserRequest, snapshot_id: str) -> Snapshot:
    return services.ready(access.find(request, _SNAPSHOTS, snapshot_id).project_id, snapshot_id)


def _file(request: UserRequest, snapshot_id: str, path: str) -> SnapshotFile:
    if (file := _ready(request, snapshot_id).files.filter(path=path).first()) is None:
        raise NotFound(f'This snapshot has no file "{path}".')
    return file
