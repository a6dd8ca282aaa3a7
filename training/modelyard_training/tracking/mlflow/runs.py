from typing import Annotated

from django.db import transaction
from pydantic import Field

from modelyard_training.tracking import instants, searching
from modelyard_training.tracking.mlflow import answers
from modelyard_training.tracking.mlflow.caller import DEFAULT_ID, Caller
from modelyard_training.tracking.mlflow.calls import Answer, Calls
from modelyard_training.tracking.mlflow.messages import (
    AboutRun,
    ExperimentIds,
    Message,
    Paged,
    Pair,
    View,
    Whole,
    as_dict,
    in_view,
    one_of,
)
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import deleting, logging, runs
from modelyard_training.tracking.vocabulary import NAME_TAG, PARENT_TAG, STATUSES

calls = Calls()


class Create(Message):
    experiment_id: str = DEFAULT_ID
    run_name: str = ""
    start_time: Whole = 0
    tags: list[Pair] = Field(default_factory=list)


class Update(AboutRun):
    status: Annotated[str, one_of(*STATUSES)] | None = None
    end_time: Whole | None = None
    run_name: str = ""


class Search(Paged):
    experiment_ids: ExperimentIds = Field(default_factory=list)
    filter: str = ""
    order_by: list[str] = Field(default_factory=list)
    run_view_type: View = "ACTIVE_ONLY"


@calls.on("POST", "mlflow/runs/create")
@transaction.atomic
def create(caller: Caller, message: Create) -> Answer:
    tags = as_dict(message.tags)
    tagged_name, parent_id = tags.pop(NAME_TAG, ""), tags.pop(PARENT_TAG, "")
    parent = caller.run(parent_id) if parent_id else None
    experiment = None if message.experiment_id == DEFAULT_ID else caller.experiment(message.experiment_id)
    run = runs.start(
        experiment.project_id if experiment else parent.project_id if parent else caller.project().pk,
        caller.user,
        experiment=experiment,
        name=message.run_name or tagged_name,
        parent=parent,
        workload=caller.workload,
        started_at=instants.at(message.start_time) if message.start_time else None,
    )
    logging.log(run, tags=tags)
    caller.record("tracked_run.start", run)
    return {"run": answers.runs([run])[0]}


@calls.on("GET", "mlflow/runs/get")
def get(caller: Caller, message: AboutRun) -> Answer:
    return {"run": answers.runs([caller.run(message.run_id)])[0]}


@calls.on("POST", "mlflow/runs/search")
def search(caller: Caller, message: Search) -> Answer:
    experiments = caller.experiments(message.experiment_ids)
    rows = TrackedRun.objects.filter(experiment__in=experiments, **in_view(message.run_view_type))
    found, following = message.page(searching.ordered(searching.filtered(rows, message.filter), message.order_by))
    return {"runs": answers.runs(found), **following}


@calls.on("POST", "mlflow/runs/update")
@transaction.atomic
def update(caller: Caller, message: Update) -> Answer:
    """A deleted run can still be ended, as the client does when its script exits."""
    run = caller.run(message.run_id)
    if message.run_name:
        runs.rename(run, message.run_name)
    if message.status:
        runs.set_status(run, STATUSES[message.status], instants.at(message.end_time) if message.end_time else None)
    return {"run_info": answers.run_info(run, run.owner.username)}


@calls.on("POST", "mlflow/runs/delete")
def delete(caller: Caller, message: AboutRun) -> None:
    deleting.trash_run(run := caller.run(message.run_id))
    caller.record("tracked_run.trash", run)


@calls.on("POST", "mlflow/runs/restore")
def restore(caller: Caller, message: AboutRun) -> None:
    deleting.restore_run(run := caller.run(message.run_id))
    caller.record("tracked_run.restore", run)
