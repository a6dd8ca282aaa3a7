from typing import Any

from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.teams import groups, schemas
from modelyard.teams.access import find_team
from modelyard.teams.models import GroupRule, Role

router = Router()


@router.get("/teams/{team_id}/groups", response=Page[schemas.GroupRuleOut])
def list_group_rules(request: UserRequest, team_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(find_team(request.auth, team_id, Role.ADMIN).group_rules.all(), "group")


@router.post("/teams/{team_id}/groups", response={201: schemas.GroupRuleOut})
def map_group(request: UserRequest, team_id: str, body: schemas.GroupRuleIn) -> Status[GroupRule]:
    """Those in this group at the single sign-on provider get the role at their next login."""
    team = find_team(request.auth, team_id, Role.ADMIN)
    return Status(201, groups.set_rule(team, body.group, body.role, by=request.auth))


@router.delete("/teams/{team_id}/groups/{rule_id}", response={204: None})
def unmap_group(request: UserRequest, team_id: str, rule_id: str) -> Status[None]:
    rule = find_team(request.auth, team_id, Role.ADMIN).group_rules.filter(pk=rule_id).first()
    if rule is None:
        raise NotFound(f'This team has no group rule "{rule_id}".')
    groups.delete_rule(rule, by=request.auth)
    return Status(204, None)
