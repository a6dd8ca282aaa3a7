"""What a trial has logged, from the tracking store.

Trials are compared by how many values each has logged, and not by step. A batch size changes the steps at which a
script validates, and many scripts give no step at all.
"""

import math
from collections.abc import Iterator

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from modelyard.cluster.models import ACTIVE, Workload
from modelyard.cluster.schemas.failures import FailureOut
from modelyard_training.sweeps.plan import Objective
from modelyard_training.tracking import series
from modelyard_training.tracking.models import Series

_EVERY_VALUE_UP_TO = 32
_SYSTEM = "system/"


def objective(workload: Workload, wanted: Objective) -> float | None:
    """None if it has not been logged. It may be NaN or infinite."""
    if (row := _find(workload, wanted.metric)) is None:
        return None
    if workload.state in ACTIVE:
        best = row.maximum if wanted.goal == "maximize" else row.minimum
        return best if wanted.summary == "best" and best is not None else row.latest_value
    values = _values(workload, row)
    if wanted.summary == "best" and (finite := values[np.isfinite(values)]).size:
        return float(finite.max() if wanted.goal == "maximize" else finite.min())
    return float(values[-1]) if values.size else None


def checkpoints(workload: Workload, metric: str, *, after: int) -> list[tuple[int, float | None]]:
    """The values at those counts past `after` at which trials are compared."""
    row = _find(workload, metric)
    if row is None or not any(count > after for count in _counts(row.count)):
        return []
    values = _values(workload, row)
    picked = [(count, float(values[count - 1])) for count in _counts(values.size) if count > after]
    return [(count, value if math.isfinite(value) else None) for count, value in picked]


def names(workload: Workload) -> list[str]:
    logged = _series_of(workload).exclude(name__startswith=_SYSTEM).values_list("name", flat=True)
    return sorted(set(logged))


def cause_of_failure(workload: Workload) -> str:
    """A script's reason may say no more than its exit code. Its last line then tells one failure from another."""
    failure = FailureOut.of(workload, with_lines=True)
    lines = [line.strip() for line in failure.last_lines if line.strip()] if failure and failure.kind == "exit" else []
    return f"{workload.reason} {lines[-1]}" if lines and lines[-1] not in workload.reason else workload.reason


def _counts(most: int) -> Iterator[int]:
    """They grow by an eighth, so a curve of a million values is read, and judged, about 120 times."""
    count = 1
    while count <= most:
        yield count
        count += 1 if count < _EVERY_VALUE_UP_TO else count // 8


def _series_of(workload: Workload) -> QuerySet[Series]:
    return Series.objects.filter(run__workload=workload)


def _find(workload: Workload, metric: str) -> Series | None:
    """In the workload's own run or, failing that, in the last run that its script started."""
    rows = _series_of(workload).filter(name=metric).select_related("run")
    return rows.order_by("-run__own", "-run__created_at").first()


def _values(workload: Workload, row: Series) -> NDArray[np.float64]:
    """In the order of logging, without those that a later attempt has logged again."""
    steps, values, times = series.read(row.run, row.name)
    if workload.attempt == 1 or not values.size:
        return values
    if (steps == steps[0]).all():
        began = workload.attempts.filter(number=workload.attempt).earliest("created_at").created_at
        is_new = times >= began.timestamp() * 1000
        return values[is_new] if is_new.any() else values
    lowest_to_come = np.minimum.accumulate(steps[::-1])[::-1]
    kept: NDArray[np.float64] = values[np.append(steps[:-1] < lowest_to_come[1:], True)]
    return kept
