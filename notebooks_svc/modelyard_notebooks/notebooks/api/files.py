"""A notebook's home folder, which its node serves whether the notebook runs or not. Reading it is not activity."""

from typing import Any

from django.http import StreamingHttpResponse
from ninja import Query, Router

from modelyard.accounts.auth import UserRequest
from modelyard.viewing.schemas import FileView
from modelyard.volumes import browsing
from modelyard.volumes.schemas import AtPath, FileListing, FolderListingOut
from modelyard_notebooks.notebooks.access import find_own

router = Router()

_NOT_THE_USERS_WORK = (".modelyard", ".cache")


@router.get("/notebooks/{notebook_id}/files", response=FolderListingOut)
def list_notebook_files(request: UserRequest, notebook_id: str, query: Query[FileListing]) -> dict[str, Any]:
    return browsing.listing(find_own(request, notebook_id).home, query)


@router.get("/notebooks/{notebook_id}/files/download")
def download_notebook_folder(request: UserRequest, notebook_id: str, at: Query[AtPath]) -> StreamingHttpResponse:
    """The folder at `path` as a zip, or the whole home without its installed packages and its caches."""
    notebook = find_own(request, notebook_id)
    return browsing.zipped(request, notebook.home, at.path, title=notebook.name, left_out=_NOT_THE_USERS_WORK)


@router.get("/notebooks/{notebook_id}/file")
def download_notebook_file(request: UserRequest, notebook_id: str, at: Query[AtPath]) -> StreamingHttpResponse:
    return browsing.download(request, find_own(request, notebook_id).home, at.path)


@router.get("/notebooks/{notebook_id}/file/view", response=FileView)
def view_notebook_file(request: UserRequest, notebook_id: str, at: Query[AtPath]) -> FileView:
    return browsing.view(find_own(request, notebook_id).home, at.path)
