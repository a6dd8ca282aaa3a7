"""Making, placing and deleting lasting folders. Only nodes touch their files."""

from dataclasses import replace

from django.db import IntegrityError, transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE, Node, Workload
from modelyard.cluster.scheduler.views import ON_VOLUME
from modelyard.cluster.scheduler.wording import count, listing
from modelyard.cluster.services import doorbell
from modelyard.core.errors import Conflict
from modelyard.projects import services as projects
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


@transaction.atomic
def clear_shared(project: Project, *, by: User) -> None:
    # Submitting a job takes the same lock.
    projects.lock(project)
    trail.needs_no_entry()
    if user := Workload.objects.filter(project=project, state__in=ACTIVE).exclude(folder_id="").first():
        raise Conflict(f'The {user.kind} "{user.name}" has the shared folder, or is waiting for it. Stop that first.')
    if shared := kept().filter(project=project, kind=VolumeKind.SHARED).first():
        delete(shared)
        audit.record(by, "project.clear_shared_folder", project, team_id=project.team_id, bytes=shared.size)


def held_by(node: Node) -> dict[str, int]:
    """How many folders of each kind are on its own disk and nowhere else, and their size."""
    homes, shared = (Count("pk", filter=Q(kind=kind)) for kind in (VolumeKind.HOME, VolumeKind.SHARED))
    held = kept().filter(node=node, on_site_volume=False)
    found = held.aggregate(homes=homes, shared=shared, total=Sum("size", default=0))
    return {"homes": found["homes"], "shared": found["shared"], "size": found["total"]}


def require_no_folders(node: Node, abandon_files: bool) -> None:
    """Before a node is removed. Its folders keep their rows, and are back if it joins again under its name."""
    held = held_by(node)
    named = [
        count(held[key], unit) for key, unit in (("homes", "home folder"), ("shared", "shared folder")) if held[key]
    ]
    if named and not abandon_files:
        raise Conflict(
            f'"{node.name}" holds the only copy of {listing(named)}, which cannot be used without it. Start it with '
            "MODELYARD_VOLUME_DIR to have them moved to the site's volume, or remove it with --abandon-files."
        )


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
    astray = Workload.objects.filter(folder_id=volume.pk, state__in=ACTIVE).exclude(pin=pin)
    for id in list(astray.values_list("pk", flat=True)):
        Workload.objects.filter(pk=id).update(pin=pin)
        doorbell.ring()


def reaches(node: Node, volume: Volume) -> bool:
    """Whether work on this node gets the folder."""
    return not volume.placed or (node.has_volume if volume.on_site_volume else volume.node_id == node.pk)
