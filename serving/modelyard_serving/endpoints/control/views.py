"""An endpoint as the controller sees it, and what the controller decides. Versions are known by their numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from modelyard.cluster.scheduler.views import Waiver
from modelyard_serving.endpoints.control.traffic import Traffic

EventKind = Literal[
    "deployed", "trial", "promoted", "live", "rolled_back", "failed", "scaled", "started", "stopped", "configured"
]


class Hardware(NamedTuple):
    millicpus: int = 50
    memory_mb: int = 0
    gpus: int = 0
    gpu_quarters: int = 4
    gpu_model: str = ""


@dataclass(frozen=True)
class Policy:
    """What the endpoint's users have chosen. Each field is the `Endpoint` field of its name."""

    min_replicas: int = 1
    max_replicas: int = 1
    target_concurrency: float = 8
    scale_down_seconds: int = 60
    idle_seconds: int = 300
    auto_rollback: bool = True
    rollback_error_percent: float = 5


@dataclass(frozen=True)
class Standing:
    """What the controller may change. Each field is the `Endpoint` field of its name."""

    version: int
    serving: int | None = None
    previous: int | None = None
    candidate: int | None = None
    trial: str = ""
    trial_percent: float = 0
    rolling_back: bool = False
    failure: str = ""
    watched_until: datetime | None = None
    stopped: str = ""
    wanted: int = 1
    setbacks: int = 0
    trouble: str = ""
    replacing: bool = False
    retry_at: datetime | None = None
    traffic: Traffic = field(default_factory=Traffic)

    @property
    def target(self) -> int | None:
        """The version that is to have the traffic."""
        return self.serving if self.failure else self.version

    @property
    def is_switching(self) -> bool:
        return not self.failure and self.version != self.serving


@dataclass(frozen=True)
class ReplicaView:
    id: str
    version: int
    state: str = "queued"
    reason: str = ""
    cancelled: bool = False
    outdated: bool = False  # Its hardware, or the team that pays for it, is no longer the endpoint's.
    waiver: str = Waiver.NONE
    draining: bool = False
    drained: bool = False

    @property
    def has_ended(self) -> bool:
        return self.state not in ("queued", "starting", "running")

    @property
    def is_live(self) -> bool:
        """It serves or is on its way to, and nobody has asked it to stop."""
        return not (self.has_ended or self.cancelled or self.draining)

    @property
    def is_spent(self) -> bool:
        """It has drained, or died while draining, and has yet to be stopped."""
        return self.draining and not self.cancelled and (self.drained or self.state != "running")

    @property
    def is_ready(self) -> bool:
        return self.is_live and self.state == "running"


@dataclass(frozen=True)
class EndpointView:
    standing: Standing
    policy: Policy = Policy()
    replicas: Sequence[ReplicaView] = ()
    """Oldest first, and without those whose end has been dealt with."""

    def live(self, version: int | None) -> list[ReplicaView]:
        return [replica for replica in self.replicas if replica.is_live and replica.version == version]

    def ready(self, version: int | None) -> list[ReplicaView]:
        return [replica for replica in self.live(version) if replica.is_ready]


class Note(NamedTuple):
    """A line for the history."""

    kind: EventKind
    text: str


@dataclass
class Orders:
    """What is to be done to replicas."""

    start: list[int] = field(default_factory=list)  # A version for each.
    drain: list[str] = field(default_factory=list)
    revive: list[str] = field(default_factory=list)
    stop: dict[str, str] = field(default_factory=dict)  # With the reason.
    waive: dict[str, Waiver] = field(default_factory=dict)
    forget: list[str] = field(default_factory=list)


class Plan(NamedTuple):
    standing: Standing
    notes: Sequence[Note]
    orders: Orders
