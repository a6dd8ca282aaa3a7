"""Stopping a sweep, giving it more trials, and deleting it."""

from django.db import transaction
from django.db.models import F, Max
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit import trail
from modelyard.cluster.services import workloads
from modelyard.core.errors import Conflict, NotFound
from modelyard.tables.wording import quote
from modelyard_training.sweeps import budgets
from modelyard_training.sweeps.models import Fate, Sweep, SweepState
from modelyard_training.sweeps.plan import MOST_TRIALS
from modelyard_training.sweeps.space import size_of
from modelyard_training.sweeps.subjects import subject_of
from modelyard_training.tracking.models import RunStatus
from modelyard_training.tracking.services import runs as tracked_runs


@transaction.atomic
def stop(sweep_id: str, by: User) -> None:
    """Its running trials are cancelled. The best so far stays."""
    sweep = _locked(sweep_id)
    if sweep.state != SweepState.RUNNING:
        trail.needs_no_entry()
        return
    for trial in sweep.trials.filter(state=Fate.RUNNING).only("sweep", "workload"):
        workloads.cancel(trial.workload_id or "", f"{by.username} stopped the sweep {quote(sweep.name)}.")
    set_state(sweep, SweepState.CANCELLED, f"Stopped by {by.username}.")
    audit.record(by, "sweep.stop", sweep, team_id=sweep.project.team_id)


@transaction.atomic
def add_trials(sweep_id: str, by: User, trials: int, parallel: int | None = None) -> None:
    """A sweep that has ended goes on from what it has learnt. From then on its trials run as `by`."""
    sweep = _locked(sweep_id)
    subject = subject_of(sweep)
    subject.require_usable_by(by)
    if sweep.state != SweepState.RUNNING or sweep.reason:
        sweep.budget, sweep.resumed_at = sweep.spent().count(), sweep.trials.aggregate(last=Max("number"))["last"] or 0
    if sweep.budget + trials > MOST_TRIALS:
        raise Conflict(f"A sweep has at most {MOST_TRIALS:,} trials, and this one has {sweep.budget:,}.")
    budget = budgets.within_reach(sweep, sweep.budget + trials)
    if budget <= sweep.budget:
        raise Conflict(f"{quote(sweep.name)} already covers every combination of its values. Start one with more.")
    audit.record(by, "sweep.add_trials", sweep, team_id=sweep.project.team_id, trials=budget - sweep.budget)
    sweep.budget, sweep.parallel, sweep.owner = budget, parallel or sweep.parallel, by
    sweep.needs_sandbox = sweep.needs_sandbox or subject.needs_sandbox(by)
    sweep.save()
    set_state(sweep, SweepState.RUNNING)


def untried(sweep: Sweep) -> int | None:
    """How many trials `add_trials` could add before the space has no more combinations."""
    size = size_of(sweep.plan.space)
    if size is None or size > 2 * MOST_TRIALS:
        return None
    if sweep.state == SweepState.RUNNING:
        return budgets.within_reach(sweep, 3 * MOST_TRIALS) - sweep.budget
    return size - sweep.trials.exclude(state__in=[Fate.FAILED, Fate.CANCELLED]).count()


@transaction.atomic
def delete(sweep_id: str, by: User) -> None:
    """Its trials' jobs or runs stay, with their metrics and outputs."""
    sweep = _locked(sweep_id)
    if sweep.state == SweepState.RUNNING:
        raise Conflict(f"{quote(sweep.name)} is running. Stop it first.")
    audit.record(by, "sweep.delete", sweep, team_id=sweep.project.team_id)
    sweep.delete()


def set_state(sweep: Sweep, state: SweepState, reason: str = "") -> None:
    """The caller has locked the sweep."""
    sweep.state, sweep.reason = state, reason
    sweep.finished_at = None if state == SweepState.RUNNING else timezone.now()
    sweep.save(update_fields=["state", "reason", "finished_at"])
    if sweep.tracked_run:
        tracked_runs.set_status(sweep.tracked_run, RunStatus(state))


def _locked(sweep_id: str) -> Sweep:
    if not Sweep.objects.filter(pk=sweep_id).update(revision=F("revision") + 1):
        raise NotFound("This sweep has just been deleted.")
    return Sweep.objects.select_related("project").get(pk=sweep_id)
