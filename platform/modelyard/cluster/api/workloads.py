from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from ninja import Body, Query, Router

from modelyard.accounts.auth import UserRequest
from modelyard.audit import trail
from modelyard.cluster import sessions
from modelyard.cluster.api.queue import entries
from modelyard.cluster.models import Workload
from modelyard.cluster.schemas.workloads import EntryOut, StopIn, WorkloadListing, WorkloadOut
from modelyard.cluster.services import workloads
from modelyard.core.errors import Forbidden, NotFound
from modelyard.core.schemas import Page
from modelyard.projects import access
from modelyard.teams.access import teams_of

router = Router()


def _shown_to(request: UserRequest) -> QuerySet[Workload]:
    """Whoever only oversees a workload is not shown the lines that its failure quotes from its log."""
    in_view = Exists(access.visible(request).filter(pk=OuterRef("project")))
    return workloads.shown().annotate(can_open=Q(sessions.with_open_logs(request), in_view))


@router.get("/projects/{project_id}/workloads", response=Page[WorkloadOut])
def list_workloads(request: UserRequest, project_id: str, listing: Query[WorkloadListing]) -> dict[str, Any]:
    rows = _shown_to(request).filter(project=access.find_project(request, project_id))
    return listing.page(rows.filter(kind=listing.kind) if listing.kind else rows)


@router.get("/workloads/{workload_id}", response=WorkloadOut)
def get_workload(request: UserRequest, workload_id: str) -> Workload:
    """A notebook's id stands for its latest workload, here and for logs and cancelling."""
    return sessions.find(lambda id: access.find_overseen(request, _shown_to(request), id), workload_id)


@router.post("/workloads/{workload_id}/cancel", response=WorkloadOut)
def cancel_workload(request: UserRequest, workload_id: str) -> Workload:
    """Does nothing to work that has ended. The state becomes `cancelled` once the process is gone."""
    workload = sessions.find(lambda id: access.find_overseen(request, Workload.objects.all(), id), workload_id)
    sessions.require_may_cancel(request, workload)
    if not workloads.cancel(workload.pk, f"Cancelled by {request.auth.username}."):
        trail.needs_no_entry()
    return _shown_to(request).get(pk=workload.pk)


@router.post("/workloads/{workload_id}/stop", response=EntryOut)
def stop_workload(request: UserRequest, workload_id: str, body: StopIn | None = Body(None)) -> Workload:  # type: ignore[type-arg]  # noqa: B008
    """For site admins and the admins of the team that it charges, whatever its project. Its owner gets a notice."""
    rows = entries(request).filter(pk=workload_id)
    workload = rows.filter(team__in=teams_of(request.auth)).first()
    if workload is None:
        raise NotFound(f'There is no workload "{workload_id}" that you can see.')
    if not workload.can_stop:
        raise Forbidden(f'Only an admin of the team "{workload.team.name}" or of the site may stop its workloads.')
    workloads.stop(workload, by=request.auth, why=(body and body.reason) or "")
    return rows.get()  # type: ignore[no-any-return]
