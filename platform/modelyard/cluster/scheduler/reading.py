"""From the database to a snapshot."""

from collections import defaultdict
from dataclasses import fields

from modelyard.cluster.models import Gpu, GpuQuota, Node, TeamLimits, Workload
from modelyard.cluster.scheduler.views import (
    WHOLE,
    Ask,
    Limits,
    NodeView,
    Quota,
    Size,
    TeamView,
)
from modelyard.teams.models import Team


def nodes() -> list[NodeView]:
    models = defaultdict(list)
    for node, model in Gpu.objects.order_by("index").values_list("node", "model"):
        models[node].append(model)
    rows = Node.objects.values_list(
        "pk", "name", "millicpus", "memory_mb", "lease_expires_at", "cordoned", "draining", "sandbox_problem"
    )
    return [NodeView(*row[:4], models[row[0]], *row[4:]) for row in rows]


def teams() -> dict[str, TeamView]:
    quotas: dict[str, dict[str, Quota]] = defaultdict(dict)
    for row in GpuQuota.objects.all():
        borrow = None if row.borrow_quarters is None else row.borrow_quarters // WHOLE
        quotas[row.team_id][row.gpu_model] = Quota(row.guaranteed_quarters // WHOLE, borrow, row.monthly_hours)
    names = [field.name for field in fields(Limits)]
    limits = {team: Limits(*values) for team, *values in TeamLimits.objects.values_list("team", *names)}
    return {
        id: TeamView(id, name, is_default, quotas[id], limits.get(id, Limits()))
        for id, name, is_default in Team.objects.values_list("pk", "name", "is_default")
    }


def ask_of(workload: Workload) -> Ask:
    size = Size(*(getattr(workload, name) for name in Size._fields))
    return Ask(workload.team_id, workload.owner_id, size, workload.preemptible)
