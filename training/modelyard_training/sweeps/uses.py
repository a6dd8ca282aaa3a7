"""What sweeps answer to the apps below them, which find these functions through settings."""

from django.db.models import Q, QuerySet

from modelyard.cluster.models import Workload
from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.uses import Use
from modelyard_training.sweeps.models import Sweep, SweepState, Trial


def sweeps_that_read(versions: QuerySet[DatasetVersion]) -> list[Use]:
    """Running sweeps of a job. A pipeline's trials are runs, which keep their datasets by themselves."""
    ids = set(versions.values_list("pk", flat=True))
    sweeps = _running().filter(project__in=versions.values("dataset__project"))
    rows = sweeps.values_list("pk", "name", "owner__username", "created_at", "subject__datasets")
    return [
        Use("sweep", id, name, user, created_at, state=SweepState.RUNNING)
        for id, name, user, created_at, mounts in rows
        if any(mount["version_id"] in ids for mount in mounts or ())
    ]


def runs_in_use() -> Q:
    """The tracked runs of running sweeps, and of their trials that have ended."""
    parents = _running().exclude(tracked_run=None).values("tracked_run")
    workloads = Trial.objects.filter(sweep__in=_running()).exclude(workload=None).values("workload")
    return Q(pk__in=parents) | Q(workload__in=workloads)


def is_trial(workload: Workload) -> bool:
    return Trial.objects.filter(workload=workload, sweep__state=SweepState.RUNNING).exists()


def _running() -> QuerySet[Sweep]:
    return Sweep.objects.filter(state=SweepState.RUNNING)
