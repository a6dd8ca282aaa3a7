"""An endpoint's state, derived from its replicas' workloads so that the two cannot disagree."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from modelyard_serving.endpoints.control import reading, versions
from modelyard_serving.endpoints.control.views import EndpointView
from modelyard_serving.endpoints.models import Endpoint, Replica

EndpointState = Literal["starting", "updating", "ready", "asleep", "failed", "stopped"]


@dataclass(frozen=True)
class EndpointStatus:
    state: EndpointState
    reason: str
    workload_id: str
    serving_version: int | None
    view: EndpointView


def endpoints_with_replicas() -> QuerySet[Endpoint]:
    newest = Replica.objects.filter(endpoint=OuterRef("pk")).order_by("-workload__created_at").values("pk")[:1]
    found: QuerySet[Endpoint] = reading.endpoints().annotate(newest_replica=Subquery(newest))
    return found.select_related("version__model")


def status_of(endpoint: Any) -> EndpointStatus:
    """Of a row from `endpoints_with_replicas` or `reading.endpoints`, on which it is kept."""
    if not hasattr(endpoint, "known_status"):
        # The controller may not yet have seen that a replica has come up or failed.
        view = reading.view_of(endpoint)
        view = replace(view, standing=versions.follow_replicas(view, timezone.now())[0])
        state, reason = _state(view)
        standing, newest = view.standing, getattr(endpoint, "newest_replica", None) or ""
        answers = not standing.stopped and (view.ready(standing.serving) or standing.wanted == 0)
        endpoint.known_status = EndpointStatus(state, reason, newest, standing.serving if answers else None, view)
    status: EndpointStatus = endpoint.known_status
    return status


def _state(view: EndpointView) -> tuple[EndpointState, str]:
    standing = view.standing
    if standing.stopped:
        return "stopped", standing.stopped
    if standing.failure:
        return "failed", standing.failure
    waiting = [replica.reason for replica in view.replicas if replica.is_live and not replica.is_ready]
    reason = next(filter(None, waiting), standing.trouble)
    if standing.wanted == 0 and standing.serving is not None:
        return ("updating", reason) if standing.is_switching else ("asleep", "")
    if not view.ready(standing.serving):
        is_stuck = standing.trouble and not any(replica.is_live for replica in view.replicas)
        return "failed" if is_stuck else "starting", reason
    # Until the old replicas are gone, a gateway may still pick one of them.
    present = (standing.serving, standing.candidate)
    has_old = any(not r.has_ended and (r.version not in present or r.outdated) for r in view.replicas)
    is_loading = standing.candidate is not None and not view.ready(standing.candidate)
    return "updating" if standing.is_switching or has_old or is_loading else "ready", reason
