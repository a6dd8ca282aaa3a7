import pytest

from tests.platform.cluster.scheduler.builders import at, held, node, plan, started, stopped, team, work


def singles(of, count, on="n", first=0, oldest=0):
    """One-GPU preemptible workloads, of which the last is the newest."""
    return [held(f"{of}{on}{n}~", [first + n], of=of, on=on, ago=oldest + count - n) for n in range(count)]


A2, B2 = team("a", 2), team("b", 2)

# Nodes, teams, what is held, the queue, and who is preempted.
CASES = {
    "the newest borrower goes": ([node(gpus=4)], [A2, B2], singles("b", 4), [work("w", 1, of="a")], ["bn3~"]),
    "a lower priority goes before a newer one": (
        [node(gpus=2)], [team("a", 1), team("b")],
        [held("low~", [0], of="b", ago=9, priority=-1), held("new~", [1], of="b")],
        [work("w", 1, of="a")], ["low~"]),
    "a high priority is no shield against other teams": (
        [node(gpus=2)], [team("a", 1), team("b"), team("c")],
        [held("old~", [0], of="b", ago=9), held("pushy~", [1], of="c", priority=100)],
        [work("w", 1, of="a")], ["pushy~"]),
    "free GPUs are used first": ([node(gpus=4)], [A2, B2], singles("b", 3), [work("w", 2, of="a")], ["bn2~"]),
    "a victim that another makes needless is spared": (
        [node(gpus=3)], [A2, team("b")], [held("small~", [0], of="b"), held("large~", [1, 2], of="b", ago=5)],
        [work("w", 2, of="a")], ["large~"]),
    "victims are on the node where they help": (
        [node("m", 2), node(gpus=2)], [A2, team("b"), team("c", 1)],
        [held("firm", [0], on="m", of="c"), held("newest~", [1], on="m", of="b"), *singles("b", 2)],
        [work("w", 2, of="a")], ["bn0~", "bn1~"]),
    "nobody goes if that would not be enough": (
        [node("m", 2), node(gpus=2)], [A2, team("b"), team("c", 2)],
        [held("f", [0], on="m", of="c"), held("g", [0], of="c"), held("p~", [1], of="b")], [work("w", 2, of="a")], []),
    "a borrower preempts nobody": (
        [node(gpus=4)], [team("a"), B2], singles("b", 4), [work("w~", 1, of="a", priority=9)], []),
    "work within its guarantee is safe": (
        [node("m", 2), node(gpus=2)], [A2, B2], [*singles("b", 1), *singles("b", 1, on="m")],
        [work("w", 2, of="a")], []),
    "a borrowing team that is spread out is moved together": (
        [node("m", 4), node(gpus=4)], [team("a", 4), team("b", 4)],
        [*singles("b", 3), *singles("b", 3, on="m", oldest=9)],
        [work("w", 4, of="a")], ["bn0~", "bn1~", "bn2~"]),
    "but not if its guaranteed work has nowhere to go": (
        [node("m", 4, cpus=3), node(gpus=4)], [team("a", 4), team("b", 4)],
        [*singles("b", 3), *singles("b", 3, on="m", oldest=9)], [work("w", 4, of="a")], []),
    "a gang goes whole": (
        [node("m", 1), node(gpus=1)], [team("a", 1), team("b")], [held("gang~", [0], on=["m", "n"], of="b")],
        [work("w", 1, of="a")], ["gang~"]),
    "a gang reclaims on several nodes": (
        [node("m", 2), node(gpus=2)], [team("a", 4), team("b")], [*singles("b", 1), *singles("b", 1, on="m")],
        [work("w", 2, workers=2, of="a")], ["bm0~", "bn0~"]),
    "a shared card is emptied": (
        [node(gpus=1)], [team("a", 1), team("b")], [held(f"{n}~", [0], share=0.25, of="b") for n in "xy"],
        [work("w", 0.25, of="a")], ["x~", "y~"]),
    "a borrower goes for its memory": (
        [node(gpus=4)], [A2, team("b")], [held("hog~", [0], of="b", gb=60)], [work("w", 1, of="a", gb=8)], ["hog~"]),
    "preemptible CPU work does not keep a team from its GPUs": (
        [node(gpus=2)], [A2], [held("hog~", cpus=16)], [work("w", 1, of="a")], ["hog~"]),
    "CPU work has no guarantee to reclaim": ([node()], [], [held("hog~", cpus=16)], [work("w")], []),
    "firm work displaces its team's own, not others' borrowers": (
        [node(gpus=4)], [A2, team("b")], [*singles("a", 2, oldest=9), *singles("b", 2, first=2)],
        [work("w", 1, of="a")], ["an1~"]),
    "also where only the limit on borrowing is in its way": (
        [node(gpus=8)], [team("a", 2, borrow=0)], singles("a", 2), [work("w", 1, of="a")], ["an1~"]),
    "below its guarantee, a team spares its own": (
        [node(gpus=2)], [A2, team("b")], [*singles("a", 1), *singles("b", 1, first=1, oldest=9)],
        [work("w", 1, of="a")], ["bn0~"]),
    "a team takes back no more than its guarantee": (
        [node(gpus=4)], [A2, team("b")], singles("b", 4), [work(f"{n}~", 1, of="a") for n in "xyz"], ["bn2~", "bn3~"]),
    "hardware on its way back is not preempted for again": (
        [node(gpus=2)], [team("a", 1), team("b")], [*singles("b", 1), held("going~", [1], of="b", leaving=True)],
        [work("w", 1, of="a")], []),
    "nor promised twice": (
        [node(gpus=2)], [A2, team("b")], [*singles("b", 1), held("going~", [1], of="b", leaving=True)],
        [work("w", 1, of="a"), work("x", 1, of="a")], ["bn0~"]),
    "a lowered limit takes effect on borrowers": (
        [node(gpus=4)], [team("b", 1, borrow=1)], singles("b", 4), [], ["bn2~", "bn3~"]),
    "but firm work goes on": ([node(gpus=4)], [team("b", 0, borrow=0)], [held("firm", [0], of="b")], [], []),
    "a drain stops everything there": (
        [node(gpus=1, cordoned=True, draining=True), node("m")], [], [held("firm", [0]), held("elsewhere", on="m")],
        [], ["firm"]),
    "a cordon stops nothing": (
        [node(gpus=2, cordoned=True)], [A2, team("b")], singles("b", 2), [work("w", 1, of="a")], []),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_victims(case):
    *cluster, expected = case
    assert stopped(plan(*cluster)) == expected


def test_what_is_free_is_kept_for_the_reclaimer_while_its_victims_stop():
    holdings = [held("going~", [0], of="b", leaving=True)]
    made = plan([node(gpus=2)], [A2, team("b")], holdings, [work("quick~", 1, of="b"), work("w", 2, of="a")])
    assert (started(made), set(made.promised), made.estimates["w"]) == ({}, {"w"}, at(0.5))


def test_the_reclaimer_goes_first_once_they_have():
    queue = [work("older", 1, of="a", priority=5), work("w", 1, of="a", reclaimed_at=at(-1))]
    assert started(plan([node(gpus=1)], [team("a", 1)], [], queue)) == {"w": "n:0"}


def test_the_borrowers_are_a_teams_newest_work_beyond_its_guarantee():
    made = plan([node(gpus=8)], [B2], [held("firm", [7], of="b"), *singles("b", 2)], [work("new~", 1, of="b")])
    assert made.borrowing == {"bn1~", "new~"}
