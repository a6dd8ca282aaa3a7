"""The notices that schedules send."""

from django.db.models import Q

from modelyard.accounts.models import User
from modelyard.notices.models import Notice
from modelyard.notices.services import notify
from modelyard.projects import access
from modelyard_training.schedules.models import Audience, Fate, Firing, Schedule


def could_not_start(firing: Firing) -> None:
    """Once for a row of times with the same fault. Whoever pressed "Run now" has the answer in front of them."""
    schedule = firing.schedule
    before = schedule.firings.filter(fate__in=[Fate.STARTED, Fate.REFUSED], asked_by=None).first()
    if firing.asked_by_id is None and not (before and before.reason == firing.reason):
        _tell(_audience(schedule), schedule, firing.pk, "could not start", firing.reason)


def missed(firing: Firing) -> None:
    _tell(_audience(firing.schedule), firing.schedule, firing.pk, "missed a run", firing.reason)


def failed(firing: Firing) -> None:
    """The run's own owner has been told, as of any workload."""
    assert firing.workload is not None
    others = [user for user in _audience(firing.schedule) if user.pk != firing.workload.owner_id]
    _tell(others, firing.schedule, firing.pk, "failed", firing.workload.reason)


def stopped(schedule: Schedule, event: str) -> None:
    """Its owner cannot act, so those who can are told, whatever the schedule's setting."""
    _tell(_members(schedule), schedule, f"{schedule.owner_id} {event}", "was stopped", schedule.pause_reason)


def _audience(schedule: Schedule) -> list[User]:
    if schedule.notify == Audience.MEMBERS:
        return _members(schedule)
    return [schedule.owner] if access.may_work_in(schedule.owner, schedule.project_id) else []


def _members(schedule: Schedule) -> list[User]:
    project = schedule.project
    near = Q(pk__in=project.memberships.values("user")) | Q(pk__in=project.team.members.values("user"))
    return [user for user in User.objects.filter(near) if access.may_work_in(user, project.pk)]


def _tell(users: list[User], schedule: Schedule, key: str, event: str, text: str) -> None:
    notify(
        [user.pk for user in users],
        Notice.Kind.FAILURE,
        key=f"schedule {schedule.pk} {key}",
        title=f"The schedule {schedule.name} {event}",
        text=text,
        link=f"/projects/{schedule.project_id}/schedules/{schedule.pk}",
    )
