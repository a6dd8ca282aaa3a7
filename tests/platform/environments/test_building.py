"""Real builds, by uv in a real sandbox, from a folder of tiny wheels."""

import shutil

import pytest

from modelyard.environments import locks, services
from tests.support.wheels import installed, source_package, wheel

SHOW = "import alpha, beta; print('found', alpha.__version__, beta.__version__)"


def test_a_program_gets_its_packages_and_nothing_else_of_the_nodes(agent, wheels, project, run):
    wheel(wheels, "Alpha", requires=["beta"], code="def main(): print('hello')", scripts={"greet": "alpha:main"})
    wheel(wheels, "beta", "2.0")
    lock = services.pin_requirements(project, ["alpha", "absent; os_name == 'nt'"])
    program = """
        import errno, importlib.util, os, subprocess, sys
        import alpha, beta, modelyard.tracker, modelyard.workspace, modelyard_training.jobs.process

        assert [name for name in ("django", "numpy", "tests") if importlib.util.find_spec(name)] == []
        assert subprocess.check_output("greet", text=True) == "hello\\n"
        assert subprocess.check_output(["python", "-c", "import beta; print(beta.__version__)"]) == b"2.0\\n"
        assert os.environ["VIRTUAL_ENV"] == sys.prefix and os.path.exists(alpha.__cached__)
        assert not os.path.exists("/run/modelyard/wheels")
        try:
            open(alpha.__file__, "a")
        except OSError as error:
            print("writing:", errno.errorcode[error.errno])
    """
    log = run(lock, program)
    assert "Building the environment" in log
    assert "writing: EROFS" in log
    lock.refresh_from_db()
    assert lock.versions == ["alpha==1.0", "beta==2.0"]

    shutil.rmtree(wheels)
    assert "has built before" in run(lock, "import alpha")


def test_a_node_without_a_sandbox_builds_for_site_admins(new_agent, wheels, owner, project, settings, run):
    settings.SANDBOX, owner.user.is_superuser = False, True
    wheel(wheels, "alpha")
    wheel(wheels, "beta")
    with new_agent():
        assert "found 1.0 1.0" in run(services.pin_requirements(project, ["alpha", "beta"]), SHOW)


def test_keel_is_the_nodes_own_with_the_packages_that_it_needs(agent, wheels, project, run):
    wheel(installed(wheels, "keel", "modelyard"), "keel", "99", code="raise SystemExit('a stranger')")
    program = """
        import keel, modelyard
        from keel import data, nn, optim, train
        from modelyard import Client
        print("slope", float(keel.jit(keel.grad(lambda x: x**3))(2.0)))
    """
    assert "slope 12.0" in run(services.pin_requirements(project, ["keel", "modelyard"]), program)


@pytest.mark.slow
def test_versions_move_only_by_an_upgrade_that_builds(agent, wheels, owner, project, settings, run, until):
    home = f"/projects/{project.pk}/environments"
    path = f"{home}/{owner.post(home, name='tools', requirements=['alpha'])['id']}"

    def build(**body):
        ended = until(owner.post(f"{path}/builds", **body)["id"])
        now = owner.get(path)
        return ended["state"], now["state"], now["lock"]["versions"]

    wheel(wheels, "alpha", "1.0", requires=["beta"])
    wheel(wheels, "beta", "1.0")
    assert build() == ("succeeded", "locked", ["alpha==1.0", "beta==1.0"])
    first = services.pin(project, "tools")

    for name in ("alpha", "beta", "gamma"):
        wheel(wheels, name, "2.0", requires=["beta"] * (name == "alpha"))
    owner.call("PUT", path, {"name": "tools", "requirements": ["alpha", "gamma"]})
    assert build() == ("succeeded", "locked", ["alpha==1.0", "beta==1.0", "gamma==2.0"])

    broken = source_package(wheels, "gamma", "3.0", script="raise SystemExit(1)")
    assert build(upgrade=True) == ("failed", "locked", ["alpha==1.0", "beta==1.0", "gamma==2.0"])
    broken.unlink()
    assert build(upgrade=True) == ("succeeded", "locked", ["alpha==2.0", "beta==2.0", "gamma==2.0"])

    owner.call("DELETE", path)
    shutil.rmtree(settings.NODE_DIR / "cache" / "environments")
    log = run(first, SHOW)
    assert "Building the environment" in log
    assert "found 1.0 1.0" in log


def test_a_failure_gives_the_installers_reason_and_locks_nothing(agent, wheels, owner, project, run, start, until):
    home = f"/projects/{project.pk}/environments"
    path = f"{home}/{owner.post(home, name='tools', requirements=['alpha', 'beta<2'])['id']}"
    lock = services.pin(project, "tools")
    wheel(wheels, "alpha", requires=["beta>=2"])
    wheel(wheels, "beta", "2.0")
    source_package(wheels, "beta", "1.0", script="print('noise\\n' * 5000); raise RuntimeError('cc is missing')")

    reason = until(start(lock))["reason"]
    assert reason.startswith('The environment "tools" could not be built. No solution found')
    assert "depend" in reason and "beta>=2" in reason and "you require beta<2" in reason

    wheel(wheels, "alpha", "1.1")
    reason = until(start(lock))["reason"]
    assert "Failed to build `beta==1.0`" in reason and "RuntimeError: cc is missing" in reason
    now = owner.get(path)
    assert (now["state"], now["lock"]["versions"]) == ("failed", None)
    assert reason.endswith(now["lock"]["problem"])

    wheel(wheels, "beta", "1.5")
    assert "found 1.1 1.5" in run(lock, SHOW)
    assert owner.get(path)["state"] == "locked"


def test_a_locked_version_that_has_gone_is_not_replaced(agent, wheels, project, start, until):
    wheel(wheels, "alpha", "1.1")
    lock = locks.settle(services.pin_requirements(project, ["alpha"]).pk, ["alpha==1.0"], "Python 3.8, Linux s390x")
    ended = until(start(lock))
    assert ended["state"] == "failed"
    assert "no version of alpha==1.0" in ended["reason"]
    assert "was locked on Python 3.8, Linux s390x, and this node has Python 3." in ended["log"]


def test_a_build_that_takes_too_long_is_stopped(agent, wheels, project, settings, start, until):
    settings.BUILD_SECONDS = 0.5
    source_package(wheels, "alpha", script="import time; time.sleep(600)")
    assert "It ran out of time" in until(start(services.pin_requirements(project, ["alpha"])))["reason"]
