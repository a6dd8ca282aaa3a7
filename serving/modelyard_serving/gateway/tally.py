"""What the gateway counts for one version of one endpoint."""

from bisect import bisect_left
from collections import Counter

from modelyard_serving.gateway.reports import LATENCY_BOUNDS, VersionDemand, VersionMeasurement


class Traffic:
    """Totals since the gateway started."""

    def __init__(self) -> None:
        self.statuses = Counter[int]()
        self.latencies = Counter[int]()
        self.seconds = 0.0
        self._taken = Counter[int](), Counter[int](), 0.0

    def count(self, status: int, seconds: float | None = None) -> None:
        """`seconds` is for a request that reached a replica."""
        self.statuses[status] += 1
        if seconds is not None:
            self.latencies[bisect_left(LATENCY_BOUNDS, seconds)] += 1
            self.seconds += seconds

    def take(self, endpoint_id: str, version: int, shadow: bool) -> VersionMeasurement | None:
        """What was counted since the last call, if anything."""
        statuses, latencies, seconds = self._taken
        if statuses == self.statuses:
            return None
        self._taken = self.statuses.copy(), self.latencies.copy(), self.seconds
        return VersionMeasurement(
            endpoint_id=endpoint_id,
            version=version,
            shadow=shadow,
            statuses=self.statuses - statuses,
            latencies=self.latencies - latencies,
            latency_seconds=self.seconds - seconds,
            replica_stats=[],
        )


class Load:
    """The demand on a version since it was last taken."""

    def __init__(self) -> None:
        self._held = 0
        # The times at which requests left, less those at which they came: the integral of `_held`.
        self._seconds = 0.0
        self._touched = False
        self._answered = self._failed = 0
        self._last_error = ""

    def enter(self, now: float) -> None:
        self._held += 1
        self._seconds -= now
        self._touched = True

    def leave(self, now: float) -> None:
        self._held -= 1
        self._seconds += now

    def succeed(self) -> None:
        self._answered += 1
        self._touched = True

    def fail(self, error: str) -> None:
        self.succeed()
        self._failed += 1
        self._last_error = error[:500]

    def take(self, version: int, now: float, seconds: float) -> VersionDemand | None:
        if not self._touched:
            return None
        demand = VersionDemand(
            version=version,
            concurrency=max(0.0, self._seconds + self._held * now) / seconds,
            answered=self._answered,
            failed=self._failed,
            last_error=self._last_error,
        )
        self._seconds, self._touched = -self._held * now, self._held > 0
        self._answered, self._failed, self._last_error = 0, 0, ""
        return demand


class Sampler:
    """Picks a share of requests. Steps of an irrational size keep the share close, and follow no caller's rhythm."""

    def __init__(self, step: float) -> None:
        self._step, self._phase = step, 0.0

    def picks(self, percent: float) -> bool:
        self._phase = (self._phase + self._step) % 1
        return self._phase * 100 < percent
