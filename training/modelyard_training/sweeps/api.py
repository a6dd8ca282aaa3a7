from typing import Any

from django.db.models import Case, Count, F, Q, When
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard_training.jobs.models import Job
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.pipelines.schemas import PipelineOut
from modelyard_training.sweeps import importances, options, schemas
from modelyard_training.sweeps.models import Fate, Sweep
from modelyard_training.sweeps.services import creating, keeping, managing

router = Router(tags=["sweeps"])

_PLAIN = Sweep.objects.defer("subject")
_SHOWN = (
    _PLAIN.select_related("owner", "tracked_run")
    .prefetch_related("best__workload")
    .annotate(**{f"{state}_trials": Count("trials", filter=Q(trials__state=state)) for state in Fate.values})
    .order_by("-created_at")
)


def _detailed(sweep: Any) -> Any:
    sweep.untried = managing.untried(sweep)
    sweep.registration = keeping.registration_of(sweep.best) if sweep.best else None
    return sweep


@router.get("/jobs/{job_id}/sweep-options", response=schemas.SweepOptions)
def get_job_options(request: UserRequest, job_id: str) -> schemas.SweepOptions:
    """The options among its arguments, and the metrics that it has logged."""
    return options.of_job(access.find(request, Job.objects.defer("script"), job_id, project="workload__project"))


@router.get("/pipelines/{pipeline_id}/sweep-options", response=schemas.SweepOptions)
def get_pipeline_options(request: UserRequest, pipeline_id: str) -> schemas.SweepOptions:
    """Every parameter on its canvas, and the metrics that its nodes log."""
    return options.of_pipeline(access.find(request, Pipeline.objects.all(), pipeline_id))


@router.get("/projects/{project_id}/sweeps", response=Page[schemas.SweepOut])
def list_sweeps(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_SHOWN.filter(project=access.find_project(request, project_id)))


@router.post("/projects/{project_id}/sweeps", response={201: schemas.SweepDetail})
def create_sweep(request: UserRequest, project_id: str, body: schemas.SweepIn) -> Status[Sweep]:
    """Its trials run as the caller. A value that a pipeline cannot take is refused here."""
    sweep = creating.create(access.find_project(request, project_id), request.auth, body)
    return Status(201, _detailed(_SHOWN.get(pk=sweep.pk)))


@router.get("/sweeps/{sweep_id}", response=schemas.SweepDetail)
def get_sweep(request: UserRequest, sweep_id: str) -> Any:
    return _detailed(access.find(request, _SHOWN, sweep_id))


@router.delete("/sweeps/{sweep_id}", response={204: None})
def delete_sweep(request: UserRequest, sweep_id: str) -> Status[None]:
    """Its trials' jobs or runs stay."""
    managing.delete(access.find(request, _PLAIN, sweep_id).pk, request.auth)
    return Status(204, None)


@router.post("/sweeps/{sweep_id}/stop", response=schemas.SweepDetail)
def stop_sweep(request: UserRequest, sweep_id: str) -> Any:
    """Cancels its running trials, and starts no more."""
    managing.stop(access.find(request, _PLAIN, sweep_id).pk, request.auth)
    return _detailed(_SHOWN.get(pk=sweep_id))


@router.get("/sweeps/{sweep_id}/trials", response=Page[schemas.SweepTrialOut])
def list_trials(request: UserRequest, sweep_id: str, listing: Query[schemas.TrialListing]) -> dict[str, Any]:
    sweep = access.find(request, _PLAIN, sweep_id)
    trials = sweep.trials.select_related("workload").defer("checkpoints", "notes")
    if listing.order == "best":
        value = F("value").asc if sweep.plan.objective.goal == "minimize" else F("value").desc
        trials = trials.order_by(Case(When(state=Fate.SUCCEEDED, then=0), default=1), value(nulls_last=True), "number")
    return listing.page(trials.filter(state=listing.state) if listing.state else trials, "reason")


@router.post("/sweeps/{sweep_id}/trials", response=schemas.SweepDetail)
def add_trials(request: UserRequest, sweep_id: str, body: schemas.MoreTrialsIn) -> Any:
    """A sweep that has ended goes on from what it has learnt. From then on its trials run as the caller."""
    managing.add_trials(access.find(request, _PLAIN, sweep_id).pk, request.auth, body.trials, body.parallel)
    return _detailed(_SHOWN.get(pk=sweep_id))


@router.get("/sweeps/{sweep_id}/importances", response=list[schemas.ImportanceOut])
def list_importances(request: UserRequest, sweep_id: str) -> list[dict[str, Any]]:
    """The largest first. Empty until four trials have succeeded or been pruned."""
    shares = importances.of(access.find(request, _PLAIN, sweep_id))
    return [{"name": name, "share": share} for name, share in shares.items()]


@router.post("/sweeps/{sweep_id}/register", response=schemas.TrialModelOut)
def register_trial(request: UserRequest, sweep_id: str, body: schemas.RegisterTrialIn) -> schemas.TrialModelOut:
    """Adds a trial's model to the registry. For a job, `GET /model-imports/{import_id}` follows the rest."""
    sweep = access.find(request, _PLAIN, sweep_id)
    return keeping.register(sweep, request.auth, number=body.trial, name=body.name, path=body.path)


@router.post("/sweeps/{sweep_id}/pipeline", response={201: PipelineOut})
def save_trial_as_pipeline(request: UserRequest, sweep_id: str, body: schemas.TrialPipelineIn) -> Status[Pipeline]:
    """A new pipeline with a trial's values on its canvas."""
    sweep = access.find(request, _PLAIN, sweep_id)
    return Status(201, keeping.save_as_pipeline(sweep, request.auth, number=body.trial, name=body.name))
