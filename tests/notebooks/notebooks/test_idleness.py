from datetime import UTC, datetime, timedelta

import pytest

from modelyard_notebooks.notebooks.idleness import Facts, Step, decide, ending

START = datetime(2030, 1, 1, tzinfo=UTC)
LEAVE, WARN, REPRIEVE, STOP = Step.LEAVE, Step.WARN, Step.REPRIEVE, Step.STOP


def at(minutes):
    return None if minutes is None else START + timedelta(minutes=minutes)


def facts(now, *, idle=60, lifetime=None, seen=None, active=0, busy=False, silent=None, kept=None, warned=None):
    """Times are minutes from its start. Its node has just looked, unless `seen` says otherwise."""
    return Facts(
        idle_time=timedelta(minutes=idle),
        lifetime=lifetime and timedelta(minutes=lifetime),
        started_at=START,
        seen_at=at(now if seen is None else seen),
        active_at=at(active),
        busy=busy,
        silent_since=at(silent),
        kept_until=at(kept),
        warned_at=at(warned),
    )


CASES = {
    "in use": (49, {}, LEAVE, None),
    "ten minutes left": (50, {}, WARN, ("idle", 60)),
    "a short idle time warns in its last quarter": (3, {"idle": 4}, WARN, ("idle", 4)),
    "warned, with time left": (59, {"warned": 50}, LEAVE, ("idle", 60)),
    "warned, and out of time": (60, {"warned": 50}, STOP, ("idle", 60)),
    "used after the warning": (56, {"warned": 50, "active": 55}, REPRIEVE, None),
    "extended after the warning": (61, {"warned": 50, "kept": 115}, REPRIEVE, None),
    "an extension runs out": (105, {"kept": 115}, WARN, ("idle", 115)),
    "an extension never shortens the idle time": (30, {"kept": 20}, LEAVE, None),
    "never stopped without a whole warning": (500, {}, WARN, ("idle", 510)),
    "a late warning is not cut short": (505, {"warned": 500}, LEAVE, ("idle", 510)),
    "busy for a week": (10_000, {"busy": True}, LEAVE, None),
    "busy after the warning": (61, {"busy": True, "warned": 50}, REPRIEVE, None),
    "its node is out of touch": (500, {"seen": 20}, LEAVE, None),
    "its node went away during the warning": (500, {"seen": 55, "warned": 50}, LEAVE, ("idle", 60)),
    "its node's clock is ahead": (55, {"seen": 70, "warned": 50}, LEAVE, ("idle", 60)),
    "silent, and still": (60, {"busy": True, "silent": 1, "warned": 50}, STOP, ("idle", 60)),
    "a moment of silence": (4, {"idle": 1, "busy": True, "silent": 0}, LEAVE, None),
    "silent, and computing": (600, {"silent": 1, "active": 600}, LEAVE, None),
    "silent, and computing for a day": (1441, {"silent": 1, "active": 1441, "warned": 1431}, STOP, ("idle", 1441)),
    "its lifetime nears": (470, {"lifetime": 480, "busy": True}, WARN, ("lifetime", 480)),
    "its lifetime ends": (480, {"lifetime": 480, "busy": True, "warned": 470}, STOP, ("lifetime", 480)),
    "nothing extends a lifetime": (480, {"lifetime": 480, "kept": 900, "warned": 470}, STOP, ("lifetime", 480)),
    "a lifetime needs no node": (480, {"lifetime": 480, "seen": 55, "warned": 50}, STOP, ("lifetime", 480)),
}


@pytest.mark.parametrize(("now", "given", "step", "end"), CASES.values(), ids=CASES)
def test_the_next_step(now, given, step, end):
    decision = decide(facts(now, **given), at(now))
    assert decision.step == step
    assert (decision.ending and (decision.ending.cause, decision.ending.at)) == (end and (end[0], at(end[1])))


def test_the_ending_that_is_shown_is_the_first():
    assert ending(facts(1, busy=True)) is None
    assert ending(facts(1, lifetime=480)).at == at(60)
    assert ending(facts(451, lifetime=480, active=450)).at == at(480)
