from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.storage import holds
from modelyard_training.tracking.models import Experiment
from modelyard_training.tracking.services import checks

DEFAULT = "Default"

_LONGEST_NAME = 500
_MOST_TAGS = 1000


class NameTaken(Conflict):
    pass


@transaction.atomic
def create(project_id: str, name: str, tags: Mapping[str, str] | None = None) -> Experiment:
    _require_free(project_id, name)
    return Experiment.objects.create(project_id=project_id, name=name, tags=_checked(dict(tags or {})))


@transaction.atomic
def named(project_id: str, name: str, *, automatic: bool = False) -> Experiment:
    """Made on first use. One that is in the trash comes back, without its runs."""
    checks.name(name, "an experiment", _LONGEST_NAME)
    holds.lock(project_id)
    experiment, _ = Experiment.objects.get_or_create(
        project_id=project_id, name=name, defaults={"automatic": automatic}
    )
    if experiment.deleted_at:
        _save(experiment, deleted_at=None)
    return experiment


@transaction.atomic
def rename(experiment: Experiment, name: str) -> None:
    if name != experiment.name:
        _require_free(experiment.project_id, name)
        _save(experiment, name=name, automatic=False)


def set_retention(experiment: Experiment, days: int | None) -> None:
    """None follows the site's setting, and 0 keeps its runs for good."""
    _save(experiment, retention_days=days, automatic=False)


@transaction.atomic
def set_tags(experiment: Experiment, tags: Mapping[str, str]) -> None:
    _save(experiment, tags=_checked(lock(experiment).tags | dict(tags)), automatic=False)


@transaction.atomic
def delete_tag(experiment: Experiment, name: str) -> None:
    tags = lock(experiment).tags
    if tags.pop(name, None) is None:
        raise NotFound(f"The experiment {checks.quoted(experiment.name)} has no tag {checks.quoted(name)}.")
    _save(experiment, tags=tags)


def lock(experiment: Experiment) -> Experiment:
    return Experiment.objects.select_for_update(no_key=True).get(pk=experiment.pk)


def _save(experiment: Experiment, **fields: object) -> None:
    vars(experiment).update(fields, updated_at=timezone.now())
    Experiment.objects.filter(pk=experiment.pk).update(updated_at=experiment.updated_at, **fields)


def _checked(tags: dict[str, str]) -> dict[str, str]:
    if len(tags) > _MOST_TAGS:
        raise Invalid(f"An experiment can have {_MOST_TAGS:,} tags.")
    return checks.pairs(tags, "tag")


def _require_free(project_id: str, name: str) -> None:
    checks.name(name, "an experiment", _LONGEST_NAME)
    holds.lock(project_id)
    if other := Experiment.objects.filter(project=project_id, name=name).first():
        where = " in its trash. Restore it, or choose another name" if other.deleted_at else ""
        raise NameTaken(f"This project already has an experiment {checks.quoted(name)}{where}.")
