"""Starting a sweep's next trials, and ending it."""

import logging
from dataclasses import replace

from django.db import Error as DatabaseError
from django.db.models import Max
from django.utils import timezone

from modelyard.core.errors import Forbidden, Invalid, Refusal
from modelyard.notices.models import Notice
from modelyard.notices.services import notify
from modelyard.projects import access
from modelyard.tables.wording import count
from modelyard_training.sweeps import budgets
from modelyard_training.sweeps.control import failures
from modelyard_training.sweeps.control.turns import Overtaken, turn
from modelyard_training.sweeps.models import SWEEP_TAG, Fate, Sweep, SweepState, Trial
from modelyard_training.sweeps.plan import MOST_TRIALS
from modelyard_training.sweeps.services import managing
from modelyard_training.sweeps.space import as_text, spread
from modelyard_training.sweeps.subjects import subject_of
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import logging as tracking
from modelyard_training.tracking.services import runs as tracked_runs

logger = logging.getLogger(__name__)

# Then the other sweeps have their turn.
_MOST_AT_A_TIME = 20
_MOST_SKIPS_IN_A_ROW = 100


def steer(sweep: Sweep) -> None:
    for _ in range(_MOST_AT_A_TIME):
        running = sweep.trials.filter(state=Fate.RUNNING).count()
        if sweep.state != SweepState.RUNNING or running >= sweep.parallel:
            return
        is_spent = sweep.spent().count() >= sweep.budget
        # Bad values fail fast, and good ones take their time. So it gives up only once the running trials have ended.
        obstacle = sweep.reason or ("" if is_spent else failures.streak(sweep))
        if obstacle or is_spent:
            if not running:
                _end(sweep, obstacle)
            return
        _start_or_halt(sweep)


def _start_or_halt(sweep: Sweep) -> None:
    try:
        _start(sweep)
        return
    except (Overtaken, DatabaseError, Sweep.DoesNotExist):
        raise
    except Refusal as refusal:
        reason = f"No more trials could start. {refusal}"
    except Exception:
        # It would fail again at every tick.
        logger.exception("The sweep %s could not start a trial", sweep.pk)
        reason = "An unexpected error kept a trial from starting. The server's log has the cause."
    with turn(sweep):
        sweep.reason = reason
        sweep.save(update_fields=["reason"])


def _start(sweep: Sweep) -> None:
    from modelyard_training.sweeps import study  # A site with no sweep need not load Optuna.

    owner, plan, subject = sweep.owner, sweep.plan, subject_of(sweep)
    if not access.may_work_in(owner, sweep.project_id):
        raise Forbidden(f"{owner.username}, as whom they run, may no longer run work in this project.")
    number = (sweep.trials.aggregate(last=Max("number"))["last"] or 0) + 1
    point = study.propose(plan, [trial.observed() for trial in sweep.standing()], number)
    if point is None:
        with turn(sweep):
            sweep.budget = sweep.spent().count()
            sweep.save(update_fields=["budget"])
        return
    trial, values = Trial(sweep=sweep, number=number, point=point), spread(plan.space, point)
    if objection := subject.objection(owner, plan, values):
        _skip(sweep, trial, objection)
        return
    needs = replace(subject.needs(), needs_sandbox=sweep.needs_sandbox)
    with turn(sweep, with_project=True):
        trial.workload = subject.submit(owner, plan, values, needs, name=f"{sweep.name} #{number}")
        params = {name: as_text(value) for name, value in values.items()}
        parent = TrackedRun.objects.filter(pk=sweep.tracked_run_id or "", deleted_at=None).first()
        experiment = parent.experiment if parent else sweep.name
        trial.tracked_run = tracked_runs.of_workload(
            trial.workload, experiment=experiment, parent=parent, params=params
        )
        tracking.log(trial.tracked_run, tags={SWEEP_TAG: sweep.pk})
        trial.save()


def _skip(sweep: Sweep, trial: Trial, objection: str) -> None:
    skipped = sweep.trials.filter(state=Fate.SKIPPED, number__gt=sweep.resumed_at)
    in_a_row = skipped.filter(number__gte=trial.number - _MOST_SKIPS_IN_A_ROW).count()
    if skipped.count() >= MOST_TRIALS or (in_a_row >= _MOST_SKIPS_IN_A_ROW and sweep.plan.sampler != "grid"):
        raise Invalid(f"Too few combinations of the values can run. For example: {objection}")
    with turn(sweep):
        trial.state, trial.reason, trial.finished_at = Fate.SKIPPED, objection, timezone.now()
        trial.save()
        sweep.budget = budgets.within_reach(sweep, sweep.budget)
        sweep.save(update_fields=["budget"])


def _end(sweep: Sweep, obstacle: str) -> None:
    reason = obstacle or ("" if sweep.best_id else failures.verdict(sweep))
    with turn(sweep):
        managing.set_state(sweep, SweepState.FAILED if reason else SweepState.SUCCEEDED, reason)
        if news := _news(sweep):
            title, text = news
            link = f"/projects/{sweep.project_id}/sweeps/{sweep.pk}"
            key = f"sweep {sweep.pk} {sweep.revision}"
            notify([sweep.owner_id], Notice.Kind.FAILURE, key=key, title=title, text=text, link=link)


def _news(sweep: Sweep) -> tuple[str, str] | None:
    """The one notice of a sweep's failures. Its trials send none of their own."""
    if sweep.reason:
        return f"The sweep {sweep.name} failed", sweep.reason
    failed = sweep.trials.filter(state=Fate.FAILED, number__gt=sweep.resumed_at).defer("checkpoints")
    if (first := failed.first()) is None:
        return None
    title = f"The sweep {sweep.name} finished, and {count(failed.count(), 'trial')} failed"
    return title, f"Trial {first.number}: {first.reason}"
