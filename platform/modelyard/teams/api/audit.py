"""Reading the audit log. It is here because who may read an entry depends on teams, which lie above the log."""

from typing import Any

from django.db.models import QuerySet
from ninja import Query, Router

from modelyard.accounts.auth import UserRequest
from modelyard.accounts.models import User
from modelyard.audit.models import Entry
from modelyard.audit.schemas import AuditEntryOut, EntryListing
from modelyard.core.errors import Forbidden
from modelyard.core.schemas import Page
from modelyard.teams.access import teams_of
from modelyard.teams.models import Role

router = Router()


@router.get("/audit", response=Page[AuditEntryOut])
def list_audit_entries(request: UserRequest, listing: Query[EntryListing]) -> dict[str, Any]:
    """The newest first: all of them for a site admin, and their teams' for a team admin."""
    page = listing.page(_readable(request.auth))
    if not request.auth.is_superuser:
        for entry in page["items"]:
            entry.address = ""
    return page


@router.get("/audit/actions", response=list[str])
def list_audit_actions(request: UserRequest) -> list[str]:
    return list(_readable(request.auth).order_by("action").values_list("action", flat=True).distinct())


def _readable(user: User) -> QuerySet[Entry]:
    if user.is_superuser:
        return Entry.objects.all()
    teams = list(teams_of(user, Role.ADMIN).values_list("pk", flat=True))
    if not teams:
        raise Forbidden("Only site admins and team admins may read the audit log.")
    return Entry.objects.filter(team_id__in=teams)
