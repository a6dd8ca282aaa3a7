"""Counts of traffic that can be added up, and the figures that are read from them."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel

from modelyard_serving.gateway.reports import LATENCY_BOUNDS


class Tally(BaseModel):
    """The keys of `latencies` are places in `LATENCY_BOUNDS`, and those of `batches` are as in `ReplicaStats`."""

    statuses: dict[int, int] = {}
    latencies: dict[int, int] = {}
    latency_seconds: float = 0
    batches: dict[int, int] = {}
    rows: int = 0

    @classmethod
    def sum(cls, tallies: Iterable["Tally"]) -> Self:
        total = cls()
        for one in tallies:
            total.latency_seconds += one.latency_seconds
            total.rows += one.rows
            pairs = (total.statuses, one.statuses), (total.latencies, one.latencies), (total.batches, one.batches)
            for counts, more in pairs:
                for key, count in more.items():
                    counts[key] = counts.get(key, 0) + count
        return total

    def requests(self, lowest: int = 0, below: int = 1000) -> int:
        """Those whose status is in this range."""
        return sum(count for status, count in self.statuses.items() if lowest <= status < below)

    def latency(self, quantile: float) -> float | None:
        """In seconds. It lies in the same bucket as the true one, and a bucket's ends are 19% apart."""
        rank = quantile * sum(self.latencies.values())
        for place, count in sorted(self.latencies.items()):
            if count and rank <= count:
                if place >= len(LATENCY_BOUNDS):
                    return LATENCY_BOUNDS[-1]
                low = LATENCY_BOUNDS[place - 1] if place > 0 else 0.0
                return low + (LATENCY_BOUNDS[max(place, 0)] - low) * rank / count
            rank -= count
        return None

    @property
    def batch_size(self) -> float | None:
        """The mean, in rows."""
        batches = sum(self.batches.values())
        return self.rows / batches if batches else None
