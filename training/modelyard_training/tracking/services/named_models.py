"""The names under which scripts register models through MLflow. Each change takes the project's lock."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from modelyard.core.errors import Invalid
from modelyard.storage import holds
from modelyard_training.tracking.models import LoggedModel, NamedModel, NamedVersion, TrackedRun
from modelyard_training.tracking.services import artifacts, checks, runs
from modelyard_training.tracking.services.experiments import NameTaken

ARCHIVED = "Archived"

_MOST_PAIRS = 1000


@transaction.atomic
def create(project_id: str, name: str, description: str, tags: Mapping[str, str]) -> NamedModel:
    holds.lock(project_id)
    model, is_new = NamedModel.objects.get_or_create(project_id=project_id, name=checks.name(name, "a model"))
    if not is_new:
        raise NameTaken(f"This project already has a model {checks.quoted(name)}.")
    describe(model, description, tags)
    return model


@transaction.atomic
def add_version(
    model: NamedModel,
    run: TrackedRun,
    folder: str,
    logged: LoggedModel | None,
    description: str,
    tags: Mapping[str, str],
) -> NamedVersion:
    """The run is kept from then on, since the version has no files but the run's."""
    if run.project_id != model.project_id:
        raise Invalid("A model is registered in the project of its run. Name that project in the tracking address.")
    _lock(model)
    if logged is None and not artifacts.at(run, folder).exists():
        raise Invalid(f"The run {checks.quoted(run.name)} has no files at {checks.quoted(folder)} to register.")
    model.last_number += 1
    model.save(update_fields=["last_number"])
    runs.keep(run, True)
    version = model.versions.create(number=model.last_number, run=run, logged=logged, folder=folder)
    describe(version, description, tags)
    return version


@transaction.atomic
def describe(row: NamedModel | NamedVersion, description: str | None, tags: Mapping[str, str]) -> None:
    """Other tags stay, and with None so does the description."""
    _lock(row)
    row.tags = checks.pairs(_few(row.tags | dict(tags), "tags"), "tag")
    row.description = checks.text(row.description if description is None else description, "a description")
    row.save(update_fields=["description", "tags"])


@transaction.atomic
def set_alias(version: NamedVersion, alias: str) -> None:
    _lock(model := version.model)
    model.aliases = _few(model.aliases | {checks.name(alias, "an alias"): version.number}, "aliases")
    model.save(update_fields=["aliases"])


@transaction.atomic
def set_stage(version: NamedVersion, stage: str, *, archive_others: bool) -> None:
    _lock(version)
    if archive_others:
        NamedVersion.objects.filter(model=version.model_id, stage=stage).update(stage=ARCHIVED)
    version.stage = stage
    version.save(update_fields=["stage"])


@transaction.atomic
def delete(row: NamedModel | NamedVersion) -> None:
    """The runs and their files stay."""
    _lock(row)
    row.delete()


def _lock(row: NamedModel | NamedVersion) -> None:
    holds.lock((row if isinstance(row, NamedModel) else row.model).project_id)
    row.refresh_from_db()


def _few(pairs: dict[str, Any], what: str) -> dict[str, Any]:
    if len(pairs) > _MOST_PAIRS:
        raise Invalid(f"A model or a version can have {_MOST_PAIRS:,} {what}.")
    return pairs
