"""Making, keeping and deleting snapshots. Each file is stored by its content, so a new one costs only what changed."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE
from modelyard.cluster.services import workloads
from modelyard.core import remotes
from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets.models import Upload
from modelyard.datasets.services import uploads
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.secrets import services as secrets
from modelyard.storage import files, holds, limits
from modelyard_training.jobs import paths
from modelyard_training.jobs.models import Snapshot, SnapshotFile
from modelyard_training.jobs.snapshots.schemas import CheckoutIn, SnapshotFileIn, SnapshotIn

CHECKOUT_KIND = "checkout"
_CHECKOUT_MEMORY_MB = 1024
_BLOCK = 2**20


def from_upload(project: Project, user: User, body: SnapshotIn, upload: Upload | None) -> Snapshot:
    """No archive is read: the upload is bare contents, which the list of files divides."""
    if path := paths.clash(file.path for file in body.files):
        raise Invalid(f'"{path}" is listed twice, or as both a file and a folder.')
    sent = [file for file in body.files if file.sha256 is None]
    if (expected := sum(file.size for file in sent)) != (arrived := upload.size if upload else 0):
        raise Invalid(f"The files to send have {expected:,} bytes, and the upload has {arrived:,}.")
    known = files.find(project.pk, {file.sha256 for file in body.files if file.sha256})
    if lacking := [file.path for file in body.files if file.sha256 and file.sha256 not in known]:
        raise Conflict(f'"{lacking[0]}" was not sent, and the project does not store it. Submit the code again.')
    _check_size(body.name, expected + sum(known[file.sha256].size for file in body.files if file.sha256))

    holder = files.scratch()
    try:
        files.hold(project.pk, holder, [stored.key for stored in known.values()])
        new = iter(_store_sent(project.pk, uploads.parts_of(upload) if upload else [], sent, holder))
        rows = [row_for(file.path, known.get(file.sha256 or "") or next(new), file.executable) for file in body.files]
        with transaction.atomic():
            facts = body.model_dump(include={"name", "repository", "ref", "commit", "dirty"})
            snapshot = _begin(project, user, **facts)
            fill(snapshot, rows, holder)
            if upload:
                uploads.discard(upload)
            return snapshot
    except BaseException:
        files.release(holder)
        raise


@transaction.atomic
def from_repository(project: Project, user: User, body: CheckoutIn) -> Snapshot:
    """Queues the checkout. It runs on a node, so that git is in a sandbox and reaches only what a job could."""
    secrets.require(project.pk, [body.secret] if body.secret else [])
    limits.check_not_over(project.team)
    name = remotes.name_of(body.repository)
    needs = Needs(
        millicpus=100,
        memory_mb=workloads.memory_within_reach(project, _CHECKOUT_MEMORY_MB),
        time_limit=settings.CHECKOUT_TIME_LIMIT,
        needs_sandbox=not user.is_superuser,
    )
    checkout = workloads.submit(project, user, kind=CHECKOUT_KIND, name=f"{name} {body.ref}".strip()[:200], needs=needs)
    facts = {"repository": body.repository, "ref": body.ref, "secret": body.secret or ""}
    return _begin(project, user, name=name, checkout=checkout, **facts)


def row_for(path: str, stored: files.Stored, executable: bool) -> SnapshotFile:
    return SnapshotFile(path=path, size=stored.size, sha256=stored.sha256, key=stored.key, executable=executable)


def fill(snapshot: Snapshot, rows: Sequence[SnapshotFile], scratch: str) -> None:
    """`scratch` holds the files, and lapses unless the snapshot is used."""
    for row in rows:
        row.snapshot = snapshot
    SnapshotFile.objects.bulk_create(rows, batch_size=holds.BATCH // 6)
    snapshot.state, snapshot.file_count, snapshot.size = Snapshot.State.READY, len(rows), sum(row.size for row in rows)
    snapshot.scratch = scratch
    snapshot.save()


def ready(project_id: str, snapshot_id: str) -> Snapshot:
    snapshot = Snapshot.objects.filter(project=project_id, pk=snapshot_id).first()
    if snapshot is None:
        raise Invalid(f'This project has no snapshot "{snapshot_id}". One that no job uses lapses after a day.')
    if snapshot.state == Snapshot.State.DELETED:
        raise Conflict(f'This snapshot of "{snapshot.name}" has been deleted. Submit the code again.')
    if snapshot.state == Snapshot.State.FETCHING:
        raise Conflict(f'"{snapshot.name}" has not been fetched. The workload {snapshot.checkout_id} says why.')
    return snapshot


@transaction.atomic
def use(project: Project, snapshot_id: str) -> Snapshot:
    """From now on it stays until someone deletes it. They cannot before the caller's transaction has ended."""
    projects.lock(project)
    snapshot = ready(project.pk, snapshot_id)
    if not snapshot.used:
        files.hold(project.pk, snapshot.holder, snapshot.files.values_list("key", flat=True))
        files.release(snapshot.scratch)
        snapshot.used = True
        snapshot.save(update_fields=["used"])
    return snapshot


@transaction.atomic
def delete_files(snapshot: Snapshot, by: User) -> None:
    """Its jobs still say which commit they ran."""
    projects.lock(snapshot.project)
    snapshot.refresh_from_db()
    if snapshot.state == Snapshot.State.FETCHING:
        raise Conflict(f'"{snapshot.name}" has no files to delete: it has not been fetched.')
    if job := snapshot.jobs.filter(workload__state__in=ACTIVE).select_related("workload").first():
        raise Conflict(f'The job "{job.workload.name}" needs this code. Wait for it to end, or cancel it.')
    snapshot.files.all().delete()
    files.release(snapshot.holder if snapshot.used else snapshot.scratch)
    snapshot.state = Snapshot.State.DELETED
    snapshot.save(update_fields=["state"])
    audit.record(by, "snapshot.delete", snapshot, team_id=snapshot.project.team_id)


def _begin(project: Project, user: User, **facts: object) -> Snapshot:
    projects.lock(project)
    lapsed = Snapshot.objects.filter(project=project, used=False, created_at__lt=timezone.now() - holds.ABANDONED_AFTER)
    lapsed.exclude(checkout__state__in=ACTIVE).delete()
    return Snapshot.objects.create(project=project, created_by=user, state=Snapshot.State.FETCHING, **facts)


def _check_size(name: str, size: int) -> None:
    if size > settings.SNAPSHOT_BYTES:
        raise uploads.TooLarge(
            f"{name} has {limits.in_units(size)}, and the most for a job's code is "
            f"{limits.in_units(settings.SNAPSHOT_BYTES)}. List its data in .gitignore, and upload that as a dataset."
        )


def _store_sent(
    project_id: str, parts: Iterable[str], sent: Sequence[SnapshotFileIn], holder: str
) -> list[files.Stored]:
    with tempfile.TemporaryDirectory(prefix="modelyard-snapshot-") as name:
        files.fetch_joined(parts, joined := Path(name, "joined"))
        pieces = [Path(name, str(number)) for number in range(len(sent))]
        with joined.open("rb") as source:
            for file, piece in zip(sent, pieces, strict=True):
                _copy(source, piece, file.size)
        # The upload has claimed this room already, and is about to give it back.
        return files.store_many(project_id, pieces, holder=holder, past_limit=True)


def _copy(source: IO[bytes], destination: Path, size: int) -> None:
    with destination.open("wb") as copy:
        for start in range(0, size, _BLOCK):
            copy.write(source.read(min(_BLOCK, size - start)))
