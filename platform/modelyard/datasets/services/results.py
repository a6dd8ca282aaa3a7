"""Keeping what a reader made: the slow storing first, and then the quick step that adds the version."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.db import transaction

from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets.kinds import kind_named
from modelyard.datasets.models import Dataset, DatasetVersion, Import, Upload
from modelyard.datasets.reading.contract import TABLE_FILE, Reading
from modelyard.datasets.services import uploads, versions
from modelyard.projects import services as projects
from modelyard.storage import files


def measure(source: Path) -> tuple[int, str]:
    """The size and the SHA-256 of a staged file; a folder has a size only."""
    if source.is_dir():
        return sum(path.lstat().st_size for path in source.rglob("*") if not path.is_dir()), ""
    with source.open("rb") as file:
        return source.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest()


def output(outputs: Path, name: str) -> Path:
    """A reader names its own outputs, and may not make the site read anything else."""
    path = (outputs / name).resolve()
    if not path.is_relative_to(outputs.parent.resolve() / outputs.name) or not path.is_file():
        raise Invalid(f'The reader left no file "{name}".')
    return path


def keep(task: Import, source: Path, outputs: Path, reading: Reading, holder: str) -> Callable[[], None]:
    """Stores under `holder`, which the caller releases if the step that this returns does not come to run."""
    kind, project = kind_named(reading.kind), task.project
    versions.check_kind(project, task.name, reading.kind)
    with ThreadPoolExecutor(1) as beside:
        measured = beside.submit(measure, source)
        attach = kind.collect(project.pk, outputs, reading, holder)
        key = files.store_path(project.pk, output(outputs, TABLE_FILE), holder=holder) if reading.columns else ""
    size, sha256 = measured.result()
    provenance = versions.Provenance(
        filename=task.filename,
        size=size,
        sha256=sha256,
        original_parts=task.parts if kind.keeps_original else (),
        source=task.description,
        origin={"source": task.source, "params": task.params},
        options=task.options,
    )

    @transaction.atomic
    def record() -> None:
        projects.lock(project)
        upload = Upload.objects.filter(pk=task.upload_id).first() if task.upload_id else None
        if task.upload_id and not upload and not task.workload_id:
            raise Conflict(f"{task.filename} has been imported or discarded meanwhile.")
        version = _unchanged(task, reading)
        if version is None:
            version = versions.add(
                project, task.created_by, task.name, reading, provenance, parquet_key=key, holder=holder
            )
            if attach:
                attach(version)
        task.version, task.upload, task.share, task.step, task.settled = version, None, 1, "", True
        task.save()
        if upload:
            uploads.discard(upload)
        files.release(holder)
        files.release(task.holder)

    return record


def _unchanged(task: Import, reading: Reading) -> DatasetVersion | None:
    same = Dataset.objects.filter(project=task.project, name=task.name, latest__digest=reading.digest)
    return dataset.latest if task.if_changed and (dataset := same.first()) else None
