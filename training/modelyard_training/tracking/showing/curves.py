"""A series as a chart draws it."""

import math
from typing import Any

import numpy as np

from modelyard_training.tracking import instants
from modelyard_training.tracking.models import Series
from modelyard_training.tracking.schemas.series import CurveQuery
from modelyard_training.tracking.series import reading, thinning
from modelyard_training.tracking.series.points import Floats
from modelyard_training.tracking.showing.runs import in_json


def curve(series: Series, query: CurveQuery) -> dict[str, Any]:
    by_time = query.axis == "time"
    # Points can be older than their run, as when they are copied from another tracker.
    origin, unit = (min(instants.ms(series.run.started_at), series.first_time), 1000) if by_time else (0, 1)
    low = None if query.start is None else origin + math.ceil(query.start * unit)
    high = None if query.end is None else origin + math.floor(query.end * unit)
    numbered = not by_time and series.count > 1 and series.first_step == series.last_step
    if numbered:
        found = _numbered(series, query.buckets, low, high)
    else:
        found = reading.thin(series, query.buckets, by=query.axis, low=low, high=high)
    odd = np.flatnonzero(~np.isfinite(found.values)).tolist()
    return {
        "run_id": series.run_id,
        "name": series.name,
        "x": ((found.times - float(origin)) / unit if by_time else found.steps).tolist(),
        "values": _finite(found.values),
        "means": None if found.complete else _finite(found.means),
        "non_finite": [{"index": index, "value": in_json(found.values[index])} for index in odd],
        "finite": round(float(found.weights.sum())),
        "numbered": numbered,
    }


def _numbered(series: Series, buckets: int, low: int | None, high: int | None) -> reading.Curve:
    """MLflow gives step 0 to every point that is logged without one, which would draw a vertical line."""
    points = reading.read(series.run, series.name)
    points = points._replace(steps=np.arange(points.size))
    sketch = thinning.Sketch.exact(points.at(slice(max(0, low or 0), None if high is None else max(0, high + 1))))
    size = sketch.points.size
    if size > buckets:
        sketch = thinning.reduce(sketch, np.arange(buckets) * size // buckets)
    return reading.Curve(*sketch.points, sketch.means, sketch.weights, complete=sketch.points.size == size)


def _finite(values: Floats) -> list[float | None]:
    listed: list[float | None] = values.tolist()
    for index in np.flatnonzero(~np.isfinite(values)):
        listed[index] = None
    return listed
