from datetime import datetime
from typing import Any

from django.utils import timezone
from ninja import Schema
from pydantic import Field

from modelyard.cluster.models import WHOLE, Attempt, Node


class GpuCheckOut(Schema):
    device: str = Field(description="Its number on the machine or its UUID, as in CUDA_VISIBLE_DEVICES.")
    name: str
    passed: bool
    reason: str


class HolderOut(Schema):
    """One worker on this node."""

    workload_id: str
    project_id: str | None = Field(description="Null unless the caller can open it.")
    kind: str
    name: str
    owner: str
    team_id: str
    team: str
    rank: int
    cpus: float
    memory_gb: float
    gpu_indices: list[int]
    share: float = Field(description="Of each of its GPUs: 0.25, 0.5 or 1.")
    preemptible: bool
    borrowing: bool
    stopping: bool
    since: datetime
    cores_busy: float | None
    gpu_utilisation: float | None
    idle_since: datetime | None = Field(description="Its GPUs have been idle since then.")


class DeviceOut(Schema):
    index: int
    model: str
    memory_mb: int
    memory_used_mb: int | None
    utilisation: float | None = Field(description="From 0 to 1.")
    temperature: float | None = Field(description="In °C.")
    holders: list[HolderOut]


class NodeOut(Schema):
    id: str
    name: str
    online: bool
    cordoned: bool = Field(description="It is given no new work.")
    draining: bool = Field(description="Its work is being moved, or has been.")
    cores: int
    cores_busy: float | None
    cpus: float = Field(description="The CPUs that the node hands out, after oversubscription.")
    cpus_used: float
    memory_mb: int
    memory_allocated_mb: int
    memory_used_mb: int | None
    gpus: int = Field(description="The GPUs that the node offers.")
    gpus_used: int = Field(description="Those that are held, in whole or in part.")
    gpus_simulated: bool
    gpu_checks: list[GpuCheckOut] = Field(
        description="The self-check at the node's start. Failed GPUs are not offered."
    )
    gpu_problem: str = Field(description="Why a node that has NVIDIA's driver could check no GPU.")
    sandbox_problem: str = Field(description="Why its workloads run without a sandbox.")
    has_volume: bool = Field(description="The site's volume, for home and shared folders, is mounted on it.")
    volume_problem: str = Field(description="Why the volume that it was given is not used.")
    workloads: int
    devices: list[DeviceOut]
    holders: list[HolderOut] = Field(description="With or without GPUs.")


def describe(node: Node, live: list[Attempt], open_projects: set[str]) -> dict[str, Any]:
    holders = [_holder(attempt, open_projects) for attempt in live]
    devices = [
        vars(device) | {"holders": [holder for holder in holders if device.index in holder["gpu_indices"]]}
        for device in node.devices.all()
    ]
    return vars(node) | {
        "online": node.lease_expires_at > timezone.now(),
        "cpus": node.millicpus / 1000,
        "cpus_used": sum(attempt.workload.millicpus for attempt in live) / 1000,
        "memory_allocated_mb": sum(attempt.workload.memory_mb for attempt in live),
        "gpus_used": len({index for attempt in live for index in attempt.gpu_indices}),
        "workloads": len({attempt.workload_id for attempt in live}),
        "devices": devices,
        "holders": holders,
    }


def _holder(attempt: Attempt, open_projects: set[str]) -> dict[str, Any]:
    workload = attempt.workload
    return {
        "workload_id": workload.pk,
        "project_id": workload.project_id if workload.project_id in open_projects else None,
        "kind": workload.kind,
        "name": workload.name,
        "owner": workload.owner.username,
        "team_id": workload.team_id,
        "team": workload.team.name,
        "rank": attempt.rank,
        "cpus": workload.millicpus / 1000,
        "memory_gb": workload.memory_mb / 1024,
        "gpu_indices": attempt.gpu_indices,
        "share": workload.gpu_quarters / WHOLE,
        "preemptible": workload.preemptible,
        "borrowing": workload.borrowing,
        "stopping": workload.cancel_requested or attempt.stop_by is not None,
        "since": attempt.created_at,
        "cores_busy": attempt.cores_busy,
        "gpu_utilisation": attempt.gpu_utilisation,
        "idle_since": attempt.gpu_idle_since,
    }
