"""From a due time to a run, in two transactions under the schedule's lock.

The first moves `next_due_at` on and leaves a firing that waits. The second turns that into a run. So any number of
schedulers may tick at once, and one that dies between the two loses nothing.
"""

import logging
from collections import deque
from datetime import datetime, timedelta

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import QuerySet

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.models import ACTIVE, Workload
from modelyard.cluster.services import workloads
from modelyard.core.errors import Forbidden, Refusal
from modelyard.projects import access
from modelyard.tables.wording import quote
from modelyard_training.runs import services as runs
from modelyard_training.runs.schemas import RunHardwareIn
from modelyard_training.schedules import alerts
from modelyard_training.schedules.models import CatchUp, Fate, Firing, Overlap, Schedule

logger = logging.getLogger(__name__)

ON_TIME_WITHIN = timedelta(minutes=5)
MOST_WAITING = 100
HISTORY_KEPT = 1000


def locked(schedule_id: str) -> Schedule:
    rows = Schedule.objects.select_for_update(of=["self"]).select_related("owner", "project")
    return rows.get(pk=schedule_id)


@transaction.atomic
def note_due(schedule_id: str, now: datetime) -> None:
    schedule = locked(schedule_id)
    if schedule.next_due_at is None or schedule.next_due_at > now or stop_if_unbacked(schedule):
        return
    first, upcoming = schedule.next_due_at, schedule.timetable.after(schedule.next_due_at)
    passed, total = deque([first], MOST_WAITING + 1), 1
    while (following := next(upcoming)) <= now:
        passed.append(following)
        total += 1
    schedule.next_due_at = following
    schedule.save(update_fields=["next_due_at"])

    wanted = _still_wanted(schedule, list(passed), now)
    firings = [Firing(schedule=schedule, due_at=due) for due in wanted]
    if obstacle := firings and make_way(schedule):
        for each in firings:
            each.fate, each.reason, each.open = Fate.SKIPPED, obstacle, False
    if missed := total - len(wanted):
        last, spell = passed[-len(wanted) - 1], schedule.timetable.spell
        times = f"{missed:,} times, from {spell(first)} to {spell(last)}" if missed > 1 else "this time"
        reason = f"The site's scheduler was not running at {times}."
        firings.insert(0, Firing(schedule=schedule, due_at=last, fate=Fate.MISSED, reason=reason, open=False))
        alerts.missed(firings[0])
    # An edit on a machine whose clock is behind can bring back a time that has fired.
    Firing.objects.bulk_create(firings, ignore_conflicts=True)
    old = schedule.firings.filter(open=False).values_list("pk", flat=True)[HISTORY_KEPT:]
    Firing.objects.filter(pk__in=list(old)).delete()


def _still_wanted(schedule: Schedule, passed: list[datetime], now: datetime) -> list[datetime]:
    if schedule.catch_up == CatchUp.ALL:
        return passed[-MOST_WAITING:]
    return passed[-1:] if schedule.catch_up == CatchUp.LATEST or now - passed[-1] <= ON_TIME_WITHIN else []


def make_way(schedule: Schedule) -> str:
    """Applies the rule for overlaps before a new firing. Gives the reason why there must be none, or nothing."""
    waiting = schedule.firings.filter(open=True, fate=Fate.WAITING)
    if schedule.overlap == Overlap.SKIP and (waiting.exists() or _under_way(schedule).exists()):
        return "An earlier run has not ended, and this schedule skips overlaps."
    if schedule.overlap == Overlap.REPLACE:
        waiting.update(fate=Fate.SKIPPED, reason="A later time replaced it before it began.", open=False)
        for workload_id in list(_under_way(schedule).values_list("workload", flat=True)):
            workloads.cancel(workload_id, f"Replaced by the next run of the schedule {quote(schedule.name)}.")
    return f"{MOST_WAITING} earlier times are still waiting." if waiting.count() >= MOST_WAITING else ""


def _under_way(schedule: Schedule) -> QuerySet[Firing]:
    return schedule.firings.filter(open=True, workload__state__in=ACTIVE)


def start_waiting(schedule_id: str) -> None:
    """Oldest first. Unless overlaps are allowed, each waits for the run before it to end, even one that it replaces."""
    while True:
        with transaction.atomic():
            schedule = locked(schedule_id)
            firing = schedule.firings.filter(open=True, fate=Fate.WAITING).order_by("created_at", "due_at").first()
            if firing is None or (schedule.overlap != Overlap.ALLOW and _under_way(schedule).exists()):
                return
            _start(schedule, firing)


def _start(schedule: Schedule, firing: Firing) -> None:
    try:
        with transaction.atomic():
            firing.workload, firing.fate = _submit(schedule, firing), Fate.STARTED
    except DatabaseError:
        raise
    except Refusal as refusal:
        firing.reason = str(refusal)
    except Exception:
        # It would fail again at every tick, and hold up the times behind it.
        logger.exception("The schedule %s could not start a run", schedule.pk)
        firing.reason = "An unexpected error kept it from starting. The server's log has the cause."
    if firing.fate != Fate.STARTED:
        firing.fate, firing.open = Fate.REFUSED, False
        alerts.could_not_start(firing)
    firing.save()


def _submit(schedule: Schedule, firing: Firing) -> Workload:
    user, pipeline, timetable = firing.asked_by or schedule.owner, schedule.pipeline, schedule.timetable
    if lack := lack_of(user, schedule):
        raise Forbidden(lack)
    pipeline.graph = schedule.graph or pipeline.graph
    hardware, at = RunHardwareIn.model_validate(schedule.hardware), firing.due_at.astimezone(timetable.zone)
    needs, workers = hardware.to_needs(), hardware.train_workers()
    workload = runs.start(pipeline, user, needs, workers=workers, parameters=schedule.parameters, at=at).workload
    workload.name = f"{schedule.name} · {timetable.spell(at)}"
    workload.save(update_fields=["name"])
    if firing.asked_by is None:
        audit.record(None, "schedule.run", schedule, team_id=workload.team_id, run=workload.pk, owner=user.username)
    return workload


def pause(schedule: Schedule, by: User | None, reason: str) -> None:
    """Runs that have started go on."""
    schedule.next_due_at, schedule.pause_reason = None, reason
    schedule.save(update_fields=["next_due_at", "pause_reason"])
    waiting = schedule.firings.filter(open=True, fate=Fate.WAITING)
    waiting.update(fate=Fate.SKIPPED, reason="The schedule was paused while this waited.", open=False)
    audit.record(by, "schedule.pause", schedule, team_id=schedule.project.team_id, reason=reason)


def stop_if_unbacked(schedule: Schedule) -> bool:
    """Pauses a schedule, which the caller has locked, if its owner may no longer run anything in its project."""
    if schedule.paused or not (lack := lack_of(schedule.owner, schedule)):
        return False
    due = schedule.next_due_at
    pause(schedule, None, f"{lack} A member can resume it, and it then runs as them.")
    alerts.stopped(schedule, f"{due}")
    return True


def lack_of(user: User, schedule: Schedule) -> str:
    if not user.is_active:
        return f"{user.username}, as whom it runs, was deactivated."
    if not access.may_work_in(user, schedule.project_id):
        return f"{user.username}, as whom it runs, may no longer run work in this project."
    return ""
