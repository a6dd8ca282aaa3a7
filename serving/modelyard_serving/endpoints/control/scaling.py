"""How many replicas the load calls for."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

from modelyard_serving.endpoints.control.versions import Step
from modelyard_serving.endpoints.control.views import EndpointView, Note

# Of one replica's load, so that a load which just fills the replicas does not add another.
_TOLERANCE = 0.1


def scale(view: EndpointView, now: datetime, *, heard: bool) -> Step:
    """Follows the highest load of the last `scale_down_seconds`, so it grows at once and shrinks late.

    Silence means that there is no load only if a gateway has just been `heard` from.
    """
    standing, policy = view.standing, view.policy
    traffic = standing.traffic
    peak = traffic.peak_since(now - timedelta(seconds=policy.scale_down_seconds))
    in_use = traffic.used_at is not None and now - traffic.used_at < timedelta(seconds=policy.idle_seconds)
    needed = max(1, math.ceil(peak / policy.target_concurrency - _TOLERANCE)) if in_use else 0
    wanted = min(max(needed, policy.min_replicas, 0 if heard else standing.wanted), policy.max_replicas)
    before = standing.wanted
    if wanted == before or standing.stopped:
        return standing, []
    if before > policy.max_replicas or needed < wanted > before:
        why = f"its bounds are {policy.min_replicas} to {policy.max_replicas}"
    elif not in_use:
        why = f"no request came for {policy.idle_seconds} s"
    elif before == 0:
        why = "it was needed again"
    elif wanted > before:
        why = f"it held {peak:g} requests at once, and aims at {policy.target_concurrency:g} for each replica"
    else:
        why = f"it held at most {peak:g} requests at once in {policy.scale_down_seconds} s"
    note = Note("scaled", f"Scaled from {before} to {wanted} {'replica' if wanted == 1 else 'replicas'}: {why}.")
    return replace(standing, wanted=wanted, traffic=traffic if wanted else traffic.at_rest()), [note]
