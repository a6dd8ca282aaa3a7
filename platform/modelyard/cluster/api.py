from typing import Annotated, Any

from django.db.models import Count, Q, Sum
from ninja import Query, Router
from pydantic import Field

from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.cluster import schemas
from modelyard.cluster.models import ACTIVE, Node, Workload
from modelyard.cluster.services import workloads
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access

router = Router(tags=["cluster"])

_CHUNKS_PER_READ = 100
_WORKLOADS = Workload.objects.select_related("owner")


@router.get("/projects/{project_id}/workloads", response=Page[schemas.WorkloadOut])
def list_workloads(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_WORKLOADS.filter(project=access.find_project(request, project_id)))


@router.get("/workloads/{workload_id}", response=schemas.WorkloadOut)
def get_workload(request: UserRequest, workload_id: str) -> Workload:
    return access.find(request, _WORKLOADS, workload_id)


@router.get("/workloads/{workload_id}/logs", response=schemas.LogOut)
def read_log(request: UserRequest, workload_id: str, after: Annotated[int, Field(ge=0)] = 0) -> dict[str, Any]:
    # The state is read first: once it is final, no chunk can follow those read below.
    workload = access.find(request, _WORKLOADS, workload_id)
    chunks = list(workload.log.filter(pk__gt=after).order_by("pk")[:_CHUNKS_PER_READ])
    more = len(chunks) == _CHUNKS_PER_READ
    return {
        "text": "".join(chunk.text for chunk in chunks),
        "cursor": chunks[-1].pk if chunks else after,
        "more": more,
        "finished": workload.state not in ACTIVE and not more,
    }


@router.post("/workloads/{workload_id}/cancel", response=schemas.WorkloadOut)
def cancel_workload(request: UserRequest, workload_id: str) -> Workload:
    """Does nothing to work that has ended. The state becomes `cancelled` once the process is gone."""
    workload = access.find(request, _WORKLOADS, workload_id)
    workloads.cancel(workload.pk, f"Cancelled by {request.auth.username}.")
    return _WORKLOADS.get(pk=workload.pk)


@router.get("/nodes", response=Page[schemas.NodeOut])
def list_nodes(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    require_admin(request.auth)
    live = Q(attempts__ended_at=None)
    nodes = Node.objects.annotate(
        cpus_used=Sum("attempts__workload__millicpus", filter=live, default=0) / 1000.0,
        gpus_used=Sum("attempts__workload__gpus", filter=live, default=0),
        workloads=Count("attempts", filter=live),
    )
    return listing.page(nodes.order_by("name"))
