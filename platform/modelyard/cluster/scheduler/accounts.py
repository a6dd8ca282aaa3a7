"""Every quota and limit as one thing: an account, which work is charged to while it holds hardware."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from modelyard.cluster.scheduler.views import NEVER


class Measure(Enum):
    FIRM_GPUS = auto()  # Cards that hold work which cannot be preempted, against the guarantee.
    OWN_GPUS = auto()  # All cards, against the guarantee. Work that passes it borrows.
    GPUS = auto()  # All cards, against the guarantee and the limit on borrowing.
    CPUS = auto()
    MEMORY = auto()
    USER_GPUS = auto()  # In quarters.
    USER_CPUS = auto()
    USER_MEMORY = auto()


@dataclass(slots=True)
class Hold:
    """A reservation. Work that would still be there at `until` may use only what it leaves spare."""

    workload_id: str
    until: datetime
    spare: list[float]

    def binds(self, ends: datetime) -> bool:
        return self.until == NEVER or ends > self.until


@dataclass(slots=True, eq=False)
class Account:
    measure: Measure
    limit: float
    personal: bool = False
    used: int = 0
    leaving: int = 0  # Not in `used`: held by work that has been told to stop.
    hold: Hold | None = None


@dataclass(slots=True, eq=False)
class Share:
    """One team's accounts for one model of GPU."""

    guaranteed: int
    borrow: int | None
    firm: Account = field(init=False)
    own: Account = field(init=False)
    all: Account = field(init=False)

    def __post_init__(self) -> None:
        self.firm = Account(Measure.FIRM_GPUS, self.guaranteed)
        self.own = Account(Measure.OWN_GPUS, self.guaranteed)
        self.all = Account(Measure.GPUS, math.inf if self.borrow is None else self.guaranteed + self.borrow)
