"""Points as three arrays, and their packed form, which docs/formats.md describes."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modelyard.core.errors import Invalid

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_VERSION = 1
# The version; the widths of a difference of steps, one of times and a value; the count; the first step and time.
_HEAD = struct.Struct("<4BIqq")


class Points(NamedTuple):
    steps: Integers
    values: Floats
    times: Integers
    """In ms since 1970."""

    @classmethod
    def of(cls, steps: ArrayLike, values: ArrayLike, times: ArrayLike) -> "Points":
        try:
            points = cls(np.asarray(steps, np.int64), np.asarray(values, np.float64), np.asarray(times, np.int64))
        except (OverflowError, TypeError, ValueError) as error:
            raise Invalid(f"Steps and times must be 64-bit whole numbers, and values numbers: {error}.") from error
        if points.steps.ndim != 1 or not points.steps.shape == points.values.shape == points.times.shape:
            sizes = "{:,} steps, {:,} values and {:,} times".format(*(column.size for column in points))
            raise Invalid(f"Each point needs a step, a value and a time, but there are {sizes}.")
        return points

    @classmethod
    def joined(cls, parts: Sequence["Points"]) -> "Points":
        return cls._make(map(np.concatenate, zip(*parts, strict=True))) if parts else cls.of([], [], [])

    @property
    def size(self) -> int:
        return len(self.steps)

    def at(self, where: slice | NDArray[Any]) -> "Points":
        return Points(self.steps[where], self.values[where], self.times[where])

    def without(self, other: "Points") -> "Points":
        """Those that differ from each of the other's in step, value or time. A NaN equals a NaN here."""
        suspects = np.flatnonzero(np.isin(self.steps, other.steps) & np.isin(self.times, other.times))
        if not len(suspects):
            return self
        stored = set(other.at(np.isin(other.steps, self.steps[suspects]))._keys())
        repeated = np.array([key in stored for key in self.at(suspects)._keys()])
        return self.at(np.delete(np.arange(self.size), suspects[repeated]))

    def _keys(self) -> Iterator[tuple[int, str, int]]:
        return zip(self.steps.tolist(), map(repr, self.values.tolist()), self.times.tolist(), strict=True)


def pack(points: Points) -> bytes:
    """Loses nothing. Steps and times mostly take a byte each, and values that came from float32 take four."""
    steps, times = _differences(points.steps), _differences(points.times)
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        narrow = points.values.astype("<f4")
    values = narrow if ((narrow == points.values) | np.isnan(narrow)).all() else points.values.astype("<f8")
    widths = (steps.itemsize, times.itemsize, values.itemsize)
    head = _HEAD.pack(_VERSION, *widths, points.size, points.steps[0], points.times[0])
    return b"".join([head, steps.tobytes(), times.tobytes(), values.tobytes()])


def unpack(packed: bytes | memoryview) -> Points:
    version, step_width, time_width, value_width, count, step, time = _HEAD.unpack_from(packed)
    if version != _VERSION:
        raise ValueError(f"These points were written by a later release, in version {version} of their format.")
    times_at = _HEAD.size + (count - 1) * step_width
    values_at = times_at + (count - 1) * time_width
    return Points(
        _sums(step, np.frombuffer(packed, f"<i{step_width}", count - 1, _HEAD.size)),
        np.frombuffer(packed, f"<f{value_width}", count, values_at).astype(np.float64),
        _sums(time, np.frombuffer(packed, f"<i{time_width}", count - 1, times_at)),
    )


def _differences(column: Integers) -> NDArray[Any]:
    """A difference that overflows wraps around, and its sum wraps back."""
    differences = column[1:] - column[:-1]
    reach = max(int(differences.max()), -int(differences.min()) - 1) if len(differences) else 0
    return differences.astype(next(f"<i{width}" for width in (1, 2, 4, 8) if reach < 2 ** (8 * width - 1)))


def _sums(first: int, differences: NDArray[Any]) -> Integers:
    column = np.empty(len(differences) + 1, np.int64)
    column[0], column[1:] = first, differences
    return np.cumsum(column, out=column)
