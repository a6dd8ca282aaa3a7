"""All that a job is, pinned: a request's names become versions, so the same spec runs the same thing at any time."""

import io
import tokenize
from dataclasses import fields, replace
from pathlib import PurePosixPath

import pathspec
from django.db import transaction
from pydantic import BaseModel, ConfigDict

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.services import defaults
from modelyard.core.errors import Invalid
from modelyard.environments import services as environments
from modelyard.environments.models import Lock
from modelyard.projects.models import Project
from modelyard.secrets import services as secrets
from modelyard_training.jobs.models import Job, Snapshot
from modelyard_training.jobs.plan import SHARED, is_notebook
from modelyard_training.jobs.schemas import JobIn
from modelyard_training.jobs.services import delegation, mounts
from modelyard_training.jobs.services.mounts import MountSpec
from modelyard_training.jobs.snapshots import contents
from modelyard_training.jobs.snapshots import services as snapshots

_LARGEST_NOTEBOOK = 64 * 2**20
_KERNEL = ("ipykernel",)


class Spec(BaseModel):
    """Store it with `model_dump(mode="json")`, and vary it with `model_copy(update=...)`. It holds no secret's value.

    But for `datasets` and `needs`, each field is the `Job` field of its name.
    """

    model_config = ConfigDict(frozen=True)

    snapshot_id: str | None = None
    script: str = ""
    filename: str
    module: str = ""
    arguments: list[str] = []
    variables: dict[str, str] = {}
    secrets: dict[str, str] = {}
    keep: list[str] = []
    shared: bool = False
    lock_id: str | None = None
    datasets: list[MountSpec] = []
    needs: Needs

    @property
    def title(self) -> str:
        """What its jobs are called, unless they are given a name."""
        return (self.module or PurePosixPath(self.filename).name)[:100]


@transaction.atomic
def spec_from(project: Project, user: User, body: JobIn) -> Spec:
    """Refuses what could not run. Its snapshot is kept from now on, unless the caller's transaction is undone."""
    snapshot = snapshots.use(project, body.snapshot_id) if body.snapshot_id else None
    filename = _checked_entry(body, snapshot)
    delegation.check_may_use(user, body.secrets.values())
    secrets.require(project.pk, body.secrets.values())
    try:
        pathspec.GitIgnoreSpec.from_lines(body.keep)
    except ValueError as error:
        raise Invalid(f"keep: {error}.") from error
    taken = list(snapshot.files.values_list("path", flat=True)) if snapshot else [filename]
    lock = _lock(project, body, snapshot, _KERNEL if is_notebook(filename) else ())
    memory_gb = defaults.memory_gb(with_gpus=body.gpus > 0) if body.memory_gb is None else body.memory_gb
    datasets = mounts.pin(project, body.datasets, taken)
    if body.shared and (
        path := next((p for p in [*taken, *(each.path for each in datasets)] if p.split("/")[0] == SHARED), None)
    ):
        raise Invalid(
            f"The shared folder appears at {SHARED}/, and this job has {path} there. Rename that, or move it."
        )
    return Spec(
        snapshot_id=body.snapshot_id,
        script=body.script or "",
        filename=filename,
        module=body.module or "",
        lock_id=lock.pk if lock else None,
        datasets=datasets,
        needs=body.model_copy(update={"memory_gb": memory_gb}).to_needs(),
        **body.model_dump(include={"arguments", "variables", "secrets", "keep", "shared"}),
    )


def spec_of(job: Job) -> Spec:
    needs = Needs(**{field.name: getattr(job.workload, field.name) for field in fields(Needs)})
    return Spec(
        datasets=[MountSpec.model_validate(mount, from_attributes=True) for mount in job.mounts.all()],
        # Whether it needs a sandbox depends on who submits it, and its pin on where the shared folder is by then.
        needs=replace(needs, needs_sandbox=False, waiver="", pin="", near="", folder_id=""),
        **{name: getattr(job, name) for name in Spec.model_fields.keys() - {"datasets", "needs"}},
    )


def encode(script: str) -> bytes:
    """In the encoding that the script's first lines declare, which is how Python will read it."""
    script = script.removeprefix("\ufeff")
    try:
        return script.encode(tokenize.detect_encoding(io.BytesIO(script.encode()).readline)[0])
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise Invalid(f"The script does not fit the encoding that it declares: {error}.") from error


def _checked_entry(body: JobIn, snapshot: Snapshot | None) -> str:
    if snapshot is None:
        filename, source = body.filename, encode(body.script or "")
    elif body.module:
        return contents.file_of_module(snapshot, body.module)
    else:
        entry = contents.entry(snapshot, body.entry)
        if not is_notebook(filename := entry.path):
            return filename
        if entry.size > _LARGEST_NOTEBOOK:
            raise Invalid(f"{filename} is over {_LARGEST_NOTEBOOK // 2**20} MB. Clear its outputs, and save it again.")
        source = contents.read(entry)
    if is_notebook(filename):
        # nbformat is slow to import, and most of the site's processes never need it.
        from modelyard_training.jobs.notebooks import reading as notebooks

        try:
            notebooks.parameters(notebooks.read(source), body.arguments)
        except notebooks.Unusable as error:
            raise Invalid(f"{filename}: {error}") from error
    return filename


def _lock(project: Project, body: JobIn, snapshot: Snapshot | None, also: tuple[str, ...]) -> Lock | None:
    if body.lock_id:
        if (lock := Lock.objects.filter(project=project, pk=body.lock_id).first()) is None:
            raise Invalid(f'This project has no lock "{body.lock_id}".')
        return environments.extend(lock, also)
    if body.environment:
        return environments.pin(project, body.environment, also=also)
    own = body.requirements is None and snapshot is not None
    lines = contents.requirements(snapshot) if own and snapshot else body.requirements or []
    if not any(line.strip() and not line.lstrip().startswith("#") for line in lines):
        return None
    try:
        return environments.extend(environments.pin_requirements(project, lines), also)
    except Invalid as error:
        raise Invalid(f"{contents.REQUIREMENTS}: {error}" if own else str(error)) from error
