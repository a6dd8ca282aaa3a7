"""The files of a project's shared folder, or of a notebook's home."""

import builtins
import os
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Literal

from modelyard.client.api import Api
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Result


class Entry(Result):
    path: str
    name: str
    type: Literal["folder", "file", "link", "other"]
    size: int | None
    modified_at: datetime | None
    target: str | None


class Place(Result):
    node: str | None
    """The one node on which the folder can be used, if there is one."""
    on_site_volume: bool
    size: int | None
    measured_at: datetime | None


class Folder:
    """Paths start at its top, and have / between their parts. No link is followed."""

    def __init__(self, api: Api, base: str, name: str) -> None:
        self._api, self._base, self._name = api, base, name

    def place(self) -> Place:
        return Place.model_validate(self._api.get(f"{self._base}/files", limit=1)["folder"])

    def get(self, path: str) -> Entry:
        return Entry.model_validate(self._api.get(f"{self._base}/files", path=path, limit=1)["entry"])

    def list(self, path: str = "", *, search: str = "", hidden: bool = False) -> builtins.list[Entry]:
        """What a folder holds, or the file itself. `search` finds part of a name, in the folders below too."""
        if (entry := self.get(path)).type != "folder":
            return [entry]
        items = self._api.items(f"{self._base}/files", path=path, search=search, hidden=hidden)
        return [Entry.model_validate(item) for item in items]

    def read(self, path: str) -> bytes:
        with self._api.stream(f"{self._base}/file", path=path) as response:
            return response.read()

    def download(self, path: str = "", to: str | os.PathLike[str] | None = None) -> Path:
        """Copies a file, or a folder with all that is in it, by default to its own name.

        A file goes into `to` if that is a folder. A folder is saved as a zip if `to` ends in .zip.
        """
        entry = self.get(path)
        # The name comes from whoever wrote the file, and may mean more on this system than on theirs.
        name = Path(entry.name.replace("\\", "_")).name or self._name
        destination = Path(name if to is None else to)
        if entry.type != "folder":
            file = destination / name if destination.is_dir() else destination
            return self._api.download(f"{self._base}/file", file, path=path)
        if destination.suffix.lower() == ".zip" and to is not None:
            return self._api.download(f"{self._base}/files/download", destination, path=path)
        if to is None and destination.exists():
            raise ModelyardError(f"{destination} exists already. Name where to put the files.")
        try:
            destination.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=destination) as scratch:
                _unpack(
                    self._api.download(f"{self._base}/files/download", Path(scratch, "zip"), path=path), destination
                )
        except OSError as error:
            raise ModelyardError(f"{error.filename or destination} cannot be written: {error.strerror}.") from error
        return destination

    def __repr__(self) -> str:
        return f"Folder({self._name!r})"


class SharedFolder(Folder):
    def clear(self) -> None:
        """Deletes all that is in it. For the project's admins, while no notebook or job has it."""
        self._api.delete(self._base)


def _unpack(packed: Path, folder: Path) -> None:
    with zipfile.ZipFile(packed) as archive:
        for member in archive.infolist():
            # `extract` keeps every name inside the folder.
            saved = Path(archive.extract(member, folder))
            if not member.is_dir() and member.external_attr >> 16 & 0o100:
                saved.chmod(saved.stat().st_mode | 0o100)
