"""What the cluster offers, has handed out and really uses at one moment."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from modelyard.cluster.models import WHOLE, Attempt, Gpu, Node
from modelyard.usage.models import Resource

MB_IN_A_GB = 1024


class Key(NamedTuple):
    resource: str
    gpu_model: str = ""
    team_id: str | None = None


@dataclass
class Amounts:
    capacity: float = 0
    allocated: float = 0
    used: float | None = None

    def add_use(self, reading: float | None, weight: float = 1) -> None:
        if reading is not None:
            self.used = (self.used or 0) + reading * weight


# The capacity stands under the keys that have no team.
Observation = dict[Key, Amounts]


def observe(now: datetime) -> Observation:
    """A node that is offline offers nothing, and its last readings are stale. Its attempts hold what they held."""
    seen: Observation = defaultdict(Amounts)
    online = set()
    for node, millicpus, memory_mb in Node.objects.filter(lease_expires_at__gt=now).values_list(
        "pk", "millicpus", "memory_mb"
    ):
        online.add(node)
        seen[Key(Resource.CPU)].capacity += millicpus / 1000
        seen[Key(Resource.MEMORY)].capacity += memory_mb / MB_IN_A_GB

    cards = {}
    for node, index, model, utilisation in Gpu.objects.order_by().values_list("node", "index", "model", "utilisation"):
        if node in online:
            seen[Key(Resource.GPU, model)].capacity += 1
            cards[node, index] = utilisation

    for held in Attempt.objects.filter(ended_at=None).values(
        *("node", "gpu_indices", "gpu_model", "cores_busy", "memory_used_mb", "gpu_utilisation"),
        *("workload__team", "workload__millicpus", "workload__memory_mb", "workload__gpu_quarters"),
    ):
        team, fresh = held["workload__team"], held["node"] in online
        cpus, memory = seen[Key(Resource.CPU, "", team)], seen[Key(Resource.MEMORY, "", team)]
        cpus.allocated += held["workload__millicpus"] / 1000
        memory.allocated += held["workload__memory_mb"] / MB_IN_A_GB
        if fresh:
            cpus.add_use(held["cores_busy"])
            memory.add_use(held["memory_used_mb"], 1 / MB_IN_A_GB)
        for index in held["gpu_indices"]:
            gpus, card = seen[Key(Resource.GPU, held["gpu_model"], team)], (held["node"], index)
            share = held["workload__gpu_quarters"] / WHOLE
            gpus.allocated += share
            if cards.get(card) is not None:
                # Those who share a card are of one team, so its reading is that team's, and counts once.
                gpus.add_use(cards[card])
                cards[card] = 0
            elif fresh:
                gpus.add_use(held["gpu_utilisation"], share)
    return dict(seen)
