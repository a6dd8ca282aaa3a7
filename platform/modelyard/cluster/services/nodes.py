"""What an agent tells the database about its node."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import psutil
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from modelyard.cluster.models import SIMULATED_MODEL, Attempt, Node, Outcome
from modelyard.cluster.services import attempts


@dataclass(frozen=True)
class Device:
    """A GPU that a node offers. Its memory is 0 where that is not known."""

    model: str
    memory_mb: int = 0


def join(
    name: str,
    *,
    cores: int,
    simulated_gpus: int,
    relay: str,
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
        node, _ = Node.objects.update_or_create(
            name=name,
            defaults={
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
    return node


def renew(node_id: str, attempt_ids: Collection[str]) -> None:
    until = timezone.now() + settings.LEASE
    Node.objects.filter(pk=node_id).update(lease_expires_at=until)
    Attempt.objects.filter(pk__in=attempt_ids, ended_at=None).update(lease_expires_at=until)


def still_wanted(attempt_ids: Collection[str]) -> set[str]:
    live = Attempt.objects.filter(pk__in=attempt_ids, ended_at=None, workload__cancel_requested=False)
    return set(live.values_list("pk", flat=True))


def leave(node_id: str) -> None:
    Node.objects.filter(pk=node_id).update(lease_expires_at=timezone.now())
