"""The recent rows of a version, as counts in its profile's bins: the last hour's, or more where traffic is thin."""

from datetime import datetime, timedelta

from pydantic import BaseModel

from modelyard.bundle.profile import Profile
from modelyard.bundle.traits import Sample

OLDEST = timedelta(days=7)
_SLICES = 6
# A slice is closed when it has reached both.
_SLICE_LASTS = timedelta(minutes=10)
_SLICE_ROWS = 200


class Slice(BaseModel):
    start: datetime
    rows: int = 0
    counts: dict[str, list[int]] = {}


class Window(BaseModel):
    slices: list[Slice] = []

    @property
    def rows(self) -> int:
        return sum(one.rows for one in self.slices)

    def counts(self, key: str, bins: int) -> list[int]:
        found = [one.counts[key] for one in self.slices if key in one.counts]
        return [sum(column) for column in zip([0] * bins, *found, strict=True)]

    def add(self, profile: Profile, sample: Sample, at: datetime) -> None:
        self.forget(at)
        last = self.slices[-1] if self.slices else None
        if last is None or (at - last.start >= _SLICE_LASTS and last.rows >= _SLICE_ROWS):
            last = Slice(start=at)
            self.slices = [*self.slices, last][-_SLICES:]
        last.rows += max(map(len, sample.values()), default=0)
        for histogram in profile.histograms:
            if values := sample.get(histogram.trait):
                more = histogram.count(values)
                so_far = last.counts.get(histogram.trait.key, [0] * len(more))
                last.counts[histogram.trait.key] = [one + other for one, other in zip(so_far, more, strict=True)]

    def forget(self, now: datetime) -> None:
        self.slices = [one for one in self.slices if now - one.start < OLDEST]
