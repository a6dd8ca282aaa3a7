"""The two places in which a node keeps lasting folders: its own disk, and the site's volume."""

import contextlib
import fcntl
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from modelyard.cluster.models import Node
from modelyard.core.errors import Unavailable
from modelyard.sandbox import untrusted
from modelyard.volumes.models import Marker, Volume

MARKER = "modelyard-volume"


@dataclass(frozen=True)
class Store:
    """Workloads are given single folders, so the names around those are the node's own."""

    root: Path

    def folder(self, volume_id: str) -> Path:
        return self.root / "folders" / volume_id

    def arriving(self, volume_id: str) -> Path:
        """Where a folder is put together while it moves here."""
        return self._made("arriving") / volume_id

    def create(self, volume_id: str) -> None:
        (self._made("folders") / volume_id).mkdir(exist_ok=True)

    def has_files(self, volume_id: str) -> bool:
        try:
            return any(self.folder(volume_id).iterdir())
        except OSError as error:
            return isinstance(error, PermissionError)

    def set_aside(self, volume_id: str) -> Path:
        """Frees the folder's name, and keeps its files for an admin to look at."""
        return self.folder(volume_id).rename(self._made("set-aside") / f"{volume_id}-{secrets.token_hex(4)}")

    @contextlib.contextmanager
    def locked(self, volume_id: str, *, alone: bool) -> Iterator[bool]:
        """Says at once whether it got the lock. That holds across nodes, and ends with the agent that has it."""
        descriptor = os.open(self._made("locks") / volume_id, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            try:
                fcntl.flock(descriptor, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            except BlockingIOError:
                got = False
            else:
                got = True
            yield got
        finally:
            os.close(descriptor)

    def remove(self, volume_id: str) -> bool:
        """False while a process has the folder, or if some of it is left."""
        with self.locked(volume_id, alone=True) as got:
            if not got:
                return False
            for folder in (self.folder(volume_id), self.arriving(volume_id)):
                untrusted.remove(folder)
            if self.folder(volume_id).exists():
                return False
            (self.root / "locks" / volume_id).unlink(missing_ok=True)
            return True

    def _made(self, name: str) -> Path:
        (folder := self.root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder


def own() -> Store:
    return Store(settings.NODE_DIR / "volumes")


def site_volume() -> Store:
    """Raises `Unavailable` unless the folder that this node was given is the site's volume at this moment."""
    if (root := settings.VOLUME_DIR) is None:
        raise Unavailable("MODELYARD_VOLUME_DIR is not set on this node.")
    try:
        if not root.is_dir():
            raise Unavailable(f"MODELYARD_VOLUME_DIR names {root}, which is not a folder.")
        if not _is_marked(root) and not _mark(root):
            raise Unavailable(f"{root} is not the site's volume: it lacks the site's file \"{MARKER}\". Is it mounted?")
        with Store(root).locked("trial", alone=False):
            return Store(root)
    except OSError as error:
        raise Unavailable(f"{root} must let this node write and lock files: {error.strerror}.") from error


def site_volume_if_here() -> Store | None:
    try:
        return site_volume()
    except Unavailable:
        return None


def _is_marked(root: Path) -> bool:
    return Marker.objects.filter(text=untrusted.read_text(root / MARKER, 64).strip().replace("\0", "") or "-").exists()


def _mark(root: Path) -> bool:
    """A folder becomes the site's volume only while the site has no other, and never if it is another site's."""
    others = Node.objects.filter(has_volume=True, lease_expires_at__gt=timezone.now()).exclude(name=settings.NODE_NAME)
    with transaction.atomic():
        Marker.objects.get_or_create(pk=1)
        marker = Marker.objects.select_for_update().get(pk=1)
        if _is_marked(root):
            return True
        if (root / MARKER).exists():
            raise Unavailable(f'{root} is the volume of another site, or of an earlier database: see its "{MARKER}".')
        if marker.text and (others.exists() or Volume.objects.filter(on_site_volume=True).exists()):
            return False
        marker.text = secrets.token_hex(16)
        marker.save()
        (root / MARKER).write_text(f"{marker.text}\n")
    return True
