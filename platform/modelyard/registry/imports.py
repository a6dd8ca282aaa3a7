"""Adding a version from a file that was uploaded."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from django.db import transaction

from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.bundle import read_manifest
from modelyard.bundle.importing import ImportOptions
from modelyard.bundle.importing.reading import MAX_BYTES
from modelyard.bundle.names import ALIAS_RULE, NAME_RULE, is_alias, is_model_name
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets.models import DatasetVersion, Upload
from modelyard.datasets.services import uploads
from modelyard.projects import services as projects
from modelyard.registry import aliases, services
from modelyard.registry.import_process import Result
from modelyard.registry.models import Model, ModelImport
from modelyard.storage import files
from modelyard.tables.wording import quote, size

KIND = "model-import"
# A program may hold a loop that never ends.
_TIME_LIMIT = timedelta(minutes=20)
# A small file can ask for a tensor of any size. A large one is held as bytes, parsed, loaded and saved at once.
_BASE_MEMORY_MB, _COPIES = 2048, 10


@transaction.atomic
def start(
    upload: Upload,
    *,
    name: str,
    options: ImportOptions,
    metrics: Mapping[str, float],
    alias: str,
    datasets: Sequence[DatasetVersion],
    memory_gb: float | None = None,
) -> ModelImport:
    """The upload stays until an import of it succeeds, so a failure can be tried again with other options."""
    if not is_model_name(name):
        raise Invalid(f"The model's name {quote(name)} {NAME_RULE}.")
    if alias and not is_alias(alias):
        raise Invalid(f"The alias {quote(alias)} {ALIAS_RULE}.")
    if upload.size > MAX_BYTES:
        raise Invalid(f"{upload.filename} has {size(upload.size)}, and a model may have 2 GB.")
    project, user = upload.project, upload.owner
    projects.lock(project)
    model = Model.objects.filter(project=project, name=name).first()
    if alias and model and not aliases.has_room_for(model, alias):
        raise Invalid(f'"{name}" has {aliases.MAX_ALIASES} aliases, which is the most. Remove one first.')
    stored = options.model_dump(mode="json", exclude_defaults=True)
    if running := ModelImport.objects.filter(upload_id=upload.pk, workload__state__in=ACTIVE).first():
        # A client that never saw the answer asks again.
        if (running.name, running.options, running.metrics, running.alias) == (name, stored, metrics, alias):
            trail.needs_no_entry()
            return running
        raise Conflict(f'{upload.filename} is being imported as "{running.name}". Wait for that, or cancel it.')
    parts = uploads.parts_of(upload)
    wanted_mb = _BASE_MEMORY_MB + _COPIES * upload.size // 2**20
    memory_mb = math.ceil(memory_gb * 1024) if memory_gb else workloads.memory_within_reach(project, wanted_mb)
    needs = Needs(millicpus=500, memory_mb=memory_mb, time_limit=_TIME_LIMIT, needs_sandbox=not user.is_superuser)
    workload = workloads.submit(project, user, kind=KIND, name=name, needs=needs)
    task = ModelImport.objects.create(
        pk=workload.pk,
        project=project,
        workload=workload,
        upload_id=upload.pk,
        filename=upload.filename,
        parts=parts,
        name=name,
        options=stored,
        metrics=dict(metrics),
        alias=alias,
    )
    task.datasets.set(datasets)
    files.hold(project.pk, task.holder, parts)
    audit.record(user, "model.import", task, team_id=project.team_id, filename=upload.filename)
    return task


def keep(task: ModelImport, bundle: Path, result: Result) -> Callable[[], None]:
    """Stores the bundle, of which it reads only the manifest, and gives the step that adds the version."""
    manifest, pending = read_manifest(bundle), files.scratch()
    stored = services.StoredBundle(files.store_path(task.project_id, bundle, holder=pending), manifest)

    def record() -> None:
        user = task.workload.owner
        origin = {"id": task.pk, "filename": task.filename, "user": user.username, **result.model_dump()}
        task.version = services.register(
            task.project, task.name, stored, metrics=task.metrics, datasets=task.datasets.all(), imported=origin
        )
        files.transfer(task.project_id, pending, f"model-version:{task.version.pk}")
        task.save(update_fields=["version"])
        if task.alias:
            aliases.point(task.version, task.alias, user)
        if upload := Upload.objects.filter(pk=task.upload_id).first():
            uploads.discard(upload)

    return record
