"""Parameters, tags, metrics and inputs."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NotRequired

import numpy as np
from django.db import transaction
from pydantic import Field, Json
from typing_extensions import TypedDict

from modelyard.core.errors import Invalid
from modelyard_training.tracking import series
from modelyard_training.tracking.mlflow import answers
from modelyard_training.tracking.mlflow.caller import Caller
from modelyard_training.tracking.mlflow.calls import Answer, Calls
from modelyard_training.tracking.mlflow.messages import (
    AboutRun,
    DatasetName,
    Digest,
    Message,
    Paged,
    Pair,
    Whole,
    as_dict,
)
from modelyard_training.tracking.models import Input, TrackedRun
from modelyard_training.tracking.services import checks, logged_models, logging, runs
from modelyard_training.tracking.vocabulary import NAME_TAG, PARENT_TAG

calls = Calls()

_CONTEXT_TAG = "mlflow.data.context"
_MODELS_TAG = "mlflow.log-model.history"
_LONGEST_PAGE = 100_000


class Metric(TypedDict):
    """No model of pydantic's, which would take most of a batch's time to build."""

    key: str
    value: float
    timestamp: Whole
    step: NotRequired[Whole]
    model_id: NotRequired[str]
    dataset_name: NotRequired[DatasetName]
    dataset_digest: NotRequired[Digest]


class Batch(AboutRun):
    metrics: list[Metric] = Field(default_factory=list)
    params: list[Pair] = Field(default_factory=list)
    tags: list[Pair] = Field(default_factory=list)


class AboutKey(AboutRun):
    key: str


class OnePair(AboutKey):
    value: str


class OneMetric(AboutKey):
    value: float
    timestamp: Whole
    step: Whole = 0
    model_id: str = ""
    dataset_name: DatasetName = ""
    dataset_digest: Digest = ""


class History(AboutRun, Paged):
    metric_key: str
    max_results: int = Field(_LONGEST_PAGE, ge=1)


class Dataset(Message):
    name: DatasetName
    digest: Digest
    source_type: str = ""
    source: str = ""
    layout: str = Field("", alias="schema")
    profile: str = ""


class DatasetInput(Message):
    dataset: Dataset
    tags: list[Pair] = Field(default_factory=list)


class UsedModel(Message):
    model_id: str
    step: Whole = 0


class Uses(AboutRun):
    datasets: list[DatasetInput] = Field(default_factory=list, max_length=1000)
    models: list[UsedModel] = Field(default_factory=list, max_length=1000)


class SavedModel(AboutRun):
    model_json: Json[dict[str, Any]]


@calls.on("POST", "mlflow/runs/log-batch")
def log_batch(caller: Caller, message: Batch) -> None:
    params = as_dict(message.params)
    if changed := next((pair["key"] for pair in message.params if params[pair["key"]] != pair["value"]), None):
        raise Invalid(f"The batch gives the parameter {checks.quoted(changed)} two values.")
    _log(caller, message.run_id, metrics=message.metrics, params=params, tags=as_dict(message.tags))


@calls.on("POST", "mlflow/runs/log-metric")
def log_metric(caller: Caller, message: OneMetric) -> None:
    _log(caller, message.run_id, metrics=[message.model_dump()])  # type: ignore[list-item]  # It has a Metric's keys.


@calls.on("POST", "mlflow/runs/log-parameter")
def log_parameter(caller: Caller, message: OnePair) -> None:
    _log(caller, message.run_id, params={message.key: message.value})


@calls.on("POST", "mlflow/runs/set-tag")
def set_tag(caller: Caller, message: OnePair) -> None:
    _log(caller, message.run_id, tags={message.key: message.value})


@calls.on("POST", "mlflow/runs/delete-tag")
def delete_tag(caller: Caller, message: AboutKey) -> None:
    run = caller.live_run(message.run_id)
    if message.key == NAME_TAG:
        raise Invalid(f"{NAME_TAG} is the run's name, which can be changed but not deleted.")
    if message.key == PARENT_TAG and run.parent_id:
        runs.set_parent(run, None)
    else:
        runs.delete_tag(run, message.key)


@calls.on("GET", "mlflow/metrics/get-history")
def get_history(caller: Caller, message: History) -> Answer:
    message.max_results = min(message.max_results, _LONGEST_PAGE)
    points = series.read(caller.run(message.run_id), message.metric_key)
    steps, values, times = (
        column.tolist() for column in points.at(np.lexsort((points.steps, points.times))[message.span])
    )
    page = [answers.metric(message.metric_key, *point) for point in zip(values, steps, times, strict=True)]
    return {"metrics": page, **message.following(points.size)}


@calls.on("POST", "mlflow/runs/log-inputs")
@transaction.atomic
def log_inputs(caller: Caller, message: Uses) -> None:
    run = caller.live_run(message.run_id)
    logging.add_inputs(run, [_input(run, each.dataset, as_dict(each.tags)) for each in message.datasets])
    for each in message.models:
        logged_models.note_use(run, caller.model(each.model_id, run), made=False)


@calls.on("POST", "mlflow/runs/outputs")
@transaction.atomic
def log_outputs(caller: Caller, message: Uses) -> None:
    run = caller.live_run(message.run_id)
    for each in message.models:
        logged_models.note_use(run, caller.model(each.model_id, run), made=True, step=each.step)


@calls.on("POST", "mlflow/runs/log-model")
@transaction.atomic
def log_model(caller: Caller, message: SavedModel) -> None:
    """MLflow 2 saves a model among the run's artifacts, and lists it in a tag. That keeps the newest that fit."""
    run = caller.live_run(message.run_id)
    logging.touch(run)
    try:
        listed = list(json.loads(run.tags.filter(name=_MODELS_TAG).values_list("value", flat=True).first() or "[]"))
    except (ValueError, TypeError, RecursionError):
        listed = []
    fields = ("run_id", "artifact_path", "utc_time_created", "model_uuid", "flavors")
    listed.append({field: message.model_json.get(field) for field in fields})
    while len(text := json.dumps(listed)) > checks.LONGEST_TEXT:
        del listed[0]
    logging.log(run, tags={_MODELS_TAG: text})


def _log(
    caller: Caller,
    run_id: str,
    *,
    metrics: Sequence[Metric] = (),
    params: dict[str, str] | None = None,
    tags: dict[str, str] | None = None,
) -> None:
    run, tags = caller.live_run(run_id), tags or {}
    name, parent_id = tags.pop(NAME_TAG, None), tags.pop(PARENT_TAG, None)
    points, scores = _points(metrics), _scores(caller, run, metrics)
    if parent_id is None and name is None and not scores:
        logging.log(run, params=params, tags=tags, points=points)
        return
    with transaction.atomic():
        if parent_id is not None:
            runs.set_parent(run, caller.run(parent_id) if parent_id else None)
        if name is not None:
            runs.rename(run, name)
        logging.log(run, params=params, tags=tags, points=points)
        logged_models.score(run, scores)


def _points(metrics: Sequence[Metric]) -> dict[str, Any]:
    """A point that concerns several models comes once for each, and is kept once."""
    by_name: dict[str, dict[tuple[int, float, int], None]] = defaultdict(dict)
    for each in metrics:
        by_name[each["key"]][each.get("step", 0), each["value"], each["timestamp"]] = None
    return {name: tuple(zip(*points, strict=True)) for name, points in by_name.items()}


def _scores(caller: Caller, run: TrackedRun, metrics: Sequence[Metric]) -> list[logged_models.Score]:
    scored = [each for each in metrics if each.get("model_id")]
    models = {model_id: caller.model(model_id, run) for model_id in {each["model_id"] for each in scored}}
    return [
        logged_models.Score(
            models[each["model_id"]],
            each["key"],
            each.get("dataset_name", ""),
            each.get("dataset_digest", ""),
            each.get("step", 0),
            each["timestamp"],
            each["value"],
        )
        for each in scored
    ]


def _input(run: TrackedRun, dataset: Dataset, tags: dict[str, str]) -> Input:
    details = dataset.model_dump(by_alias=True, exclude={"name", "digest"}, exclude_unset=True)
    context = tags.get(_CONTEXT_TAG, "")[:100]
    return Input(run=run, name=dataset.name, digest=dataset.digest, context=context, details=details, tags=tags)
