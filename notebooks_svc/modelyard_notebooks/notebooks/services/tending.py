"""Stops the notebooks that should not go on, for the scheduler. `idleness` decides when."""

from datetime import datetime, timedelta

from django.conf import settings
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
_BEYOND_A_BUILD = timedelta(hours=1)
_FOR_THE_FACTS = (
    *("seen_at", "active_at", "busy", "silent_since", "kept_until", "warned_at"),
    *("workload__started_at", "workload__created_at", "notebook__idle_time"),
)


def apply_policy(now: datetime) -> None:
    running = _live().filter(workload__state=State.RUNNING)
    if not (stays := list(running.only(*_FOR_THE_FACTS))):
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
    live = _live().select_related(None).only("pk")
    # Read first, so that one that starts just now is not taken for an outsider's.
    ids = set(live.values_list("pk", flat=True))
    welcome = access.with_working_user(live, user="notebook__owner", project="notebook__project")
    for stay in _live().filter(pk__in=ids - {stay.pk for stay in welcome}):
        _stop(stay, f"Stopped, because {stay.notebook.owner.username} can no longer work in this project.")


def stop_those_that_never_start(now: datetime) -> None:
    """One that waits for its home's lock, or on a volume that hangs, holds its hardware and is never idle."""
    patience = timedelta(seconds=settings.BUILD_SECONDS) + _BEYOND_A_BUILD
    stuck = Attempt.objects.filter(ended_at=None, running_at=None, claimed_at__lt=now - patience)
    for stay in _live().filter(pk__in=stuck.values("workload")):
        reason = f"Stopped, because JupyterLab had not started after {spell(patience)}. Its log may say why."
        if _stop(stay, reason):
            alerts.stopped(stay, reason)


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
