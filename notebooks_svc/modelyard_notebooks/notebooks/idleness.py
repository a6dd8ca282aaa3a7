"""When a running notebook is warned, and when it is stopped. Pure functions of what its node has seen, and the time."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum
from typing import Literal, NamedTuple

_LONGEST_WARNING = timedelta(minutes=10)
# Saving a large notebook, or a node that is short of memory, can keep Jupyter from answering for minutes.
_SHORTEST_SILENCE = timedelta(minutes=5)
# Only Jupyter knows of a busy kernel. Without it, work that goes on is spared for this long.
_LONGEST_SILENCE = timedelta(days=1)


@dataclass(frozen=True)
class Facts:
    idle_time: timedelta
    lifetime: timedelta | None
    started_at: datetime
    seen_at: datetime
    """When its node last looked."""
    active_at: datetime
    """When it was last used. While Jupyter is silent, when it last computed."""
    busy: bool = False
    silent_since: datetime | None = None
    kept_until: datetime | None = None
    warned_at: datetime | None = None


@dataclass(frozen=True)
class Ending:
    """How a notebook ends if nothing more happens in it."""

    cause: Literal["idle", "lifetime"]
    at: datetime
    warn_from: datetime


class Step(Enum):
    LEAVE = "leave"
    WARN = "warn"
    REPRIEVE = "reprieve"  # It has been warned, and is no longer about to stop.
    STOP = "stop"


class Decision(NamedTuple):
    step: Step
    ending: Ending | None = None
    """Given once it is time to warn."""


def ending(facts: Facts) -> Ending | None:
    """The one that comes first."""
    return next(iter(_endings(facts)), None)


def decide(facts: Facts, now: datetime) -> Decision:
    def known_until(end: Ending) -> datetime:
        """A notebook is idle only as far as its node has seen it so: one that cannot be seen may be in use."""
        return min(now, facts.seen_at) if end.cause == "idle" else now

    near = [end for end in _endings(facts) if known_until(end) >= end.warn_from]
    if not near:
        return Decision(Step.REPRIEVE if facts.warned_at else Step.LEAVE)
    if facts.warned_at is None:
        return Decision(Step.WARN, decide(replace(facts, warned_at=now), now).ending)
    due = next((end for end in near if known_until(end) >= end.at), None)
    return Decision(Step.STOP, due) if due else Decision(Step.LEAVE, near[0])


def _endings(facts: Facts) -> list[Ending]:
    return sorted(filter(None, (_lifetime_ending(facts), _idle_ending(facts))), key=lambda end: end.at)


def _lifetime_ending(facts: Facts) -> Ending | None:
    if facts.lifetime is None:
        return None
    return _ending("lifetime", facts.started_at + facts.lifetime, facts.lifetime, facts.warned_at)


def _idle_ending(facts: Facts) -> Ending | None:
    if facts.silent_since:
        due = max(facts.active_at + facts.idle_time, facts.silent_since + _SHORTEST_SILENCE)
        due = min(due, facts.silent_since + max(_LONGEST_SILENCE, facts.idle_time))
    elif facts.busy:
        return None
    else:
        due = facts.active_at + facts.idle_time
    return _ending("idle", max(due, facts.kept_until or due), facts.idle_time, facts.warned_at)


def _ending(cause: Literal["idle", "lifetime"], due: datetime, span: timedelta, warned_at: datetime | None) -> Ending:
    """A warning that comes late, after an outage or a change of policy, is not thereby cut short."""
    notice = min(span / 4, _LONGEST_WARNING)
    return Ending(cause, max(due, warned_at + notice) if warned_at else due, due - notice)
