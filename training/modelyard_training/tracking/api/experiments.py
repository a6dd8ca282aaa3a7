from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Count, F, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from ninja import Query, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Page
from modelyard.projects import access
from modelyard_training.tracking.api.routing import router
from modelyard_training.tracking.models import Experiment, RunStatus, TrackedRun
from modelyard_training.tracking.schemas.runs import ExperimentChange, ExperimentListing, ExperimentRow
from modelyard_training.tracking.services import deleting, experiments


@router.get("/projects/{project_id}/experiments", response=Page[ExperimentRow])
def list_experiments(request: UserRequest, project_id: str, listing: Query[ExperimentListing]) -> dict[str, Any]:
    """The most recently used comes first."""
    project = access.find_project(request, project_id)
    return listing.page(_counted().filter(project=project, deleted_at__isnull=not listing.trash))


@router.get("/experiments/{experiment_id}", response=ExperimentRow)
def get_experiment(request: UserRequest, experiment_id: str) -> Experiment:
    return access.find(request, _counted(), experiment_id)


@router.patch("/experiments/{experiment_id}", response=ExperimentRow)
def change_experiment(request: UserRequest, experiment_id: str, body: ExperimentChange) -> Experiment:
    experiment = access.find(request, _counted(), experiment_id)
    with transaction.atomic():
        if body.name is not None:
            experiments.rename(experiment, body.name)
        if "retention_days" in body.model_fields_set:
            experiments.set_retention(experiment, body.retention_days)
    return experiment


@router.delete("/experiments/{experiment_id}", response={204: None})
def delete_experiment(request: UserRequest, experiment_id: str, for_good: bool = False) -> Status[None]:
    """It goes to the trash with its runs, unless `for_good`."""
    experiment = access.find(request, Experiment.objects.all(), experiment_id)
    (deleting.delete_experiment if for_good else deleting.trash_experiment)(experiment)
    return Status(204, None)


@router.post("/experiments/{experiment_id}/restore", response=ExperimentRow)
def restore_experiment(request: UserRequest, experiment_id: str) -> Experiment:
    """Takes it out of the trash, with the runs that went there with it."""
    deleting.restore_experiment(access.find(request, Experiment.objects.all(), experiment_id))
    return _counted().get(pk=experiment_id)


def _counted() -> QuerySet[Experiment]:
    """An experiment in the trash counts the runs that would come back with it."""
    runs = TrackedRun.objects.filter(experiment=OuterRef("pk"))
    present = runs.filter(deleted_at=None)
    return Experiment.objects.annotate(
        run_count=_count(present) + _count(runs.filter(deleted_at=F("experiment__deleted_at"))),
        running=_count(present.filter(status=RunStatus.RUNNING)),
        last_run_at=Subquery(present.order_by("-started_at").values("started_at")[:1]),
        site_retention_days=Value(settings.TRACKING_DAYS),
    )


def _count(runs: QuerySet[TrackedRun]) -> Coalesce:
    return Coalesce(Subquery(runs.order_by().values("experiment").annotate(count=Count("pk")).values("count")), 0)
