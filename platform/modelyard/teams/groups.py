"""Membership that follows the groups of the single sign-on provider."""

from collections.abc import Collection

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.teams import services
from modelyard.teams.models import GroupRule, Role, Team


@transaction.atomic
def set_rule(team: Team, group: str, role: Role, *, by: User) -> GroupRule:
    services.lock(team)
    rule = team.group_rules.update_or_create(group=group, defaults={"role": role})[0]
    audit.record(by, "group.map", rule, team_id=team.pk, role=role)
    return rule


@transaction.atomic
def delete_rule(rule: GroupRule, *, by: User) -> None:
    audit.record(by, "group.unmap", rule, team_id=rule.team_id)
    rule.delete()


def roles_for(groups: Collection[str]) -> dict[Team, Role]:
    """The highest role that any of the groups gives in each team."""
    rules = [rule for rule in GroupRule.objects.select_related("team") if rule.group in groups]
    return {rule.team: Role(rule.role) for rule in sorted(rules, key=lambda rule: Role.values.index(rule.role))}


@transaction.atomic
def synchronise(user: User, roles: dict[Team, Role]) -> None:
    """A membership that was set by hand is left alone."""
    held = {member.team: member for member in user.team_memberships.select_related("team")}
    # In one order, so that two logins cannot deadlock.
    for team in sorted({*roles, *(team for team in held if held[team].from_sso)}, key=lambda team: team.pk):
        services.lock(team)
    for team, role in roles.items():
        if team not in held or held[team].from_sso:
            services.set_member(team, user, role, from_sso=True)
    for team, member in held.items():
        if member.from_sso and team not in roles:
            services.remove_member(team, user.pk, by=None)
