"""Rows as the protocol describes them. Any number of runs takes the same few queries for each 900."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from modelyard.accounts.models import User
from modelyard.storage.holds import batches
from modelyard_training.tracking import instants
from modelyard_training.tracking.mlflow.calls import Answer
from modelyard_training.tracking.models import (
    Experiment,
    Input,
    LoggedModel,
    ModelScore,
    ModelStatus,
    ModelUse,
    Param,
    Series,
    Tag,
    TrackedRun,
)
from modelyard_training.tracking.vocabulary import MODEL_PREFIX, NAME_TAG, PARENT_TAG, STATUSES

# With this scheme, clients send files to their tracking address, whichever way they reach the site.
_ARTIFACTS = "mlflow-artifacts:/runs"

# In the order of their numbers in the protocol, from 1.
MODEL_STATUSES = {
    "LOGGED_MODEL_PENDING": ModelStatus.PENDING,
    "LOGGED_MODEL_READY": ModelStatus.READY,
    "LOGGED_MODEL_UPLOAD_FAILED": ModelStatus.FAILED,
}
_STATUS_NAMES: dict[str, str] = {ours: theirs for theirs, ours in STATUSES.items()}
_MODEL_STATUS_NAMES: dict[str, str] = {ours: theirs for theirs, ours in MODEL_STATUSES.items()}


def metric(name: str, value: float | None, step: int, time: int) -> Answer:
    if value is None or math.isnan(value):
        return {"key": name, "value": "NaN", "step": step, "timestamp": time}
    number = value if math.isfinite(value) else "Infinity" if value > 0 else "-Infinity"
    return {"key": name, "value": number, "step": step, "timestamp": time}


def experiment(row: Experiment) -> Answer:
    return {
        "experiment_id": row.pk,
        "name": row.name,
        "artifact_location": _ARTIFACTS,
        "lifecycle_stage": _stage(row.deleted_at),
        "creation_time": instants.ms(row.created_at),
        "last_update_time": instants.ms(row.updated_at),
        "tags": _pairs(row.tags.items()),
    }


def artifact_root(run_id: str) -> str:
    return f"{_ARTIFACTS}/{run_id}"


def model_root(model_id: str) -> str:
    """By its id, since its folder's name would have to be escaped in an address."""
    return f"mlflow-artifacts:/models/{MODEL_PREFIX}{model_id}"


def run_info(run: TrackedRun, username: str) -> Answer:
    return {
        "run_id": run.pk,
        "run_uuid": run.pk,
        "run_name": run.name,
        "experiment_id": run.experiment_id,
        "user_id": username,
        "status": _STATUS_NAMES[run.status],
        "start_time": instants.ms(run.started_at),
        **({"end_time": instants.ms(run.ended_at)} if run.ended_at else {}),
        "artifact_uri": artifact_root(run.pk),
        "lifecycle_stage": _stage(run.deleted_at),
    }


def runs(rows: Sequence[TrackedRun]) -> list[Answer]:
    return [answer for some in batches(rows) for answer in _runs(some)]


def _runs(rows: Sequence[TrackedRun]) -> Iterable[Answer]:
    ids = [run.pk for run in rows]
    owners = dict(User.objects.filter(pk__in={run.owner_id for run in rows}).values_list("pk", "username"))
    series = _grouped(Series.objects.filter(run__in=ids), "run", "name", "latest", "last_step", "latest_time")
    params = _grouped(Param.objects.filter(run__in=ids), "run", "name", "value")
    tags = _grouped(Tag.objects.filter(run__in=ids), "run", "name", "value")
    inputs = _grouped(Input.objects.filter(run__in=ids), "run", "name", "digest", "details", "tags")
    uses = _grouped(ModelUse.objects.filter(run__in=ids), "run", "model", "made", "step")
    for run in rows:
        all_tags = dict(tags[run.pk]) | {NAME_TAG: run.name} | ({PARENT_TAG: run.parent_id} if run.parent_id else {})
        used = [(MODEL_PREFIX + model_id, made, step) for model_id, made, step in uses[run.pk]]
        yield {
            "info": run_info(run, owners[run.owner_id]),
            "data": {
                "metrics": [metric(*row) for row in series[run.pk]],
                "params": _pairs(params[run.pk]),
                "tags": _pairs(all_tags.items()),
            },
            "inputs": {
                "dataset_inputs": [_input(*row) for row in inputs[run.pk]],
                "model_inputs": [{"model_id": id} for id, made, _ in used if not made],
            },
            "outputs": {"model_outputs": [{"model_id": id, "step": step} for id, made, step in used if made]},
        }


def logged_models(rows: Sequence[LoggedModel]) -> list[Answer]:
    scores = defaultdict(list)
    for some in batches(rows):
        for row in ModelScore.objects.filter(model__in=some).order_by("pk"):
            scores[row.model_id].append(_score(row))
    return [
        {"info": _model_info(model), "data": {"params": _pairs(model.params.items()), "metrics": scores[model.pk]}}
        for model in rows
    ]


def _model_info(model: LoggedModel) -> Answer:
    return {
        "model_id": MODEL_PREFIX + model.pk,
        "experiment_id": model.run.experiment_id,
        "source_run_id": model.run_id,
        "name": model.name,
        "model_type": model.kind,
        "status": _MODEL_STATUS_NAMES[model.status],
        "artifact_uri": model_root(model.pk),
        "creation_timestamp_ms": instants.ms(model.created_at),
        "last_updated_timestamp_ms": instants.ms(model.updated_at),
        "tags": _pairs(model.tags.items()),
    }


def _score(row: ModelScore) -> Answer:
    dataset = {"dataset_name": row.dataset_name, "dataset_digest": row.dataset_digest} if row.dataset_name else {}
    origin = {"model_id": MODEL_PREFIX + row.model_id, "run_id": row.run_id}
    return metric(row.name, row.value, row.step, row.time) | dataset | origin


def _input(name: str, digest: str, details: dict[str, str], tags: dict[str, str]) -> Answer:
    return {"dataset": {"name": name, "digest": digest, **details}, "tags": _pairs(tags.items())}


def _grouped(rows: QuerySet[Any], by: str, *columns: str) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for key, *values in rows.order_by("pk").values_list(by, *columns):
        groups[key].append(values)
    return groups


def _pairs(items: Iterable[Sequence[str]]) -> list[Answer]:
    return [{"key": key, "value": value} for key, value in items]


def _stage(deleted_at: datetime | None) -> str:
    return "deleted" if deleted_at else "active"
