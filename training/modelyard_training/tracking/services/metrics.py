"""Appending points to series.

A batch becomes one small block for each metric, so logging rewrites no earlier point. Once a series has many small
blocks, or enough points for a full one, they are merged. A full block never changes.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from modelyard.core.errors import Invalid
from modelyard.core.prepared import prepared
from modelyard.storage.holds import batches
from modelyard_training.tracking.models import Block, Series, TrackedRun
from modelyard_training.tracking.series import thinning
from modelyard_training.tracking.series.points import Points, pack, unpack

FULL = 8192
MOST_LOOSE = 32
MOST_SERIES = 10_000

_SUMMARY = (
    *("count", "latest", "latest_time", "minimum", "maximum", "loose_blocks"),
    *("first_step", "last_step", "first_time", "last_time"),
)


def append(run: TrackedRun, points: Mapping[str, Points]) -> None:
    """The caller has the run's lock, and gives no empty series."""
    if not points:
        return
    known = {series.name: series for series in _stored(run, list(points))}
    if len(known) < len(points) and run.series.count() + len(points) - len(known) > MOST_SERIES:
        raise Invalid(f"A run can have {MOST_SERIES:,} metrics. If a step is part of their names, log it as the step.")
    points = _without_repeats(points, known)
    merging = {name for name, added in points.items() if name in known and _is_due(known[name], added.size)}
    loose = _take_loose([known[name].pk for name in merging])

    rows, blocks = [], []
    for name, added in points.items():
        series = known.get(name) or Series(run=run, name=name)
        pending = Points.joined([*loose[series.pk], added]) if name in merging else added
        series.loose_blocks = (0 if name in merging else series.loose_blocks) + (pending.size % FULL > 0)
        _summarise(series, added)
        series.pk = None  # So that new and known rows go in one statement, which gives their ids back.
        rows.append(series)
        blocks += [_block(series, pending.at(slice(start, start + FULL))) for start in range(0, pending.size, FULL)]
    Series.objects.bulk_create(rows, update_conflicts=True, unique_fields=["run", "name"], update_fields=_SUMMARY)
    Block.objects.bulk_create(blocks)


_one_series = prepared(lambda run_id, name: Series.objects.filter(run=run_id, name=name))


def _stored(run: TrackedRun, names: list[str]) -> list[Series]:
    if len(names) == 1:  # As most scripts log.
        return _one_series(run.pk, names[0])
    return [series for some in batches(names) for series in run.series.filter(name__in=some)]


def _without_repeats(points: Mapping[str, Points], known: Mapping[str, Series]) -> dict[str, Points]:
    """Drops points that are stored already, so a batch may be sent twice. One with a new step or time reads nothing."""
    doubtful = {
        name: points[name]
        for name, series in known.items()
        if points[name].steps.min() <= series.last_step and points[name].times.min() <= series.last_time
    }
    fresh = dict(points)
    for names in batches(list(doubtful)):
        extent = _extent(Points.joined([doubtful[name] for name in names]))
        blocks = Block.objects.filter(
            series__in=[known[name].pk for name in names],
            first_step__lte=extent["last_step"],
            last_step__gte=extent["first_step"],
            first_time__lte=extent["last_time"],
            last_time__gte=extent["first_time"],
        )
        for name, packed in blocks.values_list("series__name", "points"):
            fresh[name] = fresh[name].without(unpack(packed))
    return {name: added for name, added in fresh.items() if added.size}


def _is_due(series: Series, added: int) -> bool:
    return series.loose_blocks >= MOST_LOOSE or series.count % FULL + added >= FULL


def _take_loose(ids: list[int]) -> dict[int, list[Points]]:
    found = defaultdict(list)
    for some in batches(ids):
        blocks = Block.objects.filter(series__in=some, full=False)
        for series_id, packed in blocks.order_by("pk").values_list("series", "points"):
            found[series_id].append(unpack(packed))
        blocks.delete()
    return found


def _summarise(series: Series, added: Points) -> None:
    steps, values, times = added
    extent = _extent(added)
    at_last_step = np.flatnonzero(steps == extent["last_step"])[::-1]  # Of equals, the one that was logged last.
    latest = at_last_step[times[at_last_step].argmax()]
    if not series.count or (extent["last_step"], times[latest]) >= (series.last_step, series.latest_time):
        series.latest = None if np.isnan(values[latest]) else float(values[latest])
        series.latest_time = int(times[latest])
    for field, bound in extent.items():
        outermost = min if field.startswith("first") else max
        setattr(series, field, outermost(bound, getattr(series, field)) if series.count else bound)
    if len(finite := values[np.isfinite(values)]):
        series.minimum = float(finite.min(initial=np.inf if series.minimum is None else series.minimum))
        series.maximum = float(finite.max(initial=-np.inf if series.maximum is None else series.maximum))
    series.count += added.size


def _extent(points: Points) -> dict[str, int]:
    return {
        "first_step": int(points.steps.min()),
        "last_step": int(points.steps.max()),
        "first_time": int(points.times.min()),
        "last_time": int(points.times.max()),
    }


def _block(series: Series, points: Points) -> Block:
    block = Block(series=series, full=points.size == FULL, points=pack(points), **_extent(points))
    if block.full:
        block.outline = thinning.outline(points)
        block.step_blur, block.time_blur = thinning.blur(points.steps), thinning.blur(points.times)
    return block
