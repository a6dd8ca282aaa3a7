"""Fewer points that draw the same curve.

Of each bucket, these stay: the first and the last point, the lowest and the highest finite one, and the first NaN, +∞
and -∞. They are real points, never averages, so a spike of one step keeps its height and its place. Thinning what has
been thinned keeps the same extremes, which lets a long series be drawn from its blocks' outlines.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modelyard_training.tracking.series.points import Floats, Integers, Points

# How many consecutive points make one bucket of an outline.
GROUP = 128

_RECORD = np.dtype([("step", "<i8"), ("value", "<f8"), ("time", "<i8"), ("weight", "<f8"), ("mean", "<f8")])


class Sketch(NamedTuple):
    """Points that stand for more. Each has the mean of its bucket's finite values, and a share of their number."""

    points: Points
    weights: Floats
    means: Floats

    @classmethod
    def exact(cls, points: Points) -> "Sketch":
        return cls(points, np.isfinite(points.values).astype(np.float64), points.values)

    @classmethod
    def joined(cls, parts: Sequence["Sketch"]) -> "Sketch":
        if not parts:
            return cls.exact(Points.joined([]))
        points, weights, means = zip(*parts, strict=True)
        return cls(Points.joined(points), np.concatenate(weights), np.concatenate(means))

    def at(self, where: NDArray[Any]) -> "Sketch":
        return Sketch(self.points.at(where), self.weights[where], self.means[where])


def reduce(sketch: Sketch, starts: Integers) -> Sketch:
    """`starts` has the index at which each bucket begins. None is empty."""
    values = sketch.points.values
    sizes = np.diff(starts, append=len(values))
    buckets = np.repeat(np.arange(len(starts)), sizes)
    finite = np.isfinite(values)
    usable = np.where(finite, values, np.nan)
    marks = [usable == extreme.reduceat(usable, starts)[buckets] for extreme in (np.fmin, np.fmax)]
    if not finite.all():
        marks += [np.isnan(values), values == np.inf, values == -np.inf]
    kept = np.unique(np.concatenate([starts, starts + sizes - 1, *(_first_in_each(mark, buckets) for mark in marks)]))

    weights = np.add.reduceat(sketch.weights, starts)
    with np.errstate(invalid="ignore", over="ignore"):
        # Shares and not sums, which would overflow for values near the largest float.
        parts = np.where(sketch.weights > 0, sketch.means * (sketch.weights / weights[buckets]), 0)
        means = np.where(weights > 0, np.add.reduceat(parts, starts), np.nan)
    home = buckets[kept]
    return Sketch(sketch.points.at(kept), (weights / np.bincount(home))[home], means[home])


def _first_in_each(mark: NDArray[np.bool_], buckets: Integers) -> Integers:
    marked = np.flatnonzero(mark)
    return marked[np.diff(buckets[marked], prepend=-1) > 0]


def outline(points: Points) -> bytes:
    sketch = reduce(Sketch.exact(points), np.arange(0, points.size, GROUP))
    return np.rec.fromarrays([*sketch.points, sketch.weights, sketch.means], dtype=_RECORD).tobytes()


def from_outline(packed: bytes | memoryview) -> Sketch:
    records = np.frombuffer(packed, _RECORD)
    return Sketch(Points(records["step"], records["value"], records["time"]), records["weight"], records["mean"])


def blur(column: Integers) -> float:
    """The greatest distance, in steps or in time, between two points that an outline puts in one bucket."""
    starts = np.arange(0, len(column), GROUP)
    return float((np.maximum.reduceat(column, starts).astype(np.float64) - np.minimum.reduceat(column, starts)).max())
