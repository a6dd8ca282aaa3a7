import hashlib
from io import BytesIO
from pathlib import PurePosixPath

import polars as pl
from django.db import transaction
from django.db.models import ProtectedError

from modelyard import tables
from modelyard.accounts.models import User
from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets.models import Dataset, DatasetVersion
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.storage import files
from modelyard.tables import samples


def upload(project: Project, user: User, filename: str, content: bytes, name: str | None = None) -> Dataset:
    """Adds a version to the dataset of this name, or starts one. Nothing is stored unless the file can be read."""
    try:
        table = tables.read_table(content)
    except tables.TableError as error:
        raise Invalid(f"{filename}: {error}") from error
    parquet = BytesIO()
    table.frame.write_parquet(parquet, row_group_size=50_000)
    version = DatasetVersion(
        created_by=user,
        filename=filename,
        size=len(content),
        sha256=hashlib.sha256(content).hexdigest(),
        original_key=files.store(project.pk, BytesIO(content)),
        parquet_key=files.store(project.pk, parquet),
        rows=table.rows,
        columns=[column.model_dump(mode="json") for column in table.columns],
        warnings=table.warnings,
    )
    with transaction.atomic():
        projects.lock(project)
        dataset, _ = Dataset.objects.get_or_create(project=project, name=name or _name_from(filename))
        version.dataset, version.number = dataset, dataset.versions.count() + 1
        version.save()
        dataset.latest = version
        dataset.save()
    return dataset


def _name_from(filename: str) -> str:
    return PurePosixPath(filename.removesuffix(".gz")).stem[:100].strip() or "dataset"


def add_sample(project: Project, user: User, sample: str) -> Dataset:
    if sample not in samples.SAMPLES:
        raise Invalid(f'There is no sample "{sample}". The samples are: {", ".join(samples.SAMPLES)}.')
    content = samples.sample_csv(sample)
    dataset = Dataset.objects.filter(project=project, name=sample).first()
    if dataset is None:
        return upload(project, user, f"{sample}.csv", content)
    if dataset.latest.sha256 != hashlib.sha256(content).hexdigest():
        raise Conflict(f'This project already has a different dataset called "{sample}".')
    return dataset


@transaction.atomic
def delete(dataset: Dataset) -> None:
    projects.lock(dataset.project)
    keys = [key for pair in dataset.versions.values_list("original_key", "parquet_key") for key in pair]
    try:
        dataset.delete()
    except ProtectedError as error:
        raise Conflict(f'"{dataset.name}" cannot be deleted: runs have read it, and their lineage needs it.') from error
    transaction.on_commit(lambda: files.discard(*keys))


def read_rows(version: DatasetVersion, offset: int, limit: int) -> pl.DataFrame:
    with files.reading(version.parquet_key) as stored:
        return pl.scan_parquet(stored).slice(offset, limit).collect()
