from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.bundle import Manifest, matching
from modelyard.cluster.hardware import Needs
from modelyard.cluster.services import attempts, workloads
from modelyard.core.errors import Invalid
from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.reading.contract import RESULT_FILE, TABLE_FILE, Reading
from modelyard.datasets.services import results, versions
from modelyard.datasets.workload import stop_if_unwanted
from modelyard.media import cells
from modelyard.projects import services as projects
from modelyard.registry.models import ModelVersion
from modelyard.storage import files, limits
from modelyard.tables import Column, TableError
from modelyard.tables.wording import quote, suggest
from modelyard_serving.batches.models import BatchPrediction

KIND = "batch"
_SUFFIX = "-predictions"


def columns_of(source: DatasetVersion) -> list[Column]:
    """As a model sees them. A set of images has `image`, `label`, `path` and perhaps `split`."""
    columns = [Column.model_validate(column) for column in source.columns]
    return columns if source.dataset.kind == "table" else cells.columns_of(columns)


@transaction.atomic
def start(
    version: ModelVersion,
    source: DatasetVersion,
    user: User,
    *,
    name: str | None,
    alias: str,
    inputs: Mapping[str, Sequence[str]],
    keep: Sequence[str] | None,
    needs: Needs,
) -> BatchPrediction:
    """Refuses now all that can be known without reading a row."""
    project, dataset = version.model.project, source.dataset
    # Whoever deletes a version holds this lock, and looks for its uses under it.
    projects.lock(project)
    source.refresh_from_db(fields=["number"])
    name = name or dataset.name[: 100 - len(_SUFFIX)] + _SUFFIX
    if name == dataset.name:
        raise Invalid(f"The predictions would become the latest version of {quote(name)} itself. Choose another name.")
    versions.check_kind(project, name, "table")
    limits.check_not_over(project.team)
    columns = columns_of(source)
    matched, kept = _matched(version, source, columns, inputs), _kept(source, columns, keep)
    needs = replace(needs, needs_sandbox=version.needs_sandbox)
    workload = workloads.submit(project, user, kind=KIND, name=name, needs=needs)
    batch = BatchPrediction.objects.create(
        pk=workload.pk,
        project=project,
        workload=workload,
        name=name,
        version=version,
        model_name=version.model.name,
        model_number=version.number,
        alias=alias,
        source=source,
        source_name=dataset.name,
        source_number=source.number,
        rows=source.rows,
        inputs=matched,
        keep=kept,
    )
    audit.record(user, "batch.start", batch, team_id=project.team_id, model=str(version), dataset=str(source))
    return batch


def _matched(
    version: ModelVersion, source: DatasetVersion, columns: list[Column], chosen: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    if not columns:
        raise Invalid(f"{source} holds neither a table nor images, so it has no rows to predict.")
    try:
        return matching.match(Manifest.model_validate(version.manifest), columns, chosen)
    except TableError as error:
        raise Invalid(f"{version} cannot read {source}. {error}") from error


def _kept(source: DatasetVersion, columns: list[Column], chosen: Sequence[str] | None) -> list[str]:
    possible = dict.fromkeys(column.name for column in columns if column.type != "image")
    for name in chosen or ():
        if name not in possible:
            raise Invalid(f"{source} has no column {quote(name)} to keep.{suggest(name, possible)}")
    return list(possible if chosen is None else dict.fromkeys(chosen))


def note_progress(attempt_id: str, share: float | None) -> None:
    with attempts.writing(attempt_id) as attempt:
        BatchPrediction.objects.filter(workload=attempt.workload).update(share=share)


def store_result(batch: BatchPrediction, attempt: int, outputs: Path) -> Callable[[], None]:
    """Stores the table, and gives the step that adds it as a version."""
    BatchPrediction.objects.filter(pk=batch.pk).update(share=1)
    reading = Reading.model_validate_json(results.output(outputs, RESULT_FILE).read_bytes())
    table, holder = results.output(outputs, TABLE_FILE), files.scratch()
    versions.check_kind(batch.project, batch.name, "table")
    key = files.store_path(batch.project_id, table, holder=holder)
    size, sha256 = results.measure(table)
    try:
        stop_if_unwanted(batch.pk, attempt)
    except attempts.StaleAttempt:
        files.release(holder)
        raise
    provenance = versions.Provenance(
        filename=f"{batch.name}.parquet",
        size=size,
        sha256=sha256,
        source=f"Predicted by {batch.model_name} v{batch.model_number} from {batch.source_name} v{batch.source_number}",
        origin={"source": KIND, "params": {"id": batch.pk}},
    )

    def record() -> None:
        owner = batch.workload.owner
        result = versions.add(batch.project, owner, batch.name, reading, provenance, parquet_key=key, holder=holder)
        BatchPrediction.objects.filter(pk=batch.pk).update(result=result)

    return record
