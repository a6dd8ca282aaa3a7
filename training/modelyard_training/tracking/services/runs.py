"""Starting, changing and ending runs, and tying them to workloads.

Locks are taken in one order: the project, the experiment, the run.
"""

from collections.abc import Mapping
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import State, Workload
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.storage import holds
from modelyard_training.tracking.models import OPEN, Experiment, RunStatus, TrackedRun
from modelyard_training.tracking.services import checks, experiments, logging

_DEEPEST = 20


@transaction.atomic
def create(
    experiment: Experiment,
    owner: User,
    *,
    name: str = "",
    parent: TrackedRun | None = None,
    workload: Workload | None = None,
    started_at: datetime | None = None,
) -> TrackedRun:
    _enter(experiment)
    run = TrackedRun(project_id=experiment.project_id, experiment=experiment, owner=owner, workload=workload)
    run.name = checks.name(name, "a run") if name else f"run-{run.pk[:6]}"
    run.parent, run.started_at = _checked_parent(run, parent), started_at or run.started_at
    run.save(force_insert=True)
    return run


@transaction.atomic
def start(
    project_id: str,
    owner: User,
    *,
    experiment: Experiment | None = None,
    name: str = "",
    parent: TrackedRun | None = None,
    workload: Workload | None = None,
    started_at: datetime | None = None,
) -> TrackedRun:
    """A run for a script. In each attempt of a job, the first that has no parent is the job's own."""
    holds.lock(project_id)
    if workload is not None and has_own_run(workload):
        own = of_workload(workload)
        if parent is None and own.adopted_in != workload.attempt and own.deleted_at is None:
            return _adopt(own, workload, experiment, name)
    experiment = experiment or (parent.experiment if parent else default_experiment(project_id, workload))
    return create(experiment, owner, name=name, parent=parent, workload=workload, started_at=started_at)


def default_experiment(project_id: str, workload: Workload | None) -> Experiment:
    """Where a run goes if its script names no experiment."""
    if workload is None:
        return experiments.named(project_id, experiments.DEFAULT)
    if not has_own_run(workload):
        return experiments.named(project_id, checks.as_name(workload.name, workload.kind))
    experiment = of_workload(workload).experiment
    return experiments.named(project_id, experiment.name) if experiment.deleted_at else experiment


def has_own_run(workload: Workload) -> bool:
    """A notebook has none: how it stopped says nothing of the trainings that were done in it."""
    return not kind_of(workload).personal


def of_workload(
    workload: Workload,
    *,
    experiment: Experiment | str | None = None,
    parent: TrackedRun | None = None,
    params: Mapping[str, str] | None = None,
) -> TrackedRun:
    """The workload's own run. The keywords count only on first use, which makes it."""
    own = TrackedRun.objects.filter(workload=workload, own=True)
    if (run := own.first()) is None:
        with transaction.atomic():
            holds.lock(workload.project_id)
            run = own.first() or _create_own(workload, experiment, parent, params or {})
    if run.status == RunStatus.QUEUED and workload.state in (State.STARTING, State.RUNNING):
        run.status, run.started_at = RunStatus.RUNNING, timezone.now()
        own.filter(status=RunStatus.QUEUED).update(status=run.status, started_at=run.started_at)
    return run


def end_with(workload: Workload) -> None:
    """Gives the workload's outcome to its own run, unless the script has failed that, and to those left open."""
    now = timezone.now()
    ending = {"status": workload.state, "ended_at": workload.finished_at or now, "updated_at": now}
    runs = TrackedRun.objects.filter(workload=workload)
    runs.filter(status__in=OPEN).update(**ending)
    runs.filter(own=True, status=RunStatus.SUCCEEDED).update(**ending)


def set_status(run: TrackedRun, status: RunStatus, at: datetime | None = None) -> None:
    """A run that has ended can be opened again, and can be written to either way."""
    _save(run, status=status, ended_at=None if status in OPEN else at or timezone.now())


def rename(run: TrackedRun, name: str) -> None:
    _save(run, name=checks.name(name, "a run"))


def keep(run: TrackedRun, kept: bool) -> None:
    _save(run, kept=kept)


@transaction.atomic
def set_parent(run: TrackedRun, parent: TrackedRun | None) -> None:
    holds.lock(run.project_id)  # Or two runs could each become the other's parent.
    _save(run, parent=_checked_parent(run, parent))


def delete_tag(run: TrackedRun, name: str) -> None:
    if not run.tags.filter(name=name).delete()[0]:
        raise NotFound(f"The run {checks.quoted(run.name)} has no tag {checks.quoted(name)}.")


def _create_own(
    workload: Workload, experiment: Experiment | str | None, parent: TrackedRun | None, params: Mapping[str, str]
) -> TrackedRun:
    name = checks.as_name(workload.name, workload.kind)
    if not isinstance(experiment, Experiment) or experiment.deleted_at:
        wanted = checks.as_name(str(experiment or ""), name)
        experiment = experiments.named(workload.project_id, wanted, automatic=True)
    run = create(
        experiment, workload.owner, name=name, parent=parent, workload=workload, started_at=workload.started_at
    )
    # The caller's copy may be from before the workload ended, and nothing would end the run then.
    state, ended_at = workload.state, workload.finished_at
    if ended_at is None:
        state, ended_at = Workload.objects.values_list("state", "finished_at").get(pk=workload.pk)
    _save(run, own=True, status=RunStatus.RUNNING if state == State.STARTING else RunStatus(state), ended_at=ended_at)
    logging.log(run, params=params, provisional=True)
    return run


def _adopt(run: TrackedRun, workload: Workload, experiment: Experiment | None, name: str) -> TrackedRun:
    """A later attempt goes on with the same curves, and may come to other parameters, such as a new seed."""
    former, experiment = run.experiment, experiment or run.experiment
    _enter(experiment)
    # The trials of a sweep would all get the one name that their script gives.
    name = checks.name(name, "a run") if name and run.parent_id is None else run.name
    _save(run, experiment=experiment, name=name, adopted_in=workload.attempt, status=RunStatus.RUNNING, ended_at=None)
    run.params.update(provisional=True)
    Experiment.objects.filter(pk=former.pk, automatic=True, runs=None).delete()
    return run


def _enter(experiment: Experiment) -> None:
    """Also locks it, so that it cannot go to the trash and leave the new run behind."""
    if not Experiment.objects.filter(pk=experiment.pk, deleted_at=None).update(updated_at=timezone.now()):
        raise Conflict(f"The experiment {checks.quoted(experiment.name)} has been deleted. Restore it, or use another.")


def _checked_parent(run: TrackedRun, parent: TrackedRun | None) -> TrackedRun | None:
    if parent is not None and parent.project_id != run.project_id:
        raise Invalid("A run's parent must be in the same project.")
    ancestor, depth = parent, 0
    while ancestor is not None:
        if ancestor.pk == run.pk:
            raise Invalid("A run cannot be nested in itself.")
        if (depth := depth + 1) > _DEEPEST:
            raise Invalid(f"Runs can be nested {_DEEPEST} deep.")
        ancestor = ancestor.parent
    return parent


def _save(run: TrackedRun, **fields: object) -> None:
    fields["updated_at"] = timezone.now()
    TrackedRun.objects.filter(pk=run.pk).update(**fields)
    for field, value in fields.items():
        setattr(run, field, value)
