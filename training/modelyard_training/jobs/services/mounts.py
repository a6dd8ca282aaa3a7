"""The datasets that a job reads: which versions, where in its working folder, and as which files."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import polars as pl
from django.db.models import QuerySet
from pydantic import BaseModel, ConfigDict

from modelyard.cluster.models import ACTIVE, Workload
from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets.models import Dataset, DatasetVersion
from modelyard.datasets.reading.readers import TABLE
from modelyard.datasets.uses import Use
from modelyard.images import downloads as images
from modelyard.images.stored import StoredImages
from modelyard.projects.models import Project
from modelyard.storage import files
from modelyard.storage.responses import safe_name
from modelyard_training.jobs import paths
from modelyard_training.jobs.models import Job, Mount
from modelyard_training.jobs.plan import OUTPUTS
from modelyard_training.jobs.schemas import MountIn

_TABLE_FILE = "table.parquet"
_LONGEST_NAME = 60  # In characters, of up to four bytes each.


class MountSpec(BaseModel):
    """Each field is the `Mount` field of its name."""

    model_config = ConfigDict(frozen=True)

    version_id: str | None
    name: str
    number: int
    path: str


def pin(project: Project, asked: Sequence[MountIn], code: Sequence[str]) -> list[MountSpec]:
    """`code` are the paths of the job's own files."""
    pinned = []
    for mount in asked:
        version = _find(project, mount)
        name = version.dataset.name
        path = mount.path or f"datasets/{_file_name(name)}"
        pinned.append(MountSpec(version_id=version.pk, name=name, number=version.number, path=path))
        # As a file would, the outputs folder rules out both its own path and all that lies inside it.
        own = [] if any(PurePosixPath(each).parts[0] == OUTPUTS for each in code) else [OUTPUTS]
        if paths.clash([*code, *own, *(each.path for each in pinned)]):
            raise Invalid(
                f'"{name}" cannot appear at {path}: the code, the outputs or another dataset is there. '
                "Choose another path, or list this one in .gitignore."
            )
    return pinned


def attach(job: Job, specs: Sequence[MountSpec]) -> None:
    versions = DatasetVersion.objects.filter(dataset__project=job.workload.project_id)
    for spec in specs:
        if not versions.filter(pk=spec.version_id).exists():
            raise Conflict(
                f'Version {spec.number} of "{spec.name}" has been deleted, so this job cannot run as it was.'
            )
        job.mounts.create(**spec.model_dump())


def stage(mount: Mount, folder: Path) -> Path:
    """Writes its files into `folder`, and gives the one of them, or the folder, that its path stands for."""
    version = mount.version
    if version is None:
        raise Conflict(f'Version {mount.number} of "{mount.name}" has been deleted.')
    folder.mkdir(parents=True)
    if version.dataset.kind != TABLE:
        _stage_images(version, folder)
        return folder
    original = folder / _file_name(version.filename) if version.original_parts else None
    ending = PurePosixPath(mount.path).suffix.lower()
    if original and ending and ending == original.suffix.lower():
        return _fetch_original(version, original)
    files.fetch(version.parquet_key, table := folder / _TABLE_FILE)
    if ending == ".parquet":
        return table
    if ending == ".csv":
        pl.scan_parquet(table).sink_csv(table.with_suffix(ending))
        return table.with_suffix(ending)
    if original and original != table:
        _fetch_original(version, original)
    return folder


def jobs_that_read(versions: QuerySet[DatasetVersion]) -> list[Use]:
    """Only those that have not ended: jobs cannot be deleted, so the others would keep a dataset for ever."""
    jobs = Workload.objects.filter(job__mounts__version__in=versions, state__in=ACTIVE).distinct()
    rows = jobs.values_list("pk", "name", "owner__username", "created_at", "state")
    return [Use("job", id, name, user, created_at, state=state) for id, name, user, created_at, state in rows]


def _find(project: Project, mount: MountIn) -> DatasetVersion:
    datasets = Dataset.objects.filter(project=project)
    dataset = datasets.filter(name=mount.dataset).first() or datasets.filter(pk=mount.dataset).first()
    if dataset is None:
        raise Invalid(f'This project has no dataset "{mount.dataset}".')
    version = dataset.versions.filter(number=mount.version or dataset.latest.number).first()
    if version is None:
        raise Invalid(f'"{dataset.name}" has no version {mount.version}; its latest is {dataset.latest.number}.')
    return version


def _file_name(name: str) -> str:
    return safe_name(name)[-_LONGEST_NAME:]


def _fetch_original(version: DatasetVersion, destination: Path) -> Path:
    if len(version.original_parts) == 1:
        files.fetch(version.original_parts[0], destination)
    else:
        files.fetch_joined(version.original_parts, destination)
    return destination


def _stage_images(version: DatasetVersion, folder: Path) -> None:
    """As in the version's zip, so a folder of classes is one again."""
    for member in images.members(StoredImages(version)):
        try:
            destination = folder / paths.checked(member.name)
        except ValueError as error:
            raise Invalid(f"{version} cannot be put on a disk: {error}.") from error
        if isinstance(member.content, bytes):
            destination.write_bytes(member.content.removeprefix(b"\xef\xbb\xbf"))
        else:
            files.fetch(member.content, destination)
