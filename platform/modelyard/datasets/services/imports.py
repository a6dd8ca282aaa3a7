"""Starting imports, and tidying up after them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.db import transaction

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE
from modelyard.cluster.services import attempts, workloads
from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets.kinds import kind_named
from modelyard.datasets.models import DatasetVersion, Import, Upload
from modelyard.datasets.reading import waited
from modelyard.datasets.reading.contract import SOURCE, ImportProgress, Job, Unreadable
from modelyard.datasets.services import results, uploads, versions
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.storage import files

KIND = "import"
# Little enough to fit beside a full node's other work: whoever uploads is waiting.
_NEEDS = Needs(millicpus=500)


def start(
    project: Project,
    user: User,
    *,
    name: str,
    source: str,
    params: dict[str, Any],
    description: str,
    filename: str = "",
    kind: str = "",
    options: dict[str, Any] | None = None,
    if_changed: bool = False,
) -> Import:
    """Queues an import from one of IMPORT_SOURCES. A name that the project already has gets a new version."""
    task = Import(project=project, created_by=user, name=name, source=source, params=params, description=description)
    task.filename, task.kind, task.options, task.if_changed = filename or name, kind, options or {}, if_changed
    return _queue(task)


def from_upload(upload: Upload, name: str | None, kind: str, options: dict[str, Any], if_changed: bool) -> Import:
    """The upload stays until an import of it succeeds, so a failure can be tried again with other options."""
    task = _of_a_file(upload.project, upload.owner, upload.filename, name)
    task.pk, task.upload, task.parts = upload.pk, upload, uploads.parts_of(upload)
    task.kind, task.options, task.if_changed = kind, options, if_changed
    return _now_or_queued(task, upload.size)


def reread(version: DatasetVersion, user: User, options: dict[str, Any]) -> Import:
    """Makes a new version from the original of this one."""
    dataset = version.dataset
    task = _of_a_file(dataset.project, user, version.filename, dataset.name)
    task.parts, task.kind, task.options = original_of(version), dataset.kind, options
    task.description = f"{version.filename}, read again from version {version.number}"
    return _now_or_queued(task, version.size)


def original_of(version: DatasetVersion) -> list[str]:
    if not version.original_parts:
        raise Conflict(f'Version {version.number} of "{version.dataset.name}" has no original file.')
    return list(version.original_parts)


def from_file(project: Project, user: User, filename: str, content: IO[bytes], name: str | None) -> Import:
    """For a file that came in one request. It is read before this returns, and nothing is kept unless it can be."""
    task = _of_a_file(project, user, filename, name)
    with _working() as (folder, holder):
        with (folder / SOURCE).open("wb") as copy:
            while part := content.read(settings.UPLOAD_CHUNK_BYTES):
                copy.write(part)
                task.parts.append(files.store(project.pk, BytesIO(part), holder=holder))
        return _read_now(task, folder)


def name_from(filename: str) -> str:
    stem = PurePosixPath(filename.removesuffix(".gz")).stem
    return "".join(each if each.isprintable() else " " for each in stem)[:100].strip() or "dataset"


def job_for(task: Import) -> Job:
    return Job(filename=task.filename, kind=task.kind, options=task.options, limits=settings.DATASET_LIMITS)


def note_progress(attempt_id: str, report: ImportProgress) -> None:
    with attempts.writing(attempt_id) as attempt:
        Import.objects.filter(workload=attempt.workload).update(share=report.share, step=report.step)


def cancel(task: Import, by: User) -> None:
    if task.workload_id:
        workloads.cancel(task.workload_id, f"Cancelled by {by.username}.")
        settle_ended()


def settle_ended() -> None:
    """Releases what failed and cancelled imports hold. Their uploads stay, for another try."""
    for task in Import.objects.filter(settled=False).exclude(workload__state__in=ACTIVE):
        with transaction.atomic():
            files.release(task.holder)
            files.release(results_holder(task))
            Import.objects.filter(pk=task.pk).update(settled=True)


def results_holder(task: Import) -> str:
    return f"{task.holder}:results"


def _of_a_file(project: Project, user: User, filename: str, name: str | None) -> Import:
    return Import(project=project, created_by=user, name=name or name_from(filename), source="file", filename=filename)


def _now_or_queued(task: Import, size: int) -> Import:
    if size > settings.INSTANT_IMPORT_BYTES or not uploads.starts_as_text(task.parts[0]):
        return _queue(task)
    with _working() as (folder, holder):
        files.hold(task.project_id, holder, task.parts)
        files.fetch_joined(task.parts, folder / SOURCE)
        return _read_now(task, folder)


@transaction.atomic
def _queue(task: Import) -> Import:
    if task.kind:
        kind_named(task.kind)
        versions.check_kind(task.project, task.name, task.kind)
    projects.lock(task.project)
    if task.upload and (running := task.upload.imports.filter(workload__state__in=ACTIVE).first()):
        # A client that never saw the answer asks again.
        if (running.name, running.kind, running.options) == (task.name, task.kind, task.options):
            return running
        raise Conflict(f'{task.filename} is being imported as "{running.name}". Wait for that, or cancel it.')
    task.workload = workloads.submit(task.project, task.created_by, kind=KIND, name=task.name, needs=_NEEDS)
    task.pk = task.workload.pk
    task.save()
    files.hold(task.project_id, task.holder, task.parts)
    return task


def _read_now(task: Import, folder: Path) -> Import:
    try:
        reading = waited.read(folder, job_for(task))
    except Unreadable as error:
        raise Invalid(str(error)) from error
    holder = files.scratch()
    try:
        results.keep(task, folder / SOURCE, folder, reading, holder)()
    finally:
        files.release(holder)
    return task


@contextmanager
def _working() -> Iterator[tuple[Path, str]]:
    """A folder and a holder, which both end with the block."""
    holder = files.scratch()
    try:
        with tempfile.TemporaryDirectory(prefix="modelyard-import-") as name:
            yield Path(name), holder
    finally:
        files.release(holder)
