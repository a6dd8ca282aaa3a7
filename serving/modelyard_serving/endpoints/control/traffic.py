"""What the controller remembers of the gateways' reports: the load over time, and each version's errors."""

import math
from collections.abc import Collection
from datetime import datetime, timedelta

from pydantic import BaseModel

from modelyard_serving.gateway.reports import EndpointDemand, VersionDemand

LONGEST_MEMORY = timedelta(hours=1)
_SMOOTHING_SECONDS = 2.0
_RECENT_REQUESTS = 200
_LONGEST_ERROR = 500


class Tally(BaseModel, frozen=True):
    """A version's requests. Later ones dilute the `recent` counts, so a long good record hides no new fault."""

    answered: int = 0
    failed: int = 0
    recent_answered: float = 0
    recent_failed: float = 0
    last_error: str = ""

    @property
    def error_percent(self) -> float:
        return 100 * self.recent_failed / self.recent_answered if self.recent_answered else 0.0

    def plus(self, report: VersionDemand) -> "Tally":
        # A busy second counts whole, and against as many earlier requests, so that one stumble is not a verdict.
        kept = min(1.0, max(_RECENT_REQUESTS, report.answered) / (self.recent_answered or 1))
        error = report.last_error[:_LONGEST_ERROR].replace("\0", "")
        return Tally(
            answered=self.answered + report.answered,
            failed=self.failed + report.failed,
            recent_answered=kept * self.recent_answered + report.answered,
            recent_failed=kept * self.recent_failed + report.failed,
            last_error=error or self.last_error,
        )


class Traffic(BaseModel, frozen=True):
    used_at: datetime | None = None
    """When it was last called, started or given a version."""
    load: float = 0
    """The requests held at once, smoothed, at `reported_at`."""
    reported_at: datetime | None = None
    peaks: list[tuple[datetime, float]] = []
    """Each load of the last hour that no later one has reached: enough to give the highest since any time."""
    tallies: dict[int, Tally] = {}

    def load_at(self, now: datetime) -> float:
        silence = (now - (self.reported_at or now)).total_seconds()
        return self.load * math.exp(-max(silence, 0) / _SMOOTHING_SECONDS)

    def peak_since(self, start: datetime) -> float:
        return next((load for at, load in self.peaks if at >= start), 0.0)

    def tally(self, version: int | None) -> Tally:
        return Tally() if version is None else self.tallies.get(version, Tally())

    def used(self, now: datetime) -> "Traffic":
        return self.model_copy(update={"used_at": now})

    def at_rest(self) -> "Traffic":
        """Without the load, so that one request does not wake as many replicas as the last rush needed."""
        return self.model_copy(update={"load": 0, "peaks": []})

    def keeping(self, versions: Collection[int | None]) -> "Traffic":
        """Without the tallies of other versions."""
        return self.model_copy(update={"tallies": {v: tally for v, tally in self.tallies.items() if v in versions}})

    def after(self, report: EndpointDemand, seconds: float, now: datetime, shadow: int | None = None) -> "Traffic":
        """Each report adds to a decaying sum, so those of several gateways add up."""
        # Requests that wait for a first replica say nothing of how many replicas they would keep busy.
        held = 0 if report.waiting else sum(each.concurrency for each in report.versions if each.version != shadow)
        load = self.load_at(now) + held * (1 - math.exp(-max(seconds, 0) / _SMOOTHING_SECONDS))
        peak = float(f"{round(load, 2):.2g}")  # Two digits keep the list short.
        peaks = [(at, earlier) for at, earlier in self.peaks if earlier > peak and now - at <= LONGEST_MEMORY]
        tallies = {each.version: self.tally(each.version).plus(each) for each in report.versions if each.answered}
        # Callers who are refused, for a wrong key say, must not keep hardware held.
        called = report.waiting or any(each.answered or each.concurrency for each in report.versions)
        return Traffic(
            used_at=now if called else self.used_at,
            load=load,
            reported_at=now,
            peaks=[*peaks, (now, peak)],
            tallies=self.tallies | tallies,
        )
