from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from ninja import Body, Query, Router, Status

from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.cluster.models import ACTIVE
from modelyard.core.schemas import Page
from modelyard.projects.access import find_project
from modelyard_notebooks.notebooks import access, origins, showing
from modelyard_notebooks.notebooks.models import Notebook
from modelyard_notebooks.notebooks.schemas import notebooks as schemas
from modelyard_notebooks.notebooks.schemas.notebooks import NotebookOut
from modelyard_notebooks.notebooks.services import keeping, lifecycle

router = Router()


@router.get("/notebooks", response=Page[NotebookOut])
def list_all_notebooks(request: UserRequest, listing: Query[schemas.NotebookListing]) -> dict[str, Any]:
    """For site admins: everyone's, in every project."""
    require_admin(request.auth)
    return _page(request, showing.rows(), listing)


@router.get("/projects/{project_id}/notebooks", response=Page[NotebookOut])
def list_notebooks(request: UserRequest, project_id: str, listing: Query[schemas.NotebookListing]) -> dict[str, Any]:
    """The most recently started or stopped come first. A search also looks at their owners' names."""
    return _page(request, showing.rows().filter(project=find_project(request, project_id)), listing)


@router.post("/projects/{project_id}/notebooks", response={201: NotebookOut})
def create_notebook(request: UserRequest, project_id: str, body: schemas.NotebookIn) -> Status[dict[str, Any]]:
    """Makes a notebook with a new home. If it cannot be started, none is made."""
    project = find_project(request, project_id)
    with transaction.atomic():
        notebook = keeping.create(project, request.auth, body)
        if body.start:
            lifecycle.start(notebook, site_url=origins.site_url(request))
    return Status(201, showing.one(request, notebook))


@router.get("/notebooks/{notebook_id}", response=NotebookOut)
def get_notebook(request: UserRequest, notebook_id: str) -> dict[str, Any]:
    """The id of any of its workloads leads here too."""
    return showing.one(request, access.find_seen(request, notebook_id))


@router.patch("/notebooks/{notebook_id}", response=NotebookOut)
def change_notebook(request: UserRequest, notebook_id: str, body: schemas.NotebookChangeIn) -> dict[str, Any]:
    keeping.change(notebook := access.find_own(request, notebook_id), body)
    return showing.one(request, notebook)


@router.delete("/notebooks/{notebook_id}", response={204: None})
def delete_notebook(request: UserRequest, notebook_id: str) -> Status[None]:
    """Deletes a stopped notebook and its home, for good."""
    keeping.delete(access.find_managed(request, notebook_id), by=request.auth)
    return Status(204, None)


@router.post("/notebooks/{notebook_id}/start", response=NotebookOut)
def start_notebook(request: UserRequest, notebook_id: str) -> dict[str, Any]:
    """Queues it. Does nothing to one that has been started already."""
    lifecycle.start(notebook := access.find_own(request, notebook_id), site_url=origins.site_url(request))
    return showing.one(request, notebook)


@router.post("/notebooks/{notebook_id}/stop", response=NotebookOut)
def stop_notebook(request: UserRequest, notebook_id: str) -> dict[str, Any]:
    """Ends its kernels and frees its hardware. Its home stays. Does nothing to one that has stopped."""
    lifecycle.stop(notebook := access.find_managed(request, notebook_id), by=request.auth)
    return showing.one(request, notebook)


@router.post("/notebooks/{notebook_id}/extend", response=NotebookOut)
def extend_notebook(
    request: UserRequest,
    notebook_id: str,
    body: schemas.NotebookExtensionIn | None = Body(None),  # type: ignore[type-arg]  # noqa: B008
) -> dict[str, Any]:
    """Keeps it from being stopped as idle for a time. It is still stopped at the end of the site's lifetime."""
    notebook = access.find_own(request, notebook_id)
    lifecycle.extend(notebook, timedelta(seconds=body.seconds) if body and body.seconds else None)
    return showing.one(request, notebook)


@router.get("/notebooks/{notebook_id}/use", response=schemas.NotebookUseOut)
def get_notebook_use(request: UserRequest, notebook_id: str) -> dict[str, Any]:
    """Its use of CPUs, memory and GPUs, about every 6 seconds."""
    return {"readings": access.find_seen(request, notebook_id).readings.all()}


def _page(request: UserRequest, rows: QuerySet[Notebook], listing: schemas.NotebookListing) -> dict[str, Any]:
    if listing.mine:
        rows = rows.filter(owner=request.auth)
    if listing.active is not None:
        active = Q(workload__state__in=ACTIVE)
        rows = rows.filter(active) if listing.active else rows.exclude(active)
    if listing.search:
        rows = rows.filter(Q(name__icontains=listing.search) | Q(owner__username__icontains=listing.search))
    page = listing.model_copy(update={"search": ""}).page(rows)
    return page | {"items": showing.several(request, page["items"])}
