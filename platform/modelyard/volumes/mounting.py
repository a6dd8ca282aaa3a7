"""Gives a workload its lasting folders, on the node that runs it."""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from django.utils import timezone

from modelyard.cluster.failures import Failure
from modelyard.cluster.models import FailureKind, Node, Outcome
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.cluster.services import attempts
from modelyard.core.errors import Conflict, Unavailable
from modelyard.volumes import services, stores
from modelyard.volumes.models import Volume, VolumeKind

_INTERVAL = 0.2
_QUIET_TURNS = 10

_wanted: Counter[str] = Counter()
_counting = threading.Lock()


class _Elsewhere(Conflict):
    """Another node could give the folder."""


def wanted_here() -> set[str]:
    """The folders that this node's workloads have, or are waiting for."""
    with _counting:
        return set(+_wanted)


@contextlib.contextmanager
def mounted(preparer: Preparer, *, home: Volume | None = None, shared: Volume | None = None) -> Iterator[Equipment]:
    """Makes them writable as "home" and "shared", and names them in MODELYARD_HOME_DIR and MODELYARD_SHARED_DIR.

    One that has no place yet gets it here. Beside a home, a shared folder that this node cannot give is left out,
    and the log says why.
    """
    with contextlib.ExitStack() as stack:
        folders: dict[str, Path] = {}
        for name, volume in (("home", home), ("shared", shared)):
            if volume is None:
                continue
            try:
                folders[name] = stack.enter_context(_held(preparer, volume.pk))
            except Conflict as refusal:
                if volume is shared and home is not None:
                    preparer.say(f"{refusal} This starts without it.")
                elif isinstance(refusal, _Elsewhere):
                    _requeue(preparer, str(refusal))
                else:
                    raise
        seen = {f"MODELYARD_{name.upper()}_DIR": str(preparer.seen(name, folder)) for name, folder in folders.items()}
        yield Equipment(variables=seen, writable=folders)


def _requeue(preparer: Preparer, reason: str) -> None:
    """Its pin has been corrected, so the scheduler does better the next time."""
    failure = Failure(FailureKind.OTHER)
    preparer.persist(lambda: attempts.finish(preparer.attempt.pk, Outcome.LOST, reason, failure=failure))
    raise attempts.StaleAttempt


@contextlib.contextmanager
def _held(preparer: Preparer, volume_id: str) -> Iterator[Path]:
    with _counting:
        _wanted[volume_id] += 1
    try:
        with _locked(preparer, volume_id) as (volume, store):
            if not (folder := store.folder(volume_id)).is_dir():
                # An empty one in its place would look as if the user's work had been erased.
                raise Conflict(f"{volume.title} is missing from {folder.parent}. A site admin can put it back there.")
            preparer.persist(lambda: _note_use(volume_id))
            yield folder
        # For the measuring only, so the end of the work does not wait for a database that is away.
        with contextlib.suppress(Exception):
            _note_use(volume_id)
    finally:
        with _counting:
            _wanted[volume_id] -= 1


@contextlib.contextmanager
def _locked(preparer: Preparer, volume_id: str) -> Iterator[tuple[Volume, stores.Store]]:
    """A home is held alone: the last attempt's process may outlive its lease on a node that is out of touch."""
    node, turns = preparer.attempt.node, 0
    while True:
        volume, store = preparer.persist(lambda: _locate(node, volume_id))
        with store.locked(volume_id, alone=volume.kind == VolumeKind.HOME) as got:
            # It may have been moved or deleted by whoever had the lock until now.
            if got and preparer.persist(lambda: _locate(node, volume_id))[1] == store:
                yield volume, store
                return
        if (turns := turns + 1) == _QUIET_TURNS:
            preparer.say(f"{volume.title} is still held by an earlier process. This starts once that has ended.")
        preparer.check()
        time.sleep(_INTERVAL)


def _locate(node: Node, volume_id: str) -> tuple[Volume, stores.Store]:
    if (volume := services.kept().filter(pk=volume_id).first()) is None:
        raise Conflict("Its folder has been deleted.")
    if not volume.placed:
        _claim(node, volume_id)
        return _locate(node, volume_id)
    services.repin(volume)
    if not volume.on_site_volume:
        if volume.node_id != node.pk:
            raise _Elsewhere(f'{volume.title} is on the node "{volume.node_name}", and the site has no volume for it.')
        return volume, stores.own()
    try:
        return volume, stores.site_volume()
    except Unavailable as problem:
        Node.objects.filter(pk=node.pk).update(has_volume=False)
        raise _Elsewhere(f'{volume.title} is on the site\'s volume, which "{node.name}" lacks. {problem}') from problem


def _claim(node: Node, volume_id: str) -> None:
    """The folder exists before the row says so. If another node claims it first, an empty folder is left here."""
    volume = stores.site_volume_if_here()
    (volume or stores.own()).create(volume_id)
    unplaced = services.kept().filter(pk=volume_id, node=None, on_site_volume=False)
    unplaced.update(on_site_volume=volume is not None, node=None if volume else node)


def _note_use(volume_id: str) -> None:
    Volume.objects.filter(pk=volume_id).update(used_at=timezone.now())
