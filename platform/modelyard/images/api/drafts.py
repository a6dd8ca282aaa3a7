"""Labelling."""

from typing import Any

from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.datasets.access import find_dataset
from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.schemas import DatasetVersionOut
from modelyard.images import gallery, schemas, vectors
from modelyard.images.models import Draft
from modelyard.images.services import drafts, publishing
from modelyard.images.stored import StoredImages
from modelyard.projects import access

router = Router(tags=["images"])

_DRAFTS = Draft.objects.select_related("dataset__project", "dataset__latest", "base__dataset")


@router.get("/datasets/{dataset_id}/draft", response=schemas.CurrentDraft)
def get_draft(request: UserRequest, dataset_id: str) -> dict[str, Any]:
    draft = _DRAFTS.filter(dataset=find_dataset(request, dataset_id)).first()
    return {"draft": draft and _described(request, draft)}


@router.post("/datasets/{dataset_id}/draft", response=schemas.DraftOut)
def start_draft(request: UserRequest, dataset_id: str) -> dict[str, Any]:
    """A dataset has one draft, which its members share. If it exists, this gives it."""
    return _described(request, drafts.start(find_dataset(request, dataset_id), request.auth))


@router.get("/drafts/{draft_id}/images", response=schemas.DraftGalleryOut)
def list_draft_images(request: UserRequest, draft_id: str, query: Query[schemas.GalleryQuery]) -> dict[str, Any]:
    draft = _find(request, draft_id)
    page = gallery.page(StoredImages(draft.base), draft.classes, vectors.unpack(draft.labels), query)
    return page | {"revision": draft.revision}


@router.post("/drafts/{draft_id}/labels", response=schemas.EditOut)
def label_images(request: UserRequest, draft_id: str, body: schemas.LabelsIn) -> dict[str, Any]:
    """Images that someone else has labelled since revision `seen` are left alone, and counted."""
    draft = _find(request, draft_id)
    return vars(drafts.label(draft, request.auth, body)) | {"draft": _described(request, draft)}


@router.post("/drafts/{draft_id}/undo", response=schemas.EditOut)
def undo_labels(request: UserRequest, draft_id: str) -> dict[str, Any]:
    """Takes back your last labelling."""
    draft = _find(request, draft_id)
    return vars(drafts.undo(draft, request.auth)) | {"draft": _described(request, draft)}


@router.post("/drafts/{draft_id}/classes", response={201: schemas.ClassOut})
def add_class(request: UserRequest, draft_id: str, body: schemas.ClassIn) -> Status[dict[str, Any]]:
    class_id = drafts.add_class(_find(request, draft_id), request.auth, body.name)
    return Status(201, {"id": class_id, "name": body.name, "count": 0})


@router.patch("/drafts/{draft_id}/classes/{class_id}", response={204: None})
def rename_class(request: UserRequest, draft_id: str, class_id: int, body: schemas.ClassIn) -> Status[None]:
    drafts.rename_class(_find(request, draft_id), request.auth, class_id, body.name)
    return Status(204, None)


@router.delete("/drafts/{draft_id}/classes/{class_id}", response={204: None})
def remove_class(request: UserRequest, draft_id: str, class_id: int) -> Status[None]:
    """It must be empty."""
    drafts.remove_class(_find(request, draft_id), request.auth, class_id)
    return Status(204, None)


@router.post("/drafts/{draft_id}/publish", response={201: DatasetVersionOut})
def publish_draft(request: UserRequest, draft_id: str, body: schemas.SeenIn) -> Status[DatasetVersion]:
    """Refused if someone else has changed the draft since revision `seen`."""
    return Status(201, publishing.publish(_find(request, draft_id), request.auth, body.seen))


@router.delete("/drafts/{draft_id}", response={204: None})
def discard_draft(request: UserRequest, draft_id: str, query: Query[schemas.SeenQuery]) -> Status[None]:
    """Refused if someone else has changed the draft since revision `seen`."""
    drafts.discard(_find(request, draft_id), request.auth, query.seen)
    return Status(204, None)


def _find(request: UserRequest, draft_id: str) -> Draft:
    return access.find(request, _DRAFTS, draft_id, project="dataset__project")


def _described(request: UserRequest, draft: Draft) -> dict[str, Any]:
    base, names = StoredImages(draft.base), list(draft.classes)
    while len(names) > len(base.manifest.classes) and names[-1] is None:
        names.pop()
    return {
        "id": draft.pk,
        "dataset_id": draft.dataset_id,
        "base": draft.base.number,
        "latest": draft.dataset.latest.number,
        "revision": draft.revision,
        "changed": int((vectors.unpack(draft.labels) != base.labels()).sum()),
        "classes_changed": names != base.manifest.classes,
        "editors": list(draft.edits.order_by("user__username").values_list("user__username", flat=True).distinct()),
        "can_undo": draft.edits.filter(user=request.auth, undoable=True, undone=False).exists(),
        "created_at": draft.created_at,
    }
