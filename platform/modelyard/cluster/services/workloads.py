"""What users do to workloads."""

from dataclasses import asdict, replace

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.hardware import Needs
from modelyard.cluster.kinds import kind_named, personal_kinds
from modelyard.cluster.log import writing
from modelyard.cluster.models import ACTIVE, Attempt, Outcome, State, Workload
from modelyard.cluster.scheduler import reading
from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.views import Waiver
from modelyard.cluster.services import alerts, attempts, doorbell
from modelyard.core.errors import Conflict, Invalid
from modelyard.projects.models import Project


def shown() -> QuerySet[Workload]:
    """Workloads with all that `WorkloadOut` reads, in a fixed number of queries."""
    history = Attempt.objects.select_related("node").order_by("number", "rank")
    return Workload.objects.select_related("owner", "team").prefetch_related(Prefetch("attempts", history))


def submit(project: Project, owner: User, *, kind: str, name: str, needs: Needs) -> Workload:
    """Refuses work that no amount of waiting would start."""
    if kind_named(kind).users_code and not owner.is_superuser:
        needs = replace(needs, needs_sandbox=True)
    if kind_named(kind).serves and needs.preemptible:
        raise Invalid("Endpoints and sessions cannot be preemptible, so they use only their team's guaranteed GPUs.")
    workload = Workload(project=project, owner=owner, kind=kind, name=name, team_id=project.team_id, **asdict(needs))
    if obstacle := obstacle_to(project, owner, needs, serves=kind_named(kind).serves):
        raise Invalid(obstacle)
    workload.save()
    doorbell.ring()
    return workload


def obstacle_to(project: Project, owner: User, needs: Needs, *, serves: bool = False) -> str | None:
    """Why no amount of waiting would start such work."""
    if (needs.min_workers or 1) > needs.workers:
        return (
            f"This is to resume with at least {needs.min_workers} workers, but asks for only {needs.workers}. "
            "Ask for more workers, or lower the minimum."
        )
    workload = Workload(project=project, owner=owner, team_id=project.team_id, **asdict(needs))
    return Feasibility(reading.nodes(), reading.teams()).obstacle(reading.ask_of(workload), serves=serves)


def memory_within_reach(project: Project, wanted_mb: int) -> int:
    """For a limit that nobody chose, and that should get no work refused: at most what its team and a node allow."""
    limits = reading.teams()[project.team_id].limits
    largest = max((node.memory_mb for node in reading.nodes()), default=None)
    return min(most for most in (wanted_mb, largest, limits.memory_mb, limits.user_memory_mb) if most is not None)


def waive(workload_id: str, waiver: Waiver) -> None:
    """Changes the terms of work that is still waiting."""
    Workload.objects.filter(pk=workload_id, state=State.QUEUED).update(waiver=waiver)
    doorbell.ring()


@transaction.atomic
def cancel(workload_id: str, reason: str) -> bool:
    """Ends waiting work at once. Work that has a process keeps its hardware until the agent has killed it.

    False if it had ended, or been cancelled, already.
    """
    workload = Workload.objects.select_for_update().get(pk=workload_id)
    if workload.state not in ACTIVE or workload.cancel_requested:
        return False
    workload.cancel_requested, workload.reason = True, reason
    if workload.state == State.QUEUED:
        workload.state, workload.finished_at = State.CANCELLED, timezone.now()
        workload.place = workload.estimated_start = None
        kind_named(workload.kind).on_ended(workload)
    workload.save()
    # Should an agent claim it just now, the agent finds the attempt ended and kills what it has started.
    if unclaimed := workload.attempts.filter(claimed_at=None, ended_at=None).first():
        attempts.finish(unclaimed.pk, Outcome.CANCELLED)
    doorbell.ring()
    return True


@transaction.atomic
def stop(workload: Workload, *, by: User, why: str = "") -> None:
    """An admin's cancel of someone's work, of which they are told."""
    if not cancel(workload.pk, f"Stopped by {by.username}: {why}" if why else f"Stopped by {by.username}."):
        trail.needs_no_entry()
        return
    workload.refresh_from_db(fields=["reason", "attempt"])
    audit.record(by, "workload.stop", workload, team_id=workload.team_id, owner=workload.owner.username, reason=why)
    if workload.owner_id != by.pk:
        alerts.stopped(workload)


@transaction.atomic
def delete_log(workload: Workload, *, by: User) -> None:
    if workload.state in ACTIVE:
        raise Conflict(f"{workload.name} has not ended. Its log can be deleted once it has.")
    writing.delete(workload.pk)
    writing.note(workload.pk, f"This log was deleted by {by.username}.")


def end_sessions_of_deactivated_users() -> None:
    sessions = Workload.objects.filter(state__in=ACTIVE, kind__in=personal_kinds(), cancel_requested=False)
    for workload_id in list(sessions.filter(owner__is_active=False).values_list("pk", flat=True)):
        cancel(workload_id, "Its owner was deactivated.")
