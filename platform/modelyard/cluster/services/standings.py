"""Each team's quota beside what it holds now."""

from collections import Counter
from datetime import datetime
from typing import Any

from django.db.models import Count

from modelyard.cluster.models import WHOLE, Attempt, State, Workload
from modelyard.cluster.scheduler import reading
from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.views import Quota
from modelyard.cluster.services import ledger
from modelyard.storage.limits import used_by
from modelyard.teams.models import Team


class Standings:
    def __init__(self, now: datetime) -> None:
        self._nodes, self._teams, self._now = reading.nodes(), reading.teams(), now
        self._feasibility = Feasibility(self._nodes, self._teams)
        self._hours = ledger.gpu_hours_this_month(now)
        self._waiting = dict(Workload.objects.filter(state=State.QUEUED).values_list("team").annotate(Count("pk")))
        self._millicpus: Counter[str] = Counter()
        self._memory_mb: Counter[str] = Counter()
        cards: set[tuple[str, str, str, int]] = set()
        for team, millicpus, memory_mb, model, node, indices in Attempt.objects.filter(ended_at=None).values_list(
            "workload__team", "workload__millicpus", "workload__memory_mb", "gpu_model", "node", "gpu_indices"
        ):
            self._millicpus[team] += millicpus
            self._memory_mb[team] += memory_mb
            cards.update((team, model, node, index) for index in indices)
        self._held = Counter((team, model) for team, model, _, _ in cards)

    def capacity(self) -> list[dict[str, Any]]:
        usable = [node for node in self._nodes if node.lease_expires_at > self._now and not node.cordoned]
        teams = self._teams.values()
        return [
            {
                "gpu_model": model,
                "total": self._feasibility.capacity[model],
                "available": sum(node.gpus.count(model) for node in usable),
                "guaranteed": sum(team.quotas[model].guaranteed for team in teams if model in team.quotas),
                "held": sum(self._held[team.id, model] for team in teams),
            }
            for model in sorted({*self._feasibility.capacity, *(model for team in teams for model in team.quotas)})
        ]

    def of(self, team: Team) -> dict[str, Any]:
        view = self._teams[team.pk]
        limits = view.limits
        return {
            "team_id": team.pk,
            "team": team.name,
            "is_default": team.is_default,
            "quota": {
                "gpus": [_quota(model, quota) for model, quota in view.quotas.items()],
                "cpus": _over(limits.millicpus, 1000),
                "memory_gb": _over(limits.memory_mb, 1024),
                "storage_gb": _over(team.storage_limit, 2**30),
                "user_gpus": _over(limits.user_gpu_quarters, WHOLE),
                "user_cpus": _over(limits.user_millicpus, 1000),
                "user_memory_gb": _over(limits.user_memory_mb, 1024),
                "priority_ceiling": limits.priority_ceiling,
            },
            "gpus": [self._use(team.pk, model) for model in sorted({*self._feasibility.capacity, *view.quotas})],
            "cpus_held": self._millicpus[team.pk] / 1000,
            "memory_gb_held": self._memory_mb[team.pk] / 1024,
            "storage_gb_used": used_by(team) / 2**30,
            "waiting": self._waiting.get(team.pk, 0),
        }

    def _use(self, team: str, model: str) -> dict[str, Any]:
        quota, held = self._feasibility.quota(team, model), self._held[team, model]
        hours = self._hours.get((team, model), 0)
        return _quota(model, quota) | {
            "held": held,
            "borrowed": max(0, held - quota.guaranteed),
            "hours_this_month": hours,
        }


def _quota(model: str, quota: Quota) -> dict[str, Any]:
    return {
        "gpu_model": model,
        "guaranteed": quota.guaranteed,
        "borrow_limit": quota.borrow,
        "monthly_hours": quota.monthly_hours,
    }


def _over(amount: int | None, unit: int) -> float | None:
    return None if amount is None else amount / unit
