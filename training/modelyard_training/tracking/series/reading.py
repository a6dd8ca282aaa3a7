"""A series' points, whole or thinned. Each reads its blocks in one query, so a merge cannot come between them."""

from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
from django.db.models import BinaryField, BooleanField, Case, Q, When

from modelyard_training.tracking.models import Block, Series, TrackedRun
from modelyard_training.tracking.series.points import Floats, Integers, Points, unpack
from modelyard_training.tracking.series.thinning import Sketch, from_outline, reduce

Axis = Literal["step", "time"]

# What a bucket of finite values keeps. A series with no more than this for each is given whole.
_KEPT = 4


class Curve(NamedTuple):
    """Real points, in the order of the axis."""

    steps: Integers
    values: Floats
    times: Integers
    means: Floats
    """For each point, the mean of its bucket's finite values, or NaN. Smooth these, and not the extremes."""
    weights: Floats
    """How many finite points each stands for."""
    complete: bool
    """No point of the range was left out."""


def read(run: TrackedRun, name: str) -> Points:
    """Every point, in the order in which they were logged."""
    blocks = Block.objects.filter(series__run=run, series__name=name).order_by("pk")
    return Points.joined([unpack(packed) for packed in blocks.values_list("points", flat=True)])


def thinned(
    run: TrackedRun,
    name: str,
    buckets: int = 1000,
    *,
    by: Axis = "step",
    low: int | None = None,
    high: int | None = None,
) -> Curve:
    return thin(Series.objects.filter(run=run, name=name).first(), buckets, by=by, low=low, high=high)


def thin(
    series: Series | None, buckets: int = 1000, *, by: Axis = "step", low: int | None = None, high: int | None = None
) -> Curve:
    """Cuts the steps or times from `low` to `high` into equal buckets. `thinning` says what stays of each."""
    if series is None:
        return _curve(Sketch.joined([]), complete=True)
    first, last = (series.first_step, series.last_step) if by == "step" else (series.first_time, series.last_time)
    low, high = first if low is None else max(low, first), last if high is None else min(high, last)
    if low > high:
        return _curve(Sketch.joined([]), complete=True)
    width = (high - low + 1) / buckets
    sketch, exact = _gather(series, by, low, high, width if series.count > _KEPT * buckets else 0)

    places = _places(sketch, by)
    if not (inside := (low <= places) & (places <= high)).all():
        sketch = sketch.at(inside)
    if ((places := _places(sketch, by))[1:] < places[:-1]).any():
        sketch = sketch.at(np.argsort(places, kind="stable"))
    if sketch.points.size <= _KEPT * buckets and exact:
        return _curve(sketch, complete=True)
    if low == high:  # As when a script gives no steps. Then the order of logging is all that tells points apart.
        numbers = np.arange(sketch.points.size) * buckets // sketch.points.size
    else:
        # Without a sign, the distance between any two 64-bit numbers is exact.
        distances = (_places(sketch, by) - low).view(np.uint64)
        numbers = np.minimum(distances / width, buckets - 1).astype(np.int64)
    return _curve(reduce(sketch, np.flatnonzero(np.diff(numbers, prepend=-1))), complete=False)


def _gather(series: Series, by: Axis, low: int, high: int, width: float) -> tuple[Sketch, bool]:
    """Takes a block's outline in place of its points where that blurs nothing by over a quarter of a bucket."""
    touching = Q(**{f"last_{by}__gte": low, f"first_{by}__lte": high})
    outlined = Q(full=True, **{f"first_{by}__gte": low, f"last_{by}__lte": high, f"{by}_blur__lt": width / 4})
    rows = (
        series.blocks.filter(touching)
        .order_by("pk")
        .values_list(
            Case(When(outlined, then=True), default=False, output_field=BooleanField()),
            Case(When(outlined, then="outline"), default="points", output_field=BinaryField()),
        )
    )
    parts, exact = [], True
    for is_outline, blocks in groupby(rows, key=lambda row: row[0]):
        if is_outline:
            parts.append(from_outline(b"".join(packed for _, packed in blocks)))
            exact = False
        else:
            parts.append(Sketch.exact(Points.joined([unpack(packed) for _, packed in blocks])))
    return Sketch.joined(parts), exact


def _places(sketch: Sketch, by: Axis) -> Integers:
    return sketch.points.steps if by == "step" else sketch.points.times


def _curve(sketch: Sketch, *, complete: bool) -> Curve:
    means = np.where(sketch.weights > 0, sketch.means, np.nan)
    return Curve(*sketch.points, means, sketch.weights, complete)
