import pytest

from modelyard.cluster.scheduler.plan import Expire, Nudge
from modelyard.cluster.scheduler.views import AttemptView, Usage
from tests.platform.cluster.scheduler.builders import at, held, node, plan, started, team, work

A, B = team("a", 4), team("b", 4)

# Nodes, teams, what is held, the queue, and what starts where.
CASES = {
    "the older of two gets the last CPU": ([node(cpus=2)], [], [held("h")], [work("old"), work("new")], {"old": "n"}),
    "the fuller node is filled first": ([node("m"), node("n")], [], [held("h")], [work("w")], {"w": "n"}),
    "CPU work spares a node's GPUs": ([node("gpu", 2, cpus=1), node("cpu")], [], [], [work("w")], {"w": "cpu"}),
    "only free GPUs are given": ([node(gpus=3)], [], [held("h", [1])], [work("w", 2)], {"w": "n:0,2"}),
    "memory counts": ([node("m", gb=8), node("n", gb=32)], [], [], [work("w", gb=16)], {"w": "n"}),
    "silent and cordoned nodes get nothing": (
        [node("a", online=False), node("b", cordoned=True), node("c", cpus=99)], [], [], [work("w")], {"w": "c"}),
    "users' code needs a sandbox": (
        [node("m", cpus=1, sandbox_problem="No."), node()], [], [], [work("w", sandbox=True)], {"w": "n"}),
    "a node may mix models": ([node(gpus="ABAB")], [], [], [work("w", 2, model="B")], {"w": "n:1,3"}),
    "one workload never mixes them": (
        [node(gpus="AB"), node("m", "BB", cpus=99)], [], [], [work("w", 2)], {"w": "m:0,1"}),
    "any model means one that the team is guaranteed": (
        [node("m", "0"), node(gpus=4)], [A], [], [work("w~", 1, of="a")], {"w~": "n:0"}),
    "or else one that it can borrow": (
        [node("m", "B"), node(gpus=1)], [team("a", 1)], [held("h", [0], of="a")],
        [work("w~", 1, of="a")], {"w~": "m:0"}),
    "workers share a node": ([node(gpus=4)], [], [], [work("w", 2, workers=2)], {"w": "n:0,1 n:2,3"}),
    "a gang takes the fewest nodes": (
        [node("a", 1), node("b", 2), node("c", 3)], [], [], [work("w", 1, workers=4)], {"w": "c:0 c:1 c:2 a:0"}),
    "a gang starts whole or not at all": (
        [node("m", 2), node(gpus=2)], [], [held("h~", [0])], [work("w~", 2, workers=2)], {}),
    "a team's fractions share a card": (
        [node(gpus=8)], [A], [held("h", [3], share=0.5, of="a")], [work(id, 0.25, of="a") for id in "xyz"],
        {"x": "n:3", "y": "n:3", "z": "n:0"}),
    "two teams' fractions do not": (
        [node(gpus=8)], [A, B], [held("h", [0], share=0.25, of="a")], [work("w", 0.25, of="b")], {"w": "n:1"}),
    "a part of a card counts as the card": (
        [node(gpus=8)], [team("a", 1)], [held("h", [0], share=0.25, of="a")],
        [work("w", 1, of="a"), work("f", 0.5, of="a", minutes=1)],
        {}),
    "so the rest of that card is free to the team": (
        [node(gpus=8)], [team("a", 1)], [held("h", [0], share=0.25, of="a")], [work("f", 0.5, of="a")], {"f": "n:0"}),
    "only preemptible work borrows": (
        [node(gpus=8)], [team("a", 1)], [held("h", [0], of="a")],
        [work("w", 1, of="a"), work("p~", 1, of="a")], {"p~": "n:1"}),
    "borrowing has its limit": (
        [node(gpus=8)], [team("a", 1, borrow=1)], [],
        [work(f"{n}~", 1, of="a") for n in "xyz"], {"x~": "n:0", "y~": "n:1"}),
    "a team without a quota may borrow": ([node(gpus=1)], [team("c")], [], [work("w~", 1, of="c")], {"w~": "n:0"}),
    "the default team has what no other is guaranteed": (
        [node(gpus=6)], [A], [], [work(id, 1) for id in "xyz"], {"x": "n:0", "y": "n:1"}),
    "which is less while a node is away": (
        [node(gpus=4), node("m", 4, online=False)], [A], [], [work("w", 1)], {}),
    "firm work pushes its team's preemptible work into borrowing": (
        [node(gpus=8)], [team("a", 2)], [held("h~", [0, 1], of="a")], [work("w", 2, of="a")], {"w": "n:2,3"}),
    "a team's CPUs are limited": (
        [node()], [team("c", millicpus=2000)], [], [work(id, of="c") for id in "xyz"], {"x": "n", "y": "n"}),
    "one user's cap does not hold up another": (
        [node(gpus=8)], [team("a", 4, user_gpu_quarters=4)], [held("h", [0], of="a")],
        [work("mine", 1, of="a"), work("yours", 1, of="a", user="v")], {"yours": "n:1"}),
    "hardware that is still held is not given": (
        [node(gpus=1)], [], [held("h~", [0], leaving=True)], [work("w", 1)], {}),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_placement(case):
    *cluster, expected = case
    assert started(plan(*cluster)) == expected


def borrowers(*works, teams=(), **more):
    """The order of the queue for a node that is full."""
    teams = [team("a"), team("b"), *teams]
    return list(plan([node(gpus=1)], teams, [held("h", [0])], works, **more).waiting)


def test_work_within_its_guarantee_goes_before_any_borrower():
    queue = [work("borrows~", 1, of="b", priority=9), work("own~", 1, of="a", priority=-9)]
    assert started(plan([node(gpus=1)], [team("a", 1), team("b", priority_ceiling=9)], [], queue)) == {"own~": "n:0"}


def test_priority_comes_before_fair_share_and_that_before_age():
    queue = [work("old~", 1, of="a"), work("new~", 1, of="b"), work("low~", 1, of="b", priority=-1)]
    assert borrowers(*queue, usage=Usage(decayed_hours={("a", "u"): 100})) == ["new~", "old~", "low~"]


def test_teams_take_turns_and_so_do_their_users():
    queue = [work(f"{who}{n}~", 1, of=who[0], user=who) for who in ("ax", "ay", "bz") for n in (1, 2)]
    assert borrowers(*queue) == ["ax1~", "bz1~", "ay1~", "bz2~", "ax2~", "ay2~"]


def test_priority_counts_against_other_teams_only_up_to_the_ceiling():
    queue = [work("other~", 1, of="b"), work("plain~", 1, of="a"), work("pushy~", 1, of="a", priority=100)]
    assert borrowers(*queue) == ["other~", "pushy~", "plain~"]
    assert borrowers(*queue, teams=[team("a", priority_ceiling=1)]) == ["pushy~", "other~", "plain~"]


def repairs(*attempts, **more):
    made = plan([node()], attempts=attempts, **{"expire_nothing_before": at(0)} | more)
    return [*made.expiries, *made.nudges]


def test_a_lease_that_has_run_out_ends_its_attempt_but_not_just_after_an_outage():
    silent = AttemptView("a", "n", True, at(0), at(-1))
    assert repairs(silent) == [Expire("a", 'The node "n" stopped answering.')]
    assert repairs(silent, expire_nothing_before=at(1)) == []


def test_a_lost_message_is_sent_again_but_not_a_recent_one():
    lost, recent = AttemptView("lost", "n", False, at(-0.1), at(1)), AttemptView("recent", "n", False, at(0), at(1))
    assert repairs(lost, recent) == [Nudge("lost", "n")]
