"""What the routes of any lasting folder answer, once the caller has been found to be allowed."""

import contextlib
from pathlib import PurePosixPath
from typing import Any

from django.http import HttpRequest, StreamingHttpResponse

from modelyard.core import database_slots
from modelyard.core.errors import NotFound
from modelyard.storage import responses
from modelyard.viewing import files
from modelyard.viewing.schemas import FileView
from modelyard.volumes import asking
from modelyard.volumes.models import Volume
from modelyard.volumes.schemas import FileListing

_TOP = {"path": "", "name": "", "type": "folder", "size": None, "modified_at": None, "target": None}


def listing(volume: Volume, query: FileListing) -> dict[str, Any]:
    if not volume.placed and not query.path.strip("/."):
        return {"folder": volume, "entry": _TOP, "items": [], "count": 0, "partial": False}
    answer, rest = _ask(volume, action="list", **query.model_dump())
    rest.close()
    return answer | {"folder": volume}


def download(request: HttpRequest, volume: Volume, path: str) -> StreamingHttpResponse:
    answer, blocks = _ask(volume, action="read", path=path)
    return responses.download(request, blocks, PurePosixPath(path).name, size=answer["size"])


def zipped(
    request: HttpRequest, volume: Volume, path: str, *, title: str, left_out: tuple[str, ...] = ()
) -> StreamingHttpResponse:
    """`title` names the zip of the whole folder, which does without the names in `left_out`."""
    name = PurePosixPath(path).name
    _, blocks = _ask(volume, action="zip", path=path, left_out=() if name else left_out)
    return responses.download(request, blocks, f"{name or title}.zip", "application/zip")


def view(volume: Volume, path: str) -> FileView:
    answer, blocks = _ask(volume, action="read", path=path)
    return view_of(path, blocks, answer["size"])


def view_of(path: str, blocks: responses.Blocks, size: int) -> FileView:
    """For any route that shows a file. `blocks` must make no query."""
    with contextlib.closing(blocks), database_slots.given_up():
        return files.view(PurePosixPath(path).name, blocks, size)


def _ask(volume: Volume, **asked: Any) -> tuple[dict[str, Any], responses.Blocks]:
    if not volume.placed:
        raise NotFound(f"{volume.title} has no files yet.")
    return asking.ask(volume, **asked)
