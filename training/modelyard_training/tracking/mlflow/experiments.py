from pydantic import Field

from modelyard.core.errors import NotFound
from modelyard.teams.models import Role
from modelyard_training.tracking.mlflow import answers
from modelyard_training.tracking.mlflow.caller import Caller
from modelyard_training.tracking.mlflow.calls import Answer, Calls
from modelyard_training.tracking.mlflow.messages import Message, Paged, Pair, View, as_dict, in_view
from modelyard_training.tracking.models import Experiment
from modelyard_training.tracking.searching import records
from modelyard_training.tracking.services import checks, deleting, experiments

calls = Calls()


class Create(Message):
    name: str
    tags: list[Pair] = Field(default_factory=list)


class About(Message):
    experiment_id: str


class ByName(Message):
    experiment_name: str


class Rename(About):
    new_name: str


class AboutTag(About):
    key: str


class SetTag(AboutTag):
    value: str


class Search(Paged):
    filter: str = ""
    order_by: list[str] = Field(default_factory=list, max_length=10)
    view_type: View = "ACTIVE_ONLY"


@calls.on("POST", "mlflow/experiments/create")
def create(caller: Caller, message: Create) -> Answer:
    experiment = experiments.create(caller.project().pk, message.name, as_dict(message.tags))
    caller.record("experiment.create", experiment)
    return {"experiment_id": experiment.pk}


@calls.on("GET", "mlflow/experiments/get")
def get(caller: Caller, message: About) -> Answer:
    return {"experiment": answers.experiment(caller.experiment(message.experiment_id))}


@calls.on("GET", "mlflow/experiments/get-by-name")
def get_by_name(caller: Caller, message: ByName) -> Answer:
    project = caller.project()
    if experiment := Experiment.objects.filter(project=project, name=message.experiment_name).first():
        return {"experiment": answers.experiment(experiment)}
    raise NotFound(f"{checks.quoted(project.name)} has no experiment {checks.quoted(message.experiment_name)}.")


@calls.on("GET", "mlflow/experiments/search")
@calls.on("POST", "mlflow/experiments/search")
def search(caller: Caller, message: Search) -> Answer:
    rows = Experiment.objects.filter(project=caller.project(Role.VIEWER), **in_view(message.view_type))
    found, following = message.page(records.experiments(rows, message.filter, message.order_by))
    return {"experiments": [answers.experiment(each) for each in found], **following}


@calls.on("POST", "mlflow/experiments/update")
def rename(caller: Caller, message: Rename) -> None:
    experiments.rename(experiment := caller.live_experiment(message.experiment_id), message.new_name)
    caller.record("experiment.update", experiment)


@calls.on("POST", "mlflow/experiments/delete")
def delete(caller: Caller, message: About) -> None:
    deleting.trash_experiment(experiment := caller.experiment(message.experiment_id))
    caller.record("experiment.trash", experiment)


@calls.on("POST", "mlflow/experiments/restore")
def restore(caller: Caller, message: About) -> None:
    deleting.restore_experiment(experiment := caller.experiment(message.experiment_id))
    caller.record("experiment.restore", experiment)


@calls.on("POST", "mlflow/experiments/set-experiment-tag")
def set_tag(caller: Caller, message: SetTag) -> None:
    experiments.set_tags(caller.live_experiment(message.experiment_id), {message.key: message.value})


@calls.on("POST", "mlflow/experiments/delete-experiment-tag")
def delete_tag(caller: Caller, message: AboutTag) -> None:
    experiments.delete_tag(caller.live_experiment(message.experiment_id), message.key)
