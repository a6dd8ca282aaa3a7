"""Snapshots in a few words. GPUs are of the model "A" unless a list says otherwise."""

from datetime import UTC, datetime, timedelta

from modelyard.cluster.scheduler.decide import decide
from modelyard.cluster.scheduler.views import (
    Ask,
    Holding,
    Limits,
    NodeView,
    Quota,
    Seat,
    Size,
    Snapshot,
    TeamView,
    Work,
)

NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)


def at(minutes):
    return NOW + timedelta(minutes=minutes)


def node(id="n", gpus=0, cpus=16, gb=64, online=True, **more):
    models = ["A"] * gpus if isinstance(gpus, int) else list(gpus)
    return NodeView(id, id, cpus * 1000, gb * 1024, models, at(1 if online else -1), **more)


def team(name, guaranteed=None, borrow=None, hours=None, **limits):
    quotas = {} if guaranteed is None else {"A": Quota(guaranteed, borrow, hours)}
    return TeamView(name, name, name == "default", quotas, Limits(**limits))


def work(
    id, gpus=0, *, of="default", user="u", cpus=1, gb=0, model="", workers=1, sandbox=False, minutes=None, **terms
):
    """Preemptible if its id ends in "~"."""
    cards, quarters = (1, round(4 * gpus)) if 0 < gpus < 1 else (gpus, 4)
    size = Size(round(cpus * 1000), gb * 1024, cards, quarters, model, workers, sandbox)
    limit = None if minutes is None else timedelta(minutes=minutes)
    return Work(id, Ask(of, user, size, id.endswith("~")), time_limit=limit, **terms)


def held(id, cards=(), *, on="n", share=None, ago=0, leaving=False, ahead_of=(), **asked):
    """`on` may be a list, with a node for each worker."""
    nodes = [on] if isinstance(on, str) else on
    asking = work(id, share or len(cards), workers=len(nodes), **asked)
    seats = [Seat(node, tuple(cards)) for node in nodes]
    return Holding(asking, seats, at(-ago), leaving_by=at(0.5) if leaving else None, ahead_of=ahead_of)


def plan(nodes, teams=(), holdings=(), queue=(), **more):
    return decide(Snapshot(nodes, {one.id: one for one in (team("default"), *teams)}, holdings, queue, **more), NOW)


def started(plan):
    """Each one's workers, as "node:gpu,gpu"."""
    return {
        start.workload_id: " ".join(f"{node}:{','.join(map(str, gpus))}".rstrip(":") for node, gpus in start.seats)
        for start in plan.starts
    }


def stopped(plan):
    return sorted(stop.workload_id for stop in plan.all_stops)
