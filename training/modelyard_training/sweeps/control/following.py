"""Reading what running trials have logged, pruning some, and recording how each ended."""

import math
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from modelyard.cluster.models import ACTIVE, State, Workload
from modelyard.cluster.services import workloads
from modelyard.tables.wording import count, quote, quote_all, suggest
from modelyard_training.sweeps.control import failures, readings
from modelyard_training.sweeps.control.turns import turn
from modelyard_training.sweeps.models import Fate, Sweep, SweepState, Trial
from modelyard_training.sweeps.plan import Objective, Plan, sign_of

# A script's last report may still be on its way through the web app when its process has gone.
_METRIC_GRACE = timedelta(seconds=3)
_LONGEST_REASON = 1000
_FIELDS = ["state", "reason", "value", "checkpoints", "notes", "pruned", "finished_at"]


@dataclass
class _News:
    trial: Trial
    workload: Workload
    value: float | None
    checkpoints: list[tuple[int, float | None]]
    """Those that the trial does not have yet."""


def follow(sweep: Sweep) -> None:
    # Workloads are read before their metrics, so one that is seen to have ended is never judged by a part of them.
    trials = list(sweep.trials.filter(state=Fate.RUNNING).select_related("workload"))
    before = {trial.pk: [getattr(trial, field) for field in _FIELDS] for trial in trials}
    news = [_read(sweep.plan, trial) for trial in trials]
    doomed = _judge(sweep, [each for each in news if each.checkpoints])
    for each in news:
        each.trial.value = each.value if each.value is not None and math.isfinite(each.value) else None
        if each.workload.state not in ACTIVE:
            _settle(each, sweep.plan.objective)
    changed = [trial for trial in trials if [getattr(trial, field) for field in _FIELDS] != before[trial.pk]]
    if not changed:
        return
    with turn(sweep):
        Trial.objects.bulk_update(changed, _FIELDS)
        for each in doomed:
            workloads.cancel(each.workload.pk, each.trial.reason)
        if any(trial.state == Fate.SUCCEEDED for trial in changed):
            order = "value" if sign_of(sweep.plan.objective.goal) > 0 else "-value"
            sweep.best = sweep.trials.filter(state=Fate.SUCCEEDED).order_by(order, "number").first()
            sweep.save(update_fields=["best"])


def _read(plan: Plan, trial: Trial) -> _News:
    workload = trial.workload
    assert workload is not None and plan.pruning.metric is not None
    if workload.attempt == 0:
        return _News(trial, workload, None, [])
    known = trial.checkpoints[-1][0] if trial.checkpoints else 0
    watched = plan.pruning.method != "none" and not trial.pruned
    checkpoints = readings.checkpoints(workload, plan.pruning.metric, after=known) if watched else []
    return _News(trial, workload, readings.objective(workload, plan.objective), checkpoints)


def _judge(sweep: Sweep, news: list[_News]) -> list[_News]:
    """Gives those to stop. A trial that has ended is judged too, since later ones are measured against its values."""
    if not news:
        return []
    from modelyard_training.sweeps import study  # A site with no sweep need not load Optuna.

    judge, doomed = study.Judge(sweep.plan, [trial.observed() for trial in sweep.standing()]), []
    for each in news:
        trial, seen = each.trial, each.trial.observed()
        lags = judge.should_prune(seen, each.checkpoints)
        trial.checkpoints, trial.notes = seen.checkpoints, seen.notes
        is_live = each.workload.state in ACTIVE and not each.workload.cancel_requested
        if lags and is_live and sweep.state == SweepState.RUNNING:
            trial.pruned, trial.reason = True, _why_pruned(sweep.plan, *seen.checkpoints[-1])
            doomed.append(each)
    return doomed


def _why_pruned(plan: Plan, values: int, latest: float | None) -> str:
    rivals = "the median of the trials that finished" if plan.pruning.method == "median" else "the best third so far"
    standing = "was not finite" if latest is None else f"was {latest:.4g}, behind {rivals}"
    return f"Pruned: after {count(values, 'value')}, {quote(plan.pruning.metric or '')} {standing}."


def _settle(news: _News, objective: Objective) -> None:
    """A trial that reached its own end before the word to stop reached it counts as whatever it became."""
    trial, workload = news.trial, news.workload
    ended_at = workload.finished_at or timezone.now()
    if workload.state == State.CANCELLED:
        trial.state, trial.reason = Fate.PRUNED if trial.pruned else Fate.CANCELLED, workload.reason
    elif workload.state == State.FAILED:
        trial.state, trial.reason = Fate.FAILED, readings.cause_of_failure(workload)[:_LONGEST_REASON]
    elif trial.value is not None:
        trial.state, trial.reason = Fate.SUCCEEDED, ""
    elif news.value is not None:
        trial.state, trial.reason = Fate.FAILED, f"Its {quote(objective.metric)} was NaN or infinite."
    elif timezone.now() - ended_at < _METRIC_GRACE:
        return
    else:
        trial.state, trial.reason = Fate.FAILED, _missing(objective.metric, readings.names(workload))
    trial.finished_at = ended_at


def _missing(metric: str, logged: list[str]) -> str:
    if not logged:
        return f"{failures.NO_METRIC} at all. Log {quote(metric)} through MLflow, the SDK, `fit` or TensorBoard."
    return f"{failures.NO_METRIC} {quote(metric)}.{suggest(metric, logged)} It logged {quote_all(logged, 12)}."
