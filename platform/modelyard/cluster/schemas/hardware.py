"""Hardware in the units that people use: CPUs, GB and GPUs."""

import math
from datetime import timedelta
from typing import Self

from ninja import Schema
from pydantic import Field, field_validator, model_validator

from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import WHOLE, Workload
from modelyard.core.schemas import Input

MAX_GPUS = 1024
MAX_PRIORITY = 100
MAX_RETRIES = 10


def gpu_amount(quarters: int) -> int | float:
    """Whole numbers stay integers in JSON."""
    return quarters / WHOLE if quarters % WHOLE else quarters // WHOLE


def _span(seconds: int | None) -> timedelta | None:
    return None if seconds is None else timedelta(seconds=seconds)


def _seconds(span: timedelta | None) -> int | None:
    return None if span is None else math.ceil(span.total_seconds())


class HardwareIn(Input):
    """What each worker asks for, and on what terms."""

    cpus: float = Field(1, ge=0.01, le=4096)
    memory_gb: float = Field(0, ge=0, le=65536, description="0 reserves none and sets no limit.")
    gpus: float = Field(0, ge=0, le=MAX_GPUS, description="0, 0.25, 0.5 or a whole number, all on one node.")
    gpu_model: str = Field("", max_length=100, description="Any, if empty.")
    workers: int = Field(1, ge=1, le=256, description="They start together or not at all.")
    min_workers: int | None = Field(
        None,
        ge=1,
        le=256,
        description="The fewest to resume with. By default 1 for a run or a script that uses keel's `fit`, else all.",
    )
    hang_timeout_seconds: int | None = Field(
        None,
        ge=0,
        le=366 * 86400,
        description="Workers that wait for one another this long are stopped and resumed. 0 is never.",
    )
    priority: int = Field(0, ge=-MAX_PRIORITY, le=MAX_PRIORITY, description="Higher goes first.")
    preemptible: bool = Field(False, description="It may borrow idle GPUs, and be stopped and requeued.")
    time_limit_seconds: int | None = Field(None, ge=1, le=366 * 86400, description="For each attempt.")
    retries: int = Field(0, ge=0, le=MAX_RETRIES, description="How often it starts again after failing.")

    @field_validator("gpus")
    @classmethod
    def _is_a_share_or_whole(cls, gpus: float) -> float:
        if gpus not in (0.25, 0.5) and gpus % 1:
            raise ValueError(f"ask for 0.25, 0.5 or a whole number of GPUs, not {gpus:g}")
        return gpus

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.gpu_model and not self.gpus:
            raise ValueError("a GPU model is named, but no GPU is asked for")
        if 0 < self.gpus < 1 and self.workers > 1:
            raise ValueError("several workers need whole GPUs, not a fraction each")
        return self

    def to_needs(self) -> Needs:
        return Needs(
            millicpus=round(self.cpus * 1000),
            memory_mb=math.ceil(self.memory_gb * 1024),
            gpus=math.ceil(self.gpus),
            gpu_quarters=round(self.gpus * WHOLE) if 0 < self.gpus < 1 else WHOLE,
            gpu_model=self.gpu_model,
            workers=self.workers,
            min_workers=self.min_workers,
            hang_timeout=_span(self.hang_timeout_seconds),
            priority=self.priority,
            preemptible=self.preemptible,
            time_limit=_span(self.time_limit_seconds),
            retries=self.retries,
        )


class HardwareOut(Schema):
    """What was asked for. It can be sent again as it is."""

    cpus: float
    memory_gb: float
    gpus: int | float
    gpu_model: str
    workers: int
    priority: int
    preemptible: bool
    time_limit_seconds: int | None
    retries: int = 0
    min_workers: int | None = None
    hang_timeout_seconds: int | None = None

    @classmethod
    def of(cls, workload: Workload) -> Self:
        return cls(
            cpus=workload.millicpus / 1000,
            memory_gb=workload.memory_mb / 1024,
            gpus=gpu_amount(workload.gpus * workload.gpu_quarters),
            gpu_model=workload.gpu_model,
            workers=workload.workers,
            priority=workload.priority,
            preemptible=workload.preemptible,
            time_limit_seconds=_seconds(workload.time_limit),
            retries=workload.retries,
            min_workers=workload.min_workers,
            hang_timeout_seconds=_seconds(workload.hang_timeout),
        )


class GpuModelOut(Schema):
    model: str
    simulated: bool
    memory_gb: float = Field(description="Of the smallest such GPU; 0 where that is not known.")
    total: int
    most_on_a_node: int


class OfferOut(Schema):
    """What the nodes that have joined could give, whether or not they are online."""

    gpu_models: list[GpuModelOut]
    max_cpus: float = Field(description="For one worker.")
    max_memory_gb: float
    max_gpus: int
    sandboxed: bool = Field(description="Some node runs users' code in a sandbox.")
    sandbox_problem: str = Field(description="Why none does.")
    can_run_code: bool = Field(description="The caller may submit their own code.")
