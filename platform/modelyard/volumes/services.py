"""Making, placing and deleting lasting folders. Only nodes touch their files."""

from dataclasses import replace

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE, Node, Workload
from modelyard.cluster.scheduler.views import ON_VOLUME
from modelyard.cluster.services import doorbell
from modelyard.projects.models import Project
from modelyard.volumes.models import Volume, VolumeKind


def kept() -> QuerySet[Volume]:
    return Volume.objects.filter(deleted_at=None).select_related("node")


def create_home(project: Project) -> Volume:
    return Volume.objects.create(project=project, kind=VolumeKind.HOME)


def shared_of(project: Project) -> Volume:
    """Made on first use."""
    existing = kept().filter(project=project, kind=VolumeKind.SHARED)
    if found := existing.first():
        return found
    try:
        with transaction.atomic():
            return Volume.objects.create(project=project, kind=VolumeKind.SHARED)
    except IntegrityError:
        return existing.get()


def delete(volume: Volume) -> None:
    """A node removes the files once no process has them, and then the row, to which nothing may point by then."""
    kept().filter(pk=volume.pk).update(deleted_at=timezone.now())


def pinned(needs: Needs, *volumes: Volume) -> Needs:
    """The work runs only where the first folder is. Among such nodes it prefers the one that has the others."""
    places = kept().in_bulk([volume.pk for volume in volumes])
    first, *others = (places.get(volume.pk, volume) for volume in volumes)
    near = next((other.node_id for other in others if other.node_name), None)
    return replace(needs, pin=pin_of(first), near=near or "", folder_id=first.pk)


def pin_of(volume: Volume) -> str:
    if volume.placed:
        return ON_VOLUME if volume.on_site_volume else str(volume.node_id)
    return ON_VOLUME if Node.objects.filter(has_volume=True, lease_expires_at__gt=timezone.now()).exists() else ""


def repin(volume: Volume) -> None:
    """After a folder has got a place, or a new one. Running work needs it too, for when it is requeued."""
    pin = pin_of(volume)
    # One at a time: holding several rows' locks could deadlock with the scheduler.
    for id in list(Workload.objects.filter(folder_id=volume.pk, state__in=ACTIVE).exclude(pin=pin).values_list("pk")):
        Workload.objects.filter(pk=id[0]).update(pin=pin)
        doorbell.ring()


def reaches(node: Node, volume: Volume) -> bool:
    """Whether work on this node gets the folder."""
    return not volume.placed or (node.has_volume if volume.on_site_volume else volume.node_id == node.pk)
