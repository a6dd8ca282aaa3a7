"""From the database to the controller's views."""

from dataclasses import fields
from typing import Any

from django.db.models import F, Prefetch, QuerySet

from modelyard_serving.endpoints.control.traffic import Traffic
from modelyard_serving.endpoints.control.views import EndpointView, Hardware, Policy, ReplicaView, Standing
from modelyard_serving.endpoints.models import Endpoint, Replica

VERSIONS = ("version", "serving", "previous", "candidate")


def endpoints() -> QuerySet[Endpoint]:
    """With all that `view_of` reads, in two queries that load no manifest."""
    replicas = Replica.objects.filter(settled=False).select_related("workload").annotate(number=F("version__number"))
    unsettled = Prefetch("replicas", replicas.order_by("workload__created_at", "pk"), to_attr="unsettled")
    numbers = {f"{name}_number": F(f"{name}__number") for name in VERSIONS}
    found: QuerySet[Endpoint] = Endpoint.objects.annotate(team_id=F("project__team"), **numbers)
    return found.prefetch_related(unsettled)


def view_of(endpoint: Any) -> EndpointView:
    """Of a row from `endpoints`."""
    values: dict[str, Any] = {
        field.name: getattr(endpoint, f"{field.name}_number" if field.name in VERSIONS else field.name)
        for field in fields(Standing)
    }
    values["traffic"] = Traffic.model_validate(endpoint.traffic)
    policy = Policy(**{field.name: getattr(endpoint, field.name) for field in fields(Policy)})
    return EndpointView(Standing(**values), policy, [_replica(replica, endpoint) for replica in endpoint.unsettled])


def hardware_of(row: object) -> Hardware:
    """Of an endpoint or a workload."""
    return Hardware(*(getattr(row, name) for name in Hardware._fields))


def _replica(replica: Any, endpoint: Any) -> ReplicaView:
    workload = replica.workload
    return ReplicaView(
        id=replica.pk,
        version=replica.number,
        state=workload.state,
        reason=workload.reason,
        cancelled=workload.cancel_requested,
        outdated=(hardware_of(workload), workload.team_id) != (hardware_of(endpoint), endpoint.team_id),
        waiver=workload.waiver,
        draining=replica.draining,
        drained=replica.drained,
    )
