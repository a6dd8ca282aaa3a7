"""Telling a sweep that cannot work from one with some bad values."""

import re
from collections import Counter

from modelyard.tables.wording import count
from modelyard_training.sweeps.models import Fate, Sweep, Trial
from modelyard_training.sweeps.space import as_text

NO_METRIC = "It logged no metric"

_WITHOUT_THE_METRIC = 2
_BEFORE_ANY_SUCCESS = 5
_AFTER_A_SUCCESS = 10
_PARTICULARS = re.compile(r"(/[\w.@-]+)+|0x[0-9a-f]+|[-+]?\d[\d.,e+-]*")


def streak(sweep: Sweep) -> str:
    """Why to give up, if the latest trials to end all failed in one way."""
    judged = sweep.trials.filter(number__gt=sweep.resumed_at, state__in=[Fate.SUCCEEDED, Fate.PRUNED, Fate.FAILED])
    latest = list(judged.defer("checkpoints").order_by("-finished_at", "-number")[:_AFTER_A_SUCCESS])
    if not latest or latest[0].state != Fate.FAILED:
        return ""
    reason = latest[0].reason
    enough = _WITHOUT_THE_METRIC if reason.startswith(NO_METRIC) else _BEFORE_ANY_SUCCESS
    enough = _AFTER_A_SUCCESS if sweep.best_id else enough
    alike = [trial for trial in latest[:enough] if trial.state == Fate.FAILED and _gist(trial) == _gist(latest[0])]
    return f"It gave up after {enough} trials in a row failed alike. {reason}" if len(alike) == enough else ""


def verdict(sweep: Sweep) -> str:
    """Why a sweep that has had all its trials has no best one."""
    trials = list(sweep.trials.filter(state__in=[Fate.FAILED, Fate.SKIPPED]).defer("checkpoints"))
    trials = [trial for trial in trials if trial.state == Fate.FAILED] or trials
    if not trials:
        return "No trial ran to its end."
    commonest, times = Counter(map(_gist, trials)).most_common(1)[0]
    example = next(trial for trial in trials if _gist(trial) == commonest)
    return f"No trial succeeded, and {count(times, 'trial')} ended like this: {example.reason}"


def _gist(trial: Trial) -> str:
    """Its reason without its own values, and without numbers and paths, which differ from trial to trial."""
    reason = _PARTICULARS.sub("#", trial.reason)
    for value in trial.point.values():
        if text := _PARTICULARS.sub("#", as_text(value)):
            reason = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", "#", reason)
    return reason
