"""What people do to schedules."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.core.errors import Conflict, Invalid
from modelyard.tables.wording import quote
from modelyard_training.graph.arguments import RUN_DATE, RUN_TIME, with_arguments
from modelyard_training.graph.params import Fault
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.schedules import firing, outlook
from modelyard_training.schedules.models import Firing, Schedule
from modelyard_training.schedules.timetable import Timetable

_AUDITED = ("cron", "time_zone", "overlap", "catch_up", "revision")


@transaction.atomic
def create(pipeline: Pipeline, by: User, settings: Mapping[str, Any], *, paused: bool) -> Schedule:
    schedule = Schedule(project=pipeline.project, pipeline=pipeline)
    _apply(schedule, by, settings)
    if paused:
        schedule.pause_reason = f"Paused by {by.username}."
    else:
        schedule.next_due_at = next(schedule.timetable.after(timezone.now()))
    return _save(schedule, by, "schedule.create")


@transaction.atomic
def update(schedule_id: str, by: User, changes: Mapping[str, Any]) -> Schedule:
    """Whoever changes it becomes its owner, or else they could have work done in another's name."""
    schedule = firing.locked(schedule_id)
    times = schedule.cron, schedule.time_zone
    _apply(schedule, by, changes)
    if not schedule.paused and times != (schedule.cron, schedule.time_zone):
        schedule.next_due_at = next(schedule.timetable.after(timezone.now()))
    return _save(schedule, by, "schedule.update")


@transaction.atomic
def pause(schedule_id: str, by: User) -> None:
    schedule = firing.locked(schedule_id)
    if schedule.paused:
        trail.needs_no_entry()
    else:
        firing.pause(schedule, by, f"Paused by {by.username}.")


@transaction.atomic
def resume(schedule_id: str, by: User) -> None:
    """The times that passed meanwhile are not made up."""
    schedule = firing.locked(schedule_id)
    if not schedule.paused:
        trail.needs_no_entry()
        return
    schedule.owner, schedule.pause_reason = by, ""
    schedule.next_due_at = next(schedule.timetable.after(timezone.now()))
    _save(schedule, by, "schedule.resume")


def run_now(schedule_id: str, by: User, at: datetime | None) -> Firing:
    """As `by`, even while it is paused. `at` stands in for the due time; without a zone, it is in the schedule's."""
    with transaction.atomic():
        schedule = firing.locked(schedule_id)
        due = at or timezone.now().replace(microsecond=0)
        asked = Firing(schedule=schedule, asked_by=by, due_at=due.replace(tzinfo=due.tzinfo or schedule.timetable.zone))
        if obstacle := firing.make_way(schedule):
            raise Conflict(obstacle)
        asked.save()
        audit.record(by, "schedule.run", schedule, team_id=schedule.project.team_id, at=asked.due_at.isoformat())
    firing.start_waiting(schedule_id)
    return asked


@transaction.atomic
def delete(schedule_id: str, by: User) -> None:
    """Its runs stay, and those under way go on."""
    schedule = firing.locked(schedule_id)
    audit.record(by, "schedule.delete", schedule, team_id=schedule.project.team_id)
    schedule.delete()


def _apply(schedule: Schedule, by: User, settings: Mapping[str, Any]) -> None:
    pinned, pipeline = schedule.revision, schedule.pipeline
    for name, value in settings.items():
        setattr(schedule, name, value)
    schedule.owner, schedule.timetable = by, Timetable(schedule.cron, schedule.time_zone)
    if schedule.revision != pinned:
        if schedule.revision not in (None, pipeline.revision):
            raise Conflict(f"Only the pipeline's present revision can be kept, which is now {pipeline.revision}.")
        schedule.graph = None if schedule.revision is None else pipeline.graph
    if fixed := {RUN_DATE, RUN_TIME} & schedule.parameters.keys():
        raise Invalid(f"A schedule sets {quote(min(fixed))} itself, to each due time.")
    try:
        with_arguments(outlook.graph_of(schedule), schedule.parameters, timezone.now())
    except Fault as fault:
        raise Invalid(fault.message) from None


def _save(schedule: Schedule, by: User, action: str) -> Schedule:
    try:
        with transaction.atomic():
            schedule.save()
    except IntegrityError:
        raise Conflict(f"This project already has a schedule called {quote(schedule.name)}.") from None
    details = {name: getattr(schedule, name) for name in _AUDITED}
    audit.record(by, action, schedule, team_id=schedule.project.team_id, pipeline=schedule.pipeline.name, **details)
    return schedule
