"""The stored files of which an import makes a version: an upload's parts, or a choice among a job's outputs."""

import hashlib
import io
import tarfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from modelyard.registry.models import ModelImport
from modelyard.storage import files
from modelyard.storage.models import StoredFile


class Member(NamedTuple):
    """One of a model's files: stored under `key`, or else the `text` itself."""

    path: str
    size: int
    key: str = ""
    text: str = ""

    @classmethod
    def of_text(cls, path: str, text: str) -> "Member":
        return cls(path, len(text.encode()), text=text)

    def start(self, size: int) -> bytes:
        if not self.key:
            return self.text.encode()[:size]
        with files.reading(self.key) as content:
            return content.read(size)


def start_of(task: ModelImport) -> bytes:
    """Enough to tell an archive by."""
    return Member("", 0, task.parts[0]).start(512) if task.parts else b""


def digest_of_the_named(task: ModelImport) -> str | None:
    """Of the member that its `filename` names, which a user can check as they cannot the archive's."""
    members = {member.path: member for member in (Member(*each) for each in task.members)}
    if not (named := members.get(task.filename) or members.get(task.filename.rpartition("/")[2])):
        return None
    if not named.key:
        return hashlib.sha256(named.text.encode()).hexdigest()
    return StoredFile.objects.filter(key=named.key).values_list("sha256", flat=True).first()


def write(task: ModelImport, destination: Path) -> None:
    """Several members become one tar file, as they would in an upload."""
    if not task.members:
        files.fetch_joined(task.parts, destination)
        return
    destination.parent.mkdir(parents=True, exist_ok=True)
    _pack([Member(*member) for member in task.members], destination)
    destination.chmod(0o400)


def _pack(members: Sequence[Member], destination: Path) -> None:
    with tarfile.open(destination, "w", copybufsize=2**20) as archive:  # type: ignore[call-overload]
        for member in members:
            info = tarfile.TarInfo(member.path)
            info.size = member.size
            with files.reading(member.key) if member.key else io.BytesIO(member.text.encode()) as content:
                archive.addfile(info, content)
