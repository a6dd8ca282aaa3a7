from typing import Annotated

from django.db import transaction
from pydantic import Field

from modelyard_training.tracking import callers
from modelyard_training.tracking.mlflow import answers
from modelyard_training.tracking.mlflow.caller import DEFAULT_ID, Caller
from modelyard_training.tracking.mlflow.calls import Answer, Calls
from modelyard_training.tracking.mlflow.messages import ExperimentIds, Message, Paged, Pair, as_dict, one_of
from modelyard_training.tracking.models import Experiment, LoggedModel, RunStatus, TrackedRun
from modelyard_training.tracking.searching import records
from modelyard_training.tracking.searching.grammar import Order, parse_order
from modelyard_training.tracking.services import logged_models, runs

calls = Calls()


class Create(Message):
    experiment_id: str = DEFAULT_ID
    name: str = ""
    model_type: str = ""
    source_run_id: str = ""
    params: list[Pair] = Field(default_factory=list)
    tags: list[Pair] = Field(default_factory=list)


class About(Message):
    model_id: str


class Finish(About):
    status: Annotated[str, one_of(*answers.MODEL_STATUSES)]


class AddParams(About):
    params: list[Pair] = Field(default_factory=list)


class SetTags(About):
    tags: list[Pair] = Field(default_factory=list)


class AboutTag(About):
    tag_key: str


class OnDataset(Message):
    dataset_name: str = ""
    dataset_digest: str = ""

    def datasets(self) -> list[records.Dataset]:
        return [(self.dataset_name, self.dataset_digest)] if self.dataset_name else []


class Ordering(OnDataset):
    field_name: str
    ascending: bool = True

    def order(self) -> Order:
        return parse_order(self.field_name)._replace(descending=not self.ascending)


class Search(Paged):
    experiment_ids: ExperimentIds = Field(default_factory=list)
    filter: str = ""
    datasets: list[OnDataset] = Field(default_factory=list, max_length=100)
    order_by: list[Ordering] = Field(default_factory=list, max_length=10)


@calls.on("POST", "mlflow/logged-models")
@transaction.atomic
def create(caller: Caller, message: Create) -> Answer:
    name = message.name or "model"
    if message.source_run_id:
        run = caller.live_run(message.source_run_id)
    else:
        run = _home(caller, caller.live_experiment(message.experiment_id), name)
    return _answer(logged_models.create(run, name, message.model_type, as_dict(message.params), as_dict(message.tags)))


@calls.on("POST", "mlflow/logged-models/search")
def search(caller: Caller, message: Search) -> Answer:
    experiments = caller.experiments(message.experiment_ids)
    rows = LoggedModel.objects.filter(run__experiment__in=experiments, run__deleted_at=None).select_related("run")
    datasets = [dataset for each in message.datasets for dataset in each.datasets()]
    orders = [(each.order(), each.datasets()) for each in message.order_by]
    found, following = message.page(records.logged_models(rows, message.filter, datasets, orders))
    return {"models": answers.logged_models(found), **following}


@calls.on("GET", "mlflow/logged-models/{model_id}")
def get(caller: Caller, message: About) -> Answer:
    return _answer(caller.model(message.model_id))


@calls.on("PATCH", "mlflow/logged-models/{model_id}")
def finish(caller: Caller, message: Finish) -> Answer:
    logged_models.finish(model := _live(caller, message), answers.MODEL_STATUSES[message.status])
    return _answer(model)


@calls.on("DELETE", "mlflow/logged-models/{model_id}")
@transaction.atomic
def delete(caller: Caller, message: About) -> None:
    caller.record("logged_model.delete", model := _live(caller, message))
    logged_models.delete(model)


@calls.on("POST", "mlflow/logged-models/{model_id}/params")
def add_params(caller: Caller, message: AddParams) -> None:
    logged_models.add_params(_live(caller, message), as_dict(message.params))


@calls.on("PATCH", "mlflow/logged-models/{model_id}/tags")
def set_tags(caller: Caller, message: SetTags) -> Answer:
    logged_models.set_tags(model := _live(caller, message), as_dict(message.tags))
    return _answer(model)


@calls.on("DELETE", "mlflow/logged-models/{model_id}/tags/{tag_key*}")
def delete_tag(caller: Caller, message: AboutTag) -> None:
    logged_models.delete_tag(_live(caller, message), message.tag_key)


def _home(caller: Caller, experiment: Experiment, name: str) -> TrackedRun:
    """The run for the files of a model that was logged outside any: the workload's own, or else a new one."""
    if caller.workload and (own := experiment.runs.filter(workload=caller.workload, own=True, deleted_at=None).first()):
        return own
    run = runs.create(experiment, caller.user, name=name, workload=caller.workload)
    runs.set_status(run, RunStatus.SUCCEEDED)
    caller.record("tracked_run.start", run)
    return run


def _live(caller: Caller, message: About) -> LoggedModel:
    model = caller.model(message.model_id)
    callers.require_live(model.run)
    return model


def _answer(model: LoggedModel) -> Answer:
    return {"model": answers.logged_models([model])[0]}
