from collections import defaultdict
from typing import Any

from django.db.models import Count, Min
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest, require_admin
from modelyard.cluster.models import SIMULATED_MODEL, Attempt, Gpu, Node
from modelyard.cluster.schemas.hardware import OfferOut
from modelyard.cluster.schemas.nodes import NodeOut, describe
from modelyard.cluster.services import maintenance
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access

router = Router()

_NODES = Node.objects.prefetch_related("devices")


@router.get("/hardware", response=OfferOut)
def get_hardware(request: UserRequest) -> dict[str, Any]:
    """What a workload may ask for."""
    nodes = list(Node.objects.all())
    by_model = defaultdict(list)
    for model, _, count, memory in Gpu.objects.values_list("model", "node").annotate(Count("pk"), Min("memory_mb")):
        by_model[model].append((count, memory))
    sandboxed = any(not node.sandbox_problem for node in nodes)
    return {
        "gpu_models": [
            {
                "model": model,
                "simulated": model == SIMULATED_MODEL,
                "memory_gb": min(memory for _, memory in found) / 1024,
                "total": sum(count for count, _ in found),
                "most_on_a_node": max(count for count, _ in found),
            }
            for model, found in sorted(by_model.items())
        ],
        "max_cpus": max((node.millicpus for node in nodes), default=0) / 1000,
        "max_memory_gb": max((node.memory_mb for node in nodes), default=0) / 1024,
        "max_gpus": max((count for found in by_model.values() for count, _ in found), default=0),
        "sandboxed": sandboxed,
        "sandbox_problem": "" if sandboxed or not nodes else nodes[0].sandbox_problem,
        "can_run_code": sandboxed or not nodes or request.auth.is_superuser,
    }


@router.get("/nodes", response=Page[NodeOut])
def list_nodes(request: UserRequest, listing: Query[Listing]) -> dict[str, Any]:
    require_admin(request.auth)
    page = listing.page(_NODES.all())
    return page | {"items": _described(request, page["items"])}


@router.post("/nodes/{node_id}/cordon", response=NodeOut)
def cordon_node(request: UserRequest, node_id: str) -> dict[str, Any]:
    """It gets no new work, and what it has goes on."""
    maintenance.cordon(_find(request, node_id), by=request.auth)
    return _described(request, [_find(request, node_id)])[0]


@router.post("/nodes/{node_id}/drain", response=NodeOut)
def drain_node(request: UserRequest, node_id: str) -> dict[str, Any]:
    """Cordons it, and requeues all of its work after the grace period, preemptible or not."""
    maintenance.drain(_find(request, node_id), by=request.auth)
    return _described(request, [_find(request, node_id)])[0]


@router.post("/nodes/{node_id}/uncordon", response=NodeOut)
def uncordon_node(request: UserRequest, node_id: str) -> dict[str, Any]:
    """Ends a cordon or a drain."""
    maintenance.uncordon(_find(request, node_id), by=request.auth)
    return _described(request, [_find(request, node_id)])[0]


@router.delete("/nodes/{node_id}", response={204: None})
def remove_node(request: UserRequest, node_id: str, abandon_files: bool = False) -> Status[None]:
    """For a node that is offline for good. Its past attempts keep its name.

    One that holds home or shared folders is removed only with `abandon_files`.
    """
    maintenance.remove(_find(request, node_id), by=request.auth, abandon_files=abandon_files)
    return Status(204, None)


def _find(request: UserRequest, node_id: str) -> Node:
    require_admin(request.auth)
    node = _NODES.filter(pk=node_id).first()
    if node is None:
        raise NotFound(f'There is no node "{node_id}".')
    return node


def _described(request: UserRequest, nodes: list[Node]) -> list[dict[str, Any]]:
    attempts = Attempt.objects.filter(node__in=nodes, ended_at=None).select_related("workload__owner", "workload__team")
    live = defaultdict(list)
    for attempt in attempts.order_by("created_at", "rank"):
        live[attempt.node_id].append(attempt)
    open_projects = set(access.projects_of(request).values_list("pk", flat=True))
    return [describe(node, live[node.pk], open_projects) for node in nodes]
