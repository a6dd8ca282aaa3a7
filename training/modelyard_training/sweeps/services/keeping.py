"""What can be made of a trial: a model's version, and a pipeline with its values."""

import re

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.models import ACTIVE, State, Workload
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.projects import services as projects
from modelyard.registry import services as registry
from modelyard.registry.models import ModelVersion
from modelyard.storage import files
from modelyard.tables.wording import quote, quote_all
from modelyard_training.graph import Graph, ModelResult, Results
from modelyard_training.jobs import registering
from modelyard_training.jobs import services as jobs
from modelyard_training.pipelines import services as pipelines
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.sweeps.models import Fate, Sweep, Trial
from modelyard_training.sweeps.schemas import TrialModelOut
from modelyard_training.sweeps.space import spread
from modelyard_training.sweeps.subjects import Canvas, canvas_metrics, knobs, subject_of, trial_graphs
from modelyard_training.tracking.models import NamedVersion


def register(sweep: Sweep, user: User, *, number: int | None, name: str | None, path: str | None) -> TrialModelOut:
    """Asking again for the same trial and name gives the same version."""
    trial = _trial(sweep, number)
    if trial.state != Fate.SUCCEEDED or trial.workload is None:
        raise Conflict(f"Trial {trial.number} has not succeeded, so it has no model to register.")
    if not _is_registered(trial, name, path):
        how = _import_output if sweep.kind == jobs.KIND else _register_bundle
        how(sweep, trial, trial.workload, user, name, path)
    else:
        trail.needs_no_entry()
    made = registration_of(Trial.objects.get(pk=trial.pk))
    assert made is not None
    return made


def registration_of(trial: Trial) -> TrialModelOut | None:
    work = trial.model_import
    version = work.version if work else trial.model_version
    if version:
        facts = {"name": version.model.name, "model_id": version.model_id, "version": version.number}
        return TrialModelOut.model_validate({"trial": trial.number, "state": State.SUCCEEDED, **facts})
    if work is None or work.workload.state == State.SUCCEEDED:
        return None
    facts = {"name": work.name, "state": work.workload.state, "reason": work.workload.reason, "import_id": work.pk}
    return TrialModelOut.model_validate({"trial": trial.number, **facts})


def save_as_pipeline(sweep: Sweep, user: User, *, number: int | None, name: str | None) -> Pipeline:
    """The pipeline as it was when the sweep began, with the trial's values. The original is left alone."""
    subject, trial = subject_of(sweep), _trial(sweep, number)
    if not isinstance(subject, Canvas):
        raise Invalid(f"{quote(sweep.name)} runs a script. To use a trial's values, run its job again.")
    graph = knobs.with_values(subject.drawn, spread(sweep.plan.space, trial.point))
    with transaction.atomic():
        made = pipelines.create(sweep.project, name or f"{sweep.source_name[:80]} (trial {trial.number})", graph, user)
        audit.record(user, "pipeline.create", made, team_id=sweep.project.team_id, sweep=sweep.name)
    return made


def _trial(sweep: Sweep, number: int | None) -> Trial:
    if number is None and sweep.best is None:
        raise Conflict(f"No trial of {quote(sweep.name)} has succeeded yet, so it has no best one.")
    trial = sweep.best if number is None else sweep.trials.filter(number=number).first()
    if trial is None:
        raise NotFound(f"{quote(sweep.name)} has no trial {number}.")
    return trial


def _is_registered(trial: Trial, name: str | None, path: str | None) -> bool:
    made = registration_of(Trial.objects.get(pk=trial.pk))
    return made is not None and made.state in (*ACTIVE, State.SUCCEEDED) and name in (None, made.name) and not path


def _import_output(sweep: Sweep, trial: Trial, job: Workload, user: User, name: str | None, path: str | None) -> None:
    metrics = {sweep.plan.objective.metric[-100:]: trial.value or 0.0}
    asked = NamedVersion.objects.filter(run__workload=job).order_by("-created_at").values_list("model__name", flat=True)
    name = name or _name_from(asked.first() or sweep.source_name)
    work = registering.register(job, user, name=name, path=path, metrics=metrics)
    Trial.objects.filter(pk=trial.pk).update(model_import=work)


def _register_bundle(sweep: Sweep, trial: Trial, run: Workload, user: User, name: str | None, path: str | None) -> None:
    """A Register node's condition and alias are for the pipeline's own runs. Here a person has chosen."""
    model = _model_of(run, sweep.plan.objective.metric, path)
    with files.on_disk(run.run.files[model.file]) as kept:
        bundle = registry.store_bundle(sweep.project, kept)
    with transaction.atomic():
        projects.lock(sweep.project)
        if _is_registered(trial, name, path):
            files.discard(bundle.key)
            return
        usual = _name_from(sweep.source_name) if model.registrar == trial_graphs.KEEPER else model.name
        version = registry.register(
            sweep.project, name or usual, bundle, metrics=model.metrics, workload=run, datasets=run.run.datasets.all()
        )
        Trial.objects.filter(pk=trial.pk).update(model_version=version)
        _record(sweep, trial, version, user)


def _record(sweep: Sweep, trial: Trial, version: ModelVersion, user: User) -> None:
    details = {"trial": trial.number, "model": version.model.name, "version": version.number}
    audit.record(user, "sweep.register", sweep, team_id=sweep.project.team_id, **details)


def _model_of(run: Workload, objective: str, node: str | None) -> ModelResult:
    """Of several, the one that the objective is about."""
    models, graph = Results.model_validate(run.run.results).models, Graph.model_validate(run.run.graph)
    judge = canvas_metrics.node_behind(graph, objective)
    learner = judge and canvas_metrics.learner_behind(graph, judge)
    wanted = node or (learner.id if learner else "")
    found = [model for model in models if wanted in (model.node, model.registrar)] or ([] if node else models)
    if len({model.node for model in found}) == 1:
        return found[0]
    if not models:
        raise Invalid("This trial kept no model. Add a Register node to the pipeline, and sweep it again.")
    raise Invalid(f"This trial kept the models of {quote_all(sorted({model.node for model in models}))}. Name one.")


def _name_from(source: str) -> str:
    stem = re.sub(r"\.(py|ipynb|sh)$", "", source)
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", stem).strip("_.-")[:64] or "model"
