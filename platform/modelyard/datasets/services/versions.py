"""Adding and deleting versions, of any kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError, QuerySet

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.core.errors import Conflict
from modelyard.datasets.kinds import kind_named
from modelyard.datasets.models import Dataset, DatasetVersion, VersionProfile
from modelyard.datasets.reading.contract import Reading
from modelyard.datasets.uses import uses_of
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.storage import files

_MOST_USES_NAMED = 5


@dataclass(frozen=True)
class Provenance:
    """Each field is the `DatasetVersion` field of its name."""

    filename: str = ""
    size: int = 0
    sha256: str = ""
    original_parts: Sequence[str] = ()
    source: str = ""
    origin: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)


@transaction.atomic
def add(
    project: Project, user: User, name: str, reading: Reading, provenance: Provenance, *, parquet_key: str, holder: str
) -> DatasetVersion:
    """Adds a version to the dataset of this name, or starts one. The version takes over the files of `holder`."""
    projects.lock(project)
    check_kind(project, name, reading.kind)
    dataset, _ = Dataset.objects.get_or_create(project=project, name=name, defaults={"kind": reading.kind})
    dataset.last_number += 1
    contents = reading.model_dump(mode="json", exclude={"kind", "profile"})
    version = dataset.versions.create(
        number=dataset.last_number,
        created_by=user,
        parquet_key=parquet_key,
        **contents,
        **vars(provenance) | {"original_parts": list(provenance.original_parts)},
    )
    if reading.profile:
        VersionProfile.objects.create(version=version, profile=reading.profile.model_dump(mode="json"))
    files.transfer(project.pk, holder, version.holder)
    files.hold(project.pk, version.holder, provenance.original_parts)
    dataset.latest = version
    dataset.save()
    source = provenance.source or provenance.filename
    audit.record(user, "dataset.add_version", dataset, team_id=project.team_id, version=version.number, source=source)
    return version


def check_kind(project: Project, name: str, kind: str) -> None:
    if other := Dataset.objects.filter(project=project, name=name).exclude(kind=kind).first():
        theirs, ours = kind_named(other.kind).noun, kind_named(kind).noun
        raise Conflict(f'"{name}" holds {theirs}, and this holds {ours}. Choose another name.')


@transaction.atomic
def delete_dataset(dataset: Dataset, by: User) -> None:
    projects.lock(dataset.project)
    dataset.refresh_from_db()
    audit.record(by, "dataset.delete", dataset, team_id=dataset.project.team_id)
    _delete(dataset, dataset.versions.all(), f'"{dataset.name}"')
    dataset.delete()


@transaction.atomic
def delete_version(version: DatasetVersion, by: User) -> None:
    dataset = version.dataset
    projects.lock(dataset.project)
    dataset.refresh_from_db()
    version.refresh_from_db()
    newest_other = dataset.versions.exclude(pk=version.pk).first()
    if newest_other is None:
        raise Conflict(f'This is the only version of "{dataset.name}". Delete the dataset instead.')
    _delete(dataset, dataset.versions.filter(pk=version.pk), f'Version {version.number} of "{dataset.name}"')
    dataset.latest = newest_other
    dataset.save()
    audit.record(by, "dataset.delete_version", dataset, team_id=dataset.project.team_id, version=version.number)


def _delete(dataset: Dataset, versions: QuerySet[DatasetVersion], subject: str) -> None:
    if uses := uses_of(versions):
        named = ", ".join(map(str, uses[:_MOST_USES_NAMED]))
        more = f" and {len(uses) - _MOST_USES_NAMED:,} more" if len(uses) > _MOST_USES_NAMED else ""
        raise Conflict(f"{subject} cannot be deleted: it is in the lineage of {named}{more}.")
    for version in versions:
        kind_named(dataset.kind).release(version)
        files.release(version.holder)
    try:
        versions.delete()
    except ProtectedError as error:
        named = ", ".join(sorted(map(str, error.protected_objects))[:_MOST_USES_NAMED])
        raise Conflict(f"{subject} cannot be deleted: it is needed by {named}.") from error
