"""What an agent tells the database about its node."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, NamedTuple

import psutil
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from modelyard.cluster.models import SIMULATED_MODEL, Attempt, Gpu, Node, Outcome
from modelyard.cluster.services import attempts, doorbell
from modelyard.core.errors import Conflict

IDLE_BELOW = 0.05


@dataclass(frozen=True)
class Device:
    """A GPU that a node offers. Its memory is 0 where that is not known."""

    model: str
    memory_mb: int = 0


@dataclass(frozen=True)
class AttemptReading:
    cores_busy: float
    memory_used_mb: int
    gpu_utilisation: float | None


@dataclass(frozen=True)
class Readings:
    """`gpus` has the fields to write to each of the node's `Gpu` rows, in order."""

    cores_busy: float
    memory_used_mb: int
    gpus: Sequence[Mapping[str, float | None]]
    attempts: Mapping[str, AttemptReading]


class Recall(NamedTuple):
    stop_by: datetime
    reason: str


def join(
    name: str,
    *,
    cores: int,
    simulated_gpus: int,
    relay: str,
    identity: str = "",
    memory_mb: int | None = None,
    devices: Sequence[Device] = (),
    gpu_checks: Sequence[Mapping[str, Any]] = (),
    gpu_problem: str = "",
    sandbox_problem: str = "",
) -> Node:
    """Registers a starting agent, and requeues what an earlier agent of this name held: that died with it.

    `devices` are its real GPUs, by default those that passed their check. Its memory is by default the machine's.
    """
    if simulated_gpus:
        devices = [Device(SIMULATED_MODEL)] * simulated_gpus
    devices = devices or [Device(check["name"]) for check in gpu_checks if check["passed"]]
    with transaction.atomic():
        require_free(name, identity)
        node, _ = Node.ever_joined.update_or_create(
            name=name,
            defaults={
                "identity": identity,
                "removed": False,
                "cores": cores,
                "millicpus": round(1000 * cores * settings.CPU_OVERSUBSCRIPTION),
                "memory_mb": psutil.virtual_memory().total // 2**20 if memory_mb is None else memory_mb,
                "gpus": len(devices),
                "gpus_simulated": simulated_gpus > 0,
                "gpu_checks": list(gpu_checks),
                "gpu_problem": gpu_problem,
                "sandbox_problem": sandbox_problem,
                "relay": relay,
                "lease_expires_at": timezone.now() + settings.LEASE,
            },
        )
        node.devices.filter(index__gte=len(devices)).delete()
        for index, device in enumerate(devices):
            node.devices.update_or_create(index=index, defaults=asdict(device))
    for attempt in list(node.attempts.filter(ended_at=None)):
        # One that is not yet claimed can still start, unless it was given a GPU that is no longer offered.
        if attempt.claimed_at or any(index >= node.gpus for index in attempt.gpu_indices):
            attempts.finish(attempt.pk, Outcome.LOST, f'The node "{name}" was restarted.')
    doorbell.ring()
    return node


@transaction.atomic
def require_free(name: str, identity: str) -> None:
    live = Node.objects.filter(name=name, lease_expires_at__gt=timezone.now())
    if identity and live.select_for_update(no_key=True).exclude(identity__in=["", identity]).exists():
        raise Conflict(
            f'A node named "{name}" is running already. Give this one another name, or if that one has just died, '
            f"wait {settings.LEASE.total_seconds():g} seconds."
        )


def renew(node: Node) -> bool:
    """False if another agent has taken the name, or an admin has removed the node."""
    return bool(_ours(node).update(lease_expires_at=timezone.now() + settings.LEASE))


def renew_attempts(attempt_ids: Collection[str]) -> None:
    # One at a time: holding several rows' locks could deadlock with whoever ends a workload's workers.
    for id in attempt_ids:
        Attempt.objects.filter(pk=id, ended_at=None).update(lease_expires_at=timezone.now() + settings.LEASE)


def still_wanted(attempt_ids: Collection[str]) -> dict[str, Recall | None]:
    """The attempts that need not be killed at once, each with the scheduler's order to stop if it has given one."""
    live = Attempt.objects.filter(pk__in=attempt_ids, ended_at=None, workload__cancel_requested=False)
    rows = live.values_list("pk", "stop_by", "stop_reason")
    return {id: Recall(stop_by, reason) if stop_by else None for id, stop_by, reason in rows}


def relay_hosts() -> set[str]:
    """Of the nodes that are online. One that has gone may have left its address to some other machine."""
    relays = Node.objects.filter(lease_expires_at__gt=timezone.now() - settings.LEASE).values_list("relay", flat=True)
    return {relay.rpartition(":")[0] for relay in relays}


def report(node_id: str, readings: Readings) -> None:
    Node.objects.filter(pk=node_id).update(cores_busy=readings.cores_busy, memory_used_mb=readings.memory_used_mb)
    with transaction.atomic():
        for index, fields in enumerate(readings.gpus):
            Gpu.objects.filter(node=node_id, index=index).update(**fields)
    for id, reading in readings.attempts.items():
        idle = reading.gpu_utilisation is not None and reading.gpu_utilisation < IDLE_BELOW
        idle_since = Coalesce("gpu_idle_since", Value(timezone.now())) if idle else None
        Attempt.objects.filter(pk=id, ended_at=None).update(**asdict(reading), gpu_idle_since=idle_since)


def leave(node: Node) -> None:
    if _ours(node).update(lease_expires_at=timezone.now(), cores_busy=None, memory_used_mb=None):
        node.devices.update(utilisation=None, memory_used_mb=None, temperature=None)
        doorbell.ring()


def _ours(node: Node) -> QuerySet[Node]:
    return Node.objects.filter(pk=node.pk, identity=node.identity)
