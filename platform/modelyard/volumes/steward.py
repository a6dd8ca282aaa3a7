"""A node's care of lasting folders: it serves their files, measures them, removes the deleted, and moves its own to the
site's volume. It removes only what a row tells it to, so a restored or an empty database costs nobody their files.
"""

import logging
import subprocess
import threading
import time
from datetime import timedelta
from typing import Self

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from modelyard.cluster.agent.relay import Relay
from modelyard.cluster.models import Node
from modelyard.cluster.services import doorbell
from modelyard.core.errors import Unavailable
from modelyard.sandbox import untrusted
from modelyard.volumes import answering, mounting, services, stores, tree, wire
from modelyard.volumes.models import Volume

logger = logging.getLogger(__name__)

_INTERVAL = 3.0
_MEASURED_IN_USE = timedelta(minutes=5)
_AFTER_A_FAILED_MOVE = 3600.0


class Steward:
    """A context manager. It has a thread of its own, since a volume that hangs must not hold up the agent."""

    def __init__(self, node: Node, relay: Relay) -> None:
        self._node, self._own = node, stores.own()
        self._leaving = threading.Event()
        self._resting: dict[str, float] = {}
        relay.offer(wire.SERVICE, wire.ticket(node.pk), answering.answer)

    def __enter__(self) -> Self:
        self._thread = threading.Thread(target=self._run, name="steward", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._leaving.set()
        self._thread.join(2)

    def tend(self) -> None:
        site = self._check_volume()
        self._remove(site)
        self._measure(Volume.objects.filter(node=self._node, on_site_volume=False), self._own)
        if site:
            self._measure(Volume.objects.filter(on_site_volume=True), site)
            for volume in list(services.kept().filter(node=self._node, on_site_volume=False)):
                if self._resting.get(volume.pk, 0) <= time.monotonic():
                    self._move(volume, site)

    def _run(self) -> None:
        while not self._leaving.is_set():
            try:
                self.tend()
            except DatabaseError:
                connection.close()
            except Exception:
                logger.exception("The care of this node's lasting folders failed, and will be repeated")
            self._leaving.wait(_INTERVAL)
        connection.close()

    def _check_volume(self) -> stores.Store | None:
        try:
            site, problem = stores.site_volume(), ""
        except Unavailable as refusal:
            site, problem = None, str(refusal) if settings.VOLUME_DIR else ""
        found = {"has_volume": site is not None, "volume_problem": problem}
        # Read first, since even an UPDATE that matches nothing takes SQLite's one lock.
        if (changed := Node.objects.filter(pk=self._node.pk).exclude(**found)).exists():
            changed.update(**found)
            doorbell.ring()
            if problem:
                logger.warning("This node runs no work whose files are on the site's volume. %s", problem)
        return site

    def _remove(self, site: stores.Store | None) -> None:
        deleted = Volume.objects.exclude(deleted_at=None)
        if site:
            for id in _ids(deleted.filter(on_site_volume=True)):
                if site.remove(id):
                    deleted.filter(pk=id).update(on_site_volume=False)
        # The old copy of one that has moved goes too, but only while the new one is in sight.
        moved = services.kept().filter(on_site_volume=True, node=self._node)
        spare = [id for id in _ids(moved) if site and site.folder(id).is_dir()]
        for id in [*_ids(deleted.filter(node=self._node)), *spare]:
            if self._own.remove(id):
                Volume.objects.filter(pk=id).update(node=None)
        for id in _ids(deleted.filter(node=None, on_site_volume=False)):
            Volume.objects.filter(pk=id).delete()

    def _measure(self, volumes: QuerySet[Volume], store: stores.Store) -> None:
        now = timezone.now()
        in_use = Q(pk__in=mounting.wanted_here(), measured_at__lt=now - _MEASURED_IN_USE)
        due = volumes.filter(Q(measured_at=None) | Q(used_at__gt=F("measured_at")) | in_use, deleted_at=None)
        for id, used_at in list(due.values_list("pk", "used_at")):
            # Of the nodes that could measure it, the one whose UPDATE matches does. Their clocks may differ.
            if store.folder(id).is_dir() and due.filter(pk=id).update(measured_at=max(now, used_at or now)):
                Volume.objects.filter(pk=id).update(size=tree.size_on_disk(store.folder(id)))

    def _move(self, volume: Volume, site: stores.Store) -> None:
        """The old copy stays until the row names the new one. A workload that wants the folder comes first."""
        id = volume.pk
        if id in mounting.wanted_here():
            return
        with self._own.locked(id, alone=True) as got:
            # One that is only on the volume has moved already, and the database is from before that.
            if not got or not (self._copy(id, site) if self._own.folder(id).is_dir() else site.has_files(id)):
                return
            Volume.objects.filter(pk=id).update(on_site_volume=True)
        volume.on_site_volume = True
        services.repin(volume)

    def _copy(self, id: str, site: stores.Store) -> bool:
        untrusted.remove(site.arriving(id))
        copy = ["cp", "-a", str(self._own.folder(id)), str(site.arriving(id))]
        if not (self._completes(copy, id) and self._completes(["sync", "-f", str(site.arriving(id))], id)):
            untrusted.remove(site.arriving(id))
            return False
        if site.has_files(id):
            aside = site.set_aside(id)
            logger.warning("The volume had another copy of the folder %s, which may be newer. It is in %s.", id, aside)
        site.create(id)
        site.arriving(id).replace(site.folder(id))
        return True

    def _completes(self, command: list[str], volume_id: str) -> bool:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace") as process:
            while True:
                try:
                    _, complaint = process.communicate(timeout=0.2)
                    break
                except subprocess.TimeoutExpired:
                    if self._leaving.is_set() or volume_id in mounting.wanted_here():
                        process.kill()
                        return False
        if process.returncode:
            self._resting[volume_id] = time.monotonic() + _AFTER_A_FAILED_MOVE
            logger.warning("The folder %s stays on this node for now: %s", volume_id, complaint.strip()[:500])
        return process.returncode == 0


def _ids(volumes: QuerySet[Volume]) -> list[str]:
    return list(volumes.values_list("pk", flat=True))
