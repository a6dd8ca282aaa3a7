from typing import Any

from django.http import StreamingHttpResponse
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.cluster.models import Node
from modelyard.core.errors import NotFound
from modelyard.projects import access
from modelyard.viewing.schemas import FileView
from modelyard.volumes import browsing, schemas, services
from modelyard.volumes.models import Volume, VolumeKind

router = Router(tags=["volumes"])


@router.get("/projects/{project_id}/shared/files", response=schemas.FolderListingOut)
def list_shared_files(request: UserRequest, project_id: str, query: Query[schemas.FileListing]) -> dict[str, Any]:
    """The folder that the project's notebooks share, and that its jobs can mount."""
    return browsing.listing(_shared(request, project_id), query)


@router.get("/projects/{project_id}/shared/files/download")
def download_shared_folder(request: UserRequest, project_id: str, at: Query[schemas.AtPath]) -> StreamingHttpResponse:
    """All of it, or the folder at `path`, as a zip."""
    return browsing.zipped(request, _shared(request, project_id), at.path, title="shared")


@router.get("/projects/{project_id}/shared/file")
def download_shared_file(request: UserRequest, project_id: str, at: Query[schemas.AtPath]) -> StreamingHttpResponse:
    return browsing.download(request, _shared(request, project_id), at.path)


@router.get("/projects/{project_id}/shared/file/view", response=FileView)
def view_shared_file(request: UserRequest, project_id: str, at: Query[schemas.AtPath]) -> FileView:
    return browsing.view(_shared(request, project_id), at.path)


@router.delete("/projects/{project_id}/shared", response={204: None})
def clear_shared_folder(request: UserRequest, project_id: str) -> Status[None]:
    """Deletes all that is in it, even if its node is gone for good. The next workload gets an empty one."""
    services.clear_shared(access.find_owned_project(request, project_id), by=request.auth)
    return Status(204, None)


@router.get("/nodes/{node_id}/folders", response=schemas.NodeFoldersOut)
def count_node_folders(request: UserRequest, node_id: str) -> dict[str, int]:
    require_admin(request.auth)
    if (node := Node.objects.filter(pk=node_id).first()) is None:
        raise NotFound(f'There is no node "{node_id}".')
    return services.held_by(node)


def _shared(request: UserRequest, project_id: str) -> Volume:
    """Reading makes no row."""
    named = {"project": access.find_project(request, project_id), "kind": VolumeKind.SHARED}
    return services.kept().filter(**named).first() or Volume(**named)
