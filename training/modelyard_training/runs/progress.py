"""How far a run's latest attempt has come."""

from functools import reduce
from itertools import groupby
from operator import itemgetter, or_
from typing import Any

from django.db.models import Max, Q, QuerySet

from modelyard.cluster.models import ACTIVE, Outcome, State, Workload
from modelyard_training.graph.cache.signature import Cause, Signature
from modelyard_training.runs.models import MetricPoint, NodeProgress, Run

_MAX_POINTS_PER_CURVE = 2000
_RUNS_TO_COMPARE = 20


def node_states(workload: Workload) -> dict[str, dict[str, Any]]:
    """Every node's state. A process that is killed reports nothing, so the workload's own state has the last word."""
    by_node = {row.node: row for row in _reported(workload).defer("outputs", "signature")}
    states = {}
    for node in workload.run.graph["nodes"]:
        row = by_node.get(node["id"])
        if workload.state == State.SUCCEEDED:
            state = "succeeded"
        elif row is None:
            state = "pending" if workload.state in ACTIVE else "skipped"
        elif row.state == "running" and workload.state not in ACTIVE:
            state = workload.state
        else:
            state = row.state
        progress = row.progress if row and state == "running" else None
        ending = row.ending if row else {}
        reason = " ".join(str(Cause(**cause)) for cause in ending.get("causes", []))
        message = row.message if row else ""
        states[node["id"]] = ending | {"state": state, "message": message, "progress": progress, "reason": reason}
    return states


def outputs(workload: Workload, node: str) -> list[Any] | None:
    """The previews of a node's outputs, once it has succeeded."""
    row = _reported(workload).filter(node=node, state="succeeded").first()
    return row.outputs if row and "seconds" in row.ending else None


def previous_signatures(run: Run) -> dict[str, Signature]:
    """Each node as it last succeeded in this pipeline's recent runs, this one's earlier attempts included."""
    if run.pipeline_id is None:
        return {}
    recent = Run.objects.filter(pipeline=run.pipeline_id).order_by("-workload__created_at")[:_RUNS_TO_COMPARE]
    signed = NodeProgress.objects.filter(attempt__workload__in=list(recent.values_list("pk", flat=True)))
    newest = signed.filter(signature__isnull=False).values("node").annotate(newest=Max("pk")).values("newest")
    rows = NodeProgress.objects.filter(pk__in=newest).values_list("node", "signature")
    return {node: Signature.model_validate(signature) for node, signature in rows}


def _reported(workload: Workload) -> QuerySet[NodeProgress]:
    reported = NodeProgress.objects.filter(attempt__workload=workload, attempt__number=workload.attempt)
    return reported.none() if workload.state == State.QUEUED else reported


def curves(workload: Workload) -> list[dict[str, Any]]:
    """A preempted attempt's curves stand until the next one, which resumes them, has reported its own."""
    kept_attempts = workload.attempts.filter(Q(number=workload.attempt) | Q(outcome=Outcome.PREEMPTED))
    points = MetricPoint.objects.filter(attempt__in=kept_attempts)
    newest = points.values_list("node").annotate(number=Max("attempt__number"))
    wanted = reduce(or_, (Q(node=node, attempt__number=number) for node, number in newest), Q(pk=None))
    ordered = points.filter(wanted).order_by("node", "name", "step").values_list("node", "name", "step", "value")
    found = []
    for (node, name), rows in groupby(ordered, itemgetter(0, 1)):
        kept = _thin([(step, value) for _, _, step, value in rows])
        found.append({"node": node, "name": name, "steps": [p[0] for p in kept], "values": [p[1] for p in kept]})
    return found


def _thin(points: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """Keeps the two ends, and the lowest and highest point of each stretch, so that spikes stay visible."""
    if len(points) <= _MAX_POINTS_PER_CURVE:
        return points
    width = 2 * len(points) // _MAX_POINTS_PER_CURVE + 1
    stretches = [points[start : start + width] for start in range(0, len(points), width)]
    extremes = {pick(stretch, key=itemgetter(1)) for stretch in stretches for pick in (min, max)}
    return sorted(extremes | {points[0], points[-1]})
