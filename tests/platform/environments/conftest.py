import json
import textwrap
import uuid

import pytest
from django.utils import timezone

from modelyard.cluster.agent import monitor
from modelyard.cluster.agent.agent import Agent
from modelyard.cluster.hardware import Needs
from modelyard.cluster.scheduler.loop import Scheduler
from modelyard.cluster.services import workloads
from modelyard.environments.index.sources import Sources
from tests.support.requirements import require_program
from tests.support.waiting import eventually
from tests.support.wheels import wheel_folder


@pytest.fixture
def wheels(tmp_path, settings):
    settings.PACKAGE_SOURCES = Sources(wheel_folder(tmp_path / "wheels"))
    return tmp_path / "wheels"


@pytest.fixture
def new_agent(transactional_db, wheels, tmp_path, settings, monkeypatch, request):
    require_program("bwrap")
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=":")
    monkeypatch.setattr(monitor, "READING_INTERVAL", 0.2)
    settings.NODE_DIR = tmp_path / "node"
    settings.WORKLOAD_KINDS = settings.WORKLOAD_KINDS | {"InLock": "tests.platform.environments.kinds.InLock"}
    return lambda: Agent("first", tmp_path / "node" / "work")


@pytest.fixture
def agent(new_agent):
    with new_agent() as agent:
        yield agent


@pytest.fixture
def start(owner, tmp_path_factory):
    """Submits a program to run in a lock, and gives its workload's id."""
    folder = tmp_path_factory.mktemp("p")

    def start(lock, program=""):
        (file := folder / uuid.uuid4().hex[:8]).write_text(
            json.dumps({"lock": lock.pk, "program": textwrap.dedent(program)})
        )
        return workloads.submit(lock.project, owner.user, kind="InLock", name=str(file), needs=Needs(500)).pk

    return start


@pytest.fixture
def until(owner):
    """Schedules until the workload, with its log, passes the check, or else has ended."""

    def until(workload_id, check=lambda now: now["finished_at"]):
        scheduler = Scheduler(nudge=lambda attempt, node: Agent.current().launch(attempt))

        def step():
            scheduler.run_pass(timezone.now())
            now = owner.get(f"/workloads/{workload_id}")
            now["log"] = owner.get(f"/workloads/{workload_id}/logs")["text"]
            passed = check(now)
            assert passed or not now["finished_at"], now
            return passed and now

        return eventually(step)

    return until


@pytest.fixture
def run(start, until):
    """Runs a program that must succeed, and gives its log."""

    def run(lock, program=""):
        ended = until(start(lock, program))
        assert ended["state"] == "succeeded", ended["reason"] + "\n" + ended["log"]
        return ended["log"]

    return run
