"""The registry's calls that a training script makes, before and after it registers its model."""

from typing import Annotated

from django.db import transaction
from django.db.models import Max
from pydantic import BeforeValidator, Field

from modelyard.cluster.log import writing
from modelyard.core.errors import Invalid, NotFound
from modelyard.teams.models import Role
from modelyard_training.tracking import callers, instants
from modelyard_training.tracking.mlflow import answers
from modelyard_training.tracking.mlflow.caller import Caller
from modelyard_training.tracking.mlflow.calls import Answer, Calls
from modelyard_training.tracking.mlflow.messages import Message, Paged, Pair, as_dict, one_of
from modelyard_training.tracking.models import NO_STAGE, LoggedModel, NamedModel, NamedVersion, TrackedRun
from modelyard_training.tracking.searching import records
from modelyard_training.tracking.services import checks, named_models
from modelyard_training.tracking.vocabulary import MODEL_PREFIX

calls = Calls()

_MODELS, _VERSIONS = "mlflow/registered-models", "mlflow/model-versions"

Stage = Annotated[
    str,
    one_of(NO_STAGE, "Staging", "Production", named_models.ARCHIVED),
    BeforeValidator(lambda given: given.capitalize() if isinstance(given, str) else given),
]


class About(Message):
    name: str


class Described(About):
    description: str = ""
    tags: list[Pair] = Field(default_factory=list)


class NewVersion(Described):
    source: str = Field(max_length=4000)


class Latest(About):
    stages: list[Stage] = Field(default_factory=list, max_length=10)


class AboutAlias(About):
    alias: str


class AboutVersion(About):
    version: int = Field(ge=1, lt=2**31)


class SetAlias(AboutVersion, AboutAlias):
    pass


class SetTag(About):
    key: str
    value: str


class SetVersionTag(AboutVersion, SetTag):
    pass


class DescribedVersion(AboutVersion, Described):
    pass


class SetStage(AboutVersion):
    stage: Stage
    archive_existing_versions: bool = False


class Search(Paged):
    filter: str = ""
    order_by: list[str] = Field(default_factory=list, max_length=10)


@calls.on("POST", f"{_MODELS}/create")
def create(caller: Caller, message: Described) -> Answer:
    model = named_models.create(caller.project().pk, message.name, message.description, as_dict(message.tags))
    caller.record("named_model.create", model)
    return _with_model(model)


@calls.on("GET", f"{_MODELS}/get")
def get(caller: Caller, message: About) -> Answer:
    return _with_model(_model(caller, message))


@calls.on("PATCH", f"{_MODELS}/update")
def update(caller: Caller, message: Described) -> Answer:
    named_models.describe(model := _model(caller, message), message.description, {})
    return _with_model(model)


@calls.on("POST", f"{_MODELS}/set-tag")
def set_tag(caller: Caller, message: SetTag) -> None:
    named_models.describe(_model(caller, message), None, {message.key: message.value})


@calls.on("POST", f"{_MODELS}/get-latest-versions")
@calls.on("GET", f"{_MODELS}/get-latest-versions")
def get_latest(caller: Caller, message: Latest) -> Answer:
    latest = _latest(_model(caller, message, Role.VIEWER))
    return {"model_versions": [_shown(each) for each in latest if each.stage in (message.stages or [each.stage])]}


@calls.on("POST", f"{_MODELS}/alias")
def set_alias(caller: Caller, message: SetAlias) -> None:
    named_models.set_alias(_version(caller, message), message.alias)


@calls.on("GET", f"{_MODELS}/alias")
def get_by_alias(caller: Caller, message: AboutAlias) -> Answer:
    model = _model(caller, message)
    if version := model.versions.filter(number=model.aliases.get(message.alias, 0)).first():
        return {"model_version": _shown(version)}
    raise NotFound(f"The model {checks.quoted(model.name)} has no alias {checks.quoted(message.alias)}.")


@calls.on("DELETE", f"{_MODELS}/delete")
@transaction.atomic
def delete(caller: Caller, message: About) -> None:
    caller.record("named_model.delete", model := _model(caller, message))
    named_models.delete(model)


@calls.on("POST", f"{_VERSIONS}/create")
def create_version(caller: Caller, message: NewVersion) -> Answer:
    model, (run, folder, logged) = _model(caller, message), _source(caller, message.source)
    tags = as_dict(message.tags)
    version = named_models.add_version(model, callers.require_live(run), folder, logged, message.description, tags)
    caller.record("named_model.add_version", version)
    if workload := caller.workload:
        # The client has just printed that it created a version, which would be looked for on the page of models.
        said = f"Version {version.number} of {checks.quoted(model.name)} is registered for MLflow's client only."
        with transaction.atomic():
            writing.note(
                workload.pk, f"[attempt {workload.attempt}] {said} To serve it, register it from the job's page."
            )
    return {"model_version": _shown(version)}


@calls.on("GET", f"{_VERSIONS}/get")
def get_version(caller: Caller, message: AboutVersion) -> Answer:
    return {"model_version": _shown(_version(caller, message))}


@calls.on("GET", f"{_VERSIONS}/get-download-uri")
def get_address(caller: Caller, message: AboutVersion) -> Answer:
    return {"artifact_uri": _address(_version(caller, message))}


@calls.on("GET", f"{_VERSIONS}/search")
def search_versions(caller: Caller, message: Search) -> Answer:
    rows = NamedVersion.objects.filter(model__project=caller.project()).select_related("model")
    found, following = message.page(records.named_versions(rows, message.filter, message.order_by))
    return {"model_versions": [_shown(each) for each in found], **following}


@calls.on("PATCH", f"{_VERSIONS}/update")
def update_version(caller: Caller, message: DescribedVersion) -> Answer:
    named_models.describe(version := _version(caller, message), message.description, {})
    return {"model_version": _shown(version)}


@calls.on("POST", f"{_VERSIONS}/set-tag")
def set_version_tag(caller: Caller, message: SetVersionTag) -> None:
    named_models.describe(_version(caller, message), None, {message.key: message.value})


@calls.on("POST", f"{_VERSIONS}/transition-stage")
def set_stage(caller: Caller, message: SetStage) -> Answer:
    version = _version(caller, message)
    named_models.set_stage(version, message.stage, archive_others=message.archive_existing_versions)
    return {"model_version": _shown(version)}


def _model(caller: Caller, message: About, role: Role | None = None) -> NamedModel:
    project = caller.project(role)
    if model := NamedModel.objects.filter(project=project, name=message.name).first():
        return model
    raise NotFound(f"No model {checks.quoted(message.name)} is registered through MLflow in this project.")


def _version(caller: Caller, message: AboutVersion) -> NamedVersion:
    if version := _model(caller, message).versions.filter(number=message.version).first():
        return version
    raise NotFound(f"The model {checks.quoted(message.name)} has no version {message.version}.")


def _source(caller: Caller, address: str) -> tuple[TrackedRun, str, LoggedModel | None]:
    match [part for part in address.removeprefix("mlflow-artifacts:").split("/") if part]:
        case ["models:" | "models", model_id]:
            model = caller.model(model_id)
            return model.run, model.folder, model
        case ["runs:" | "runs", run_id, *parts]:
            run, folder = caller.run(run_id), "/".join(parts)
            logged = run.logged_models.filter(name=folder).first()
            return run, logged.folder if logged else folder, logged
    raise Invalid(f"{checks.quoted(address)} is in no run. Log the model, and register its `model_uri`.")


def _latest(model: NamedModel) -> list[NamedVersion]:
    numbers = model.versions.order_by().values("stage").annotate(last=Max("number")).values("last")
    return list(model.versions.filter(number__in=numbers))


def _address(version: NamedVersion) -> str:
    if version.logged_id:
        return answers.model_root(version.logged_id)
    return f"{answers.artifact_root(version.run_id)}/{version.folder}".rstrip("/")


def _with_model(model: NamedModel) -> Answer:
    present = set(model.versions.filter(number__in=set(model.aliases.values())).values_list("number", flat=True))
    aliases = [{"alias": alias, "version": str(number)} for alias, number in model.aliases.items() if number in present]
    latest = [_shown(each) for each in _latest(model)]
    return {"registered_model": {"name": model.name, "aliases": aliases, "latest_versions": latest, **_facts(model)}}


def _shown(version: NamedVersion) -> Answer:
    return {
        "name": version.model.name,
        "version": str(version.number),
        "status": "READY",
        "current_stage": version.stage,
        "source": f"models:/{MODEL_PREFIX}{version.logged_id}" if version.logged_id else _address(version),
        "run_id": version.run_id,
        "aliases": [alias for alias, number in version.model.aliases.items() if number == version.number],
        **_facts(version),
    }


def _facts(row: NamedModel | NamedVersion) -> Answer:
    tags = [{"key": key, "value": value} for key, value in row.tags.items()]
    return {"description": row.description, "tags": tags, "creation_timestamp": instants.ms(row.created_at)}
