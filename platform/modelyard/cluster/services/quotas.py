"""Setting a team's quota."""

from dataclasses import asdict

from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.models import WHOLE, GpuQuota, TeamLimits
from modelyard.cluster.scheduler import reading, wording
from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.views import Limits, Quota, TeamView
from modelyard.cluster.services import alerts, doorbell, locks
from modelyard.core.errors import Invalid
from modelyard.teams.models import Team


def set_quota(
    team: Team,
    gpus: dict[str, Quota],
    limits: Limits = Limits(),  # noqa: B008 - frozen
    storage_limit: int | None = None,
    *,
    by: User | None = None,
) -> None:
    """Replaces all of it. `gpus` is by model."""
    with locks.allocating():
        team.refresh_from_db(fields=["storage_limit"])
        before = _described(reading.teams()[team.pk], team.storage_limit)
        after = _described(proposed(team, gpus, limits), storage_limit)
        team.gpu_quotas.exclude(gpu_model__in=gpus).delete()
        for model, quota in gpus.items():
            values = {
                "guaranteed_quarters": quota.guaranteed * WHOLE,
                "borrow_quarters": None if quota.borrow is None else quota.borrow * WHOLE,
                "monthly_hours": quota.monthly_hours,
            }
            GpuQuota.objects.update_or_create(team=team, gpu_model=model, defaults=values)
        TeamLimits.objects.update_or_create(team=team, defaults=asdict(limits))
        team.storage_limit = storage_limit
        team.save(update_fields=["storage_limit"])
        changes = {
            name: [before.get(name), after.get(name)] for name in before | after if before.get(name) != after.get(name)
        }
        audit.record(by, "quota.set", team, team_id=team.pk, **changes)
        alerts.check_budgets(timezone.now())
        doorbell.ring()


def proposed(team: Team, gpus: dict[str, Quota], limits: Limits) -> TeamView:
    """The team as it would be. Refuses guarantees that the cluster could not honour."""
    teams = reading.teams()
    capacity, current = Feasibility(reading.nodes(), teams).capacity, teams.pop(team.pk).quotas
    for model, quota in gpus.items():
        if model not in capacity and model not in current:
            known = f"There are: {', '.join(sorted(capacity))}." if capacity else "No node has any GPU."
            raise Invalid(f'No node has a GPU of the model "{model}". {known}')
        others = {other.name: other.quotas[model].guaranteed for other in teams.values() if model in other.quotas}
        left = max(0, capacity[model] - sum(others.values()))
        # Once hardware has gone, a guarantee that is too large can still be kept or lowered.
        if quota.guaranteed > max(left, current.get(model, Quota()).guaranteed):
            holders = [f"{name} {amount}" for name, amount in others.items() if amount]
            promised = (
                f", and other teams are guaranteed {sum(others.values())} ({', '.join(holders)})" if holders else ""
            )
            raise Invalid(
                f"Team {team.name} cannot be guaranteed {wording.gpus(quota.guaranteed, model)}: the cluster has "
                f"{capacity[model]}{promised}. That leaves {left}."
            )
    return TeamView(team.pk, team.name, team.is_default, gpus, limits)


def _described(team: TeamView, storage_limit: int | None) -> dict[str, object]:
    gpus = {f"{model} {name}": value for model, quota in team.quotas.items() for name, value in asdict(quota).items()}
    return gpus | asdict(team.limits) | {"storage_limit": storage_limit}
