from itertools import islice
from typing import Any

from django.db.models import Prefetch
from django.utils import timezone
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import Invalid
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.schedules import schemas, services
from modelyard_training.schedules.models import Firing, Schedule
from modelyard_training.schedules.timetable import Timetable

router = Router(tags=["schedules"])

_FIRINGS = Firing.objects.select_related("workload", "asked_by")
_SCHEDULES = Schedule.objects.select_related("pipeline", "owner").prefetch_related(
    Prefetch("firings", _FIRINGS[:1], to_attr="newest")
)


def _id_of(request: UserRequest, schedule_id: str) -> str:
    return access.find(request, Schedule.objects.only("name"), schedule_id).pk


@router.get("/schedule-times", response=schemas.TimesOut)
def preview_times(request: UserRequest, query: Query[schemas.TimesQuery]) -> dict[str, Any]:
    """A cron expression in words, and its next few times."""
    timetable = Timetable(query.cron, query.time_zone)
    times = list(islice(timetable.after(timezone.now()), schemas.TIMES_SHOWN))
    return {"description": timetable.explain(), "times": times}


@router.get("/projects/{project_id}/schedules", response=Page[schemas.ScheduleOut])
def list_schedules(request: UserRequest, project_id: str, listing: Query[schemas.ScheduleListing]) -> dict[str, Any]:
    rows = _SCHEDULES.filter(project=access.find_project(request, project_id)).defer("graph", "pipeline__graph")
    return listing.page(rows if listing.pipeline_id is None else rows.filter(pipeline=listing.pipeline_id))


@router.post("/projects/{project_id}/schedules", response={201: schemas.ScheduleDetail})
def create_schedule(request: UserRequest, project_id: str, body: schemas.ScheduleIn) -> Status[Schedule]:
    """It runs as the caller."""
    pipeline = Pipeline.objects.filter(project=access.find_project(request, project_id), pk=body.pipeline_id).first()
    if pipeline is None:
        raise Invalid(f'This project has no pipeline "{body.pipeline_id}".')
    settings = body.model_dump(mode="json", exclude={"pipeline_id", "paused"})
    return Status(201, _SCHEDULES.get(pk=services.create(pipeline, request.auth, settings, paused=body.paused).pk))


@router.get("/schedules/{schedule_id}", response=schemas.ScheduleDetail)
def get_schedule(request: UserRequest, schedule_id: str) -> Schedule:
    return access.find(request, _SCHEDULES, schedule_id)


@router.patch("/schedules/{schedule_id}", response=schemas.ScheduleDetail)
def update_schedule(request: UserRequest, schedule_id: str, body: schemas.ScheduleEdit) -> Schedule:
    """From then on it runs as the caller."""
    services.update(
        _id_of(request, schedule_id), request.auth, body.model_dump(mode="json", include=body.model_fields_set)
    )
    return _SCHEDULES.get(pk=schedule_id)


@router.delete("/schedules/{schedule_id}", response={204: None})
def delete_schedule(request: UserRequest, schedule_id: str) -> Status[None]:
    """Its runs stay."""
    services.delete(_id_of(request, schedule_id), request.auth)
    return Status(204, None)


@router.post("/schedules/{schedule_id}/pause", response=schemas.ScheduleDetail)
def pause_schedule(request: UserRequest, schedule_id: str) -> Schedule:
    services.pause(_id_of(request, schedule_id), request.auth)
    return _SCHEDULES.get(pk=schedule_id)


@router.post("/schedules/{schedule_id}/resume", response=schemas.ScheduleDetail)
def resume_schedule(request: UserRequest, schedule_id: str) -> Schedule:
    """From then on it runs as the caller."""
    services.resume(_id_of(request, schedule_id), request.auth)
    return _SCHEDULES.get(pk=schedule_id)


@router.post("/schedules/{schedule_id}/firings", response={201: schemas.FiringOut})
def run_now(request: UserRequest, schedule_id: str, body: schemas.RunNowIn | None = None) -> Status[Firing]:
    """One more run, as the caller, under the schedule's rule for overlaps. The answer's `state` says if it started."""
    asked = services.run_now(_id_of(request, schedule_id), request.auth, body.at if body else None)
    return Status(201, _FIRINGS.get(pk=asked.pk))


@router.get("/schedules/{schedule_id}/firings", response=Page[schemas.FiringOut])
def list_firings(request: UserRequest, schedule_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """The history, newest first."""
    return listing.page(_FIRINGS.filter(schedule=_id_of(request, schedule_id)), "reason")


@router.get("/firings/{firing_id}", response=schemas.FiringOut)
def get_firing(request: UserRequest, firing_id: str) -> Firing:
    return access.find(request, _FIRINGS, firing_id, project="schedule__project")
