"""Work that can run only where its files are."""

import random

import pytest

from modelyard.cluster.scheduler.views import ON_VOLUME, Holding
from tests.platform.cluster.scheduler import rules, scenarios
from tests.platform.cluster.scheduler.builders import NOW, held, node, plan, started, stopped, team, work

RESERVED = " Hardware is reserved for this as it comes free."


def placed(asked, **where):
    return asked._replace(ask=asked.ask._replace(size=asked.ask.size._replace(**where)))


# Nodes, what is held, and the work that is told the sentence.
WAITS = {
    'Waiting for the node "n", which holds its files: it is cordoned.': (
        [node("m"), node(cordoned=True)], [], placed(work("w"), pin="n")),
    'Waiting for 1 GPU: the most that the node "n", which holds its files, has free is 0.' + RESERVED: (
        [node("m", 1), node(gpus=1)], [held("h", [0])], placed(work("w", 1), pin="n")),
    "Waiting for 8 GB of memory: the most that a node with the site's volume has free is 4 GB." + RESERVED: (
        [node("m"), node(has_volume=True)], [held("h", gb=60)], placed(work("w", gb=8), pin=ON_VOLUME)),
    "Waiting for a node with the site's volume: those that this needs are offline or cordoned.": (
        [node("m"), node(has_volume=True, online=False)], [], placed(work("w"), pin=ON_VOLUME)),
    "This cannot start unless a quota or the cluster changes. This asks for 1 GPU and 1 CPU, and its files are on the "
    'node "n", which has 16 CPUs, 64 GB of memory and no GPUs. Ask for less, or ask a site admin for a volume that all '
    "nodes share.": (
        [node("m", 1), node()], [], placed(work("w", 1), pin="n")),
}  # fmt: skip


@pytest.mark.parametrize("reason", WAITS)
def test_it_waits_for_its_own_node_and_holds_up_nobody_else(reason):
    nodes, holdings, pinned = WAITS[reason]
    decided = plan(nodes, [], holdings, [pinned, placed(pinned, pin="")._replace(id="free")])
    assert (decided.waiting, list(started(decided))) == ({"w": reason}, ["free"])


def test_it_preempts_only_on_its_own_node():
    borrowers = [held("old~", [0], of="b", ago=9), held("new~", [0], on="m", of="b")]
    queue = [placed(work("w", 1, of="a"), pin="n")]
    assert stopped(plan([node("m", 1), node(gpus=1)], [team("a", 1), team("b", 0)], borrowers, queue)) == ["old~"]


def test_a_preferred_node_is_taken_while_it_has_room():
    queue = [placed(work(id, cpus=10), near="n") for id in "vw"]
    assert started(plan([node("m", cpus=12), node()], [], [], queue)) == {"v": "n", "w": "m"}


def test_on_random_clusters_no_pinned_work_starts_elsewhere():
    pinned_starts = 0
    for seed in range(60):
        draw = random.Random(seed)
        nodes = scenarios.random_nodes(draw)
        teams, holdings = scenarios.random_teams(draw, nodes), []
        for turn in range(3):
            asked = [scenarios.random_work(draw, f"{turn}-{number}", teams) for number in range(12)]
            queue = {each.id: placed(each, pin=draw.choice(["", "n0", "n1", ON_VOLUME])) for each in asked}
            for id, seats, _ in plan(nodes, teams.values(), holdings, list(queue.values())).starts:
                pin = queue[id].ask.size.pin
                assert all(pin in ("", seat.node) for seat in seats)
                pinned_starts += bool(pin)
                holdings.append(Holding(queue[id], seats, NOW))
            rules.check_nothing_is_overcommitted(nodes, teams, holdings)
    assert pinned_starts > 50
