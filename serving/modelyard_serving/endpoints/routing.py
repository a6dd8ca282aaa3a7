"""The routing table that gateways follow."""

from collections import defaultdict
from typing import Any

from django.db.models import F

from modelyard.cluster.auth import relay_ticket
from modelyard.cluster.models import Attempt
from modelyard.registry.models import Alias
from modelyard_serving.endpoints.control import reading
from modelyard_serving.endpoints.control.views import EndpointView
from modelyard_serving.endpoints.models import Endpoint, Trial
from modelyard_serving.endpoints.status import EndpointStatus, status_of
from modelyard_serving.gateway.table import Candidate, Limits, Route, RoutingTable, Target


def routing_table() -> RoutingTable:
    endpoints = list(reading.endpoints().annotate(model_id=F("version__model")).prefetch_related("keys"))
    running = Attempt.objects.filter(ended_at=None, running_at__isnull=False, workload__replica__isnull=False)
    attempts = {replica: (id, relay) for replica, id, relay in running.values_list("workload", "pk", "node__relay")}
    labels: dict[str, dict[str, int]] = defaultdict(dict)
    aliases = Alias.objects.filter(model__in=Endpoint.objects.values("version__model"))
    for model, name, number in aliases.values_list("model", "name", "version__number"):
        labels[model][name] = number
    return RoutingTable(routes={each.name: _route(each, attempts, labels[each.model_id]) for each in endpoints})


def _route(endpoint: Any, attempts: dict[str, tuple[str, str]], labels: dict[str, int]) -> Route:
    status = status_of(endpoint)
    view, standing = status.view, status.view.standing
    version, candidate = standing.serving or standing.version, _candidate(view)
    routed = [] if standing.stopped else view.ready(version) + view.ready(candidate.version if candidate else None)
    targets = [
        Target(relay=found[1], attempt=found[0], ticket=relay_ticket(found[0]), version=replica.version)
        for replica in routed
        if (found := attempts.get(replica.id))
    ]
    return Route(
        id=endpoint.pk,
        key_digests={key.digest for key in endpoint.keys.all()},
        key_rates={key.digest: key.rate_limit for key in endpoint.keys.all() if key.rate_limit},
        version=version,
        candidate=candidate,
        labels=labels,
        targets=targets,
        down=_down(status),
        asleep=standing.wanted == 0 and status.serving_version is not None,
        limits=Limits(
            timeout_seconds=endpoint.timeout_seconds, queue=endpoint.max_queue, body_bytes=endpoint.max_body_bytes
        ),
        capture_percent=endpoint.capture_percent,
    )


def _candidate(view: EndpointView) -> Candidate | None:
    """During an update, the new version's replicas take their share as a canary would, with the old to fall back on."""
    standing = view.standing
    if standing.candidate is not None and view.ready(standing.candidate):
        shadow = standing.trial == Trial.SHADOW
        return Candidate(version=standing.candidate, percent=standing.trial_percent, shadow=shadow)
    if standing.is_switching and (fresh := len(view.ready(standing.version))):
        return Candidate(version=standing.version, percent=100 * fresh / (fresh + len(view.ready(standing.serving))))
    return None


def _down(status: EndpointStatus) -> str:
    standing = status.view.standing
    if status.state == "stopped":
        return "is stopped."
    # After an update that failed, the version before it still answers, wakes and is replaced.
    is_hopeless = standing.serving is None or (standing.trouble and not status.view.live(standing.serving))
    return f"has failed: {standing.trouble or status.reason}" if status.state == "failed" and is_hopeless else ""
