import pytest

from tests.platform.cluster.scheduler.builders import at, held, node, plan, started, stopped, team, work

TEAMS = [team("a", 4), team("b", 4)]
# Two nodes of four GPUs. One is taken for good, and on the other one GPU is held for another hour.
NODES = [node(gpus=4), node("m", 4)]
BUSY = [held("for good", range(4), on="m", of="c", serves=True), held("for an hour", [0], of="c", minutes=60)]


def behind_large_work(*queue, holdings=BUSY):
    return plan(NODES, [*TEAMS, team("c")], holdings, [work("large", 4, of="a"), *queue])


@pytest.mark.parametrize(
    ("small", "starts"),
    [
        (work("ends in time", 1, of="b", minutes=59), True),
        (work("ends too late", 1, of="b", minutes=61), False),
        (work("may never end", 1, of="b"), False),
        (work("can be preempted~", 1, of="b"), True),
        (work("uses spare CPUs", of="b", cpus=8), True),
    ],
    ids=lambda value: getattr(value, "id", ""),
)
def test_work_backfills_only_if_it_cannot_delay_the_reservation(small, starts):
    made = behind_large_work(small)
    assert (list(started(made)), made.estimates["large"]) == ([small.id] * starts, at(60))


def test_nothing_is_sure_to_end_before_a_time_that_nobody_knows():
    made = behind_large_work(work("short", 1, of="b", minutes=1), holdings=[BUSY[0], held("endless", [0], of="c")])
    assert (started(made), made.estimates) == ({}, {})


def test_backfill_gives_way_when_that_lets_the_reserved_work_start():
    (start,) = behind_large_work(work("small~", 1, of="b")).starts
    backfill = held("small~", [1], of="b", ahead_of=start.ahead_of)
    assert stopped(behind_large_work(holdings=[*BUSY, backfill])) == []
    assert stopped(behind_large_work(holdings=[BUSY[0], backfill])) == ["small~"]


def test_gpus_that_a_reservation_will_not_need_are_spare():
    holdings = [held("h", range(6), of="c", minutes=60)]
    queue = [work("large", 7, of="a"), work("x", 1, of="b"), work("y", 1, of="b")]
    assert list(started(plan([node(gpus=8)], [team("a", 7), team("b", 2), team("c")], holdings, queue))) == ["x"]


def test_a_teams_quota_is_reserved_too_but_no_node():
    queue = [work("large", 4, of="a"), work("ours", 1, of="a"), work("theirs", 4, of="b")]
    assert list(started(plan(NODES, TEAMS, [held("h", [0], of="a")], queue))) == ["theirs"]


def test_nothing_is_kept_idle_for_work_that_an_endpoint_blocks():
    made = behind_large_work(work("small", 1, of="b"), holdings=[BUSY[0], held("endpoint", [0], of="c", serves=True)])
    assert list(started(made)) == ["small"]
    assert made.waiting["large"].endswith("are in its way, so one of them has to be stopped.")
    assert made.seniors == set()


def test_a_teams_longest_waiting_work_goes_first_once_it_is_overdue():
    def first(hours):
        large = work("large", 4, of="a", priority=-5, senior_since=at(-60 * hours))
        return list(started(plan(NODES, [*TEAMS, team("c")], BUSY, [large, work("small", 1, of="b")])))

    assert (first(hours=5), first(hours=6)) == (["small"], [])


def test_estimates_follow_the_time_limits_down_the_queue():
    holdings = [held("h", [0, 1], minutes=30, ago=10)]
    queue = [work("x", 1, minutes=10), work("y", 1, minutes=45), work("z", 2), work("after the unknown", 1)]
    assert plan([node(gpus=2)], [], holdings, queue).estimates == {"x": at(20), "y": at(20), "z": at(65)}
