from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.auth import AttemptAuth, AttemptRequest
from modelyard.cluster.models import ACTIVE, State
from modelyard.core.errors import Forbidden
from modelyard.core.schemas import Page
from modelyard.datasets import schemas
from modelyard.datasets.access import find_upload, find_version
from modelyard.datasets.models import Import
from modelyard.datasets.reading.contract import ImportProgress
from modelyard.datasets.services import imports
from modelyard.projects import access

router = Router(tags=["datasets"])

_IMPORTS = Import.objects.select_related("workload", "version", "created_by").defer("parts", "version__columns")


@router.post("/uploads/{upload_id}/import", response={201: schemas.ImportOut})
def import_upload(request: UserRequest, upload_id: str, body: schemas.ImportIn) -> Status[Import]:
    """A small text file is read at once; anything else is queued. After a failure, the upload can be imported again."""
    # A client that never saw the answer asks again, and by then the upload is gone.
    if _IMPORTS.filter(pk=upload_id, created_by=request.auth).exists():
        return Status(201, access.find(request, _IMPORTS, upload_id))
    upload = find_upload(request, upload_id)
    return Status(201, imports.from_upload(upload, body.name, body.kind, body.options, body.if_changed))


@router.post("/datasets/{dataset_id}/versions/{number}/reread", response={201: schemas.ImportOut})
def reread_original(request: UserRequest, dataset_id: str, number: int, body: schemas.RereadIn) -> Status[Import]:
    """Reads the version's original with other options, into a new version."""
    return Status(201, imports.reread(find_version(request, dataset_id, number), request.auth, body.options))


@router.get("/projects/{project_id}/imports", response=Page[schemas.ImportOut])
def list_imports(request: UserRequest, project_id: str, listing: Query[schemas.ImportListing]) -> dict[str, Any]:
    tasks = _IMPORTS.filter(project=access.find_project(request, project_id))
    if listing.unfinished:
        later = Import.objects.filter(project=project_id, name=OuterRef("name"), created_at__gt=OuterRef("created_at"))
        failed = Q(workload__state=State.FAILED, created_at__gt=timezone.now() - timedelta(days=1)) & ~Exists(later)
        tasks = tasks.filter(Q(workload__state__in=ACTIVE) | failed)
    return listing.page(tasks)


@router.get("/imports/{import_id}", response=schemas.ImportOut)
def get_import(request: UserRequest, import_id: str) -> Import:
    return access.find(request, _IMPORTS, import_id)


@router.post("/imports/{import_id}/cancel", response=schemas.ImportOut)
def cancel_import(request: UserRequest, import_id: str) -> Import:
    imports.cancel(access.find(request, _IMPORTS, import_id), request.auth)
    return _IMPORTS.get(pk=import_id)


@router.post("/attempt/import-progress", auth=AttemptAuth(), response={204: None}, tags=["internal"])
def report_import_progress(request: AttemptRequest, body: ImportProgress) -> Status[None]:
    """For an import's own process."""
    if request.auth.workload.kind != imports.KIND:
        raise Forbidden("Only an import reports here.")
    imports.note_progress(request.auth.pk, body)
    return Status(204, None)
