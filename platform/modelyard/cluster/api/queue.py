from typing import Any

from django.db.models import Case, F, Q, QuerySet, Value, When
from ninja import Query, Router

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.models import State, Workload
from modelyard.cluster.schemas.workloads import EntryOut
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.teams.access import teams_of
from modelyard.teams.models import Role, TeamMember

router = Router()


class QueueListing(Listing):
    team_id: str | None = None


def entries(request: UserRequest) -> QuerySet[Any]:
    """Workloads with what `EntryOut` reads. Searching goes by `shown_name`, so it cannot reveal a hidden name."""
    user = request.auth
    can_open = Q(project__in=access.projects_of(request).values("pk"))
    administered = TeamMember.objects.filter(user=user, role=Role.ADMIN).values("team")
    can_stop = Q(pk__isnull=False) if user.is_superuser else Q(team__in=administered)
    return Workload.objects.select_related("owner", "team").annotate(
        can_open=can_open,
        can_stop=can_stop,
        shown_name=Case(When(can_open | can_stop | Q(owner=user), then=F("name")), default=Value(None)),
    )


@router.get("/queue", response=Page[EntryOut])
def list_queue(request: UserRequest, listing: Query[QueueListing]) -> dict[str, Any]:
    """The waiting work of the caller's teams, or all of it for a site admin, in the order that it is considered."""
    waiting = entries(request).filter(state=State.QUEUED)
    waiting = waiting.filter(Q(team__in=teams_of(request.auth)) | Q(can_open=True))
    if listing.team_id is not None:
        waiting = waiting.filter(team=listing.team_id)
    return listing.page(waiting.order_by(F("place").asc(nulls_last=True), "created_at"), name_field="shown_name")
