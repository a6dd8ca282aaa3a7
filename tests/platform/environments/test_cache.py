"""The node's cache under builds that overlap, that are interrupted, and that fill it."""

import re

import pytest

from modelyard.environments import locks, services, shelf
from modelyard.projects.services import create_project
from tests.support.waiting import eventually
from tests.support.wheels import source_package, wheel

pytestmark = [pytest.mark.slow, pytest.mark.once]

# The test lets the build go on by adding a file to the wheel folder. Each build makes a module that differs.
HELD = """
    import os, time, uuid
    while not os.path.exists("/run/modelyard/wheels/go"):
        time.sleep(0.02)
    found = uuid.uuid4().hex
"""
SHOW = "import held; print('made', held.FOUND)"


def building(now):
    return "Building held==" in now["log"]


def made(ended):
    assert ended["state"] == "succeeded", ended
    return re.search(r"made (\w+)", ended["log"])[1]


@pytest.fixture
def built(settings):
    return lambda: sorted((settings.NODE_DIR / "cache" / "environments").glob("*/environment"))


def test_overlapping_work_builds_once_for_each_project(agent, wheels, owner, project, start, until):
    source_package(wheels, "held", script=HELD)
    lock = services.pin_requirements(project, ["held"])
    first = start(lock, SHOW)
    until(first, building)
    cancelled, second = start(lock, SHOW), start(lock, SHOW)
    elsewhere = start(services.pin_requirements(create_project(owner.user, "Zoology"), ["held"]), SHOW)
    until(elsewhere, building)
    for waiter in (cancelled, second):
        until(waiter, lambda now: "Waiting for other work on this node" in now["log"])

    owner.post(f"/workloads/{cancelled}/cancel")
    assert until(cancelled)["state"] == "cancelled"
    (wheels / "go").touch()
    assert made(until(first)) == made(until(second)) != made(until(elsewhere))


def test_a_cancelled_build_leaves_nothing_behind(agent, wheels, owner, project, start, until, built):
    source_package(wheels, "held", script=HELD)
    lock = services.pin_requirements(project, ["held"])
    first = start(lock, SHOW)
    until(first, building)
    owner.post(f"/workloads/{first}/cancel")
    assert until(first)["state"] == "cancelled"
    lock.refresh_from_db()
    assert (built(), lock.versions, lock.problem) == ([], None, "")

    (wheels / "go").touch()
    assert made(until(start(lock, SHOW)))


def test_what_a_crash_of_the_node_left_is_built_again(agent, wheels, project, run, built, monkeypatch):
    wheel(wheels, "alpha")
    lock = services.pin_requirements(project, ["alpha"])
    program = "import alpha; assert alpha.__version__ == '1.0'"
    run(lock, program)

    def spoil():
        (module,) = built()[0].glob("lib/*/site-packages/alpha.py")
        module.write_text("")

    # The agent was killed before it had sealed the build.
    spoil()
    built()[0].with_name("seal").unlink()
    assert "Building the environment" in run(lock, program)

    monkeypatch.setattr(shelf, "_boot", lambda: "after-a-restart")
    assert "has built before" in run(lock, program)

    # The seal reached the disk, and the contents did not.
    spoil()
    monkeypatch.setattr(shelf, "_boot", lambda: "after-a-power-cut")
    assert "Building the environment" in run(lock, program)


def test_a_full_cache_drops_only_what_nothing_uses(agent, wheels, owner, project, start, until, run, built):
    for name in ("alpha", "beta"):
        wheel(wheels, name)
    busy = start(services.pin_requirements(project, ["alpha"]), "import time; time.sleep(600)")
    until(busy, lambda now: now["state"] == "running")
    (in_use,) = built()
    run(services.pin_requirements(project, ["beta"]), "import beta")

    agent.environments.most_bytes = 1
    eventually(lambda: built() == [in_use])
    assert list(in_use.glob("lib/*/site-packages/alpha.py"))
    owner.post(f"/workloads/{busy}/cancel")
    until(busy)
    eventually(lambda: built() == [])


def test_a_build_sees_no_other_environment(agent, wheels, owner, project, run, built):
    wheel(wheels, "alpha")
    run(services.pin_requirements(create_project(owner.user, "Zoology"), ["alpha"]))
    script = f"""
        import os
        found = [os.path.exists({str(built()[0])!r}), os.access("/run/modelyard/wheels", os.W_OK)]
        found += [sorted(os.listdir("/run/modelyard")), os.environ["MODELYARD_TOKEN"]]
    """
    source_package(wheels, "held", script=script)
    log = run(services.pin_requirements(project, ["held"]), SHOW)
    assert "made [False, False, ['environment', 'sockets', 'wheels', 'work'], '']" in log


def test_of_two_nodes_first_builds_the_earlier_stands(agent, wheels, project, start, until):
    source_package(wheels, "held", "2.0", script=HELD)
    wheel(wheels, "held", "1.0", code="FOUND = 'older'")
    lock = services.pin_requirements(project, ["held"])
    slow = start(lock, SHOW)
    until(slow, building)
    locks.settle(lock.pk, ["held==1.0"], "")
    (wheels / "go").touch()
    assert made(until(slow)) == "older"
    lock.refresh_from_db()
    assert lock.versions == ["held==1.0"]
