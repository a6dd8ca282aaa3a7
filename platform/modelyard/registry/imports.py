"""Adding a version from a file that was uploaded, or from files that the project stores."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.bundle import Manifest
from modelyard.bundle.importing import ImportOptions
from modelyard.bundle.importing.reading import MAX_BYTES
from modelyard.bundle.names import ALIAS_RULE, NAME_RULE, is_alias, is_model_name
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import ACTIVE
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict, Invalid
from modelyard.datasets.models import DatasetVersion, Upload
from modelyard.datasets.services import uploads
from modelyard.environments.models import Lock
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.registry import aliases, services, sources
from modelyard.registry.import_process import Result
from modelyard.registry.models import Model, ModelImport
from modelyard.registry.sources import Member
from modelyard.storage import files
from modelyard.tables.wording import quote, size

KIND = "model-import"
# A program may hold a loop that never ends.
_TIME_LIMIT = timedelta(minutes=20)
# A small file can ask for a tensor of any size. A large one is held as bytes, parsed, loaded and saved at once.
_BASE_MEMORY_MB, _COPIES = 2048, 10


@dataclass(frozen=True, kw_only=True)
class Order:
    """What is asked of an import, whatever its files are."""

    name: str
    options: ImportOptions = field(default_factory=ImportOptions)
    metrics: Mapping[str, float] = field(default_factory=dict)
    alias: str = ""
    datasets: Sequence[DatasetVersion] = ()
    memory_gb: float | None = None
    gpus: int = 0
    lock: Lock | None = None
    chose_environment: bool = False
    """Then `lock` holds even if it is None, which is the node's own Python."""

    def stored(self) -> dict[str, Any]:
        options = self.options.model_dump(mode="json", exclude_defaults=True)
        return {"name": self.name, "options": options, "metrics": dict(self.metrics), "alias": self.alias}

    def made(self, task: ModelImport) -> bool:
        return all(getattr(task, name) == value for name, value in self.stored().items())


@transaction.atomic
def start(upload: Upload, order: Order) -> ModelImport:
    """The upload stays until an import of it succeeds, so a failure can be tried again with other options."""
    _check(upload.project, order, upload.filename, upload.size)
    if running := ModelImport.objects.filter(upload_id=upload.pk, workload__state__in=ACTIVE).first():
        # A client that never saw the answer asks again.
        if order.made(running):
            trail.needs_no_entry()
            return running
        raise Conflict(f'{upload.filename} is being imported as "{running.name}". Wait for that, or cancel it.')
    source = {"upload_id": upload.pk, "filename": upload.filename, "parts": uploads.parts_of(upload)}
    return _submit(upload.project, upload.owner, order, upload.size, source, trusted=upload.owner.is_superuser)


@transaction.atomic
def start_from(
    project: Project,
    user: User,
    order: Order,
    members: Sequence[Member],
    *,
    filename: str,
    origin: Mapping[str, str | None],
    trusted: bool,
) -> ModelImport:
    """Of files that the project already stores. They are `trusted` if only site admins can have written them."""
    total = sum(member.size for member in members)
    _check(project, order, filename, total)
    is_packed = len(members) > 1 or order.options.entry is not None
    source = {
        "filename": filename[-255:],
        "parts": [member.key for member in members if member.key],
        "members": [list(member) for member in members] if is_packed else [],
        "origin": dict(origin),
    }
    for running in ModelImport.objects.filter(project=project, name=order.name, workload__state__in=ACTIVE):
        if order.made(running) and all(getattr(running, name) == value for name, value in source.items()):
            trail.needs_no_entry()
            return running
    return _submit(project, user, order, total, source, trusted=trusted and user.is_superuser)


def _check(project: Project, order: Order, filename: str, total: int) -> None:
    """It leaves the project locked."""
    name, alias = order.name, order.alias
    if not is_model_name(name):
        raise Invalid(f"The model's name {quote(name)} {NAME_RULE}.")
    if alias and not is_alias(alias):
        raise Invalid(f"The alias {quote(alias)} {ALIAS_RULE}.")
    if total > MAX_BYTES:
        raise Invalid(f"{filename} has {size(total)}, and a model may have 2 GB.")
    if any(version.dataset.project_id != project.pk for version in order.datasets):
        raise Invalid("A model's lineage can name only datasets of its own project.")
    projects.lock(project)
    model = Model.objects.filter(project=project, name=name).first()
    if alias and model and not aliases.has_room_for(model, alias):
        raise Invalid(f'"{name}" has {aliases.MAX_ALIASES} aliases, which is the most. Remove one first.')


def _submit(
    project: Project, user: User, order: Order, total: int, source: Mapping[str, Any], *, trusted: bool
) -> ModelImport:
    wanted_mb = _BASE_MEMORY_MB + _COPIES * total // 2**20
    asked = order.memory_gb
    memory_mb = math.ceil(asked * 1024) if asked else workloads.memory_within_reach(project, wanted_mb)
    needs = Needs(500, memory_mb, order.gpus, time_limit=_TIME_LIMIT, needs_sandbox=not trusted)
    workload = workloads.submit(project, user, kind=KIND, name=order.name, needs=needs)
    task = ModelImport.objects.create(
        pk=workload.pk,
        project=project,
        workload=workload,
        lock=order.lock,
        chose_environment=order.chose_environment,
        **order.stored(),
        **source,
    )
    task.datasets.set(order.datasets)
    files.hold(project.pk, task.holder, task.parts)
    audit.record(user, "model.import", task, team_id=project.team_id, filename=task.filename)
    return task


def keep(task: ModelImport, bundle: Path, manifest: Manifest, result: Result) -> Callable[[], None]:
    """Stores the bundle without opening it, and gives the step that adds the version."""
    pending = files.scratch()
    stored = services.StoredBundle(files.store_path(task.project_id, bundle, holder=pending), manifest)

    def record() -> None:
        user = task.workload.owner
        found, origin = result.model_dump(exclude={"code"}), {"origin": task.origin} if task.origin else {}
        found["sha256"] = sources.digest_of_the_named(task) or result.sha256
        found["sandboxed"] = task.workload.needs_sandbox
        task.version = services.register(
            task.project,
            task.name,
            stored,
            metrics=task.metrics,
            datasets=task.datasets.all(),
            imported={"id": task.pk, "filename": task.filename, "user": user.username, **found, **origin},
            lock_id=task.lock_id if manifest.code else None,
            code=result.code,
        )
        files.transfer(task.project_id, pending, f"model-version:{task.version.pk}")
        task.save(update_fields=["version"])
        if task.alias:
            aliases.point(task.version, task.alias, user)
        if upload := Upload.objects.filter(pk=task.upload_id).first():
            uploads.discard(upload)

    return record
