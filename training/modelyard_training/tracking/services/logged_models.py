"""MLflow's logged models. Their files are a run's artifacts, so they are browsed, registered and deleted like any."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from modelyard.core.errors import Invalid, NotFound
from modelyard.storage import holds
from modelyard_training.tracking.models import LoggedModel, ModelScore, ModelStatus, ModelUse, TrackedRun
from modelyard_training.tracking.services import artifacts, checks, logging

_MOST_PAIRS = 10_000


class Score(NamedTuple):
    model: LoggedModel
    name: str
    dataset_name: str
    dataset_digest: str
    step: int
    time: int
    value: float


@transaction.atomic
def create(run: TrackedRun, name: str, kind: str, params: Mapping[str, str], tags: Mapping[str, str]) -> LoggedModel:
    """Its folder is `models/NAME`, with a number if that is taken."""
    if "/" in checks.name(name, "a model"):
        raise Invalid(f"A model's name becomes a folder's, so it cannot hold a slash: {checks.quoted(name)}.")
    first = checks.path(f"models/{name}")
    logging.touch(run)
    taken = set(run.logged_models.values_list("folder", flat=True))
    folders = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return LoggedModel.objects.create(
        run=run,
        name=name,
        folder=next(each for each in folders if each not in taken and not artifacts.at(run, each).exists()),
        kind=checks.text(kind, "a model's type", checks.LONGEST_NAME),
        params=_checked(dict(params), "parameter"),
        tags=_checked(dict(tags), "tag"),
    )


def finish(model: LoggedModel, status: ModelStatus) -> None:
    _save(model, status=status)


@transaction.atomic
def add_params(model: LoggedModel, params: Mapping[str, str]) -> None:
    _save(model, params=_checked(_lock(model).params | dict(params), "parameter"))


@transaction.atomic
def set_tags(model: LoggedModel, tags: Mapping[str, str]) -> None:
    _save(model, tags=_checked(_lock(model).tags | dict(tags), "tag"))


@transaction.atomic
def delete_tag(model: LoggedModel, name: str) -> None:
    tags = _lock(model).tags
    if tags.pop(name, None) is None:
        raise NotFound(f"The model {checks.quoted(model.name)} has no tag {checks.quoted(name)}.")
    _save(model, tags=tags)


@transaction.atomic
def delete(model: LoggedModel) -> None:
    holds.lock(model.run.project_id)
    artifacts.delete(model.run, model.folder)
    model.delete()


def note_use(run: TrackedRun, model: LoggedModel, *, made: bool, step: int = 0) -> None:
    ModelUse.objects.update_or_create(run=run, model=model, made=made, defaults={"step": step})


def score(run: TrackedRun, scores: Iterable[Score]) -> None:
    """Keeps the latest of each metric on each dataset. The caller has the run's lock."""
    latest = {each[:4]: each for each in sorted(scores, key=lambda each: (each.step, each.time))}
    for model, name, dataset_name, dataset_digest, step, time, value in latest.values():
        identity = {"run": run, "name": name, "dataset_name": dataset_name, "dataset_digest": dataset_digest}
        row = model.scores.filter(**identity).first()
        if row is None or (row.step, row.time) <= (step, time):
            number = None if math.isnan(value) else value
            ModelScore(pk=row.pk if row else None, model=model, step=step, time=time, value=number, **identity).save()


def _lock(model: LoggedModel) -> LoggedModel:
    return LoggedModel.objects.select_for_update(no_key=True).get(pk=model.pk)


def _save(model: LoggedModel, **fields: object) -> None:
    vars(model).update(fields, updated_at=timezone.now())
    LoggedModel.objects.filter(pk=model.pk).update(updated_at=model.updated_at, **fields)


def _checked(pairs: dict[str, str], what: str) -> dict[str, str]:
    if len(pairs) > _MOST_PAIRS:
        raise Invalid(f"A model can have {_MOST_PAIRS:,} {what}s.")
    return checks.pairs(pairs, what)
