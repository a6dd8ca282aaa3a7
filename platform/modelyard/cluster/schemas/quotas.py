from typing import Annotated, Self

from ninja import Schema
from pydantic import Field, model_validator

from modelyard.cluster.models import WHOLE
from modelyard.cluster.scheduler.views import Limits, Quota
from modelyard.cluster.schemas.hardware import MAX_PRIORITY
from modelyard.cluster.schemas.workloads import EntryOut
from modelyard.core.schemas import Input, Name

_Amount = Annotated[float, Field(ge=0, le=1_000_000)]
_Count = Annotated[int, Field(ge=0, le=1_000_000)]


class GpuQuotaIn(Input):
    gpu_model: Name
    guaranteed: _Count = Field(0, description="Whole GPUs that the team can always get.")
    borrow_limit: _Count | None = Field(None, description="Idle GPUs that it may use beyond those. Null is no limit.")
    monthly_hours: float | None = Field(None, ge=0, le=1e9, description="GPU-hours in a calendar month, in UTC.")


class QuotaIn(Input):
    """All of a team's quota. What is null or left out has no limit."""

    gpus: list[GpuQuotaIn] = Field([], max_length=100)
    cpus: _Amount | None = None
    memory_gb: _Amount | None = None
    storage_gb: float | None = Field(None, ge=0, le=1e9)
    user_gpus: _Amount | None = Field(None, multiple_of=0.25, description="For each user, over all models.")
    user_cpus: _Amount | None = None
    user_memory_gb: _Amount | None = None
    priority_ceiling: int = Field(
        0, ge=-MAX_PRIORITY, le=MAX_PRIORITY, description="Against other teams' work, a higher priority counts as this."
    )

    @model_validator(mode="after")
    def _names_each_model_once(self) -> Self:
        models = [quota.gpu_model for quota in self.gpus]
        if twice := [model for model in models if models.count(model) > 1]:
            raise ValueError(f'the GPU model "{twice[0]}" is given twice')
        return self

    def to_quotas(self) -> dict[str, Quota]:
        return {row.gpu_model: Quota(row.guaranteed, row.borrow_limit, row.monthly_hours) for row in self.gpus}

    def to_limits(self) -> Limits:
        return Limits(
            millicpus=_times(self.cpus, 1000),
            memory_mb=_times(self.memory_gb, 1024),
            user_gpu_quarters=_times(self.user_gpus, WHOLE),
            user_millicpus=_times(self.user_cpus, 1000),
            user_memory_mb=_times(self.user_memory_gb, 1024),
            priority_ceiling=self.priority_ceiling,
        )

    def to_storage_limit(self) -> int | None:
        return _times(self.storage_gb, 2**30)


def _times(amount: float | None, factor: int) -> int | None:
    return None if amount is None else round(amount * factor)


class GpuQuotaOut(Schema):
    gpu_model: str
    guaranteed: int
    borrow_limit: int | None
    monthly_hours: float | None


class QuotaOut(Schema):
    """As it was set. It can be changed and sent back."""

    gpus: list[GpuQuotaOut]
    cpus: float | None
    memory_gb: float | None
    storage_gb: float | None
    user_gpus: float | None
    user_cpus: float | None
    user_memory_gb: float | None
    priority_ceiling: int


class GpuUseOut(GpuQuotaOut):
    """The quota in effect for one model. The default team, without one, is guaranteed what no other team is."""

    held: int = Field(description="GPUs that the team holds in whole or in part, which is what its quota counts.")
    borrowed: int
    hours_this_month: float


class TeamQuotaOut(Schema):
    team_id: str
    team: str
    is_default: bool
    quota: QuotaOut
    gpus: list[GpuUseOut] = Field(description="One for each model that the cluster has or the quota names.")
    cpus_held: float
    memory_gb_held: float
    storage_gb_used: float
    waiting: int = Field(description="Workloads in the queue.")


class CapacityOut(Schema):
    gpu_model: str
    total: int
    available: int = Field(description="On nodes that are online and not cordoned.")
    guaranteed: int = Field(description="By quotas that have been set.")
    held: int


class QuotasOut(Schema):
    capacity: list[CapacityOut]
    teams: list[TeamQuotaOut]


class EffectOut(Schema):
    workload: EntryOut
    reason: str


class QuotaPreviewOut(Schema):
    """What the scheduler would do with this quota that it would not do without. Each list holds at most 100."""

    preempted: list[EffectOut]
    stranded: list[EffectOut] = Field(description="Waiting work that could then never start.")
    started: list[EffectOut]
    preempted_count: int
    stranded_count: int
    started_count: int
