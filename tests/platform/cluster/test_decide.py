from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelyard.cluster.scheduler.decide import (
    AttemptView,
    Expire,
    NodeView,
    Nudge,
    Place,
    QueuedView,
    Snapshot,
    Wait,
    decide,
)

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def at(seconds):
    return NOW + timedelta(seconds=seconds)


def node(id="n", cpus=2, gpus=0, lease=30):
    return NodeView(id, id, cpus * 1000, gpus, at(lease))


def held(id="a", on="n", cpus=1, gpus=(), claimed=True, nudged=0, lease=30):
    return AttemptView(id, on, cpus * 1000, gpus, claimed, at(nudged), at(lease))


def queued(id="w", cpus=1, gpus=0, reason=""):
    return QueuedView(id, cpus * 1000, gpus, reason)


def cluster(nodes, attempts=(), queue=(), grace=0):
    return Snapshot(nodes, attempts, queue, at(grace))


NO_NODE = "Waiting for a node: none is online."
NO_CPU = "Waiting for 1 CPU: the most that a node has free is 0."

CASES = {
    "work that fits is placed": (cluster([node()], queue=[queued()]), [Place("w", "n", ())]),
    "the older of two gets the last CPU": (
        cluster([node()], [held()], [queued("old"), queued("new")]),
        [Place("old", "n", ()), Wait("new", NO_CPU)],
    ),
    "the fuller node is filled first": (
        cluster([node("empty"), node("busy")], [held(on="busy")], [queued()]),
        [Place("w", "busy", ())],
    ),
    "CPU work spares a node's GPUs": (
        cluster([node("gpu", cpus=1, gpus=2), node("cpu", cpus=8)], queue=[queued()]),
        [Place("w", "cpu", ())],
    ),
    "only free GPUs are given": (
        cluster([node(gpus=3)], [held(gpus=[1])], [queued(gpus=2)]),
        [Place("w", "n", (0, 2))],
    ),
    "a wait for GPUs says how many are free": (
        cluster([node(gpus=2)], [held(gpus=[0])], [queued(gpus=2)]),
        [Wait("w", "Waiting for 2 GPUs: the most that a node has free is 1.")],
    ),
    "a silent node gets nothing": (cluster([node(lease=-1)], queue=[queued()]), [Wait("w", NO_NODE)]),
    "a reason is not written twice": (cluster([], queue=[queued(reason=NO_NODE)]), []),
    "a lease that has run out ends its attempt": (
        cluster([node()], [held(lease=-1)]),
        [Expire("a", 'The node "n" stopped answering.')],
    ),
    "nothing expires just after an outage": (cluster([node()], [held(lease=-100)], grace=5), []),
    "a lost message is sent again": (cluster([node()], [held(claimed=False, nudged=-3)]), [Nudge("a", "n")]),
    "a recent message is not": (cluster([node()], [held(claimed=False, nudged=-1)]), []),
}


@pytest.mark.parametrize(("snapshot", "decisions"), CASES.values(), ids=CASES)
def test_decisions(snapshot, decisions):
    assert decide(snapshot, NOW) == decisions


sizes = st.tuples(st.integers(1, 6), st.integers(0, 4))


@settings(derandomize=True, deadline=None)
@given(st.lists(sizes, max_size=4), st.lists(sizes, max_size=20))
def test_nothing_is_overcommitted_and_nothing_that_fits_waits(capacities, requests):
    nodes = {f"n{i}": node(f"n{i}", *size) for i, size in enumerate(capacities)}
    queue = {f"w{i}": queued(f"w{i}", *size) for i, size in enumerate(requests)}
    decisions = decide(cluster(list(nodes.values()), queue=list(queue.values())), NOW)
    assert [decision.workload_id for decision in decisions] == list(queue)

    millicpus, gpus = Counter(), {id: [] for id in nodes}
    for place in (decision for decision in decisions if isinstance(decision, Place)):
        assert len(place.gpu_indices) == queue[place.workload_id].gpus
        millicpus[place.node_id] += queue[place.workload_id].millicpus
        gpus[place.node_id] += place.gpu_indices
    waiting = [queue[decision.workload_id] for decision in decisions if isinstance(decision, Wait)]
    for id, view in nodes.items():
        assert millicpus[id] <= view.millicpus
        assert len(set(gpus[id]) & set(range(view.gpus))) == len(gpus[id])
        assert all(w.millicpus > view.millicpus - millicpus[id] or w.gpus > view.gpus - len(gpus[id]) for w in waiting)
