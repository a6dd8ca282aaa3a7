"""An endpoint's state, derived from its replicas' workloads so that the two cannot disagree."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import Prefetch, QuerySet

from modelyard.cluster.models import ACTIVE, State
from modelyard_serving.endpoints.models import Endpoint, Replica

EndpointState = Literal["starting", "updating", "ready", "failed", "stopped"]


@dataclass(frozen=True)
class EndpointStatus:
    state: EndpointState
    reason: str
    workload_id: str
    serving_version: int | None


def endpoints_with_replicas() -> QuerySet[Endpoint]:
    replicas = Replica.objects.select_related("workload", "version").order_by("-workload__created_at")
    return Endpoint.objects.select_related("version__model").prefetch_related(Prefetch("replicas", replicas))


def status_of(endpoint: Endpoint) -> EndpointStatus:
    """`endpoint` comes from `endpoints_with_replicas`."""
    if not endpoint.replicas.all():
        # Replicas are read by a second query, and a deletion can come between the two.
        return EndpointStatus("stopped", "It has been deleted.", "", None)
    newest, *older = endpoint.replicas.all()
    workload = newest.workload
    serving = next((replica for replica in (newest, *older) if replica.workload.state == State.RUNNING), None)
    state: EndpointState
    if workload.cancel_requested and not any(replica.is_live for replica in older):
        state = "stopped"
    elif not newest.is_live:
        state = "failed"
    # Until the older replicas are gone, the gateway may still pick one of them.
    elif serving is newest and not any(replica.workload.state in ACTIVE for replica in older):
        state = "ready"
    else:
        state = "updating" if serving else "starting"
    return EndpointStatus(state, workload.reason, workload.pk, serving.version.number if serving else None)
