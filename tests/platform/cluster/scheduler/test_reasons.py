import pytest

from modelyard.cluster.scheduler.feasibility import Feasibility
from modelyard.cluster.scheduler.views import Usage
from tests.platform.cluster.scheduler.builders import held, node, plan, team, work

RESERVED = " Hardware is reserved for this as it comes free."

# Nodes, teams, what is held, and the queue. Its last workload is told the sentence.
WAITS = {
    "Waiting for 2 GPUs: team vision uses 7 of its 8. With 1 GPU this would start now.": (
        [node(gpus=8)], [team("vision", 8)], [held("h", range(7), of="vision")], [work("w", 2, of="vision")]),
    "Waiting for 1 GPU: team a uses 1 of its 1. If it were preemptible, it could borrow now.": (
        [node(gpus=2)], [team("a", 1)], [held("h", [0], of="a")], [work("w", 1, of="a")]),
    "Waiting for ½ GPU: team a uses 2 of its 2 (1 guaranteed, 1 borrowed).": (
        [node(gpus=4)], [team("a", 1, borrow=1)], [held("h~", [0, 1], of="a")], [work("w~", 0.5, of="a")]),
    "Waiting for 1 GPU: the most that a node has free is 0. Team a is guaranteed none, so this has to borrow."
    + RESERVED: (
        [node(gpus=1)], [team("a")], [held("h", [0])], [work("w~", 1, of="a")]),
    "Waiting for 2 GPUs: the most that a node has free is 1. With 1 GPU this would start now." + RESERVED: (
        [node("m", 2), node(gpus=2)], [], [held("g", [0], on="m"), held("h", [0])], [work("w", 2)]),
    "Waiting for 4 CPUs: the most that a node with enough free GPUs has free is 1.5." + RESERVED: (
        [node(gpus=1)], [], [held("h", cpus=14.5)], [work("w", 1, cpus=4)]),
    "Waiting for 8 GB of memory: the most that a node has free is 4 GB." + RESERVED: (
        [node()], [], [held("h", gb=60)], [work("w", gb=8)]),
    "Waiting for room for 2 workers, each with 10 CPUs: there is room for 1." + RESERVED: (
        [node("m"), node()], [], [held("h", cpus=8)], [work("w", cpus=10, workers=2)]),
    "Waiting for 2 CPUs: team a uses 3 of its 4.": (
        [node()], [team("a", millicpus=4000)], [held("h", cpus=3, of="a")], [work("w", cpus=2, of="a")]),
    "Waiting for 1 GPU: its owner uses 0.5 of the 1 that each user in team a may.": (
        [node(gpus=4)], [team("a", 4, user_gpu_quarters=4)], [held("h", [0], share=0.5, of="a")],
        [work("w", 1, of="a")]),
    "Waiting for 1 GPU: what is free is reserved for work ahead of this in the queue. If it were preemptible, or its "
    "time limit ended it by 01 Jan 12:30 UTC, this would start now.": (
        [node(gpus=2)], [], [held("h", [0], minutes=30)], [work("large", 2), work("w", 1)]),
    "Waiting for a node: none is online.": ([], [], [], [work("w", 1)]),
    "Waiting for a node: those that this needs are offline or cordoned.": (
        [node("m"), node(gpus=1, cordoned=True)], [], [], [work("w", 1)]),
    "This cannot start unless a quota or the cluster changes. This asks for 2 A GPUs, and team a is guaranteed 1. Only "
    "preemptible work may borrow: make it preemptible, or ask a site admin to raise the guarantee.": (
        [node(gpus=2)], [team("a", 1)], [], [work("w", 2, of="a")]),
}  # fmt: skip


@pytest.mark.parametrize(("sentence", "cluster"), WAITS.items(), ids=range(len(WAITS)))
def test_why_work_waits(sentence, cluster):
    assert plan(*cluster).waiting[cluster[-1][-1].id] == sentence


def test_a_spent_budget_admits_nothing_new_and_stops_nothing():
    def after(hours):
        usage = Usage(hours_this_month={("a", "A"): hours})
        queue = [work("gpu", 1, of="a"), work("cpu", of="a")]
        return plan([node(gpus=4)], [team("a", 4, hours=500)], [held("h~", [0], of="a")], queue, usage=usage)

    sentence = (
        "Waiting for next month: team a has used all of its 500 GPU-hours on A. A site admin can raise the budget."
    )
    assert (after(499).waiting, after(500).waiting, after(500).all_stops) == ({}, {"gpu": sentence}, [])


NODES = [node("m", 4, cpus=8, online=False), node(gpus="BB", gb=128, cordoned=True, sandbox_problem="No bubblewrap.")]
TEAMS = [team("default"), team("a", 1, borrow=1), team("b", user_millicpus=2000)]

REFUSALS = {
    "This asks for 5 of one node's GPUs, and no node has more than 4. Ask for fewer, or spread": work("w", 5),
    'No node has a GPU of the model "C". There are: A, B.': work("w", 1, model="C"),
    "This asks for 3 of one node's B GPUs, and no node has more than 2.": work("w", 3, model="B"),
    "This asks for 17 CPUs on one node, and no node has more than 16 CPUs.": work("w", cpus=17),
    "This asks for 9 CPUs on one node, and no node that has the GPUs has more than 8 CPUs.": work("w", 3, cpus=9),
    "This asks for 9 CPUs on one node, and no node with a sandbox has more than 8": work("w", cpus=9, sandbox=True),
    "This asks for 200 GB of memory beside 1 CPU on one node, and no node has more than 128 GB": work("w", gb=200),
    "This asks for 3 workers, each with 2 GPUs and 1 CPU, and the cluster has room for 2.": work("w", 2, workers=3),
    "This asks for 3 A GPUs, and team a may hold 2 (1 guaranteed, 1 borrowed).": work("w~", 3, of="a"),
    "This asks for 4 A GPUs, and team default is guaranteed 3. Only preemptible work may borrow": work("w", 4),
    "This asks for 3 CPUs, and each user in team b may hold 2 CPUs.": work("w", workers=3, of="b"),
}


def obstacle(asking, nodes=NODES):
    return Feasibility(nodes, {team.id: team for team in TEAMS}).obstacle(asking.ask)


@pytest.mark.parametrize(("sentence", "asking"), REFUSALS.items(), ids=range(len(REFUSALS)))
def test_why_work_could_never_start(sentence, asking):
    assert obstacle(asking).startswith(sentence)


def test_what_serves_is_not_advised_to_be_preemptible():
    said = Feasibility([node(gpus=2)], {"a": team("a", 1)}).obstacle(work("w", 2, of="a").ask, serves=True)
    assert said.endswith("notebooks cannot borrow. Ask for fewer, or ask a site admin to raise the guarantee.")


def test_nodes_that_are_away_or_have_not_joined_are_no_obstacle():
    assert [obstacle(work("w", 3)), obstacle(work("w", 2, model="B")), obstacle(work("w", 99), nodes=[])] == [""] * 3


def test_without_any_sandbox_users_are_told_the_nodes_reason():
    assert obstacle(work("w", sandbox=True), NODES[1:]).endswith(
        "only site admins may run their own code. No bubblewrap."
    )
