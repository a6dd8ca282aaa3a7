"""What a pass decides."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from modelyard.cluster.scheduler.views import Seat


class Expire(NamedTuple):
    attempt_id: str
    reason: str


class Nudge(NamedTuple):
    attempt_id: str
    node_id: str


class Start(NamedTuple):
    workload_id: str
    seats: Sequence[Seat]  # By rank.
    ahead_of: Sequence[str] = ()


class Stop(NamedTuple):
    workload_id: str
    attempt: int
    reason: str


class Reclaim(NamedTuple):
    """Stops that are worth making only together, and only while this workload still waits for them."""

    workload_id: str
    last_reclaimed_at: datetime | None
    reclaimed_at: datetime
    victims: Sequence[Stop]


@dataclass
class Plan:
    expiries: list[Expire] = field(default_factory=list)
    nudges: list[Nudge] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    reclaims: list[Reclaim] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    # The rest is by workload, and describes the cluster once the above has been done.
    shrunk: dict[str, str] = field(default_factory=dict)  # Why one that starts has fewer workers than it asked for.
    waiting: dict[str, str] = field(default_factory=dict)  # Reasons, in the order of the queue.
    estimates: dict[str, datetime] = field(default_factory=dict)
    stranded: set[str] = field(default_factory=set)
    promised: dict[str, datetime] = field(default_factory=dict)  # Since when it has only waited for work to stop.
    seniors: set[str] = field(default_factory=set)
    borrowing: set[str] = field(default_factory=set)

    @property
    def all_stops(self) -> list[Stop]:
        return [*self.stops, *(victim for reclaim in self.reclaims for victim in reclaim.victims)]
