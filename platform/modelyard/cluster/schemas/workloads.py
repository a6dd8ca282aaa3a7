from datetime import datetime, timedelta
from typing import Literal

from django.utils import timezone
from ninja import Schema
from pydantic import Field

from modelyard.cluster.models import SIMULATED_MODEL, Attempt, State, Workload
from modelyard.cluster.schemas.failures import FailureName, FailureOut
from modelyard.cluster.schemas.hardware import HardwareOut
from modelyard.cluster.services import hangs
from modelyard.core.schemas import Input, Listing, Name

StateName = Literal["queued", "starting", "running", "succeeded", "failed", "cancelled"]

_UNSEEN_FOR = timedelta(seconds=15)


class WorkloadListing(Listing):
    kind: str | None = Field(None, pattern=r"^[\w-]{1,40}$", description='Only this kind, such as "job" or "run".')


class AttemptOut(Schema):
    """One worker's stay on a node."""

    number: int
    rank: int
    workers: int = Field(description="How many workers this attempt has. It may be fewer than were asked for.")
    size_reason: str = Field(description="Why it has fewer.")
    node: str
    gpu_indices: list[int]
    gpu_model: str
    outcome: Literal["succeeded", "failed", "cancelled", "crashed", "lost", "preempted"] | None
    reason: str = Field(description="Why it ended, or why it has been told to stop.")
    failure: FailureName | None
    cores_busy: float | None = Field(description="This and the next two are its node's latest readings.")
    memory_used_mb: int | None
    gpu_utilisation: float | None = Field(description="From 0 to 1.")
    stall: Literal["working", "polling", "waiting", "asleep", "frozen"] | None = Field(
        description="What a worker of a gang has been doing, if it has printed nothing for half of the hang timeout."
    )
    created_at: datetime
    running_at: datetime | None
    stop_by: datetime | None = Field(description="It has been signalled, and is killed at this time.")
    ended_at: datetime | None

    @staticmethod
    def resolve_node(attempt: Attempt) -> str:
        return attempt.node.name

    @staticmethod
    def resolve_outcome(attempt: Attempt) -> str | None:
        return attempt.outcome or None

    @staticmethod
    def resolve_failure(attempt: Attempt) -> str | None:
        return (attempt.ended_at and attempt.failure) or None

    @staticmethod
    def resolve_stall(attempt: Attempt) -> str | None:
        return (not attempt.ended_at and attempt.stall) or None

    @staticmethod
    def resolve_reason(attempt: Attempt) -> str:
        return attempt.reason if attempt.ended_at else attempt.stop_reason


class _Charged(Schema):
    id: str
    kind: str
    owner: str
    team_id: str
    team: str
    state: StateName
    reason: str = Field(description="Why it waits, why it is being stopped, or why it did not succeed.")
    hardware: HardwareOut
    place: int | None = Field(description="In the whole cluster's queue, from 1.")
    estimated_start: datetime | None = Field(description="Known where the work in its way has time limits.")
    created_at: datetime

    @staticmethod
    def resolve_reason(workload: Workload) -> str:
        if (
            workload.state == State.QUEUED
            and not workload.reason
            and timezone.now() - workload.created_at > _UNSEEN_FOR
        ):
            return "Waiting for the site's scheduler, which has not looked at this yet. It may be down."
        return workload.reason

    @staticmethod
    def resolve_owner(workload: Workload) -> str:
        return workload.owner.username

    @staticmethod
    def resolve_team(workload: Workload) -> str:
        return workload.team.name

    @staticmethod
    def resolve_hardware(workload: Workload) -> HardwareOut:
        return HardwareOut.of(workload)


class WorkloadOut(_Charged):
    """Of a row from `services.workloads.shown()`."""

    project_id: str
    name: str
    attempt: int = Field(description="The number of the latest attempt; 0 before the first.")
    gpus: int = Field(description="The GPUs that each worker uses, in whole or in part.")
    borrowing: bool = Field(description="It holds GPUs beyond its team's guarantee, and may be preempted for that.")
    simulated: bool = Field(description="Its GPUs are simulated, and its work runs on the CPU.")
    attempts: list[AttemptOut]
    failure: FailureOut | None = Field(description="Why it failed, or why it is in the queue again.")
    retried: int = Field(description="How many of its retries it has used.")
    hung_since: datetime | None = Field(description="It has printed and computed nothing since then, for too long.")
    cancel_requested: bool
    started_at: datetime | None
    finished_at: datetime | None

    @staticmethod
    def resolve_attempts(workload: Workload) -> list[Attempt]:
        return sorted(workload.attempts.all(), key=lambda attempt: (attempt.number, attempt.rank))

    @staticmethod
    def resolve_failure(workload: Workload) -> FailureOut | None:
        return FailureOut.of(workload, with_lines=getattr(workload, "can_open", True))

    @staticmethod
    def resolve_hung_since(workload: Workload) -> datetime | None:
        return hangs.hung_since(workload.attempts.all())

    @staticmethod
    def resolve_simulated(workload: Workload) -> bool:
        latest = max(workload.attempts.all(), key=lambda attempt: attempt.number, default=workload)
        return latest.gpu_model == SIMULATED_MODEL


class EntryOut(_Charged):
    """A workload, for someone who may not be able to open its project."""

    name: str | None = Field(description="Null unless the caller can open its project or oversees its team.")
    project_id: str | None = Field(description="Null unless the caller can open it.")
    can_stop: bool = Field(description="The caller is a site admin or an admin of its team.")

    @staticmethod
    def resolve_name(workload: Workload) -> str | None:
        return workload.shown_name  # type: ignore[attr-defined,no-any-return]

    @staticmethod
    def resolve_project_id(workload: Workload) -> str | None:
        return workload.project_id if workload.can_open else None  # type: ignore[attr-defined]


class StopIn(Input):
    reason: Name | None = Field(None, description="Its owner is told this.")
