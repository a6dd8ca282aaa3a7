from typing import Any

from django.utils import timezone
from ninja import Router

from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.cluster.api.queue import entries
from modelyard.cluster.scheduler import preview
from modelyard.cluster.schemas.quotas import QuotaIn, QuotaPreviewOut, QuotasOut, TeamQuotaOut
from modelyard.cluster.services import quotas
from modelyard.cluster.services.standings import Standings
from modelyard.teams.access import find_team
from modelyard.teams.models import Team

router = Router()

_MOST_EFFECTS = 100


@router.get("/quotas", response=QuotasOut)
def list_quotas(request: UserRequest) -> dict[str, Any]:
    require_admin(request.auth)
    teams = list(Team.objects.filter(deleted_at=None))
    standings = Standings(timezone.now())
    return {"capacity": standings.capacity(), "teams": [standings.of(team) for team in teams]}


@router.get("/teams/{team_id}/quota", response=TeamQuotaOut)
def get_quota(request: UserRequest, team_id: str) -> dict[str, Any]:
    team = find_team(request.auth, team_id)
    return Standings(timezone.now()).of(team)


@router.put("/teams/{team_id}/quota", response=TeamQuotaOut)
def set_quota(request: UserRequest, team_id: str, body: QuotaIn) -> dict[str, Any]:
    """Replaces the whole quota. Guarantees beyond the cluster's capacity are refused."""
    require_admin(request.auth)
    team = find_team(request.auth, team_id)
    quotas.set_quota(team, body.to_quotas(), body.to_limits(), body.to_storage_limit(), by=request.auth)
    return Standings(timezone.now()).of(team)


@router.post("/teams/{team_id}/quota/preview", response=QuotaPreviewOut)
def preview_quota(request: UserRequest, team_id: str, body: QuotaIn) -> dict[str, Any]:
    """What setting this quota would preempt, strand and start. It changes nothing."""
    require_admin(request.auth)
    team = quotas.proposed(find_team(request.auth, team_id), body.to_quotas(), body.to_limits())
    answer: dict[str, Any] = {}
    for name, reasons in preview.effects(team, timezone.now())._asdict().items():
        shown = list(reasons)[:_MOST_EFFECTS]
        found = entries(request).in_bulk(shown)
        answer[name] = [{"workload": found[id], "reason": reasons[id]} for id in shown if id in found]
        answer[f"{name}_count"] = len(reasons)
    return answer
