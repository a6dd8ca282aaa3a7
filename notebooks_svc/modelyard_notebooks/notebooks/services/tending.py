"""Stops the notebooks that should not go on, for the scheduler. `idleness` decides when."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, QuerySet

from modelyard.audit import services as audit
from modelyard.cluster.durations import spell
from modelyard.cluster.models import ACTIVE, Attempt, Outcome, State, Workload
from modelyard.cluster.services import workloads
from modelyard.projects import access
from modelyard_notebooks.notebooks import idleness
from modelyard_notebooks.notebooks.idleness import Step
from modelyard_notebooks.notebooks.models import KIND, Policy, Stay
from modelyard_notebooks.notebooks.services import alerts

_MOST_EXITS = 3
_EXITS_WITHIN = timedelta(minutes=10)


def apply_policy(now: datetime) -> None:
    running = _live().filter(workload__state=State.RUNNING)
    if not (stays := list(running)):
        return
    policy = Policy.current()
    for seen in stays:
        if idleness.decide(policy.facts_of(seen), now).step == Step.LEAVE:
            continue
        with transaction.atomic():
            # An extension takes the same lock, and another scheduler may have been here first.
            Workload.objects.select_for_update().get(pk=seen.pk)
            if stay := running.filter(pk=seen.pk).first():
                _step(stay, policy.facts_of(stay), now)


def stop_those_of_outsiders() -> None:
    """A notebook's owner may have left its project, or become a viewer there."""
    for stay in _live().select_related("notebook__owner"):
        owner = stay.notebook.owner
        if not access.may_work_in(owner, stay.notebook.project_id):
            _stop(stay, f"Stopped, because {owner.username} can no longer work in this project.")


def stop_those_that_keep_dying(now: datetime) -> None:
    """The cluster starts a server again whenever it exits, so such a notebook would never become idle."""
    exits = Attempt.objects.filter(
        workload__kind=KIND,
        workload__state__in=ACTIVE,
        outcome=Outcome.LOST,
        exit_status__isnull=False,
        ended_at__gte=now - _EXITS_WITHIN,
    )
    dying = exits.values("workload").annotate(exits=Count("pk")).filter(exits__gte=_MOST_EXITS).values("workload")
    for stay in _live().filter(pk__in=dying):
        reason = f"Stopped, because JupyterLab ended {_MOST_EXITS} times in {spell(_EXITS_WITHIN)}. Its log says why."
        if _stop(stay, reason):
            alerts.stopped(stay, reason)


def _live() -> QuerySet[Stay]:
    live = Stay.objects.filter(workload__state__in=ACTIVE, workload__cancel_requested=False)
    return live.select_related("workload", "notebook")


def _step(stay: Stay, facts: idleness.Facts, now: datetime) -> None:
    step, ending = idleness.decide(facts, now)
    row = Stay.objects.filter(pk=stay.pk)
    if step == Step.REPRIEVE:
        row.update(warned_at=None)
    elif step == Step.WARN and ending:
        row.update(warned_at=now)
        alerts.about_to_stop(stay, ending, now)
    elif step == Step.STOP and ending:
        row.update(stopped_for=ending.cause)
        _stop(stay, reason := _reason(facts, ending))
        # An idle notebook ends as its warning said, and a second message would add nothing.
        if stay.busy or stay.silent_since:
            alerts.stopped(stay, reason)


def _reason(facts: idleness.Facts, ending: idleness.Ending) -> str:
    if facts.lifetime and ending.cause == "lifetime":
        return f"Stopped after {spell(facts.lifetime)}, the longest that a notebook may run on this site."
    if facts.silent_since:
        return "Stopped, because JupyterLab no longer answered."
    return f"Stopped after it had been idle for {spell(facts.idle_time)}."


@transaction.atomic
def _stop(stay: Stay, reason: str) -> bool:
    if stopped := workloads.cancel(stay.pk, reason):
        audit.record(None, "notebook.stop", stay.notebook, team_id=stay.workload.team_id, reason=reason)
    return stopped
