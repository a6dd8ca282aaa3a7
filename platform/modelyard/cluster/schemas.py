from datetime import datetime
from typing import Literal

from django.utils import timezone
from ninja import Schema
from pydantic import Field

from modelyard.cluster.models import Node, Workload


class WorkloadOut(Schema):
    id: str
    project_id: str
    kind: str
    name: str
    owner: str
    state: Literal["queued", "starting", "running", "succeeded", "failed", "cancelled"]
    reason: str = Field(description="Why it waits, or why it did not succeed.")
    attempt: int = Field(description="The number of the latest attempt; 0 before the first.")
    gpus: int
    cancel_requested: bool
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @staticmethod
    def resolve_owner(workload: Workload) -> str:
        return workload.owner.username


class LogOut(Schema):
    text: str
    cursor: int = Field(description="Send as `after` to get what follows.")
    more: bool = Field(description="More text is ready now.")
    finished: bool = Field(description="The workload has ended, and this is the end of its log.")


class GpuCheckOut(Schema):
    device: str = Field(description="Its number on the machine or its UUID, as in CUDA_VISIBLE_DEVICES.")
    name: str
    passed: bool
    reason: str


class NodeOut(Schema):
    id: str
    name: str
    online: bool
    cores: int
    cpus: float = Field(description="The CPUs that the node hands out, after oversubscription.")
    cpus_used: float
    gpus: int = Field(description="The GPUs that the node offers.")
    gpus_used: int
    gpus_simulated: bool
    gpu_checks: list[GpuCheckOut] = Field(
        description="The self-check at the node's start. Failed GPUs are not offered."
    )
    gpu_problem: str = Field(description="Why a node that has NVIDIA's driver could check no GPU.")
    workloads: int

    @staticmethod
    def resolve_online(node: Node) -> bool:
        return node.lease_expires_at > timezone.now()

    @staticmethod
    def resolve_cpus(node: Node) -> float:
        return node.millicpus / 1000
