"""The trash, from which runs and experiments can be restored, and deleting them for good."""

from django.db import transaction
from django.utils import timezone

from modelyard.core.errors import Conflict
from modelyard.storage import files, holds
from modelyard_training.tracking.models import Experiment, TrackedRun
from modelyard_training.tracking.services import checks, experiments


def trash_run(run: TrackedRun) -> None:
    run.deleted_at = run.deleted_at or timezone.now()
    TrackedRun.objects.filter(pk=run.pk).update(deleted_at=run.deleted_at)


@transaction.atomic
def restore_run(run: TrackedRun) -> None:
    if (experiment := experiments.lock(run.experiment)).deleted_at:
        raise Conflict(f"Its experiment {checks.quoted(experiment.name)} has been deleted. Restore that first.")
    run.deleted_at = None
    TrackedRun.objects.filter(pk=run.pk).update(deleted_at=None, updated_at=timezone.now())


@transaction.atomic
def trash_experiment(experiment: Experiment) -> None:
    now = timezone.now()
    if Experiment.objects.filter(pk=experiment.pk, deleted_at=None).update(deleted_at=now, updated_at=now):
        experiment.deleted_at = now
        experiment.runs.filter(deleted_at=None).update(deleted_at=now)


@transaction.atomic
def restore_experiment(experiment: Experiment) -> None:
    """With the runs that went to the trash with it, but not those that were there before."""
    if trashed_at := experiments.lock(experiment).deleted_at:
        now = timezone.now()
        experiment.runs.filter(deleted_at=trashed_at).update(deleted_at=None, updated_at=now)
        Experiment.objects.filter(pk=experiment.pk).update(deleted_at=None, updated_at=now)
    experiment.deleted_at = None


@transaction.atomic
def delete_run(run: TrackedRun) -> None:
    """For good. Runs that were nested in it stay, and so do files that a job or a model holds too."""
    holds.lock(run.project_id)
    rows = TrackedRun.objects.filter(pk=run.pk)
    if rows.update(deleted_at=timezone.now()):  # Waits for its writers, whose rows would otherwise be missed.
        files.release(run.holder)
        rows.delete()


def delete_experiment(experiment: Experiment) -> None:
    """For good. Each run has a transaction of its own, so that other writers get their turns."""
    trash_experiment(experiment)
    for run in list(experiment.runs.filter(deleted_at__isnull=False).only("project")):
        delete_run(run)
    delete_if_empty(experiment)


@transaction.atomic
def delete_if_empty(experiment: Experiment) -> None:
    """For one in the trash. If it has been restored meanwhile, it stays."""
    holds.lock(experiment.project_id)
    Experiment.objects.filter(pk=experiment.pk, deleted_at__isnull=False, runs=None).delete()
