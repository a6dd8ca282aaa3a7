"""The snapshot: all that a scheduling decision depends on, as plain values."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

WHOLE = 4
"""A GPU, in quarters."""

CPUS_TO_A_GPU = 16
"""What fair share counts as equal."""

NEVER = datetime.max.replace(tzinfo=UTC)

ON_VOLUME = "volume"
"""A pin to whichever nodes have the site's volume. Any other pin is a node's id."""


@dataclass(frozen=True)
class NodeView:
    id: str
    name: str
    millicpus: int
    memory_mb: int
    gpus: Sequence[str]  # Each one's model, by index.
    lease_expires_at: datetime
    cordoned: bool = False
    draining: bool = False
    sandbox_problem: str = ""
    has_volume: bool = False

    def is_open(self, now: datetime) -> bool:
        """Whether it takes new work."""
        return self.lease_expires_at > now and not self.cordoned

    def reaches(self, pin: str) -> bool:
        """Whether the files of work with this pin are here."""
        return self.has_volume if pin == ON_VOLUME else pin in ("", self.id)


@dataclass(frozen=True)
class Quota:
    """In whole GPUs: a card that a team uses a part of is of no use to any other. None is no limit."""

    guaranteed: int = 0
    borrow: int | None = None
    monthly_hours: float | None = None


@dataclass(frozen=True)
class Limits:
    """Each field is the `TeamLimits` field of its name."""

    millicpus: int | None = None
    memory_mb: int | None = None
    user_gpu_quarters: int | None = None
    user_millicpus: int | None = None
    user_memory_mb: int | None = None
    priority_ceiling: int = 0

    @property
    def has_user_caps(self) -> bool:
        return (self.user_gpu_quarters, self.user_millicpus, self.user_memory_mb) != (None, None, None)


@dataclass(frozen=True)
class TeamView:
    id: str
    name: str
    is_default: bool = False
    quotas: Mapping[str, Quota] = field(default_factory=dict)  # By GPU model.
    limits: Limits = Limits()


class Size(NamedTuple):
    """The hardware of each worker, and how many there are. A fraction of a GPU has one worker and one GPU."""

    millicpus: int
    memory_mb: int = 0
    gpus: int = 0
    gpu_quarters: int = WHOLE
    gpu_model: str = ""
    workers: int = 1
    needs_sandbox: bool = False
    pin: str = ""  # It can run only where its files are.
    near: str = ""  # A node that it takes before any other that has room.

    @property
    def cards(self) -> int:
        return self.gpus * self.workers

    @property
    def quarters(self) -> int:
        return self.gpus * self.workers * self.gpu_quarters

    def covers(self, smaller: "Size") -> bool:
        """Whether it asks for at least as much of everything, models aside."""
        return (
            self.gpus >= smaller.gpus
            and self.gpu_quarters >= smaller.gpu_quarters
            and self.workers >= smaller.workers
            and self.millicpus >= smaller.millicpus
            and self.memory_mb >= smaller.memory_mb
            and self.needs_sandbox >= smaller.needs_sandbox
            and smaller.pin in ("", self.pin)
        )


class Waiver(StrEnum):
    """Leave to start while the team is within its limits, though the workload itself then passes them."""

    NONE = ""
    ROLLOUT = "rollout"  # It starts beside the replica whose place it is to take.
    REPLACEMENT = "replacement"  # It has served and died. It also goes first, and whatever the month's budget.


class Ask(NamedTuple):
    """Workloads that ask alike get the same answer, which a pass works out once."""

    team: str
    user: str
    size: Size
    preemptible: bool = False
    waiver: str = Waiver.NONE


class Work(NamedTuple):
    id: str
    ask: Ask
    priority: int = 0
    time_limit: timedelta | None = None
    serves: bool = False  # Without a time limit, it cannot be expected ever to end.
    senior_since: datetime | None = None
    reclaimed_at: datetime | None = None
    shrink_to: int | None = None  # From `shrink_at` on, it would resume with as few workers as this.
    shrink_at: datetime | None = None

    def with_workers(self, workers: int) -> "Work":
        if workers == self.ask.size.workers:
            return self
        return self._replace(ask=self.ask._replace(size=self.ask.size._replace(workers=workers)))


class Seat(NamedTuple):
    """Where one worker is."""

    node: str
    gpu_indices: tuple[int, ...] = ()


class Holding(NamedTuple):
    """A workload that has hardware."""

    work: Work
    seats: Sequence[Seat]
    since: datetime
    attempt: int = 1
    leaving_by: datetime | None = None  # Set once it has been told to stop.
    ahead_of: Sequence[str] = ()
    borrowing: bool = False  # As last recorded.


class AttemptView(NamedTuple):
    id: str
    node_id: str
    claimed: bool
    nudged_at: datetime
    lease_expires_at: datetime


@dataclass(frozen=True)
class Usage:
    hours_this_month: Mapping[tuple[str, str], float] = field(default_factory=dict)  # By team and GPU model.
    decayed_hours: Mapping[tuple[str, str], float] = field(default_factory=dict)  # By team and user.


@dataclass(frozen=True)
class Snapshot:
    nodes: Sequence[NodeView]
    teams: Mapping[str, TeamView]
    holdings: Sequence[Holding] = ()
    queue: Sequence[Work] = ()  # Oldest first.
    usage: Usage = Usage()
    attempts: Sequence[AttemptView] = ()
    grace: timedelta = timedelta(seconds=30)
    patience: timedelta = timedelta(hours=6)
    # Whatever stopped the scheduler may have stopped renewals too, so after an outage nodes get time to catch up.
    expire_nothing_before: datetime = NEVER
    deactivated: Set[str] = frozenset()  # Users.
